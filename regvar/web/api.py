"""The two public endpoints of Gradio's API."""

from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import gradio as gr

from regvar.errors import RegvarError
from regvar.web.served import Served

if TYPE_CHECKING:
    from regvar.pipeline import Model


def add_endpoints(served: Served) -> None:
    def answer(sentence: str, action: Callable[["Model", list[str]], Any]) -> Any:
        """The message of a user's error goes to the caller, and stays out of the server's log."""
        from regvar.web.views import checked

        try:
            return action(served.model(), [checked(sentence)])[0]
        except RegvarError as error:
            raise gr.Error(str(error), print_exception=False) from None

    async def analyze(sentence: str) -> dict[str, Any]:
        """A sentence's norm, whether it is extreme, and its label with a probability."""
        await served.ready()
        return (await served.verdicts.run(lambda: answer(sentence, lambda m, texts: m.analyze(texts)))).summary()

    async def paraphrase(sentence: str, lam: float = 1.3) -> list[dict[str, Any]]:
        """The best paraphrase for λ from 1 to 20, in a list that is empty if none passed the guard."""
        await served.ready()
        found = await served.decoder.run(lambda: answer(sentence, lambda m, texts: m.paraphrase(texts, lam)), rank=1)
        return [asdict(paraphrase) for paraphrase in found]

    gr.api(analyze, api_name="analyze")
    gr.api(paraphrase, api_name="paraphrase")
