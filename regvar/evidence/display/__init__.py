"""The results as the Evidence page shows them: tables, and figures in Plotly's terms. It loads no model."""

from dataclasses import asdict
from typing import Any

from regvar.evidence.claims import Result, claims
from regvar.evidence.display import hydra, orthrus, random_encoders

PARTS = {
    "prior": orthrus.prior,
    "toy": orthrus.toy,
    "classification": orthrus.classification,
    "ablations": orthrus.ablations,
    "generation": hydra.generation,
    "tables": hydra.tables,
    "senteval": random_encoders.senteval,
}


def display(results: dict[str, Result]) -> dict[str, Any]:
    parts = [
        {"id": name, "made": results[name]["made"], **describe(results[name], results["published"])}
        for name, describe in PARTS.items()
        if name in results
    ]
    return {"claims": [asdict(claim) for claim in claims(results)], "parts": parts}
