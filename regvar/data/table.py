"""Reads a user's table as people save it. Every cell stays text, as typed."""

import csv
import gzip
import io
import json
import lzma
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from regvar.errors import RegvarError
from regvar.text import label_key

TEXT_NAMES = ("text", "sentence", "review", "review text", "comment", "message", "utterance", "feedback")
LABEL_NAMES = ("label", "sentiment", "class", "category", "intent", "target")
SEPARATORS = "\t,;|"
MAX_CHARACTERS = 200_000_000
TITLE_ROWS = 20  # how far down a header may stand
OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open}

Rows = list[list[str]]


def _key(name: str) -> str:
    return label_key(name.replace("_", " "))


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str]
    rows: Rows

    def find(self, names: Sequence[str]) -> int | None:
        """The position of the first of `names` that the header has, whatever its case."""
        keys = [_key(cell) for cell in self.header]
        for name in names:
            if keys.count(_key(name)) > 1:
                raise RegvarError(f'{self.name} has more than one column named "{name}". Rename the others.')
            if _key(name) in keys:
                return keys.index(_key(name))
        return None

    def column(self, role: str, names: Sequence[str], chosen: str | None = None) -> list[str]:
        """The cells of the `chosen` column, or else of the first that has one of the usual `names`."""
        position = self.find([chosen] if chosen else names)
        if position is None:
            wanted = f'column "{chosen}"' if chosen else f"{role} column"
            found = ", ".join(f'"{cell[:40]}"' for cell in self.header[:12])
            raise RegvarError(f"No {wanted} in {self.name}: found {found}. Pass --{role}-column, or add a header row.")
        return [row[position].strip() for row in self.rows]

    def texts(self, chosen: str | None = None) -> list[str]:
        return self.column("text", TEXT_NAMES, chosen)

    def labels(self, chosen: str | None = None) -> list[str]:
        return self.column("label", LABEL_NAMES, chosen)

    def numbers(self, role: str, chosen: str | None = None) -> list[float]:
        """A column of numbers, NaN where blank."""
        values = []
        for number, cell in enumerate(self.column(role, [role], chosen), 1):
            try:
                values.append(float(cell or "nan"))
            except ValueError as error:
                raise RegvarError(f'Row {number} of {self.name} has the {role} "{cell}". Write it like 0.5.') from error
        return values


def read_table(path: Path, text_column: str | None = None) -> Table:
    """CSV with any of four separators, TSV, JSON Lines or one text a line; UTF-8; optionally .gz or .xz."""
    content = _read(path)
    suffix = Path(path.stem).suffix if path.suffix in OPENERS else path.suffix
    try:
        if suffix.lower() in (".jsonl", ".ndjson"):
            header, *rows = _json_rows(content)
        else:
            names = {_key(name) for name in ([text_column] if text_column else TEXT_NAMES)}
            header, *rows = _headed_rows(content, names) or _bare_rows(content, suffix.lower() == ".txt")
        if not rows:
            raise RegvarError("it has a header and no rows.")
        for number, row in enumerate(rows, 1):
            if _filled(row[len(header) :]):
                raise RegvarError(
                    f"row {number} has {len(row)} cells under {len(header)} columns. Put quotes around its text."
                )
            row += [""] * (len(header) - len(row))
    except RegvarError as error:
        raise RegvarError(f"Cannot read {path.name}: {error}") from error
    return Table(path.name, header, rows)


def _read(path: Path) -> str:
    try:
        with OPENERS.get(path.suffix, open)(path, "rt", encoding="utf-8-sig") as file:
            content: str = file.read(MAX_CHARACTERS + 1)
    except UnicodeDecodeError as error:
        raise RegvarError(f'{path.name} is not UTF-8 text. Save it as "CSV UTF-8".') from error
    except (OSError, EOFError, lzma.LZMAError) as error:
        raise RegvarError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error
    if "\0" in content:
        raise RegvarError(f'{path.name} is not UTF-8 text. Save it as "CSV UTF-8".')
    if len(content) > MAX_CHARACTERS:
        raise RegvarError(f"{path.name} is past the limit of {MAX_CHARACTERS:,} characters. Split it.")
    if content.startswith("```"):  # pasted from a chat
        content = content.partition("\n")[2].rstrip().removesuffix("```")
    if not content.strip(f'{SEPARATORS}" \n'):
        raise RegvarError(f"{path.name} is empty.")
    return content


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _lines(content: str) -> list[str]:
    return [line for line in content.split("\n") if line.strip()]  # not splitlines: U+0085 is part of a text


def _json_rows(content: str) -> Rows:
    records = []
    for number, line in enumerate(_lines(content), 1):
        try:
            records.append(dict(json.loads(line, parse_int=str, parse_float=str).items()))
        except (ValueError, AttributeError) as error:
            raise RegvarError(f"row {number} is not a JSON object.") from error
    header = list(dict.fromkeys(name for record in records for name in record))
    return [header, *([str("" if r.get(name) is None else r[name]) for name in header] for r in records)]


def _split(content: str, separator: str) -> Rows:
    """The rows that are not empty."""
    csv.field_size_limit(MAX_CHARACTERS)
    lines = _lines(content)
    if separator == "\t" and len({line.count("\t") for line in lines}) == 1:
        # A row to a line. Such files are often written with no quoting, so a stray quote must not join two rows.
        return [row for line in lines if _filled(row := _split_line(line))]
    reader = csv.reader(io.StringIO(content), delimiter=separator, strict=True, skipinitialspace=True)
    rows, line = [], 1
    try:
        for row in reader:
            if _filled(row):
                rows.append(row)
            line = reader.line_num + 1
    except csv.Error as error:
        raise RegvarError(f'line {line} has a stray quote. Write a quote inside a text as "".') from error
    return rows


def _split_line(line: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter="\t", strict=True))
    except csv.Error:
        return line.split("\t")


def _one_column(content: str) -> Rows:
    """Separators are ordinary characters here, and quotes count only around a whole text."""
    return _split(content, "\0")


def _top(content: str, separator: str) -> Rows:
    """The first rows, read leniently, to try a separator on."""
    quote = None if separator == "\t" else '"'
    reader = csv.reader(io.StringIO(content[:100_000]), delimiter=separator, skipinitialspace=True, quotechar=quote)
    return [[cell.strip('"') for cell in row] for row in islice(filter(_filled, reader), 2 * TITLE_ROWS)]


def _aligned(rows: Rows) -> bool:
    """Whether most rows are as wide as the first: prose that happens to hold the separator is not."""
    return sum(len(row) == len(rows[0]) for row in rows) > 0.7 * len(rows)


def _headed_rows(content: str, names: set[str]) -> Rows | None:
    """The rows from the header down, if one of the first rows names a text column and only titles stand above it."""
    found: list[tuple[int, str, int]] = []  # columns, separator, row
    for separator in SEPARATORS:
        top = _top(content, separator)
        for i, row in enumerate(top[:TITLE_ROWS]):
            keys = set(map(_key, row))
            under_titles = all(_filled(above) < _filled(row) for above in top[:i])
            if keys & names and (keys & set(LABEL_NAMES) - names or (under_titles and _aligned(top[i:]))):
                found.append((len(row), separator, i))
                break
    if not found:
        return None
    columns, separator, start = max(found)
    header, *rows = _one_column(content) if columns == 1 else _split(content, separator)[start:]
    return [header, *(row for row in rows if row != header)]  # joined exports repeat the header


def _bare_rows(content: str, plain_text: bool) -> Rows:
    """A file in which no text column is named: texts with labels, texts alone, or a header that we don't know."""
    for separator in "\t" if plain_text else SEPARATORS:
        top = _top(content, separator)
        if not top or len(top[0]) == 1 or not _aligned(top):
            continue
        rows = _split(content, separator)
        if all(len(row) > 1 and not _filled(row[2:]) for row in rows):
            text = max((0, 1), key=lambda j: sum(any(map(str.isalpha, row[j])) * len(row[j]) for row in rows))
            labels = [_key(row[1 - text]) for row in rows]
            if labels[0] in labels[1:] or labels[0].isdigit():  # so the first row is data
                return [["label", "text"] if text else ["text", "label"], *rows]
        return rows
    if plain_text:
        return [["text"], *([line] for line in _lines(content))]
    rows = _one_column(content)
    return rows if rows[0][0].strip().isidentifier() else [["text"], *rows]
