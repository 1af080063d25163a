"""The `regvar` command. Each command imports what it needs when it runs, so that --help is instant."""

import gc
import io
import sys

import typer

from regvar.cli import augment, data, deploy, evaluate, evidence, study, train, use
from regvar.errors import RegvarError

app = typer.Typer(
    help="Heavy-tailed sentence embeddings: a label that survives dilation, and paraphrases that keep it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (use.serve, use.analyze, augment.augment, augment.codes, train.mine, deploy.deploy):
    app.command()(command)
for experiment in (evidence.paper, evidence.senteval, evidence.claims):
    evaluate.app.command()(experiment)
app.add_typer(train.app, name="train")
app.add_typer(evaluate.app, name="evaluate")
app.add_typer(study.app, name="study")
app.add_typer(data.app, name="data")


def main(arguments: list[str] | None = None) -> None:
    gc.set_threshold(50_000)  # importing torch makes a million objects, and collecting among them takes seconds
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label may not fit the terminal's encoding
    try:
        app(arguments, prog_name="regvar")
    except (RegvarError, OSError) as error:
        sys.exit(f"regvar: {error}")
