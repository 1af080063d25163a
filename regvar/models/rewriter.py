"""From single sentences to their guarded paraphrases: decode λ·z, refuse, rank, and try harder where too few pass."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor

from regvar.data.lexicon import synonyms
from regvar.models.backbone import length_batches
from regvar.models.checkpoint import Checkpoint
from regvar.models.clauses import halves
from regvar.models.decoding import Search, Source, beam_search
from regvar.models.guard import refusals
from regvar.models.hydra import FULL_REWORDING, Hydra
from regvar.models.orthrus import sup_norm
from regvar.models.protect import PLACEHOLDER, protect
from regvar.models.rules import Parsed, is_graded
from regvar.text import WORD, change, fingerprint

MAX_TOKENS = 72  # of one sentence
BATCH_TOKENS = 3000  # over all beams
MAX_DILATION = 60.0
NOVELTY = 0.7  # at full rewording

Request = tuple[str, float]  # a sentence and λ
Candidate = tuple[Request, str, float]  # with its log probability
Scored = tuple[float, str]


def rewording(lam: float) -> float:
    """Our addition to the paper: its range, λ from 1 to 1.5, asks for more and more rewording. Beyond, for strength."""
    return float(np.interp(lam, [1, 1.5, 3], [0, 1, 0.6]))


def _farness(lam: float) -> float:
    """0 in the paper's range, where the wording matters most; 1 from λ = 3, where the norm does."""
    return float(np.interp(lam, [1.5, 3], [0, 1]))


@dataclass(frozen=True)
class _Attempt:
    search: Search
    boldness: float  # the share of `rewording` that is asked for
    overshoot: float  # far out, the decoder is given λ to this power: it falls short of the norm that it is given
    enough: int  # a request with this many paraphrases is left alone

    def asks(self, lam: float) -> tuple[float, float]:
        """The dilation and the rewording that the decoder is given."""
        return min(lam ** (1 + (self.overshoot - 1) * _farness(lam)), MAX_DILATION), self.boldness * rewording(lam)


def _attempts(n: int, seed: int) -> list[_Attempt]:
    return [
        _Attempt(Search(n + 3, 0.1, seed), 1.0, 1.0, n),
        _Attempt(Search(n + 4, 0.2, seed), 0.65, 2.5, n),
        _Attempt(Search(n + 7, 0.3, seed), 0.3, 1.0, 1),
    ]


class _Codes:
    """A checkpoint's codes for the sentences of one call, each encoded once."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        self.known: dict[str, Tensor] = {}

    def __call__(self, texts: Sequence[str]) -> Tensor:
        if new := [text for text in dict.fromkeys(texts) if text not in self.known]:
            self.known.update(zip(new, self.checkpoint.orthrus.code(self.checkpoint.backbone(new)), strict=True))
        return torch.stack([self.known[text] for text in texts])

    def labels(self, texts: list[str]) -> list[int]:
        return self.checkpoint.orthrus.logits(self(texts)).argmax(dim=1).tolist() if texts else []

    def gain(self, source: str, output: str) -> float:
        """The log of the output's norm over the source's."""
        before, after = sup_norm(self([source, output])).tolist()
        return math.log(after / before)


@dataclass(frozen=True)
class Rewriter:
    hydra: Hydra
    writer: Checkpoint  # whose code the decoder was trained to read
    keeper: Checkpoint  # whose label must survive

    @torch.no_grad()
    def rewrite(self, requests: Sequence[Request], n: int, seed: int) -> dict[Request, list[str]]:
        """At most `n` paraphrases for each request, best first."""
        codes = _Codes(self.writer)
        classify = (codes if self.keeper is self.writer else _Codes(self.keeper)).labels
        kept: dict[Request, dict[str, Scored]] = {request: {} for request in requests}

        def keep_passing(candidates: list[Candidate]) -> None:
            reasons = refusals([(sentence, text) for (sentence, _), text, _ in candidates], classify)
            passed = [candidate for candidate, reason in zip(candidates, reasons, strict=True) if not reason]
            if passed:
                codes([text for _, text, _ in passed])  # in one batch
            for request, text, log_probability in passed:
                scored = (log_probability - self._distance(request, text, codes), text)
                kept[request][fingerprint(text)] = max(scored, kept[request].get(fingerprint(text), scored))

        for attempt in _attempts(n, seed):
            wanting = [
                request
                for request, found in kept.items()
                if len(found) < attempt.enough
                or (attempt.overshoot > 1 and self._short(request, found.values(), codes))
            ]
            keep_passing(self._drafts(wanting, codes, attempt))
        keep_passing(self._by_halves([request for request, found in kept.items() if not found], seed))
        return {request: [text for _, text in sorted(found.values())[::-1][:n]] for request, found in kept.items()}

    def _by_halves(self, requests: list[Request], seed: int) -> list[Candidate]:
        cuts = {request: cut for request in requests if (cut := halves(request[0]))}
        if not cuts:
            return []
        found = self.rewrite([(half, lam) for (_, lam), cut in cuts.items() for half in (cut.left, cut.right)], 1, seed)
        return [
            ((sentence, lam), cut.joined(left, right), 0.0)
            for (sentence, lam), cut in cuts.items()
            for left in (cut.left, *found[cut.left, lam])
            for right in (cut.right, *found[cut.right, lam])
        ]

    def _short(self, request: Request, found: Iterable[Scored], codes: _Codes) -> bool:
        """Whether strength was asked for, and no paraphrase got halfway to it."""
        sentence, lam = request
        return _farness(lam) > 0 and all(codes.gain(sentence, text) < math.log(lam) / 2 for _, text in found)

    def _distance(self, request: Request, text: str, codes: _Codes) -> float:
        """How far a candidate is from the norm of λ·z and from the rewording asked for, in log probability."""
        sentence, lam = request
        norm_gap = abs(codes.gain(sentence, text) - math.log(lam))
        reworded = change(*(" ".join(Parsed.of(t).words) for t in (sentence, text)))  # "it's" for "it is" earns nothing
        change_gap = abs(reworded - FULL_REWORDING * rewording(lam))
        return (1.5 + 4.5 * _farness(lam)) * norm_gap + (15 - 11 * _farness(lam)) * change_gap

    def _drafts(self, requests: list[Request], codes: _Codes, attempt: _Attempt) -> list[Candidate]:
        hydra, search, writable = self.hydra, attempt.search, cache(self._writable)
        protected = {sentence: protect(sentence, writable) for sentence, _ in requests}
        sources = {sentence: self._source(visible.text) for sentence, visible in protected.items()}
        requests = [request for request in requests if len(sources[request[0]].tokens) <= MAX_TOKENS]
        lengths, drafts = [len(sources[sentence].tokens) for sentence, _ in requests], []
        for indices in length_batches(lengths, BATCH_TOKENS // search.width):
            batch = [requests[i] for i in indices]
            z = codes([sentence for sentence, _ in batch])
            lam, reword = z.new_tensor([attempt.asks(lam) for _, lam in batch]).T
            conditions = hydra.steering(z, self.writer.orthrus.is_extreme(z), lam, reword)
            found = beam_search(
                hydra, [sources[sentence] for sentence, _ in batch], conditions, NOVELTY * reword.clamp(min=0.3), search
            )
            for request, options in zip(batch, found, strict=True):
                for option in options:
                    if text := protected[request[0]].restore(hydra.spell(option.tokens)):
                        drafts.append((request, text, option.log_probability))
        return drafts

    def _source(self, text: str) -> Source:
        """Its claims are the content words that no word list can replace, and its placeholders."""
        fixed = {word for word in Parsed.of(text).content if not is_graded(word) and word not in synonyms()}
        claimed = [word for word in WORD.findall(text) if word.lower() in fixed]
        tokens, claims = self.hydra.tokenize([text, " ".join(claimed + [m[0] for m in PLACEHOLDER.finditer(text)])])
        return Source(tuple(tokens), tuple((Counter(claims[:-1]) & Counter(tokens)).elements()))

    def _writable(self, word: str) -> bool:
        return self.hydra.spell(self.hydra.tokenize([word])[0][:-1]) == word
