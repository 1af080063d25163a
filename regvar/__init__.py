"""Heavy-tailed sentence embeddings: a label that survives dilation, and paraphrases that keep it.

Importing this is instant: torch loads with the first model.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from regvar.errors import RegvarError

if TYPE_CHECKING:
    import pandas as pd

    from regvar.pipeline import Model
    from regvar.report import Report

__all__ = ["RegvarError", "augment", "load", "train"]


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


def augment(
    frame: "pd.DataFrame",
    n: int = 4,
    lam: float | tuple[float, float] = 1.3,
    seed: int = 0,
    *,
    text_column: str | None = None,
    label_column: str | None = None,
    unlabelled: bool = False,
    extremes_only: bool = False,
    balance: bool = False,
    method: str = "hydra",
    unguarded: bool = False,
    model: "Model | None" = None,
) -> "tuple[pd.DataFrame, Report]":
    """The table with up to `n` paraphrases of each row after it, and a report. `lam` may be a range to draw from."""
    import pandas as pd

    from regvar.augmentation import Plan, augment_table
    from regvar.data.extension import extended
    from regvar.data.table import Columns, Table
    from regvar.training.loop import Run

    if not isinstance(frame, pd.DataFrame) or frame.empty:
        raise RegvarError("Pass a pandas DataFrame with at least one row.")
    low, high = lam if isinstance(lam, tuple | list) and len(lam) == 2 else (lam, None)
    plan = Plan(n, low, high, seed, extremes_only, balance, method, unguarded)
    table, columns = Table("the table", frame), Columns(text_column, label_column, unlabelled=unlabelled)
    try:
        new, report = augment_table(table, columns, model or load(), plan, Run())
    except RegvarError as error:
        raise error.reworded(lambda option: f"pass {option.replace('-', '_')}") from None
    return extended(table, columns, new), report
