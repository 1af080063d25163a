"""From single sentences to their paraphrases: draft, keep the label, rank, and try harder where too few pass."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from regvar.models.checkpoint import Checkpoint
from regvar.models.clauses import halves
from regvar.models.decoding import Search
from regvar.models.drafting import Brief, Candidate, Drafter
from regvar.models.fluency import reader
from regvar.models.hydra import FULL_REWORDING
from regvar.models.orthrus import sup_norm
from regvar.models.parsing import Parsed
from regvar.models.pretrained import device
from regvar.text import change, fingerprint, new_words

MAX_DILATION = 250.0
OVERSHOOT = 3.0
CHOICE = 8  # candidates to choose a single output from; with fewer, it searches again
NEW_WORDS, FLUENCY = 15.0, 25.0  # against log probability: for a text of all new words, and for its log perplexity

Request = tuple[str, float]  # a sentence and λ


def rewording(lam: float) -> float:
    """Our addition to the paper: its range, λ from 1 to 1.5, asks for more and more rewording. Beyond, for strength."""
    return float(np.interp(lam, [1, 1.5, 3], [0, 1, 0.6]))


def _farness(lam: float) -> float:
    """0 in the paper's range, where the wording matters most; 1 from λ = 3, where the norm does."""
    return float(np.interp(lam, [1.5, 3], [0, 1]))


def _dilation(lam: float, boldness: float = 1.0) -> float:
    """Far out, the decoder falls short of the norm that it is given, so it is given more."""
    return min(lam ** (1 + (OVERSHOOT - 1) * _farness(lam)), MAX_DILATION) ** boldness if _farness(lam) else lam


def _first_search(n: int, seed: int) -> Search:
    return Search(max(n + 2, 5), 5.0, 0.1, seed)


def unguarded(
    drafter: Drafter, texts: Sequence[str], lams: Sequence[float], donors: Sequence[str] | None = None
) -> list[str | None]:
    """For the ablations: the likeliest draft of the first search, with each of `donors`' codes if they are given."""
    codes = drafter.writer.orthrus.code(drafter.vectors(drafter.writer.backbone, donors or texts)).tolist()
    briefs = [
        Brief(text, _dilation(lam), rewording(lam), True, tuple(code))
        for text, lam, code in zip(texts, lams, codes, strict=True)
    ]
    found = drafter.drafts(briefs, _first_search(1, 0))
    return [max(drafts, key=lambda draft: draft[1])[0] if drafts else None for drafts in found]


Kept = dict[Request, dict[str, tuple[float, str]]]  # by fingerprint: score and text


@dataclass(frozen=True)
class Rewriter:
    drafter: Drafter
    keeper: Checkpoint  # whose label must survive
    sober: bool  # the labels are no sentiments, so in the paper's range emphasis is not even a last resort

    @torch.no_grad()
    def rewrite(self, requests: Sequence[Request], n: int, seed: int, hurried: bool) -> dict[Request, list[str]]:
        """At most `n` paraphrases for each request, best first. If `hurried`, it tries less hard where few pass."""
        kept: Kept = {request: {} for request in requests}
        first = _first_search(n, seed)

        def lacking(fewest: int) -> list[Request]:
            return [request for request, found in kept.items() if len(found) < fewest]

        self._attempt(list(kept), first, 1.0, kept)
        if hurried:  # a λ with nothing borrows from a like one, and only the farthest on each side of 1.5 tries again
            self._keep({request: self._borrowed(*request) for request in lacking(1)}, kept)
            farthest = {(sentence, lam > 1.5): (sentence, lam) for sentence, lam in sorted(lacking(1))}
            self._attempt(list(farthest.values()), replace(first, noise=0.2), 0.65, kept, self.sober)
            self._keep({request: self._borrowed(*request) for request in lacking(1)}, kept)
            self._keep({request: self._borrowed(request[0], None) for request in lacking(1)}, kept)
        else:
            self._attempt(
                lacking(n if n > 1 else CHOICE), Search(2 * n + 4, 6.0 if n == 1 else 9.0, 0.2, seed), 0.6, kept
            )
            self._attempt(lacking(1), Search(n + 7, 8.0, 0.3, seed), 0.3, kept, self.sober)
        self._keep(self._by_halves(lacking(1), seed, hurried), kept)
        return self._best(kept, n)

    def _best(self, kept: Kept, n: int) -> dict[Request, list[str]]:
        """In the paper's range, and where some must go, fluency has a say."""
        crowded = {request for request, found in kept.items() if len(found) > n and not _farness(request[1])}
        texts = list({text: None for request in kept if request in crowded for _, text in kept[request].values()})
        surprise, best = dict(zip(texts, reader(device())(texts), strict=True)), {}
        for request, found in kept.items():
            scored = [(s - (FLUENCY * surprise[text] if request in crowded else 0), text) for s, text in found.values()]
            best[request] = [text for _, text in sorted(scored, reverse=True)[:n]]
        return best

    def _attempt(
        self, requests: list[Request], search: Search, boldness: float, kept: Kept, sober: bool = True
    ) -> None:
        """`boldness` is the share of each λ's rewording, and far out of its log dilation, that is asked for."""
        briefs = [
            Brief(sentence, _dilation(lam, boldness), boldness * rewording(lam), sober and not _farness(lam))
            for sentence, lam in requests
        ]
        self._keep(dict(zip(requests, self.drafter(briefs, search), strict=True)), kept)

    def _borrowed(self, sentence: str, lam: float | None) -> list[Candidate]:
        """The sentence's drafts so far: all, or those for a λ on the same side of 1.5 and half as much rewording."""

        def fits(brief: Brief) -> bool:
            return lam is None or ((brief.dilation > 1.5) == (lam > 1.5) and brief.reword >= rewording(lam) / 2)

        known = self.drafter.known.items()
        return [draft for (brief, _), found in known if brief.sentence == sentence and fits(brief) for draft in found]

    def _codes(self, checkpoint: Checkpoint, texts: list[str]) -> Tensor:
        return checkpoint.orthrus.code(self.drafter.vectors(checkpoint.backbone, texts))

    def _keep(self, candidates: dict[Request, list[Candidate]], kept: Kept) -> None:
        """Add to `kept` the candidates that have their source's label."""
        texts = list({text: None for request, found in candidates.items() for text, _ in (request, *found) if found})
        if not texts:
            return
        labels = self.keeper.orthrus.logits(self._codes(self.keeper, texts)).argmax(dim=1).tolist()
        log_norms = sup_norm(self._codes(self.drafter.writer, texts)).log().tolist()
        label, log_norm = (dict(zip(texts, column, strict=True)) for column in (labels, log_norms))
        spelt = {text: " ".join(Parsed.of(text).words) for text in texts}  # "it's" for "it is" earns nothing
        for (sentence, lam), found in candidates.items():
            for text, log_probability in found:
                if label[text] == label[sentence]:
                    gain, reworded = log_norm[text] - log_norm[sentence], change(spelt[sentence], spelt[text])
                    novelty = NEW_WORDS * rewording(lam) * (1 - _farness(lam)) * new_words(spelt[sentence], spelt[text])
                    scored, key = (log_probability + novelty - _distance(lam, gain, reworded), text), fingerprint(text)
                    kept[sentence, lam][key] = max(scored, kept[sentence, lam].get(key, scored))

    def _by_halves(self, requests: list[Request], seed: int, hurried: bool) -> dict[Request, list[Candidate]]:
        cuts = {request: cut for request in requests if (cut := halves(request[0]))}
        if not cuts:
            return {}
        parts = [(half, lam) for (_, lam), cut in cuts.items() for half in (cut.left, cut.right)]
        found = self.rewrite(parts, 1, seed, hurried)
        joined = {
            (sentence, lam): [
                (cut.joined(left, right), 0.0)
                for left in (cut.left, *found[cut.left, lam])
                for right in (cut.right, *found[cut.right, lam])
            ]
            for (sentence, lam), cut in cuts.items()
        }
        passing = self.drafter.guarded([sentence for sentence, _ in joined], list(joined.values()))
        return dict(zip(joined, passing, strict=True))


def _distance(lam: float, gain: float, reworded: float) -> float:
    """How far a candidate is from the norm of λ·z and from the rewording asked for, in log probability."""
    norm_gap, change_gap = abs(gain - math.log(lam)), abs(reworded - FULL_REWORDING * rewording(lam))
    return (1.5 + 4.5 * _farness(lam)) * norm_gap + (15 - 11 * _farness(lam)) * change_gap
