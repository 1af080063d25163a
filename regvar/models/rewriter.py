"""From single sentences to their guarded paraphrases: decode λ·z, refuse, rank, and try harder where too few pass."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor

from regvar.data.lexicon import synonyms
from regvar.models.backbone import length_batches
from regvar.models.checkpoint import Checkpoint
from regvar.models.decoding import Search, Source, beam_search
from regvar.models.guard import refusals
from regvar.models.hydra import FULL_REWORDING, Hydra
from regvar.models.orthrus import sup_norm
from regvar.models.protect import PLACEHOLDER, protect
from regvar.models.rules import Parsed, is_graded
from regvar.text import WORD, change, fingerprint

MAX_TOKENS = 72  # of one sentence
BATCH_TOKENS = 3000  # over all beams
NORM_WEIGHT, CHANGE_WEIGHT = 1.0, 12.0  # against a candidate's log probability

Request = tuple[str, float]  # a sentence and λ


def rewording(lam: float) -> float:
    """Our addition to the paper: its range, λ from 1 to 1.5, asks for more and more rewording. Beyond, for strength."""
    return float(np.interp(lam, [1, 1.5, 3], [0, 1, 0.6]))


@dataclass(frozen=True)
class _Attempt:
    search: Search
    boldness: float  # the share of `rewording` that is asked for
    enough: int  # a request with this many paraphrases is left alone


def _attempts(n: int, seed: int) -> list[_Attempt]:
    return [
        _Attempt(Search(n + 3, 0.1, seed), 1.0, n),
        _Attempt(Search(n + 7, 0.3, seed), 0.6, n),
        _Attempt(Search(n + 5, 0.3, seed), 0.25, 1),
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

    def log_norm(self, text: str) -> float:
        return math.log(sup_norm(self([text])))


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
        kept: dict[Request, dict[str, tuple[float, str]]] = {request: {} for request in requests}
        for attempt in _attempts(n, seed):
            wanting = [request for request, found in kept.items() if len(found) < attempt.enough]
            drafts = self._drafts(wanting, codes, attempt)
            reasons = refusals([(sentence, text) for (sentence, _), text, _ in drafts], classify)
            passed = [draft for draft, reason in zip(drafts, reasons, strict=True) if not reason]
            if passed:
                codes([text for _, text, _ in passed])
            for request, text, log_probability in passed:
                scored = (log_probability - self._distance(request, text, codes), text)
                kept[request][fingerprint(text)] = max(scored, kept[request].get(fingerprint(text), scored))
        return {
            request: [text for _, text in sorted(found.values(), reverse=True)[:n]] for request, found in kept.items()
        }

    def _distance(self, request: Request, text: str, codes: _Codes) -> float:
        """How far a candidate is from what was asked: the norm of λ·z, and the amount of rewording."""
        sentence, lam = request
        norm_gap = abs(codes.log_norm(text) - codes.log_norm(sentence) - math.log(lam))
        change_gap = abs(change(sentence, text) - FULL_REWORDING * rewording(lam))
        return NORM_WEIGHT * norm_gap + CHANGE_WEIGHT * change_gap

    def _drafts(self, requests: list[Request], codes: _Codes, attempt: _Attempt) -> list[tuple[Request, str, float]]:
        hydra, search, writable = self.hydra, attempt.search, cache(self._writable)
        protected = {sentence: protect(sentence, writable) for sentence, _ in requests}
        sources = {sentence: self._source(visible.text) for sentence, visible in protected.items()}
        requests = [request for request in requests if len(sources[request[0]].tokens) <= MAX_TOKENS]
        lengths, drafts = [len(sources[sentence].tokens) for sentence, _ in requests], []
        for indices in length_batches(lengths, BATCH_TOKENS // search.width):
            batch = [requests[i] for i in indices]
            z = codes([sentence for sentence, _ in batch])
            lam, reword = z.new_tensor([[lam, attempt.boldness * rewording(lam)] for _, lam in batch]).T
            conditions = hydra.steering(z, self.writer.orthrus.is_extreme(z), lam, reword)
            found = beam_search(hydra, [sources[sentence] for sentence, _ in batch], conditions, search)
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
