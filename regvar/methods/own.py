"""The methods that need nothing but regvar's own model."""

from collections.abc import Sequence

from regvar.methods import Outputs
from regvar.pipeline import Model


def raw(model: Model, texts: Sequence[str], lams: Sequence[float], seed: int) -> Outputs:
    return list(texts)


def hydra(model: Model, texts: Sequence[str], lams: Sequence[float], seed: int) -> Outputs:
    outputs: Outputs = [None] * len(texts)
    for lam in sorted(set(lams)):
        rows = [i for i, own in enumerate(lams) if own == lam]
        for i, found in zip(rows, model.paraphrase([texts[i] for i in rows], lam, seed=seed), strict=True):
            outputs[i] = found[0].text if found else None
    return outputs
