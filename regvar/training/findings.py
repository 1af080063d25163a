"""What the rows that a model was not trained on say of it, and of their own labels. It keeps none of their text."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from regvar.evt import hill
from regvar.models.orthrus import Orthrus, sup_norm

MAX_SUSPECTS = 100
SUSPECT_ODDS = 5  # for another label against the row's own
MIN_LABEL_ROWS = 4  # a rarer label is missed because it is rare
MIN_TAIL_ROWS = 40


def findings(parts: list[tuple[Orthrus, Tensor]], rows: np.ndarray, y: Tensor, own_rows: int) -> dict[str, Any]:
    """`parts` are models with the vectors of `rows`. `y` is for all rows; the first `own_rows` are the user's file."""
    codes = [(model, model.code(x)) for model, x in parts]
    p = torch.cat([model.logits(z) for model, z in codes]).softmax(dim=1)
    plain = torch.cat([model.plain_logits(x) for model, x in parts]).argmax(dim=1) == y[rows]
    right, known = p.argmax(dim=1) == y[rows], y[rows] >= 0
    extreme = torch.cat([model.is_extreme(z) for model, z in codes])
    groups = {"all": right[known], "extreme": right[known & extreme], "bulk": right[known & ~extreme]}
    groups |= {"plain_mlp": plain[known], "plain_mlp_extreme": plain[known & extreme]}
    groups |= {"plain_mlp_bulk": plain[known & ~extreme]}
    return {
        "held_out": {
            name: {"rows": len(v), "accuracy": round(v.float().mean().item(), 4)}
            for name, v in groups.items()
            if len(v)
        },
        "suspects": _suspects(p.cpu().numpy(), rows, y[:own_rows].cpu().numpy(), parts[0][0].config.labels),
        "tail": _tail(parts),
    }


def _suspects(p: np.ndarray, rows: np.ndarray, y: np.ndarray, names: list[str]) -> list[dict[str, Any]]:
    """The likely mislabelled rows, numbered from 1, the likeliest first."""
    counts = np.bincount(y[y >= 0], minlength=len(names))
    odds = [
        (float(probabilities.max() / max(probabilities[y[row]], 1e-12)), int(row), probabilities)
        for row, probabilities in zip(rows, p, strict=True)
        if row < len(y) and y[row] >= 0 and counts[y[row]] >= MIN_LABEL_ROWS
    ]
    return [
        {
            "row": row + 1,
            "label": names[y[row]],
            "suggested": names[q.argmax()],
            "probability": round(float(q.max()), 3),
        }
        for against, row, q in sorted(odds, reverse=True)[:MAX_SUSPECTS]
        if against >= SUSPECT_ODDS
    ]


def _tail(parts: list[tuple[Orthrus, Tensor]]) -> dict[str, Any] | None:
    """The norm that each share of the rows lies above, before and after calibration, and under the prior."""
    config = parts[0][0].config
    norms = {
        "raw": torch.cat([sup_norm(model.raw_code(x)) for model, x in parts]).cpu().numpy(),
        "calibrated": torch.cat([sup_norm(model.code(x)) for model, x in parts]).cpu().numpy(),
    }
    if len(norms["raw"]) < MIN_TAIL_ROWS:
        return None
    shares = np.geomspace(0.95, 2 / len(norms["raw"]), 20)
    curves = {name: np.quantile(values, 1 - shares) for name, values in norms.items()}
    curves |= {"prior": config.prior.norm_quantile(1 - shares), "share_above": shares}
    with np.errstate(divide="ignore"):
        alphas = {name: hill(values, config.kappa) for name, values in norms.items()}
    return {name: [float(f"{value:.4g}") for value in curve] for name, curve in curves.items()} | {
        "hill_alpha": {name: round(alpha, 2) if np.isfinite(alpha) else None for name, alpha in alphas.items()}
    }


def accuracy_table(held_out: dict[str, Any]) -> tuple[list[str], list[list[str]]]:
    regions = [
        ("All", "all", "plain_mlp"),
        ("Extremes", "extreme", "plain_mlp_extreme"),
        ("Bulk", "bulk", "plain_mlp_bulk"),
    ]
    return ["Region", "Rows", "Orthrus", "Plain MLP"], [
        [name, f"{held_out[own]['rows']:,}", *(f"{held_out[key]['accuracy']:.1%}" for key in (own, plain))]
        for name, own, plain in regions
        if own in held_out
    ]
