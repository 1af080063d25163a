"""Steering by the angle: the code is moved to the other label's cone, and the decoder writes what it finds there."""

from collections.abc import Sequence

import torch

from regvar.models.decoding import Search
from regvar.models.drafting import Brief, Drafter
from regvar.models.guard import clumsy
from regvar.models.hydra import TURN_REWORDING
from regvar.models.orthrus import sup_norm
from regvar.models.rules import keeps_topic

MIN_CONFIDENCE, MAX_CONFIDENCE = 0.6, 0.98  # in the other label; past the second, only likelihood counts
CONFIDENCE_WEIGHT = 3.0  # against log probability, for the log odds


@torch.no_grad()
def turn(drafter: Drafter, requests: Sequence[tuple[str, int]], seed: int) -> dict[tuple[str, int], list[str]]:
    """For each sentence and the index of a label: sentences on its topic with that label, best first."""
    backbone, orthrus = drafter.writer.backbone, drafter.writer.orthrus
    found: dict[tuple[str, int], list[str]] = {request: [] for request in requests}

    def codes(texts: Sequence[str]) -> torch.Tensor:
        return orthrus.code(drafter.vectors(backbone, texts))

    for search, forced in ((Search(6, 7.0, 0.0, seed), False), (Search(10, 9.0, 0.1, seed), True)):
        lacking = [request for request, texts in found.items() if not texts]
        norms = sup_norm(codes([sentence for sentence, _ in lacking]))
        briefs = [
            Brief(sentence, 1.0, TURN_REWORDING, False, tuple((norm * drafter.hydra.steering.cones[label]).tolist()))
            for (sentence, label), norm in zip(lacking, norms, strict=True)
        ]
        for (sentence, label), drafts in zip(lacking, drafter.drafts(briefs, search, True, forced), strict=True):
            drafts = [draft for draft in drafts if keeps_topic(sentence, draft[0])]
            shares = orthrus.logits(codes([text for text, _ in drafts])).softmax(dim=1)[:, label]
            faulty = clumsy([(sentence, text) for text, _ in drafts])
            scored = [
                (log_probability + CONFIDENCE_WEIGHT * float(share.clamp(max=MAX_CONFIDENCE).logit()), text)
                for (text, log_probability), share, bad in zip(drafts, shares, faulty, strict=True)
                if share >= MIN_CONFIDENCE and not bad
            ]
            found[sentence, label] = [text for _, text in sorted(scored, reverse=True)]
    return found
