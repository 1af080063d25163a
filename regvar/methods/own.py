"""The methods that need nothing but regvar's own model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from regvar.pipeline import Model


def raw(model: "Model", texts: Sequence[str], lams: Sequence[float], seed: int) -> list[str | None]:
    return list(texts)


def hydra(model: "Model", texts: Sequence[str], lams: Sequence[float], seed: int) -> list[str | None]:
    outputs: list[str | None] = [None] * len(texts)
    for lam in sorted(set(lams)):
        rows = [i for i, own in enumerate(lams) if own == lam]
        for i, found in zip(rows, model.paraphrase([texts[i] for i in rows], lam, seed=seed), strict=True):
            outputs[i] = found[0].text if found else None
    return outputs
