"""From single sentences to their paraphrases: draft, keep the label, rank, and try harder where too few pass."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from regvar.models.checkpoint import Checkpoint
from regvar.models.clauses import halves
from regvar.models.decoding import Search
from regvar.models.drafting import Attempt, Candidate, Drafter, Request, farness, rewording
from regvar.models.hydra import FULL_REWORDING
from regvar.models.orthrus import sup_norm
from regvar.models.parsing import Parsed
from regvar.text import change, fingerprint


@dataclass(frozen=True, order=True)
class _Kept:
    score: float
    text: str
    gain: float  # the log of its norm over the source's


@dataclass(frozen=True)
class Rewriter:
    drafter: Drafter
    keeper: Checkpoint  # whose label must survive
    sober: bool  # the labels are no sentiments, so emphasis is of no use

    @torch.no_grad()
    def rewrite(self, requests: Sequence[Request], n: int, seed: int) -> dict[Request, list[str]]:
        """At most `n` paraphrases for each request, best first."""
        kept: dict[Request, dict[str, _Kept]] = {request: {} for request in requests}

        def attempt(wanting: list[Request], search: Search, boldness: float, overshoot: float) -> None:
            self._keep(self.drafter(wanting, Attempt(search, boldness, overshoot, self.sober)), kept)

        attempt(list(kept), Search(n + 3, 5.0, 0.1, seed), 1.0, 1.0)
        wanting = [request for request, found in kept.items() if len(found) < n or _weak(request[1], found)]
        attempt(wanting, Search(n + 4, 5.0, 0.2, seed), 0.65, 2.5)
        attempt([request for request, found in kept.items() if not found], Search(n + 7, 8.0, 0.3, seed), 0.3, 1.0)
        self._keep(self._by_halves([request for request, found in kept.items() if not found], seed), kept)
        return {request: [k.text for k in sorted(found.values())[::-1][:n]] for request, found in kept.items()}

    def _codes(self, checkpoint: Checkpoint, texts: list[str]) -> Tensor:
        return checkpoint.orthrus.code(self.drafter.vectors(checkpoint.backbone, texts))

    def _keep(self, candidates: dict[Request, list[Candidate]], kept: dict[Request, dict[str, _Kept]]) -> None:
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
                    gain = log_norm[text] - log_norm[sentence]
                    new = _Kept(
                        log_probability - _distance(lam, gain, change(spelt[sentence], spelt[text])), text, gain
                    )
                    kept[sentence, lam][fingerprint(text)] = max(new, kept[sentence, lam].get(fingerprint(text), new))

    def _by_halves(self, requests: list[Request], seed: int) -> dict[Request, list[Candidate]]:
        cuts = {request: cut for request in requests if (cut := halves(request[0]))}
        if not cuts:
            return {}
        found = self.rewrite([(half, lam) for (_, lam), cut in cuts.items() for half in (cut.left, cut.right)], 1, seed)
        joined = {
            (sentence, lam): [
                (cut.joined(left, right), 0.0)
                for left in (cut.left, *found[cut.left, lam])
                for right in (cut.right, *found[cut.right, lam])
            ]
            for (sentence, lam), cut in cuts.items()
        }
        return self.drafter.guarded(joined)


def _weak(lam: float, found: dict[str, _Kept]) -> bool:
    """Whether strength was asked for, and no paraphrase got halfway to it."""
    return farness(lam) > 0 and all(kept.gain < math.log(lam) / 2 for kept in found.values())


def _distance(lam: float, gain: float, reworded: float) -> float:
    """How far a candidate is from the norm of λ·z and from the rewording asked for, in log probability."""
    norm_gap, change_gap = abs(gain - math.log(lam)), abs(reworded - FULL_REWORDING * rewording(lam))
    return (1.5 + 4.5 * farness(lam)) * norm_gap + (15 - 11 * farness(lam)) * change_gap
