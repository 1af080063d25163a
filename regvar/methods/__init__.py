"""The one registry of ways to rewrite a sentence. A method's code is imported only when it is used."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from regvar.errors import RegvarError

if TYPE_CHECKING:
    from regvar.pipeline import Model

Outputs = list[str | None]  # for each text; None where the method has none


@dataclass(frozen=True)
class Baseline:
    """A method of others', loaded. It needs no model of the user's, so it can run in a process of its own."""

    details: str  # what it ran on, for the results to name
    rewrite: Callable[[Sequence[str], Sequence[float], int], Outputs]  # texts, a λ for each, a seed


@dataclass(frozen=True)
class Method:
    title: str
    description: str
    function: str  # "module:name". A baseline's returns a Baseline; ours take a model, texts, a λ for each and a seed
    baseline: bool = True
    uses_lambda: bool = False
    random: bool = False  # another seed gives another output


METHODS = {
    "raw": Method("Source", "The source sentence itself", "own:raw", baseline=False),
    "hydra": Method("Hydra", "Hydra's best guarded paraphrase", "own:hydra", baseline=False, uses_lambda=True),
    "eda": Method("EDA", "WordNet synonyms, insertions, swaps and deletions", "eda:load", random=True),
    "back-translation": Method("Back-translation", "Into German and back", "translation:load"),
    "masked-lm": Method("Masked LM", "BERT's choices for some of the words", "masked:load", random=True),
    "seq2seq": Method("Seq2seq", "A small GRU, trained to reconstruct", "recurrent:seq2seq"),
    "paper-hydra": Method(
        "The paper's Hydra", "Two small 6-layer GRUs, trained to reconstruct", "recurrent:paper_hydra", uses_lambda=True
    ),
}
BASELINES = [name for name, method in METHODS.items() if method.baseline]


def find_method(name: str) -> Method:
    if name not in METHODS:
        raise RegvarError(f'There is no method "{name}": choose from {", ".join(METHODS)}.')
    return METHODS[name]


def _function(name: str) -> Any:
    return resolve_name(f"{__name__}.{find_method(name).function}")


@cache
def load_baseline(name: str) -> Baseline:
    """Raises a RegvarError that says what it needs, if it cannot run here."""
    return _function(name)()


def run_baseline(name: str, texts: Sequence[str], lams: Sequence[float], seed: int, *_: Any) -> tuple[Outputs, str]:
    """Its outputs and its details. A worker process may be handed this function."""
    baseline = load_baseline(name)
    return baseline.rewrite(texts, lams, seed), baseline.details


def run_own(name: str, model: "Model", texts: Sequence[str], lams: Sequence[float], seed: int) -> Outputs:
    return _function(name)(model, texts, lams, seed)
