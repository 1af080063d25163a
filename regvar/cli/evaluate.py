"""`regvar evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

import regvar
from regvar.cli.common import CheckpointName, LabelColumn, Seed, TextColumn
from regvar.files import EXAMPLES


def evaluate(
    files: Annotated[
        list[Path] | None, typer.Argument(help="Labelled tables.", show_default="the bundled examples")
    ] = None,
    checkpoint: CheckpointName = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    ratings: Annotated[Path | None, typer.Option(help="A table of text and rating, to test the norm against.")] = None,
    lam: Annotated[list[float], typer.Option(min=1, max=20, help="Repeat it for several.")] = [1.1, 1.3, 1.5, 3],  # noqa: B006
    sources: Annotated[int, typer.Option(min=0, help="How many rows to paraphrase; 0 for none.")] = 100,
    judges: Annotated[bool, typer.Option(help="Have two public models (1.9 GB) judge label and meaning.")] = True,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    seed: Seed = 0,
) -> None:
    """Measure a checkpoint: accuracy by region, the tail, dilation and paraphrases."""
    from regvar.evaluation import report

    if not files:
        typer.echo("These are the bundled examples: model-written, model-labelled, and no test set.", err=True)
    plan = report.Plan(lam, sources, judges, seed)
    sections = report.evaluate(regvar.load(checkpoint), files or [EXAMPLES], plan, ratings, text_column, label_column)
    if as_json:
        typer.echo(json.dumps(dict(sections), indent=2, ensure_ascii=False))
        return
    for title, measures in sections:
        typer.secho(title, bold=True)
        for name, figures in measures.items():
            typer.echo(f"  {name.replace('_', ' '):<32}{_described(figures)}")


def _described(figures: dict[str, Any]) -> str:
    if figures["value"] is None:
        return "undefined"
    ranges = [
        f"  {name} {figures[name][0]:.3f} to {figures[name][1]:.3f}"
        for name in ("interval", "prior")
        if name in figures
    ]
    return f"{figures['value']:.3f}  n = {figures['n']:<6,}{''.join(ranges)}".rstrip()
