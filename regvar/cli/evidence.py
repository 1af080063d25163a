"""`regvar evaluate paper`, `senteval` and `claims`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from regvar.cli.common import print_table, progress_display
from regvar.files import EVIDENCE

Results = Annotated[Path, typer.Option("--output", "-o", help="The folder for the JSON files.")]
Quick = Annotated[bool, typer.Option("--quick", help="Small models and few steps: to try the command, not the claims.")]
RESULTS = Path("evidence")


def _options(**values: object) -> str:
    """As they would be typed, with a file's name in place of its path."""
    typed = ""
    for name, value in values.items():
        for each in value if isinstance(value, list) else [value] if value else []:
            typed += f" --{name.replace('_', '-')}" + (
                "" if each is True else f" {each.name if isinstance(each, Path) else each}"
            )
    return typed


def paper(
    output: Results = RESULTS,
    data_dir: Annotated[
        Path | None, typer.Option(help="A folder with Kotzias's *_labelled.txt files.", show_default="fetched from UCI")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(help="Repeat it: prior, toy, classification, ablations, generation, tables.")
    ] = None,
    affect: Annotated[Path | None, typer.Option(help="The NRC affect intensity lexicon.", show_default="VADER")] = None,
    keep_baselines: Annotated[
        bool,
        typer.Option("--keep-baselines", help="In generation, rerun Hydra alone, and keep the folder's other rows."),
    ] = False,
    quick: Quick = False,
) -> None:
    """Rerun the experiments of the Orthrus and Hydra paper. Run a killed command again and it resumes."""
    from regvar.evidence.inputs import Inputs
    from regvar.evidence.paper import PARTS, chosen_parts
    from regvar.evidence.records import Steps, write_result
    from regvar.evidence.tables import kept_sentences

    for name in chosen_parts(only):
        kept = keep_baselines and name == "generation"
        with progress_display() as progress:
            result = PARTS[name](Inputs(data_dir, affect, quick, Steps(progress), output if kept else None))
        command = "regvar evaluate paper" + _options(only=name, affect=affect, keep_baselines=kept, quick=quick)
        typer.echo(f"Saved in {write_result(output, name, command, result)}")
        if name == "tables" and result["inputs"] and (sentences := kept_sentences()):
            print_table("Tables 2 and 3, with Hydra's outputs", *sentences)


def senteval(
    data_dir: Annotated[Path, typer.Option(exists=True, file_okay=False, help="SentEval's data folder.")],
    output: Results = RESULTS,
    vectors: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="A GloVe or word2vec text file.", show_default="MiniLM's table"),
    ] = None,
    task: Annotated[list[str] | None, typer.Option(help="Repeat it, such as TREC.", show_default="all ten")] = None,
    encoder: Annotated[list[str] | None, typer.Option(help="Repeat it, such as borep.", show_default="all")] = None,
    whole: Annotated[bool, typer.Option("--whole", help="Five seeds, all inner folds and rows: many hours.")] = False,
    quick: Quick = False,
) -> None:
    """Score random encoders, and regvar's own, on SentEval. Run a killed command again and it resumes."""
    from regvar.evidence import senteval as experiment
    from regvar.evidence.records import Steps, write_result
    from regvar.training.loop import flushed_denormals

    design = experiment.Design()
    design = design.quick() if quick else design.whole() if whole else design
    design = replace(design, tasks=task or design.tasks, encoders=encoder or design.encoders)
    with flushed_denormals(), progress_display() as progress:
        result = experiment.senteval(data_dir, str(vectors) if vectors else None, design, Steps(progress))
    options = _options(vectors=vectors, task=task, encoder=encoder, whole=whole, quick=quick)
    path = write_result(output, "senteval", f"regvar evaluate senteval --data-dir {data_dir.name}{options}", result)
    rows = [[name, *(f"{sum(s) / len(s):.1f}" for s in tasks.values())] for name, tasks in result["scores"].items()]
    print_table("Accuracy, or 100 times Pearson's r", ["Encoder", *result["tasks"]], rows)
    typer.echo(f"Saved in {path}")


def claims(
    folder: Annotated[Path, typer.Argument(help="Of JSON results.", show_default="the shipped ones")] = EVIDENCE,
) -> None:
    """Print each claim of the two papers with its verdict, as a Markdown table."""
    from regvar.evidence.claims import markdown, read_results

    typer.echo(markdown(read_results(folder)))
