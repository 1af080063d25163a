"""Steering by the angle: the code is moved to the other label's cone, and the decoder writes what it finds there."""

import math
from collections.abc import Sequence

import torch

from regvar.data.lexicon import vader
from regvar.models.drafting import Brief, Drafter
from regvar.models.guard import fault_odds
from regvar.models.hydra import TURN_REWORDING
from regvar.models.lattice import Search
from regvar.models.orthrus import sup_norm
from regvar.models.parsing import Parsed
from regvar.models.rules import is_opposite

CHECKED = 12  # of a search's drafts
MAX_ODDS = 8.0  # of a fault, by the critic, to which any opposite is a little odd
MIN_CONFIDENCE, SURE, MAX_CONFIDENCE = 0.6, 0.95, 0.99  # in the other label: to pass, to search no more, and to count
# Against log probability: the log odds of the other label; each opinion that was left as it was; the odds of a fault.
CONFIDENCE, UNTURNED, FAULT = 3.0, 5.0, 4.0

Request = tuple[str, int]  # a sentence and the index of a label


def _unturned(output: str, label: int) -> int:
    """The words that still speak for the other label."""
    parsed = Parsed.of(output)
    sides = [vader().lexicon.get(word, 0) * (-1 if word in parsed.denied else 1) for word in parsed.content]
    return sum(side * (1 if label else -1) < -1 for side in sides)


@torch.no_grad()
def turn(drafter: Drafter, requests: Sequence[Request], seed: int) -> dict[Request, list[str]]:
    """For each request: the two best sentences on its topic with that label."""
    backbone, orthrus = drafter.writer.backbone, drafter.writer.orthrus
    found: dict[Request, dict[str, float]] = {request: {} for request in requests}
    lacking = list(found)

    def codes(texts: Sequence[str]) -> torch.Tensor:
        return orthrus.code(drafter.vectors(backbone, texts))

    for search, forced in ((Search(5, 8.0, 60, seed), False), (Search(8, 11.0, 100, seed), True)):
        norms, cones = sup_norm(codes([sentence for sentence, _ in lacking])), drafter.hydra.steering.cones
        briefs = [
            Brief(sentence, 1.0, TURN_REWORDING, forced, tuple((norm * cones[label]).tolist()), turning=True)
            for (sentence, label), norm in zip(lacking, norms, strict=True)
        ]
        tried = []
        for (sentence, label), drafts in zip(lacking, drafter(briefs, search), strict=True):
            scored = [(p - UNTURNED * _unturned(t, label), t) for t, p in drafts if is_opposite(sentence, t)]
            tried += [(sentence, label, text, score) for score, text in sorted(scored, reverse=True)[:CHECKED]]
        shares = orthrus.logits(codes([text for _, _, text, _ in tried])).softmax(dim=1)
        turned = [(*item, p[item[1]]) for item, p in zip(tried, shares, strict=True) if p[item[1]] >= MIN_CONFIDENCE]
        done = set()
        faults = fault_odds([(sentence, text) for sentence, _, text, _, _ in turned])
        for (sentence, label, text, score, share), odds in zip(turned, faults, strict=True):
            if odds <= MAX_ODDS:
                sureness = float(share.clamp(max=MAX_CONFIDENCE).logit())
                found[sentence, label][text] = score + CONFIDENCE * sureness - FAULT * math.log1p(odds)
                if share >= SURE and not _unturned(text, label):
                    done.add((sentence, label))
        lacking = [request for request in lacking if request not in done]
    return {request: sorted(texts, key=texts.__getitem__, reverse=True)[:2] for request, texts in found.items()}
