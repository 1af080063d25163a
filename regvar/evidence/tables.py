"""Tables 2 and 3: Hydra's outputs for the paper's inputs.

Those are sentences of Kotzias's, and the outputs are close to them. So the results hold figures alone, and the
sentences stay in the cache.
"""

import json
from typing import TYPE_CHECKING, Any

import regvar
from regvar.files import cache_folder, replacing
from regvar.text import change

if TYPE_CHECKING:
    from regvar.evidence.inputs import Inputs

# Rows of yelp_labelled.txt, from 1, in the paper's order.
ROWS = {"2": (132, 864, 825, 725), "3": (244, 889, 827, 559, 734, 876, 549, 428, 883, 642)}
LAMBDAS = (1.1, 1.3, 1.5)
SENTENCES = "tables-2-and-3.json"


def tables(inputs: "Inputs") -> dict[str, Any]:
    from regvar.data.kotzias import is_published

    result: dict[str, Any] = {"files": inputs.hashes("yelp"), "seed": 0, "lambdas": LAMBDAS, "inputs": []}
    if not is_published(inputs.folder):
        return result
    model, rows, shown = regvar.load(), inputs.rows("yelp"), []
    for table, number in ((table, number) for table, numbers in ROWS.items() for number in numbers):
        source = model.analyze(rows.text[number - 1])[0]
        best = [next(iter(model.paraphrase(source.text, lam)[0]), None) for lam in LAMBDAS]
        figures = [b and {"change": change(source.text, b.text), "norm_ratio": b.norm / source.norm} for b in best]
        held_out = bool(rows.held_out[number - 1])
        result["inputs"].append(
            {"table": table, "row": number, "held_out": held_out, "extreme": source.extreme, "outputs": figures}
        )
        shown.append([source.text, *(b.text if b else "(none passed the guard)" for b in best)])
    with replacing(cache_folder() / SENTENCES) as scratch:
        scratch.write_text(json.dumps(shown))
    return result


def kept_sentences() -> tuple[list[str], list[list[str]]] | None:
    """A header and rows, if the part has been run on this machine."""
    path = cache_folder() / SENTENCES
    return (["Input", *(f"λ = {lam}" for lam in LAMBDAS)], json.loads(path.read_text())) if path.exists() else None
