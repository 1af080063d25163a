"""`regvar analyze` and `regvar serve`."""

import json
from pathlib import Path
from typing import Annotated

import typer

import regvar
from regvar.cli.common import CheckpointName, File, LabelColumn, TextColumn
from regvar.files import EXAMPLES


def analyze(
    file: File = None,
    checkpoint: CheckpointName = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
) -> None:
    """Print one JSON line for each row: text, norm, extreme, label, probability."""
    from regvar.data.table import read_table

    table = read_table(file or EXAMPLES, text_column)
    texts = table.texts(text_column)
    given = [{"given_label": label} for label in table.labels(label_column)] if label_column else [{}] * len(texts)
    for summary, extra in zip(regvar.load(checkpoint).summaries(texts), given, strict=True):
        print(json.dumps(summary | extra))


def serve(
    checkpoint: CheckpointName = None,
    examples: Annotated[
        Path | None, typer.Option(help="Sentences for the sphere, which every visitor will see.")
    ] = None,
    text_column: TextColumn = None,
    host: Annotated[str | None, typer.Option(help="Or GRADIO_SERVER_NAME.", show_default="127.0.0.1")] = None,
    port: Annotated[int | None, typer.Option(help="Or GRADIO_SERVER_PORT.", show_default="7860")] = None,
) -> None:
    """Serve the app: its pages and its HTTP API."""
    from regvar.web.app import launch

    launch(checkpoint, examples, text_column, server_name=host, server_port=port)
