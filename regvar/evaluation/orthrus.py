"""Measures of Orthrus: accuracy by region, the tail, dilation, strength, and silence where there is no sentiment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy.stats import spearmanr

from regvar.evaluation.shares import share
from regvar.evt import hill, radius_angle_dependence
from regvar.models.orthrus import sup_norm
from regvar.pipeline import MAX_LAMBDA, Analysis, Model

MIN_TAIL_ROWS = 100
DEPENDENCE_ROWS = 3000  # the statistic's cost grows with the square
SIMULATIONS = 100


def accuracy(model: Model, analyses: Sequence[Analysis], labels: Sequence[str]) -> dict[str, Any]:
    scored = list(zip(analyses, labels, strict=True))
    return {
        "all": share(a.label == label for a, label in scored),
        "extreme": share(a.label == label for a, label in scored if a.extreme),
        "bulk": share(a.label == label for a, label in scored if not a.extreme),
        "plain_mlp": share(model.labels[a.heads["plain"].argmax()] == label for a, label in scored),
    }


def labels_of_extremes(model: Model, analyses: Sequence[Analysis], labels: Sequence[str]) -> dict[str, Any]:
    extremes = [label for a, label in zip(analyses, labels, strict=True) if a.extreme]
    return {name: share(label == name for label in extremes) for name in model.labels}


def tail(model: Model, analyses: Sequence[Analysis]) -> dict[str, Any]:
    """Each statistic comes with the band that holds 95% of equally large samples from the prior."""
    report: dict[str, Any] = {"extreme": share(a.extreme for a in analyses)}
    if len(analyses) < MIN_TAIL_ROWS:
        return report
    orthrus, rng = model.checkpoint.orthrus, np.random.default_rng(0)
    prior, kappa, rows = orthrus.config.prior, orthrus.config.kappa, min(len(analyses), DEPENDENCE_ROWS)
    z = np.stack([a.z for a in analyses])
    raw = sup_norm(orthrus.raw_code(model.checkpoint.backbone([a.text for a in analyses]))).cpu().numpy()

    def against(value: float, simulated: list[float]) -> dict[str, Any]:
        return {"value": value, "n": len(z), "prior": np.quantile(simulated, [0.025, 0.975]).tolist()}

    alphas = [hill(prior.norm_quantile(rng.random(len(z))), kappa) for _ in range(SIMULATIONS)]
    dependences = [radius_angle_dependence(prior.sample(rows, rng), kappa) for _ in range(SIMULATIONS)]
    dependence = radius_angle_dependence(rng.permutation(z)[:rows], kappa)
    return report | {
        "hill_alpha": against(hill(z.max(axis=1), kappa), alphas),
        "hill_alpha_before_calibration": against(hill(raw, kappa), alphas),
        "radius_angle_dependence": against(dependence, dependences) | {"n": rows},
    }


def dilation(model: Model, analyses: Sequence[Analysis]) -> dict[str, Any]:
    """Whose label changes anywhere from λ = 1 to 20, in steps of a half."""
    orthrus = model.checkpoint.orthrus
    z = torch.from_numpy(np.stack([a.z for a in analyses])).to(orthrus.centre)
    labels = torch.stack([orthrus.logits(lam * z).argmax(dim=1) for lam in np.arange(1, MAX_LAMBDA + 0.5, 0.5)])
    changed = list(zip(analyses, (labels != labels[0]).any(dim=0).tolist(), strict=True))
    return {
        "extremes_that_change_label": share(moved for a, moved in changed if a.extreme),
        "bulk_that_changes_label": share(moved for a, moved in changed if not a.extreme),
    }


def strength(analyses: Sequence[Analysis], ratings: Sequence[float]) -> dict[str, Any]:
    """Spearman's ρ of the norm and the size of a rating, whatever its sign."""
    rated = np.array([(a.norm, abs(r)) for a, r in zip(analyses, ratings, strict=True) if np.isfinite(r)])
    rho = float(spearmanr(*rated.T)[0]) if len(rated) > 2 else np.nan
    return {"spearman": {"value": rho if np.isfinite(rho) else None, "n": len(rated)}}


def silence(analyses: Sequence[Analysis]) -> dict[str, Any]:
    """For lines that carry no sentiment."""
    return {"no_verdict": share(bool(a.note) for a in analyses), "extreme": share(a.extreme for a in analyses)}
