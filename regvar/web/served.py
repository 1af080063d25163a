"""The server's own model."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

import regvar
from regvar.files import EXAMPLES

if TYPE_CHECKING:
    from regvar.pipeline import Model


class Served:
    def __init__(self, checkpoint: str | None) -> None:
        self.checkpoint, self.lock = checkpoint, threading.Lock()
        self.loaded: Model | None = None

    def model(self) -> "Model":
        with self.lock:
            self.loaded = self.loaded or regvar.load(self.checkpoint)
            return self.loaded

    def opening(self, examples: Path | None, text_column: str | None) -> dict[str, Any]:
        from regvar.data.table import read_table
        from regvar.web import views

        return views.opening(self.model(), read_table(examples or EXAMPLES, text_column).texts(text_column))
