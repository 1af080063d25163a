"""The public endpoints, and the limits that they share with the page."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import gradio as gr

from regvar.errors import RegvarError
from regvar.pipeline import Model, text_problem

MAX_CHARACTERS = 500
DECODER = "decoder"  # the queue's lane for Hydra: one request at a time, so that verdicts never wait for a core


def checked(sentence: str) -> str:
    if problem := text_problem(sentence, MAX_CHARACTERS):
        raise RegvarError(f"The sentence {problem}.")
    return sentence


@contextmanager
def refusing() -> Iterator[None]:
    """Send the message of a user's error to the caller, and keep it out of the server's log."""
    try:
        yield
    except RegvarError as error:
        raise gr.Error(str(error), print_exception=False) from None


def add_endpoints(model: Model) -> None:
    def analyze(sentence: str) -> dict[str, Any]:
        """A sentence's norm, whether it is extreme, and its label with a probability."""
        with refusing():
            return model.analyze([checked(sentence)])[0].summary()

    def paraphrase(sentence: str, lam: float = 1.3) -> list[dict[str, Any]]:
        """The best paraphrase for λ from 1 to 20, in a list that is empty if none passed the guard."""
        with refusing():
            return [asdict(found) for found in model.paraphrase([checked(sentence)], lam)[0]]

    gr.api(analyze, api_name="analyze")
    gr.api(paraphrase, api_name="paraphrase", concurrency_id=DECODER)
