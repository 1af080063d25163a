"""Rows from text with separators, found without being told the separator or where the header is."""

import csv
import io
import re
from collections.abc import Collection
from itertools import islice

from regvar.data.header import TITLE_ROWS, Rows, filled, header_row, named
from regvar.errors import RegvarError

SEPARATORS = "\t,;|"


def lines(content: str) -> list[str]:
    return [line for line in re.split(r"[\r\n]", content) if line.strip()]  # not splitlines: U+0085 is part of a text


def delimited_rows(content: str, names: Collection[str], plain_text: bool) -> Rows:
    """The header, then the rows that are not empty. The text column may have any of `names`."""
    csv.field_size_limit(max(len(content), csv.field_size_limit()))
    if declared := re.match(r"sep=(.)\r?\n", content):  # Excel's own hint
        content = content[declared.end() :]
    tops = {separator: _top(content, separator) for separator in (declared[1] if declared else SEPARATORS)}
    if not (declared or plain_text) and (other := _other_separator(content, names)):
        tops[other] = _top(content, other)

    headed = [(len(top[i]), s, i) for s, top in tops.items() if (i := header_row(top, names, _aligned)) is not None]
    if headed:
        columns, separator, start = max(headed)
        return _one_column(content) if columns == 1 else _split(content, separator)[start:]
    for separator, top in tops.items():
        start = next((i for i, row in enumerate(top) if len(row) > 1), 0)
        if (separator == "\t" or not plain_text) and top and len(top[start]) > 1 and _aligned(top[start:], len(top)):
            return named(_split(content, separator))
    if plain_text:
        return [["text"], *([line] for line in lines(content))]
    return named(_one_column(content))


def _other_separator(content: str, names: Collection[str]) -> str | None:
    """An unusual separator shows itself in the header, beside the text column's name."""
    words = "|".join(map(re.escape, names))
    for line in lines(content[:10_000])[:TITLE_ROWS]:
        found = re.fullmatch(r"\w+([^\w\s\"'.,;|-])\w+(?:\1\w+)*", line.replace('"', ""))
        if found and re.search(rf"\b(?:{words})\b", line, re.IGNORECASE):
            return found[1]
    return None


def _split(content: str, separator: str) -> Rows:
    """The rows that are not empty."""
    each = lines(content)
    if separator == "\t" and len({line.count("\t") for line in each}) == 1:
        # A row to a line. Such files are often written with no quoting, so a stray quote must not join two rows.
        return [row for line in each if filled(row := _split_line(line))]
    reader = csv.reader(io.StringIO(content, newline=""), delimiter=separator, strict=True, skipinitialspace=True)
    rows, line = [], 1
    try:
        for row in reader:
            if filled(row):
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
    reader = csv.reader(
        io.StringIO(content[:100_000], newline=""), delimiter=separator, skipinitialspace=True, quotechar=quote
    )
    return [[cell.strip('"') for cell in row] for row in islice(filter(filled, reader), 2 * TITLE_ROWS)]


def _aligned(rows: Rows, of: int = 0) -> bool:
    """Whether most rows, or most `of` that many, are as wide as the first: prose that holds the separator is not."""
    return sum(len(row) == len(rows[0]) for row in rows) > 0.7 * (of or len(rows))
