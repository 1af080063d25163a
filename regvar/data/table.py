"""Reads a user's table as people save it, and finds its text and label columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import mean

import pandas as pd

from regvar.data.cells import as_text
from regvar.data.header import LABEL_NAMES, TEXT_NAMES, Rows, name_key
from regvar.data.sources import read_frame
from regvar.errors import RegvarError

MAX_CHARACTERS = 200_000_000
SHEET_ERRORS = ("#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")
ADDED_COLUMNS = ("source_row", "lambda")  # by augmenting


@dataclass(frozen=True)
class Columns:
    """The names that a user gave; the others are found."""

    text: str | None = None
    label: str | None = None
    strength: str | None = None
    unlabelled: bool = False  # read no column as labels


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    frame: pd.DataFrame  # with the types that the file gave; a CSV file gives only text, as typed

    @cached_property
    def header(self) -> list[str]:
        return [str(name) for name in self.frame.columns]

    @property
    def rows(self) -> Rows:
        return [[as_text(cell) for cell in row] for row in self.frame.itertuples(index=False, name=None)]

    def cells(self, position: int) -> list[str]:
        """As a model should read them: trimmed, with plain spaces and line breaks, and a formula's error as blank."""
        texts = (as_text(cell).strip() for cell in self.frame.iloc[:, position].tolist())
        return ["" if text in SHEET_ERRORS else text.replace("\r\n", "\n").replace("\xa0", " ") for text in texts]

    def find(self, names: Sequence[str]) -> int | None:
        """The position of the first of `names` that the header has, whatever its case."""
        keys = [name_key(cell) for cell in self.header]
        for name in names:
            if keys.count(name_key(name)) > 1:
                raise RegvarError(f'{self.name} has more than one column named "{name}". Rename the others.')
            if name_key(name) in keys:
                return keys.index(name_key(name))
        return None

    def text_position(self, chosen: str | None = None) -> int:
        """The `chosen` column, or the one with a usual name, or the only one with prose in it."""
        if chosen is not None:
            return self._chosen("text", chosen)
        options = self._usual(TEXT_NAMES) or [j for j in self._columns() if self._is_prose(j)]
        # A name of more than two words may be the first text of a file that has no header.
        if len(options) != 1 or len(self.header[options[0]].split()) > 2:
            raise self._question("text", options if len(options) > 1 else [])
        return options[0]

    def label_position(self, chosen: str | None = None, text: int | None = None) -> int | None:
        """Likewise, the only column besides `text` whose values repeat. None if no column could hold labels."""
        if chosen is not None:
            return self._chosen("label", chosen)
        usual = [j for j in self._usual(LABEL_NAMES) if j != text]
        options = usual or [j for j in self._columns() if j != text and self._is_categorical(j)]
        if len(options) > 1:
            raise self._question("label", options)
        return options[0] if options else None

    def positions(self, columns: Columns) -> tuple[int, int | None]:
        """Of the text and label columns, for work that can do without labels but must not overlook them."""
        text = self.text_position(columns.text)
        label = None if columns.unlabelled else self.label_position(columns.label, text)
        if label == text:
            raise RegvarError(f'"{self.header[text]}" cannot be both the text and the label. Choose another column.')
        others = [cell for j in self._columns() if j != text for cell in self.cells(j)[:100] if cell]
        if label is None and not columns.unlabelled and not all(any(map(str.isdigit, cell)) for cell in others):
            raise RegvarError(f"{self._question('label', [])} If it has no labels, pass --unlabelled.")
        return text, label

    def texts(self, chosen: str | None = None) -> list[str]:
        return self.cells(self.text_position(chosen))

    def labels(self, chosen: str | None = None, text_column: str | None = None) -> list[str]:
        position = self.label_position(chosen, self.text_position(text_column) if chosen is None else None)
        if position is None:
            raise self._question("label", [])
        return self.cells(position)

    def column(self, role: str, name: str) -> list[str]:
        return self.cells(self._chosen(role, name))

    def numbers(self, role: str, chosen: str | None = None) -> list[float]:
        """A column of numbers, NaN where blank."""
        values = []
        for number, cell in enumerate(self.column(role, chosen or role), 1):
            try:
                values.append(float(cell or "nan"))
            except ValueError as error:
                raise RegvarError(f'Row {number} of {self.name} has the {role} "{cell}". Write it like 0.5.') from error
        return values

    def _columns(self) -> list[int]:
        return [j for j, name in enumerate(self.header) if name_key(name) not in map(name_key, ADDED_COLUMNS)]

    def _usual(self, names: Sequence[str]) -> list[int]:
        """The columns with one of `names`. The first name, being the plainest, overrules the others."""
        found = [self.find([name]) for name in names]
        return [j for j in (found[:1] if found[0] is not None else found) if j is not None]

    def _is_prose(self, position: int) -> bool:
        cells = [cell for cell in self.cells(position) if cell]
        lengths = [sum(any(map(str.isalpha, word)) for word in cell.split()) for cell in cells[:1000]]
        return bool(cells) and mean(lengths) >= 2 and not self._is_categorical(position)

    def _is_categorical(self, position: int) -> bool:
        cells = [name_key(cell) for cell in self.cells(position) if cell]
        return 0 < len(set(cells)) <= 0.7 * len(cells) and mean(len(cell.split()) for cell in cells) < 6

    def _chosen(self, role: str, name: str) -> int:
        position = self.find([str(name)])
        if position is None:
            raise self._question(role, [], f'column "{name}"')
        return position

    def _question(self, role: str, options: list[int], wanted: str = "") -> RegvarError:
        found = ", ".join(f'"{self.header[j][:40]}"' for j in (options or range(len(self.header)))[:12])
        if options:
            return RegvarError(f"Which is the {role} column of {self.name}: {found}? Pass --{role}-column.")
        wanted = wanted or f"{role} column"
        return RegvarError(f"No {wanted} in {self.name}: found {found}. Pass --{role}-column, or add a header row.")


def read_table(path: Path, text_column: str | None = None, limit: int = MAX_CHARACTERS) -> Table:
    """CSV, TSV, JSON Lines or one text a line, in UTF-8, optionally .gz or .xz; xlsx; Parquet."""
    try:
        frame = read_frame(path, {name_key(name) for name in ([text_column] if text_column else TEXT_NAMES)}, limit)
        if frame.empty:
            raise RegvarError("it has a header and no rows.")
    except RegvarError as error:
        raise RegvarError(f"Cannot read {path.name}: {error}") from error
    except OSError as error:
        raise RegvarError(f"Cannot read {path}: {error.strerror or error}.") from error
    return Table(path.name, frame)
