"""Finds the header among a file's first rows, or makes one up for a file without."""

import re
from collections.abc import Callable, Collection, Sequence

from regvar.text import label_key

TEXT_NAMES = ("text", "sentence", "review", "review text", "comment", "message", "utterance", "feedback")
LABEL_NAMES = ("label", "sentiment", "class", "category", "intent", "target")
TITLE_ROWS = 20  # how far down a header may stand
NUMBER = re.compile(r"\s*[+-]?[\d.,]*\d(?:e[+-]?\d+)?\s*", re.IGNORECASE)

Rows = list[list[str]]


def name_key(name: str) -> str:
    return label_key(name.replace("_", " "))


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def header_row(top: Rows, names: Collection[str], aligned: Callable[[Rows], bool] = bool) -> int | None:
    """The first of the rows that names a text column, if only titles stand above it."""
    for i, row in enumerate(top[:TITLE_ROWS]):
        keys = set(map(name_key, row))
        under_titles = all(filled(above) < filled(row) for above in top[:i])
        if keys & set(names) and (keys & set(LABEL_NAMES) - set(names) or (under_titles and aligned(top[i:]))):
            return i
    return None


def named(rows: Rows) -> Rows:
    """Rows in which no text column has a usual name, from their own header down, or under one made up."""
    width = max(map(filled, rows[: 2 * TITLE_ROWS]))
    start = next(i for i, row in enumerate(rows) if filled(row) >= min(width, 2))
    if start and _is_header(rows[start:]):
        return rows[start:]
    if not start and _is_header(rows):
        return rows
    columns = range(max(j + 1 for row in rows for j, cell in enumerate(row) if cell.strip()))
    header = [f"column {j + 1}" for j in columns]
    if len(columns) <= 2:
        text = max(columns, key=lambda j: sum(any(map(str.isalpha, c)) * len(c) for r in rows for c in r[j : j + 1]))
        header = ["text" if j == text else "label" for j in columns]
    return [header, *rows]


def _is_header(rows: Rows) -> bool:
    """Names are no numbers or sentences, and do not come again in their column."""
    first, *rest = rows
    if filled(first) == 1:
        return "".join(first).strip().isidentifier()
    for j, cell in enumerate(first):
        again = cell.strip() and any(
            name_key(cell) == name_key(c) for row in rest if row != first for c in row[j : j + 1]
        )
        if again or NUMBER.fullmatch(cell) or (len(cell.split()) > 1 and cell.rstrip()[-1] in ".!"):
            return False
    return True
