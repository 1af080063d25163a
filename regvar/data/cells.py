"""One cell of a table: its text, and the apostrophe that keeps a spreadsheet from running it."""

import json
import re
from typing import Any

import pandas as pd

# Apostrophes that stand before a formula count as part of it, so that escaping can be undone. A number is no formula.
FORMULA = re.compile(r"'*(?![+-][\d.]+(?:[eE][+-]?\d+)?\Z)(?:\s*[=+\-@]|[\t\r])")


def is_missing(cell: Any) -> bool:
    return not isinstance(cell, str) and pd.api.types.is_scalar(cell) and bool(pd.isna(cell))


def as_text(cell: Any) -> str:
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return "" if is_missing(cell) else str(cell)


def escaped(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) else text


def unescaped(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text
