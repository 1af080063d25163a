"""`regvar augment` and `regvar codes`: a table in, a table out."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

import regvar
from regvar.cli import common
from regvar.cli.common import CheckpointName, OutputFile, Source, TextColumn, progress_display
from regvar.methods import BASELINES


def augment(
    file: Source,
    output: OutputFile,
    n: common.Count = 4,
    lam: common.Lambda = 1.3,
    max_lam: common.MaxLambda = None,
    seed: common.Seed = 0,
    extremes_only: common.ExtremesOnly = False,
    balance: common.Balance = False,
    method: Annotated[str, typer.Option(help=f"Or a baseline: {', '.join(BASELINES)}.")] = "hydra",
    unguarded: Annotated[bool, typer.Option("--unguarded", help="Take a baseline's outputs as they come.")] = False,
    checkpoint: CheckpointName = None,
    text_column: TextColumn = None,
    label_column: common.LabelColumn = None,
    unlabelled: Annotated[bool, typer.Option("--unlabelled", help="Read no column as labels.")] = False,
    as_json: common.AsJson = False,
) -> None:
    """Add paraphrases that keep each row's label. Run a killed command again and it resumes."""
    from regvar.data.table import Columns, read_table
    from regvar.data.writer import require_writable

    table, columns = read_table(file, text_column), Columns(text_column, label_column, unlabelled=unlabelled)
    table.positions(columns)
    require_writable(table.frame, output, file)

    from regvar.augmentation import Plan, augment_file  # after those checks: it takes seconds
    from regvar.offline import fetch_the_rest

    plan = Plan(n, lam, max_lam, seed, extremes_only, balance, method, unguarded)
    with progress_display() as progress:
        report = augment_file(table, output, columns, regvar.load(checkpoint), plan, progress)
    typer.echo(json.dumps(asdict(report), indent=2) if as_json else f"{report}\n\nSaved in {output}")
    fetch_the_rest()


def codes(file: Source, output: OutputFile, checkpoint: CheckpointName = None, text_column: TextColumn = None) -> None:
    """Write each row's text, label, region, norm and code."""
    from regvar.data.table import read_table
    from regvar.data.writer import require_writable, write_table

    table = read_table(file, text_column)
    texts = table.texts(text_column)
    require_writable(table.frame.iloc[:, [table.text_position(text_column)]], output, file)
    with progress_display() as progress:
        frame = regvar.load(checkpoint).codes(texts, lambda done: progress("Encoding", done, len(texts), {}))
    write_table(frame, output)
    typer.echo(f"Saved in {output}")
