"""The parts of `regvar evaluate paper`, each of which writes one file."""

from collections.abc import Callable, Sequence
from typing import Any

from regvar.errors import RegvarError
from regvar.evidence import classification, generation, synthetic, tables
from regvar.evidence.inputs import Inputs

PARTS: dict[str, Callable[[Inputs], dict[str, Any]]] = {
    "prior": synthetic.prior,
    "toy": synthetic.toy,
    "classification": classification.classification,
    "ablations": classification.ablations,
    "generation": generation.generation,
    "tables": tables.tables,
}


def chosen_parts(names: Sequence[str] | None) -> Sequence[str]:
    if unknown := set(names or ()) - set(PARTS):
        raise RegvarError(f'There is no part "{min(unknown)}": choose from {", ".join(PARTS)}.')
    return names or list(PARTS)
