"""`regvar evaluate`."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import regvar
from regvar.cli import common
from regvar.cli.common import AsJson, CheckpointName, LabelColumn, Seed, TextColumn, progress_display
from regvar.files import EXAMPLES


class _ModelByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        named = args and (args[0] in self.commands or args[0] == "--help")
        return super().parse_args(ctx, args if named else ["model", *args])


app = typer.Typer(cls=_ModelByDefault, help="Measure a model (`regvar evaluate FILE`), augmentation or a paper.")


@app.command()
def model(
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
    as_json: AsJson = False,
    seed: Seed = 0,
) -> None:
    """Measure a checkpoint: accuracy by region, the tail, dilation and paraphrases."""
    from regvar.evaluation import report

    if not files:
        typer.echo("These are the bundled examples: model-written, model-labelled, and no test set.", err=True)
    plan = report.Plan(lam, sources, judges, seed)
    sections = report.evaluate(regvar.load(checkpoint), files or [EXAMPLES], plan, ratings, text_column, label_column)
    _print_sections(sections, as_json)


@app.command()
def hydra(
    files: Annotated[list[Path], typer.Argument(help="Labelled tables.")],
    checkpoint: CheckpointName = None,
    first: Annotated[int, typer.Option(min=1, help="How many rows to take from the top of each.")] = 100,
    stars: Annotated[
        Path | None, typer.Option(help="A table of text and stars, for a second model of strength.")
    ] = None,
    judges: Annotated[bool, typer.Option(help="Have public models (2.4 GB) judge label, meaning and fluency.")] = True,
    as_json: AsJson = False,
    seed: Seed = 0,
) -> None:
    """Measure a decoder and the guard closely: planted faults, new words, fluency, strength and steering."""
    from regvar.evaluation.hydra import evaluate_hydra

    _print_sections(evaluate_hydra(regvar.load(checkpoint), files, first, stars, judges, seed), as_json)


def _print_sections(sections: Iterable[tuple[str, dict[str, Any]]], as_json: bool) -> None:
    if as_json:
        typer.echo(json.dumps(dict(sections), indent=2, ensure_ascii=False))
        return
    for title, measures in sections:
        typer.secho(title, bold=True)
        for name, figures in measures.items():
            typer.echo(f"  {name.replace('_', ' '):<32}{_described(figures)}")


@app.command()
def augmentation(
    file: common.Source,
    n: common.Count = 4,
    lam: common.Lambda = 1.3,
    max_lam: common.MaxLambda = None,
    seed: Seed = 0,
    extremes_only: common.ExtremesOnly = False,
    balance: common.Balance = False,
    folds: Annotated[int, typer.Option(min=2, max=20, help="Of the cross-validation.")] = 5,
    repeats: Annotated[int, typer.Option(min=1, max=20, help="How many times the folds are dealt.")] = 2,
    checkpoint: CheckpointName = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    as_json: AsJson = False,
) -> None:
    """Learn whether augmenting a labelled table helps, against class weights and duplicated rows."""
    from regvar.augmentation import Plan
    from regvar.data.table import Columns, read_table
    from regvar.evaluation.augmentation import does_it_help
    from regvar.evaluation.gains import method_note, sections

    table, columns = read_table(file, text_column), Columns(text_column, label_column)
    plan = Plan(n, lam, max_lam, seed, extremes_only, balance)
    with progress_display() as progress:
        result = does_it_help(table, columns, regvar.load(checkpoint), plan, folds, repeats, progress)
    if as_json:
        typer.echo(json.dumps(result, indent=2, ensure_ascii=False))
        return
    for section in reversed(list(sections(result))):
        common.print_table(*section)
    typer.echo(f"{method_note(result)}\n\n{result['verdict']}")


def _described(figures: dict[str, Any]) -> str:
    if figures["value"] is None:
        return "undefined"
    ranges = [
        f"  {name} {figures[name][0]:.3f} to {figures[name][1]:.3f}"
        for name in ("interval", "prior")
        if figures.get(name)
    ]
    return f"{figures['value']:.3f}  n = {figures['n']:<6,}{''.join(ranges)}".rstrip()
