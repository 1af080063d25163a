"""Heavy-tailed sentence embeddings: a label that survives dilation, and paraphrases that keep it.

Importing this is instant: torch loads with the first model.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from regvar.errors import RegvarError

if TYPE_CHECKING:
    from regvar.pipeline import Model

__all__ = ["RegvarError", "load", "train"]


def load(checkpoint: str | Path | None = None) -> "Model":
    """The shipped sentiment model, or the checkpoint in a folder or on the Hugging Face Hub."""
    from regvar.models.checkpoint import load_checkpoint
    from regvar.pipeline import Model

    return Model(load_checkpoint(checkpoint))


def train(
    texts: Iterable[str],
    labels: Iterable[Any],
    recipe: str = "quick",
    *,
    backbone: str | None = None,
    kappa: float = 0.25,
    epochs: int | None = None,
    seed: int = 0,
) -> "Model":
    """An Orthrus for two or more labels, which are read as strings. A missing label means unknown."""
    import pandas as pd

    from regvar.pipeline import Model
    from regvar.training.loop import Run
    from regvar.training.orthrus import Labelled, train_orthrus
    from regvar.training.recipes import RECIPES

    if recipe not in RECIPES:
        raise RegvarError(f'There is no recipe "{recipe}": choose from {", ".join(RECIPES)}.')
    texts, labels = (["" if pd.isna(cell) else str(cell) for cell in column] for column in (texts, labels))
    rows = Labelled(list(texts), list(labels))
    return Model(train_orthrus(rows, RECIPES[recipe].adjusted(backbone, epochs, kappa=kappa, seed=seed), Run()))
