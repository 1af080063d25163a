"""What augmenting made, and why not more."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby


@dataclass(frozen=True)
class Shortfall:
    row: int  # from 1, as in `source_row`
    made: int
    reason: str


@dataclass(frozen=True)
class LabelCount:
    rows: int
    covered: int  # rows with at least one new row
    made: int
    wanted: int


@dataclass(frozen=True)
class Report:
    text_column: str
    label_column: str | None
    fitted_guard: bool  # on the table's own labels; if not, the checkpoint was the guard
    n: int
    rows: int
    covered: int
    made: int
    labels: dict[str, LabelCount]
    shortfalls: list[Shortfall]
    method: str
    guarded: bool

    def summary(self) -> str:
        if not self.guarded:
            guard = "No guard checked their labels or their meaning."
        elif self.label_column is None:
            guard = "No labels were given, so the checkpoint kept its own label of each text."
        else:
            keeper = "A classifier fitted on this table" if self.fitted_guard else "The checkpoint"
            guard = f'{keeper} guarded the labels in "{self.label_column}".'
        share = f"{self.covered:,} of the {self.rows:,} rows ({self.covered / self.rows:.0%})"
        by = "" if self.method == "Hydra" else f", by {self.method}"
        return f'Made {self.made:,} new rows from {share} of "{self.text_column}"{by}. {guard}'

    def reasons(self) -> list[tuple[str, int, str]]:
        """Each reason for a shortfall, with how many rows it holds for, and which."""
        rows = defaultdict(list)
        for shortfall in self.shortfalls:
            rows[shortfall.reason].append(shortfall.row)
        return [(reason, len(numbers), _ranges(numbers)) for reason, numbers in rows.items()]

    def capped(self) -> str:
        """A sentence on the labels that `n` keeps from being filled up, if there are any."""
        names = [name for name, count in self.labels.items() if count.wanted > self.n * count.rows]
        return f"At most {self.n} for each row cannot fill up: {', '.join(names)}." if names else ""

    def __str__(self) -> str:
        lines = [self.summary()]
        if self.labels:
            width = max(5, *map(len, self.labels))
            lines += ["", f"{'Label':<{width}}    Rows Covered    Made  Wanted"]
            for name, count in self.labels.items():
                lines.append(f"{name:<{width}}" + "".join(f"{value:>8,}" for value in vars(count).values()))
        if self.shortfalls:
            lines += ["", f"Rows with fewer than {self.n} new rows:"]
            lines += [f"  {reason}: row{'s' * (count > 1)} {rows}" for reason, count, rows in self.reasons()]
        return "\n".join([*lines, self.capped()]).rstrip()


def _ranges(numbers: Iterable[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs)
