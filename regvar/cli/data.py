"""`regvar data`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import regvar
from regvar.cli.common import Output, Seed
from regvar.files import EXAMPLES, OPENING, replacing

app = typer.Typer(help="Fetch and prepare data.", no_args_is_help=True)


class DataSet(StrEnum):
    KOTZIAS = "kotzias"


@app.command()
def fetch(
    name: DataSet,
    data_dir: Annotated[
        Path | None, typer.Option(help="Take the files from this folder, and download nothing.")
    ] = None,
) -> None:
    """Download the paper's data set from UCI, check its hashes, and print the folder that it is kept in."""
    from regvar.data.kotzias import fetch_kotzias

    typer.echo(fetch_kotzias(data_dir))


@app.command()
def sentiment(
    kotzias: Annotated[Path, typer.Option(exists=True, help="The folder with Kotzias's three *_labelled.txt files.")],
    reviews: Annotated[Path, typer.Option(exists=True, help="CSV: text, source, label, stars, review_id.")],
    pairs: Annotated[Path, typer.Option(exists=True, help="CSV: a, b, source.")],
    output: Output,
    seed: Seed = 0,
) -> None:
    """Write train.csv and calibration.csv for the shipped Orthrus, and Kotzias's held-out rows to test it on."""
    from regvar.data.sentiment import sentiment_tables

    output.mkdir(parents=True, exist_ok=True)
    for name, table in sentiment_tables(kotzias, reviews, pairs, seed).items():
        table.to_csv(output / f"{name}.csv", index=False, float_format="%.3f")
        typer.echo(f"{output / name}.csv: {len(table):,} rows")


@app.command()
def opening(output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")] = OPENING) -> None:
    """Store what Explore opens with, so that it shows before the shipped model has loaded."""
    from regvar.data.table import read_table
    from regvar.web import views

    content = json.dumps(views.opening(regvar.load(), read_table(EXAMPLES).texts()), separators=(",", ":"))
    with replacing(output) as scratch:
        scratch.write_text(content + "\n")
