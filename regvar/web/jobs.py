"""The four jobs of the Augment and Train pages. Each runs in the background and calls what its command calls."""

import random
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Field

import regvar
from regvar.errors import RegvarError
from regvar.files import EXAMPLES

if TYPE_CHECKING:
    from regvar.augmentation import Plan
    from regvar.data.extension import NewRow
    from regvar.data.table import Columns, Table
    from regvar.training.loop import Progress

MAX_UNPACKED = 40_000_000  # characters
MAX_ROWS = 50_000
MAX_REWRITTEN_ROWS, MAX_REWRITTEN_CHARACTERS = 10_000, 600_000
PREVIEW_ROWS, PREVIEW_COLUMNS, PREVIEW_CHARACTERS = 6, 200, 300


class Choices(BaseModel):
    """What a visitor can set. It names no model and no path."""

    text_column: str | None = Field(default=None, max_length=1000)
    label_column: str | None = Field(default=None, max_length=1000)
    unlabelled: bool = False
    n: int = Field(default=4, ge=1, le=20)
    lam: float = Field(default=1.3, ge=1, le=20)
    max_lam: float | None = Field(default=None, ge=1, le=20)
    seed: int = Field(default=0, ge=0, lt=2**32)
    extremes_only: bool = False
    balance: bool = False
    method: str = Field(default="hydra", max_length=40)
    unguarded: bool = False
    kappa: float = Field(default=0.25, ge=0.02, le=0.9)

    def columns(self) -> "Columns":
        from regvar.data.table import Columns

        return Columns(self.text_column, self.label_column, unlabelled=self.unlabelled)

    def plan(self) -> "Plan":
        from regvar.augmentation import Plan

        return Plan(
            self.n, self.lam, self.max_lam, self.seed, self.extremes_only, self.balance, self.method, self.unguarded
        )


@dataclass(frozen=True)
class Job:
    file: Path
    folder: Path  # for what it writes
    choices: Choices
    checkpoint: str | None  # the server's own

    def table(self) -> "Table":
        return uploaded(self.file)

    def table_to_rewrite(self) -> "Table":
        texts = (table := self.table()).texts(self.choices.text_column)
        if len(texts) > MAX_REWRITTEN_ROWS or sum(map(len, texts)) > MAX_REWRITTEN_CHARACTERS:
            raise RegvarError(
                f"This page paraphrases up to {MAX_REWRITTEN_ROWS:,} rows and {MAX_REWRITTEN_CHARACTERS:,} characters. "
                "Split the file, or use the regvar command."
            )
        return table

    def labelled_columns(self) -> "Columns":
        if self.choices.unlabelled:
            raise RegvarError("This needs labels. Pass --label-column.")
        return self.choices.columns()


def uploaded(file: Path) -> "Table":
    from regvar.data.table import read_table

    table = read_table(file, limit=MAX_UNPACKED)
    if len(table.frame) > MAX_ROWS:
        raise RegvarError(f"{table.name} is past this page's limit of {MAX_ROWS:,} rows. Use the regvar command.")
    return table


def preview(file: Path, _: "Progress") -> tuple[dict[str, Any], Choices]:
    """The file's first rows, and the columns that could be told. The page asks for the others."""
    table, choices = uploaded(file), Choices()
    try:
        choices.text_column = table.header[table.text_position()]
        label = table.positions(choices.columns())[1]
        choices.label_column, choices.unlabelled = (None, True) if label is None else (table.header[label], False)
    except RegvarError:
        pass
    top = replace(table, frame=table.frame.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS])
    rows = [[cell[:PREVIEW_CHARACTERS] for cell in row] for row in top.rows]
    shown = {"name": table.name, "count": len(table.frame), "header": top.header, "rows": rows}
    return shown | {"characters": sum(len(cell) for row in table.rows for cell in row)}, choices


def augmented_file(job: Job, new: list["NewRow"], suffix: str, _: "Progress") -> bytes:
    from regvar.data.extension import extended
    from regvar.data.writer import table_bytes

    return table_bytes(extended(job.table(), job.choices.columns(), new), suffix, job.folder.parent)


def codes_file(job: Job, suffix: str, _: "Progress") -> bytes:
    import pandas as pd

    from regvar.data.writer import table_bytes

    return table_bytes(pd.read_parquet(job.folder / "codes.parquet"), suffix, job.folder.parent)


def augment(job: Job, progress: "Progress") -> dict[str, Any]:
    from regvar.augmentation import augment_table
    from regvar.training.loop import Run

    table, columns, plan = job.table_to_rewrite(), job.choices.columns(), job.choices.plan()
    new, report = augment_table(table, columns, regvar.load(job.checkpoint), plan, Run(progress=progress))
    texts, labels = table.texts(columns.text), report.label_column and table.labels(report.label_column)
    sources = {row.source: (texts[row.source], labels[row.source] if labels else "") for row in new}
    shown = {"summary": report.summary(), "capped": report.capped(), "reasons": report.reasons(), **asdict(report)}
    return {"shown": shown | {"shortfalls": None}, "report": report, "new": new, "sources": sources}


def train(job: Job, progress: "Progress") -> dict[str, Any]:
    from regvar.training.findings import accuracy_table
    from regvar.training.jobs import orthrus_job
    from regvar.training.recipes import RECIPES
    from regvar.web.views import MAX_POINTS, shortened

    recipe = RECIPES["quick"].adjusted(kappa=job.choices.kappa, seed=job.choices.seed)
    columns = job.labelled_columns()
    texts = job.table().texts(columns.text)
    record = orthrus_job(job.file, job.folder, recipe, columns, progress=progress).training["orthrus"]
    suspects = [row | {"text": texts[row["row"] - 1][:PREVIEW_CHARACTERS]} for row in record["suspects"]]
    shown = {"accuracy": accuracy_table(record["held_out"]), "tail": record["tail"], "suspects": suspects}
    return {
        "shown": shown,
        "sample": [shortened(text) for text in random.Random(0).sample(texts, min(len(texts), MAX_POINTS))],
    }


def evaluate(job: Job, progress: "Progress") -> dict[str, Any]:
    from regvar.evaluation.augmentation import does_it_help
    from regvar.evaluation.gains import method_note, sections

    table, columns, plan = job.table_to_rewrite(), job.labelled_columns(), job.choices.plan()
    if plan.method != "hydra":
        raise RegvarError("This comparison measures Hydra alone. Choose it as the method.")
    result = does_it_help(table, columns, regvar.load(job.checkpoint), plan, progress=progress)
    return {"shown": {"verdict": result["verdict"], "note": method_note(result), "sections": list(sections(result))}}


def codes(job: Job, progress: "Progress") -> dict[str, Any]:
    from regvar.data.writer import write_table

    texts, model = job.table().texts(job.choices.text_column), regvar.load(job.checkpoint)
    frame = model.codes(texts, lambda done: progress("Encoding", done, len(texts), {}))
    write_table(frame, job.folder / "codes.parquet")
    return {"shown": {"rows": len(frame), "labels": model.labels}}


JOBS: dict[str, Callable[[Job, "Progress"], dict[str, Any]]] = {
    job.__name__: job for job in (augment, train, evaluate, codes)
}


def example_file() -> bytes:
    """A few of the bundled examples, to try the pages on."""
    import pandas as pd

    return pd.read_csv(EXAMPLES).iloc[::5][["text", "label", "topic", "origin"]].to_csv(index=False).encode()
