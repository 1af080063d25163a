"""One Orthrus, trained on three quarters of a set and measured on the rest."""

from copy import deepcopy
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.model_selection import train_test_split
from torch import Tensor

from regvar.evidence.inputs import Encoded
from regvar.evidence.records import Steps
from regvar.evt import hill, independence_test
from regvar.models.encoders import frozen_encoder
from regvar.models.orthrus import Orthrus, interpolate
from regvar.pipeline import MAX_LAMBDA
from regvar.training.loop import Run
from regvar.training.orthrus import Labelled, train_orthrus
from regvar.training.recipes import Recipe

TEST_SHARE = 0.25
OVERLAP = TEST_SHARE / (1 - TEST_SHARE)
LAMBDAS = list(range(1, MAX_LAMBDA + 1))
TAIL_SHARES = [0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5]
LEVEL = 0.05  # of the independence test


def split_run(rows: pd.DataFrame, recipe: Recipe, steps: Steps) -> dict[str, Any]:
    """The recipe's seed also deals the split, so that all recipes meet the same ones."""
    texts, labels = list(rows.text), list(rows.label)

    def run() -> dict[str, Any]:
        train, test = train_test_split(
            range(len(rows)), test_size=TEST_SHARE, stratify=labels, random_state=recipe.seed
        )
        loaded = None
        if not recipe.lora_rank:
            name, layers = recipe.backbone, recipe.layers
            loaded = Encoded(
                texts, steps.vectors(["x", name, layers, texts], lambda: frozen_encoder(name, layers)(texts))
            )
        own = Labelled([texts[i] for i in train], [labels[i] for i in train])
        checkpoint = train_orthrus(own, recipe, Run(), loaded=loaded)
        orthrus, x = checkpoint.orthrus, checkpoint.backbone([texts[i] for i in test])
        y = np.array([orthrus.config.labels.index(labels[i]) for i in test])
        variants = {"trained": orthrus} | ({"uncalibrated": _uncalibrated(orthrus)} if recipe.angular else {})
        measured = {name: _measured(model, x, y, np.array(test)) for name, model in variants.items()}
        return measured | {"encoder": tail(x.cpu().numpy())}

    return steps(["split", asdict(recipe), texts, labels], run)


def tail(points: np.ndarray) -> dict[str, Any]:
    dependence, p = independence_test(points, permutations=99)
    with np.errstate(divide="ignore"):
        alphas = [hill(np.abs(points).max(axis=1), share) for share in TAIL_SHARES]
    return {"hill": alphas, "dependence": dependence, "rejected": bool(p <= LEVEL)}


def _uncalibrated(orthrus: Orthrus) -> Orthrus:
    """The same extremes, at the norms that training left them."""
    raw, calibrated = orthrus.knots
    copy = deepcopy(orthrus)
    copy.threshold = float(interpolate(raw.new_tensor([orthrus.threshold]).log(), calibrated, raw).exp())
    copy.knots[1] = raw
    return copy


def _measured(orthrus: Orthrus, x: Tensor, y: np.ndarray, rows: np.ndarray) -> dict[str, Any]:
    z = orthrus.code(x)
    extreme = orthrus.is_extreme(z).cpu().numpy()
    logits = {
        "orthrus": [orthrus.logits(lam * z) for lam in LAMBDAS],
        "mlp": [orthrus.plain_logits(x, lam) for lam in LAMBDAS],
    }
    predicted = {name: torch.stack(values).argmax(dim=2).cpu().numpy() for name, values in logits.items()}  # (λ, rows)
    regions = {"all": np.ones_like(extreme), "extreme": extreme, "bulk": ~extreme}
    found = {name: region for name, region in regions.items() if region.any()}
    order = np.lexsort([*predicted["orthrus"][::-1], ~extreme])
    return {
        "rows": {name: rows[regions[name]].tolist() for name in ("extreme", "bulk")},
        "positive_extremes": float(y[extreme].mean()) if extreme.any() else None,
        "loss": {
            model: {name: (p != y)[:, region].mean(axis=1).tolist() for name, region in found.items()}
            for model, p in predicted.items()
        },
        "changed": {
            model: {name: int((p != p[0]).any(axis=0)[region].sum()) for name, region in regions.items()}
            for model, p in predicted.items()
        },
        "predictions": ["".join(map(str, row)) for row in predicted["orthrus"][:, order]],  # the extremes first
        "tail": tail(z.cpu().numpy()),
    }
