"""Writes a table whole or not at all, and so that no cell runs as a formula in a spreadsheet."""

import csv
import json
import re
import tempfile
from collections.abc import Callable, Iterator
from datetime import date, time
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from regvar.data.cells import as_text, escaped, is_missing
from regvar.errors import RegvarError
from regvar.files import replacing

MAX_SHEET_ROWS, MAX_SHEET_CELL = 1_048_575, 32_767  # Excel's own


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """The suffix chooses the format."""
    require_writable(frame, path)
    with replacing(path) as scratch:
        WRITERS[path.suffix.lower()](frame, scratch)


def table_bytes(frame: pd.DataFrame, suffix: str, folder: Path | None = None) -> bytes:
    """What `write_table` would write, for a download. Its scratch file goes under `folder`, if given."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        write_table(frame, file := Path(scratch) / f"table.{suffix}")
        return file.read_bytes()


def require_writable(frame: pd.DataFrame, path: Path, source: Path | None = None) -> None:
    """Refuse what `write_table` could not write whole, or would write over `source`. Call it before long work."""
    suffix = path.suffix.lower()
    if source and path.exists() and path.samefile(source):
        raise RegvarError(f"{path.name} is the input file. Choose another name for the output.")
    if suffix not in WRITERS or path.is_dir():
        raise RegvarError(f"Cannot write {path.name}: name a file that ends in one of {', '.join(WRITERS)}.")
    if suffix in (".jsonl", ".parquet") and frame.columns.has_duplicates:
        name = frame.columns[frame.columns.duplicated()][0]
        raise RegvarError(f'Cannot write {path.name}: two columns are named "{name}". Rename one, or write a .csv.')
    if suffix == ".xlsx" and (
        len(frame) > MAX_SHEET_ROWS or any(len(as_text(cell)) > MAX_SHEET_CELL for row in _rows(frame) for cell in row)
    ):
        raise RegvarError(
            f"Cannot write {path.name}: a sheet holds {MAX_SHEET_ROWS:,} rows, and a cell {MAX_SHEET_CELL:,} "
            "characters. Write a .csv."
        )


def _rows(frame: pd.DataFrame) -> Iterator[list[Any]]:
    """The header, then each row, with None for what is missing."""
    yield [str(name) for name in frame.columns]
    for row in frame.itertuples(index=False, name=None):
        yield [None if is_missing(cell) else cell for cell in row]


def _separated(frame: pd.DataFrame, path: Path, separator: str) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        plain, quoted = (csv.writer(file, delimiter=separator, quoting=q) for q in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL))
        for row in _rows(frame):
            cells = [escaped(as_text(cell)) for cell in row]
            # Readers skip a bare cell's leading spaces, and a spreadsheet may split it at another separator.
            (quoted if any(re.search(r"^ |[,;\t]", cell) for cell in cells) else plain).writerow(cells)


def _json_lines(frame: pd.DataFrame, path: Path) -> None:
    rows = _rows(frame)
    header = next(rows)
    with path.open("w", encoding="utf-8") as file:
        for row in rows:
            line = json.dumps(dict(zip(header, row, strict=True)), ensure_ascii=False, default=as_text)
            file.write(re.sub("[\x85\u2028\u2029]", lambda mark: f"\\u{ord(mark[0]):04x}", line) + "\n")


def _workbook(frame: pd.DataFrame, path: Path) -> None:
    import xlsxwriter

    options = {"default_date_format": "yyyy-mm-dd hh:mm:ss", "remove_timezone": True}
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet()
        for i, row in enumerate(_rows(frame)):
            for j, cell in enumerate(row):
                if isinstance(cell, date | time) or (isinstance(cell, int | float) and abs(cell) < 1e15):
                    sheet.write(i, j, cell)
                elif text := as_text(cell):
                    sheet.write_string(i, j, text)  # typed as a string, it is never a formula


def _parquet(frame: pd.DataFrame, path: Path) -> None:
    import pyarrow
    from pyarrow import parquet

    def column(cells: pd.Series) -> Any:
        try:
            return pyarrow.array(cells, from_pandas=True)
        except (pyarrow.ArrowException, OverflowError):  # a sheet's column may mix numbers and words
            return pyarrow.array(cells.map(as_text, na_action="ignore"), from_pandas=True)

    parquet.write_table(pyarrow.table({str(name): column(cells) for name, cells in frame.items()}), path)


WRITERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    ".csv": partial(_separated, separator=","),
    ".tsv": partial(_separated, separator="\t"),
    ".jsonl": _json_lines,
    ".xlsx": _workbook,
    ".parquet": _parquet,
}
