"""The server's own model, which loads while the page is already showing, and the two lanes that lead to it."""

import asyncio
import gc
import json
import threading
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, Any

import regvar
from regvar.files import EXAMPLES, OPENING
from regvar.web.lane import Crowd, Lane

if TYPE_CHECKING:
    from regvar.pipeline import Model


class Served:
    def __init__(self, checkpoint: str | None) -> None:
        self.checkpoint, self.cores = checkpoint, 1
        self.loaded: Future[Model] = Future()
        self.crowd = (
            Crowd()
        )  # whose verdicts need a core: threads that share one with them would only wait for each other
        self.verdicts, self.decoder = Lane(lambda: 1), Lane(lambda: max(self.cores - bool(self.crowd), 1))

    def model(self) -> "Model":
        """Waits for `load`."""
        return self.loaded.result()

    async def ready(self) -> "Model":
        return self.model() if self.loaded.done() else await asyncio.shield(asyncio.wrap_future(self.loaded))

    def load(self) -> None:
        if not self.loaded.done():
            threading.Thread(target=self._load, daemon=True).start()  # ZeroGPU intercepts torch in the main thread
        self.model()

    def opening(self, examples: Path | None, text_column: str | None) -> dict[str, Any]:
        """The shipped model's is stored, so that the page need not wait for it."""
        if not (self.checkpoint or examples):
            return json.loads(OPENING.read_text("utf-8"))
        from regvar.data.table import read_table

        texts = read_table(examples or EXAMPLES, text_column).texts(text_column)
        self.load()
        from regvar.web import views

        return views.opening(self.model(), texts)

    def _load(self) -> None:
        try:
            import torch

            from regvar.offline import fetch_the_rest
            from regvar.web import views

            self.cores, model = torch.get_num_threads(), regvar.load(self.checkpoint)
            model.paraphrase(views.SENTIMENT_CHIPS[1:2])  # which loads all that is left
            gc.freeze()
            self.loaded.set_result(model)
        except Exception as error:
            self.loaded.set_exception(error)
        else:
            fetch_the_rest()
