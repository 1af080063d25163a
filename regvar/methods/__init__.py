"""The one registry of ways to rewrite a sentence. A method's code is imported only when it is used."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from regvar.errors import RegvarError

if TYPE_CHECKING:
    from regvar.pipeline import Model

# (model, texts, a λ for each text, seed) -> an output for each text, None where the method has none
Rewrite = Callable[["Model", Sequence[str], Sequence[float], int], list[str | None]]


@dataclass(frozen=True)
class Method:
    description: str
    function: str  # "module:name" of a Rewrite
    uses_lambda: bool = False

    def load(self) -> Rewrite:
        return resolve_name(self.function)


METHODS = {
    "raw": Method("The source sentence itself", "regvar.methods.own:raw"),
    "hydra": Method("Hydra's best guarded paraphrase", "regvar.methods.own:hydra", uses_lambda=True),
}


def find_method(name: str) -> Method:
    if name not in METHODS:
        raise RegvarError(f'There is no method "{name}": choose from {", ".join(METHODS)}.')
    return METHODS[name]
