"""Reads the researcher's files: source sentences, and other systems' outputs."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from regvar.data.table import Table, read_table
from regvar.errors import RegvarError
from regvar.study.plan import MAX_CHARACTERS
from regvar.text import fingerprint, label_key

POLARITY = {"positive": "positive", "pos": "positive", "negative": "negative", "neg": "negative"}
NO_POLARITY = {"", "neutral", "neither", "mixed"}
SOURCE_NAMES = ("source", "input", "original")
OUTPUT_NAMES = ("output", "paraphrase", "rewrite", "text")


@dataclass(frozen=True)
class Candidates:
    labels: dict[str, str | None]  # by text; None in a file without labels
    skipped: Counter[str]  # rows, by reason

    @property
    def labelled(self) -> bool:
        return None not in self.labels.values()


def read_candidates(path: Path, text_column: str | None, label_column: str | None) -> Candidates:
    """The rows that can be sources."""
    table = read_table(path, text_column)
    texts = table.texts(text_column)
    position = table.label_position(label_column, table.text_position(text_column))
    column = None if position is None else table.header[position]
    labels = _polarities(table, column) if column else [None] * len(texts)
    found, seen = Candidates({}, Counter()), set()
    for text, label in zip(texts, labels, strict=True):
        if not any(map(str.isalpha, text)):
            found.skipped["without words"] += 1
        elif len(text) > MAX_CHARACTERS:
            found.skipped[f"over {MAX_CHARACTERS} characters"] += 1
        elif column and not label:
            found.skipped["neither positive nor negative"] += 1
        elif fingerprint(text) in seen:
            found.skipped["repeated"] += 1
        else:
            seen.add(fingerprint(text))
            found.labels[text] = label
    if not found.labels:
        raise RegvarError(f"No row of {table.name} can be a source: {counted(found.skipped)}. Use another file.")
    return found


def read_outputs(path: Path) -> dict[str, str]:
    """Another system's first output for each source, by the source's fingerprint."""
    table = read_table(path, SOURCE_NAMES[0])
    source, output = table.find(SOURCE_NAMES), table.find(OUTPUT_NAMES)
    if source is None or output is None:
        raise RegvarError(f'{table.name} lacks a "source" or an "output" column. Name them so in its first row.')
    outputs: dict[str, str] = {}
    for number, row in enumerate(table.rows, 1):
        if len(row[output]) > 2 * MAX_CHARACTERS:
            raise RegvarError(f"Row {number} of {table.name} is past {2 * MAX_CHARACTERS:,} characters. Remove it.")
        if row[output].strip():
            outputs.setdefault(fingerprint(row[source]), row[output].strip())
    return outputs


def counted(reasons: Counter[str]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in reasons.items())


def _polarities(table: Table, column: str) -> list[str | None]:
    keys = [label_key(label) for label in table.labels(column)]
    used = set(keys) - NO_POLARITY
    names: dict[str, str | None] = dict(POLARITY)
    if used <= {"0", "1"}:  # never among stars, where 1 is the worst
        names = {"0": "negative", "1": "positive"}
    elif used <= {"-1", "0", "1"}:
        names = {"-1": "negative", "0": None, "1": "positive"}
    if unknown := sorted(used - names.keys()):
        found = ", ".join(f'"{label[:40]}"' for label in unknown[:5])
        raise RegvarError(
            f"The labels in {table.name} must be positive and negative, or 1 and 0: found {found}. Choose another "
            "label column, or remove this one to use the model's verdicts."
        )
    return [names.get(key) for key in keys]
