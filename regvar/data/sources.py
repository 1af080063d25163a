"""Opens each kind of file as a header and rows of cells. Cells keep the types that the format gives them."""

import gzip
import json
import lzma
import warnings
import zipfile
from collections.abc import Callable, Collection
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import pandas as pd

from regvar.data.cells import as_text, unescaped
from regvar.data.delimited import SEPARATORS, delimited_rows, lines
from regvar.data.header import NUMBER, filled, header_row, named
from regvar.errors import RegvarError

OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open}
OTHER_FORMATS = {".xls": ".xlsx", ".ods": ".xlsx", ".numbers": ".xlsx", ".json": ".jsonl, with an object on each line"}
MAX_COLUMNS = 1000
TOTALS = ("total", "totals", "grand total", "sum")

Cells = list[list[Any]]


def read_frame(path: Path, names: Collection[str], limit: int) -> pd.DataFrame:
    """`names` are those that the text column may have. `limit` is in characters, or bytes once unpacked."""
    suffix = (Path(path.stem) if path.suffix.lower() in OPENERS else path).suffix.lower()
    if suffix in OTHER_FORMATS:
        raise RegvarError(f"it is a {suffix} file. Save it as {OTHER_FORMATS[suffix]}.")
    if path.stat().st_size == 0:
        raise RegvarError("it is empty.")
    if suffix == ".parquet":
        return _parquet(path, limit)
    if suffix in (".xlsx", ".xlsm"):
        return _framed(_workbook(path, names, limit), limit)
    content = _text(path, limit)
    if suffix in (".jsonl", ".ndjson"):
        return _json_lines(content, limit)
    rows = delimited_rows(content, names, suffix == ".txt")
    return _framed([[unescaped(cell) for cell in row] for row in rows], limit)


def _require_within(size: int, limit: int) -> None:
    if size > limit:
        raise RegvarError(f"it is past the limit of {limit:,} characters. Split it.")


def _require_shape(rows: int, columns: int, limit: int) -> None:
    if columns > MAX_COLUMNS or 4 * rows * columns > limit:
        raise RegvarError(f"it is past the limit of {MAX_COLUMNS:,} columns or {limit // 4:,} cells. Split it.")


def _text(path: Path, limit: int) -> str:
    advice = 'it is not UTF-8 text. If it is a table, save it as "CSV UTF-8" or .xlsx.'
    try:
        with OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8-sig", newline="") as file:
            content: str = file.read(limit + 1)
    except UnicodeDecodeError as error:
        raise RegvarError(advice) from error
    except (EOFError, lzma.LZMAError) as error:
        raise RegvarError(f"{error}.") from error
    if "\0" in content:
        raise RegvarError(advice)
    _require_within(len(content), limit)
    if content.startswith("```"):  # pasted from a chat
        content = content.partition("\n")[2].rstrip().removesuffix("```")
    if not content.strip(f'{SEPARATORS}" \r\n'):
        raise RegvarError("it is empty.")
    return content


def _framed(cells: Cells, limit: int) -> pd.DataFrame:
    """Without repeats of the header, which joined exports have, a last row of totals, or empty columns."""
    header = [as_text(name).strip() for name in cells[0]]
    rows = [row for row in cells[1:] if row != cells[0]]
    for number, row in enumerate(rows, 1):
        if filled([as_text(cell) for cell in row[len(header) :]]):
            raise RegvarError(
                f"row {number} has {len(row)} cells under {len(header)} columns. Put quotes around its text."
            )
    if rows and _is_totals(rows):
        rows.pop()
    _require_shape(len(rows), len(header), limit)
    padded = [(row + [None] * len(header))[: len(header)] for row in rows]
    used = [j for j, name in enumerate(header) if name or any(as_text(row[j]).strip() for row in padded)]
    return pd.DataFrame(padded, columns=header, dtype=object).iloc[:, used]


def _is_totals(rows: Cells) -> bool:
    """Whether the last row has only "Total" and numbers that are no label of a row above."""
    first, *rest = [(j, text) for j, cell in enumerate(rows[-1]) if (text := as_text(cell).strip())]
    return first[1].rstrip(":").casefold() in TOTALS and all(
        NUMBER.fullmatch(text) and not any(text == as_text(cell) for row in rows[:-1] for cell in row[j : j + 1])
        for j, text in rest
    )


class _Decimal(float):
    """A JSON number that prints as it was typed."""

    def __init__(self, typed: str) -> None:
        self.typed = typed

    def __str__(self) -> str:
        return self.typed


def _json_lines(content: str, limit: int) -> pd.DataFrame:
    records = []
    for number, line in enumerate(lines(content), 1):
        try:
            records.append(dict(json.loads(line, parse_float=_Decimal).items()))
            json.dumps(records[-1], ensure_ascii=False).encode()  # half of a surrogate pair could never be written
        except (ValueError, AttributeError, RecursionError) as error:
            raise RegvarError(f"row {number} is not a JSON object. Write one object on each line.") from error
    header = list(dict.fromkeys(name for record in records for name in record))
    _require_shape(len(records), len(header), limit)
    return pd.DataFrame([[record.get(name) for name in header] for record in records], columns=header, dtype=object)


def _parquet(path: Path, limit: int) -> pd.DataFrame:
    import pyarrow
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(path)
        _require_shape(file.metadata.num_rows, file.metadata.num_columns, limit)
        batches, size = [], 0
        for batch in file.iter_batches(1024):  # its header's sizes are from before repeated values are spelt out
            batches.append(batch)
            _require_within(size := size + batch.nbytes, limit)
    except pyarrow.ArrowException as error:
        raise RegvarError("it is not a Parquet file, or it is damaged.") from error
    table = pyarrow.Table.from_batches(batches, file.schema_arrow)
    table = table.drop_columns([name for name in table.column_names if name.startswith("__index_level_")])
    return table.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)


def _workbook(path: Path, names: Collection[str], limit: int) -> Cells:
    """The one visible sheet that has a text column; if none has, the only one that has anything."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            _require_within(sum(part.file_size for part in archive.infolist() if ".xml" in part.filename) // 4, limit)
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # it warns of styles that it skips
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = {
                s.title: rows for s in book.worksheets if s.sheet_state == "visible" and (rows := _sheet(s, limit))
            }
    except RegvarError:
        raise
    except (zipfile.BadZipFile, ParseError, KeyError, ValueError, TypeError) as error:
        raise RegvarError("it is not an .xlsx workbook, or it is damaged or has a password.") from error

    texts = {title: [[as_text(cell) for cell in row] for row in rows] for title, rows in sheets.items()}
    headed = {title: i for title, rows in texts.items() if (i := header_row(rows, names)) is not None}
    candidates = list(headed or sheets)
    if len(candidates) != 1:
        listed = ", ".join(f'"{title}"' for title in candidates)
        raise RegvarError(f"it has the sheets {listed}. Keep only the one to read." if listed else "it is empty.")
    title = candidates[0]
    if headed:
        return sheets[title][headed[title] :]
    header, *rows = named(texts[title])
    return [header, *sheets[title][len(sheets[title]) - len(rows) :]]


def _sheet(sheet: Any, limit: int) -> Cells:
    """Its rows that are not empty, all as wide, from its first column that is not empty."""
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs state them wrongly
    rows, size = [], 0
    for row in islice(sheet.iter_rows(values_only=True), 2**20):
        cells = [unescape(cell) if isinstance(cell, str) else cell for cell in row[: MAX_COLUMNS + 1]]
        while cells and not as_text(cells[-1]).strip():
            cells.pop()
        _require_within(size := size + sum(1 + len(as_text(cell)) for cell in cells), limit)
        if cells:
            rows.append(cells)
    width = max(map(len, rows), default=0)
    _require_shape(len(rows), width, limit)
    margin = min((next(j for j, cell in enumerate(row) if as_text(cell).strip()) for row in rows), default=0)
    return [(row + [None] * width)[margin:width] for row in rows]
