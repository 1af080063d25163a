"""The two public endpoints of Gradio's API."""

from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import gradio as gr
from fastapi.concurrency import run_in_threadpool

from regvar.errors import RegvarError
from regvar.web.lane import Lane

if TYPE_CHECKING:
    from regvar.pipeline import Model


def add_endpoints(served: Callable[[], "Model"], lane: Lane) -> None:
    def answer(sentence: str, action: Callable[["Model", list[str]], Any]) -> Any:
        """The message of a user's error goes to the caller, and stays out of the server's log."""
        model = served()
        from regvar.web.views import checked

        try:
            return action(model, [checked(sentence)])[0]
        except RegvarError as error:
            raise gr.Error(str(error), print_exception=False) from None

    def analyze(sentence: str) -> dict[str, Any]:
        """A sentence's norm, whether it is extreme, and its label with a probability."""
        return answer(sentence, lambda model, texts: model.analyze(texts)).summary()

    async def paraphrase(sentence: str, lam: float = 1.3) -> list[dict[str, Any]]:
        """The best paraphrase for λ from 1 to 20, in a list that is empty if none passed the guard."""
        async with lane.turn(1):
            found = await run_in_threadpool(answer, sentence, lambda model, texts: model.paraphrase(texts, lam))
        return [asdict(paraphrase) for paraphrase in found]

    gr.api(analyze, api_name="analyze")
    gr.api(paraphrase, api_name="paraphrase")
