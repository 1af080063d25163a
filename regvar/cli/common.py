"""Options and progress display that several commands share."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

File = Annotated[Path | None, typer.Argument(help="A table of sentences.", show_default="the bundled examples")]
Output = Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")]
CheckpointName = Annotated[str | None, typer.Option(help="A folder or a Hub model id.", show_default="the shipped one")]
TextColumn = Annotated[str | None, typer.Option(help="The column with the sentences.")]
LabelColumn = Annotated[str | None, typer.Option(help="The column with the labels.")]
Source = Annotated[Path, typer.Argument(help="A table of texts.")]
OutputFile = Annotated[Path, typer.Option("--output", "-o", help="Ends in .csv, .tsv, .jsonl, .xlsx or .parquet.")]
Count = Annotated[int, typer.Option(help="At most this many new rows for each row, from 1 to 20.")]
Lambda = Annotated[float, typer.Option(help="λ, from 1 to 20. Up to 1.5 it rewords; beyond, it strengthens.")]
MaxLambda = Annotated[float | None, typer.Option(help="Draw each row's λ from --lam up to this.")]
ExtremesOnly = Annotated[bool, typer.Option("--extremes-only", help="Leave the bulk alone, as the paper does.")]
Balance = Annotated[bool, typer.Option("--balance", help="Only fill up rare labels, towards the most common one.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]

LOG_EVERY_SECONDS = 30


@contextmanager
def progress_display() -> Iterator[Callable[[str, int, int, dict[str, float]], None]]:
    """A bar for each stage on a terminal; in a log, a line now and then. Both go to stderr."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TaskID, TextColumn

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn(), TextColumn("{task.fields[losses]}"))
    tasks: dict[str, TaskID] = {}
    means: dict[str, float] = {}
    logged = time.monotonic()

    with Progress(*columns, console=console, disable=not console.is_terminal, redirect_stdout=False) as bars:

        def show(stage: str, done: int, total: int, losses: dict[str, float]) -> None:
            nonlocal logged
            means.update({name: 0.95 * means.get(name, loss) + 0.05 * loss for name, loss in losses.items()})
            summary = " ".join(f"{name} {means[name]:.3f}" for name in losses)
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=total, completed=done, losses="")
            bars.update(tasks[stage], completed=done, losses=summary)
            if not console.is_terminal and (time.monotonic() - logged > LOG_EVERY_SECONDS or done == total):
                console.print(f"{stage} {done}/{total} {summary}", soft_wrap=True, highlight=False)
                logged = time.monotonic()

        yield show


def print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(*(Column(name, overflow="fold") for name in header), box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*row)
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 140
    console.print(title, table if rows else "")
