"""`regvar study`: create, report, export and erase."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import regvar
from regvar.cli.common import CheckpointName, File, LabelColumn, Seed, TextColumn, print_table
from regvar.errors import RegvarError
from regvar.methods import METHODS
from regvar.study.choices import Include, Sheet
from regvar.study.plan import USUAL_QUOTA, Plan
from regvar.study.sections import Section, design, sections

if TYPE_CHECKING:
    from regvar.study.store import Store

app = typer.Typer(help="Run a blinded user study of rewritten sentences.", no_args_is_help=True)

StudyId = Annotated[str | None, typer.Argument(help="The study's id.", show_default="the only one")]
Raters = Annotated[Include, typer.Option(help="Whose ratings count: by attention checks, and by finishing.")]


@app.command()
def create(
    file: File = None,
    title: Annotated[str, typer.Option(help="For you; raters never see it.")] = Plan.title,
    method: Annotated[list[str], typer.Option(help=f"Repeat it: {', '.join(METHODS)}.")] = list(Plan.methods),  # noqa: B006
    outputs: Annotated[
        list[Path] | None, typer.Option(help="Another system's table of source and output, named after the file.")
    ] = None,
    sources: Annotated[
        int | None, typer.Option(help="How many to draw.", show_default=f"{USUAL_QUOTA} sentences for each rater")
    ] = None,
    extremes_only: Annotated[
        bool, typer.Option("--extremes-only/--all-sentences", help="What to draw from.")
    ] = Plan.extremes_only,
    raters: Annotated[int, typer.Option(help="How many people share the work.")] = Plan.raters,
    ratings_per_item: Annotated[int, typer.Option(help="How many of them rate each item.")] = Plan.ratings_per_item,
    meaning: Annotated[bool, typer.Option(help="Then ask about meaning, with the source shown.")] = Plan.meaning,
    checks: Annotated[int, typer.Option(help="Attention checks for each rater.")] = Plan.checks,
    allowed_failures: Annotated[int, typer.Option(help="More failed checks exclude a rater.")] = Plan.allowed_failures,
    idle_minutes: Annotated[int, typer.Option(help="Then a rater's items return to the pool.")] = Plan.idle_minutes,
    consent: Annotated[Path | None, typer.Option(help="A text file with your own consent text.")] = None,
    completion_code: Annotated[str, typer.Option(help="Such as Prolific's.", show_default="a random one")] = "",
    seed: Seed = Plan.seed,
    checkpoint: CheckpointName = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
) -> None:
    """Write and freeze the items, and print the raters' link."""
    from regvar.study import create, owner, report

    plan = Plan(
        title=title,
        methods=tuple(method),
        sources=sources,
        extremes_only=extremes_only,
        raters=raters,
        ratings_per_item=ratings_per_item,
        meaning=meaning,
        checks=checks,
        allowed_failures=allowed_failures,
        idle_minutes=idle_minutes,
        consent=_text(consent) if consent else Plan.consent,
        completion_code=completion_code,
        seed=seed,
    )
    inputs = create.Inputs(file, text_column, label_column, outputs or ())
    study = owner.add(_store(), lambda: create.create(lambda: regvar.load(checkpoint), plan, inputs))
    _print([design(report.report(study, []))])
    typer.echo(f"Study: {study.id}\nCompletion code: {study.plan.completion_code}")
    typer.echo(f"Run `regvar serve`, and send raters to /rate?study={study.id} at its address.")


@app.command()
def report(
    study: StudyId = None,
    include: Raters = Include.passed,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Print progress, Table 1a, paired differences, agreement and the raters."""
    from regvar.study import owner, report

    figures = report.report(*owner.load(_store(), study), include)
    if as_json:
        typer.echo(json.dumps(figures, indent=2, ensure_ascii=False))
    else:
        _print(sections(figures))


@app.command()
def export(
    output: Annotated[Path, typer.Option("--output", "-o", help="A .csv, .jsonl, .tsv, .xlsx or .parquet file.")],
    study: StudyId = None,
    table: Annotated[Sheet, typer.Option(help="What a row stands for.")] = Sheet.ratings,
    include: Raters = Include.passed,
    real_ids: Annotated[bool, typer.Option("--real-ids", help="Add the ids from the raters' links.")] = False,
) -> None:
    """Write the ratings with their wording and timings, under pseudonyms."""
    from regvar.data.writer import write_table
    from regvar.study import export, owner

    frame = export.export(*owner.load(_store(), study), table, include, real_ids)
    write_table(frame, output)
    typer.echo(f"Wrote {len(frame):,} rows to {output}.")


@app.command()
def erase(
    rater: Annotated[str, typer.Option(help="Their id or pseudonym.")],
    study: StudyId = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Erase a rater who withdraws, for good."""
    from regvar.study import owner

    if not yes:
        typer.confirm("Erase this rater's id and answers for good?", abort=True)
    typer.echo(f"Erased {owner.erase(_store(), study, rater)}. Remove them from any export that you have made.")


def _store() -> "Store":
    from regvar.study.settings import open_store

    return open_store()


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig").strip()
    except UnicodeDecodeError as error:
        raise RegvarError(f"{path.name} is not UTF-8 text. Save it as plain text in UTF-8.") from error


def _print(found: Iterable[Section]) -> None:
    for section in found:
        print_table(f"{section.title}\n{section.note}", section.header, section.rows)
