"""`regvar train`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from regvar.cli.common import (
    CheckpointName,
    File,
    LabelColumn,
    Output,
    OutputFile,
    Seed,
    TextColumn,
    print_table,
    progress_display,
)
from regvar.training.recipes import RECIPES

app = typer.Typer(help="Train a model. Run a killed command again and it resumes.", no_args_is_help=True)

RecipeName = StrEnum("RecipeName", list(RECIPES))  # type: ignore[misc]
QUICK = RecipeName("quick")


class GruKind(StrEnum):
    SEQ2SEQ = "seq2seq"
    PAPER_HYDRA = "paper-hydra"


@app.command()
def orthrus(
    output: Output,
    file: File = None,
    recipe: Annotated[RecipeName, typer.Option(help="quick freezes the encoder, default tunes it.")] = QUICK,
    backbone: Annotated[str | None, typer.Option(help="Any Hugging Face encoder, in place of the recipe's.")] = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    strength_column: Annotated[str | None, typer.Option(help="Numbers that the norm should rank like.")] = None,
    neutral_label: Annotated[str | None, typer.Option(help="The label of rows that belong to no class.")] = None,
    calibration: Annotated[Path | None, typer.Option(help="Other sentences, to calibrate the norm on.")] = None,
    kappa: Annotated[float, typer.Option(min=0.02, max=0.9, help="The share of sentences that are extreme.")] = 0.25,
    epochs: Annotated[
        int | None, typer.Option(min=1, help="Passes over the file.", show_default="the recipe's")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Train the encoder and its two classifiers on labelled sentences."""
    from regvar.data.table import Columns
    from regvar.training.findings import accuracy_table
    from regvar.training.jobs import orthrus_job

    chosen = RECIPES[recipe].adjusted(backbone, epochs, kappa=kappa, seed=seed)
    columns = Columns(text_column, label_column, strength_column)
    with progress_display() as progress:
        trained = orthrus_job(file, output, chosen, columns, neutral_label, calibration, progress)
    record = trained.training["orthrus"]
    if record["held_out"]:
        print_table("Held-out accuracy", *accuracy_table(record["held_out"]))
    if suspects := record.get("suspects"):
        rows = [[str(s["row"]), s["label"], f"{s['suggested']} ({s['probability']:.0%})"] for s in suspects[:10]]
        title = f"Likely mislabelled: the first {len(rows)} of the {len(suspects)} rows in config.json"
        print_table(title, ["Row", "Label", "Suggested"], rows)
    typer.echo(f"Saved in {output}")


@app.command()
def hydra(
    file: Annotated[Path, typer.Argument(help="A table with a sentence and its paraphrase on each row.")],
    output: Output,
    checkpoint: CheckpointName = None,
    text_column: Annotated[str, typer.Option(help="The column with the sentences.")] = "a",
    target_column: Annotated[str, typer.Option(help="The column with their paraphrases.")] = "b",
    sentences: Annotated[Path | None, typer.Option(help="Unpaired sentences, to learn from edits of them.")] = None,
    examples: Annotated[int, typer.Option(min=1, help="How many examples to draw from the pairs.")] = 100_000,
    learning_rate: Annotated[float, typer.Option(min=0, help="At its peak.")] = 3e-3,
    seed: Seed = 0,
) -> None:
    """Train a decoder for a checkpoint's code, going on from the one that it has, if any."""
    from regvar.training.hydra import HydraRecipe
    from regvar.training.jobs import hydra_job

    recipe = HydraRecipe(examples, learning_rate=learning_rate, seed=seed)
    with progress_display() as progress:
        hydra_job(file, output, checkpoint, recipe, (text_column, target_column), sentences, progress)
    typer.echo(f"Saved in {output}")


@app.command()
def critic(
    files: Annotated[list[Path], typer.Argument(help="Tables of sentences, each drawn from equally often.")],
    output: Output,
    pairs: Annotated[Path | None, typer.Option(help="One more, whose sentences are in the column a.")] = None,
    examples: Annotated[int, typer.Option(min=1, help="How many sentences to draw.")] = 100_000,
    seed: Seed = 0,
) -> None:
    """Train the guard's critic of grammar, which ships with regvar."""
    from regvar.training.critic import CriticRecipe
    from regvar.training.jobs import critic_job

    with progress_display() as progress:
        critic_job(files, pairs, output, CriticRecipe(examples, seed=seed), progress)
    typer.echo(f"Saved in {output}")


@app.command()
def gru(
    kind: GruKind,
    file: Annotated[Path, typer.Argument(help="A table of sentences, which need no labels.")],
    steps: Annotated[int, typer.Option(min=1, help="Of 64 sentences. The default is 30 minutes on two cores.")] = 6500,
    seed: Seed = 0,
) -> None:
    """Train one of the two recurrent baselines, and keep it where the methods look for it."""
    from regvar.training.gru import GruRecipe
    from regvar.training.jobs import gru_job

    with progress_display() as progress:
        path = gru_job(file, GruRecipe(kind.value, steps, seed=seed), progress)
    typer.echo(f"Saved in {path}")


def mine(
    file: Annotated[Path, typer.Argument(help="A table of sentences, which need no labels.")],
    output: OutputFile,
    text_column: TextColumn = None,
    seed: Seed = 0,
) -> None:
    """Find pairs of paraphrases in a corpus, for `regvar train hydra`."""
    from regvar.training.jobs import mining_job

    with progress_display() as progress:
        count = mining_job(file, output, text_column, seed, progress)
    typer.echo(f"Saved {count:,} pairs in {output}")
