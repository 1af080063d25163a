"""A table with new rows after its own."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from regvar.data.table import ADDED_COLUMNS, Columns, Table


@dataclass(frozen=True)
class NewRow:
    source: int  # from 0
    text: str
    lam: float


def extended(table: Table, columns: Columns, new: Sequence[NewRow]) -> pd.DataFrame:
    """The source rows as they were, then the new ones. `source_row` counts from 1, and a source is its own."""
    position = table.text_position(columns.text)
    sources = [*range(len(table.frame)), *(row.source for row in new)]
    frame, texts = table.frame.iloc[sources].reset_index(drop=True), table.frame.iloc[:, position]
    kind = texts.dtype if texts.dtype.name.startswith(("str", "large_string")) else object
    frame.isetitem(position, pd.Series([*texts, *(row.text for row in new)], dtype=kind))
    lams = pd.Series([None] * len(texts) + [row.lam for row in new], dtype=float)
    return frame.assign(**dict(zip(ADDED_COLUMNS, ([i + 1 for i in sources], lams), strict=True)))
