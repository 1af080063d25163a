"""Figures 5 and 2: the prior in two dimensions, and Orthrus on two clusters of points."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from sklearn.datasets import make_classification

from regvar.evidence.inputs import Encoded, Inputs
from regvar.evidence.spread import mean_of
from regvar.evt import LogisticPrior, hill, rank_transform
from regvar.models.pretrained import device
from regvar.training.loop import Run
from regvar.training.orthrus import Labelled, train_orthrus
from regvar.training.recipes import RECIPES, Recipe

PRIOR_POINTS, PRIOR_EXTREMES = 500, 50
TOY_POINTS, TOY_SEEDS, SIMULATIONS = 1000, 10, 200


def prior(inputs: Inputs) -> dict[str, Any]:
    """One seed for every δ, so that the points glide as it moves."""
    samples = {
        f"{delta:g}": LogisticPrior(2, delta).sample(PRIOR_POINTS, np.random.default_rng(0))
        for delta in np.arange(1, 11) / 10
    }
    ordered = {delta: points[np.argsort(-points.max(axis=1))].T for delta, points in samples.items()}
    return {"seed": 0, "extremes": PRIOR_EXTREMES, "points_from_the_largest": ordered}


def toy(inputs: Inputs) -> dict[str, Any]:
    recipe = RECIPES["paper"].adjusted(epochs=1 if inputs.quick else None, dim=2)
    seeds, runs = range(2 if inputs.quick else TOY_SEEDS), []
    for seed in seeds:
        own = replace(recipe, seed=seed)
        runs.append(inputs.steps(["toy", asdict(own)], partial(_toy_run, own)))
        inputs.steps.tell("Toy", seed + 1, len(seeds))
    rarer = {way: [run["rarer_label"][way] for run in runs] for way in ("rank", "norm")}
    drawn = LogisticPrior(2).norm_quantile(np.random.default_rng(0).random((SIMULATIONS, TOY_POINTS)))
    return {
        "recipe": asdict(recipe),
        "seeds": list(seeds),
        "first_seed": runs[0],
        "rarer_label_among_extremes": {way: mean_of(shares) for way, shares in rarer.items()},
        "gain_in_balance": mean_of(np.subtract(rarer["norm"], rarer["rank"])),
        "hill_alpha": mean_of(run["hill_alpha"] for run in runs),
        "prior_hill_alpha": np.quantile([hill(norms, recipe.kappa) for norms in drawn], [0.025, 0.975]),
    }


def _toy_run(recipe: Recipe) -> dict[str, Any]:
    """Each way chooses √n extremes, as in Remark 2."""
    x, y = make_classification(TOY_POINTS, 2, n_redundant=0, n_clusters_per_class=1, random_state=recipe.seed)
    names, vectors = [str(i) for i in range(len(x))], torch.tensor(x, dtype=torch.float32, device=device())
    orthrus = train_orthrus(Labelled(names, y.astype(str)), recipe, Run(), loaded=Encoded(names, vectors)).orthrus
    z = orthrus.code(vectors).cpu().numpy()
    ways = {"rank": rank_transform(np.abs(x)), "norm": z}
    extremes = {way: np.argsort(-points.max(axis=1))[: int(len(x) ** 0.5)] for way, points in ways.items()}
    return {
        "x": x.T.tolist(),
        "z": z.T.tolist(),
        "y": y.tolist(),
        "extremes": {way: rows.tolist() for way, rows in extremes.items()},
        "rarer_label": {way: float(min(y[rows].mean(), 1 - y[rows].mean())) for way, rows in extremes.items()},
        "hill_alpha": hill(z.max(axis=1), recipe.kappa),
    }
