"""Figures 3, 4, 6, 7 and 8, the tail, and the ablations of Orthrus: many splits, summed up."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from regvar.evidence.affect import affect, read_lexicon
from regvar.evidence.inputs import Inputs
from regvar.evidence.splits import LAMBDAS, OVERLAP, TAIL_SHARES, split_run, tail
from regvar.evidence.spread import mean_of
from regvar.evt import LogisticPrior
from regvar.models.random_settings import PREFIX
from regvar.training.recipes import RECIPES, Recipe

SETS = ("yelp", "amazon")
SPLITS, ABLATION_SPLITS, SIMULATIONS = 10, 5, 100
KAPPAS = (0.05, 0.1, 0.25, 0.35, 0.5)
TUNING_EPOCHS = 8  # the recipe's own 400 steps would be 45 passes over one split

Runs = Sequence[dict[str, Any]]


def _recipes(quick: bool) -> tuple[Recipe, Recipe]:
    paper, default = RECIPES["paper"], replace(RECIPES["default"].adjusted(epochs=TUNING_EPOCHS), umap=False)
    if quick:
        return paper.adjusted(RECIPES["quick"].backbone, epochs=4), replace(default, epochs=1, layers=1)
    return paper, default


def _runs(inputs: Inputs, source: str, name: str, recipe: Recipe, splits: int) -> Runs:
    rows, runs = inputs.rows(source), []
    for seed in range(splits):
        runs.append(split_run(rows, replace(recipe, seed=seed), inputs.steps))
        inputs.steps.tell(f"{source}, {name}", seed + 1, splits)
    return runs


def classification(inputs: Inputs) -> dict[str, Any]:
    lexicon, recipes = read_lexicon(inputs.affect), dict(zip(("paper", "default"), _recipes(inputs.quick), strict=True))
    splits, sets = 2 if inputs.quick else SPLITS, {}
    for source in SETS:
        texts, runs = (
            list(inputs.rows(source).text),
            {n: _runs(inputs, source, n, r, splits) for n, r in recipes.items()},
        )
        trained = {name: [run["trained"] for run in own] for name, own in runs.items()}
        tails = {
            "encoder": [run["encoder"] for run in runs["paper"]],
            "paper": [run["tail"] for run in trained["paper"]],
            "raw": [run["uncalibrated"]["tail"] for run in runs["default"]],
            "calibrated": [run["tail"] for run in trained["default"]],
        }
        sets[source] = {
            "recipes": {name: _dilation(own) for name, own in trained.items()},
            "tails": {name: _tails(own) for name, own in tails.items()},
            "prior": _prior(sum(map(len, trained["paper"][0]["rows"].values())), inputs),
            "affect": {name: affect(texts, own, lexicon, OVERLAP) for name, own in trained.items()},
        }
    return {
        "files": inputs.hashes(*SETS),
        "seeds": list(range(splits)),
        "recipes": {name: asdict(recipe) for name, recipe in recipes.items()},
        "lexicon": "NRC" if inputs.affect else "VADER",
        "lambdas": LAMBDAS,
        "tail_shares": TAIL_SHARES,
        "sets": sets,
    }


def _loss(run: dict[str, Any], model: str, region: str, place: int = 0) -> float:
    return run["loss"][model][region][place] if region in run["loss"][model] else np.nan


def _changed(runs: Runs, model: str, region: str) -> dict[str, int]:
    rows = sum(len(run["rows"][region]) for run in runs)
    return {"rows": rows, "changed": sum(run["changed"][model][region] for run in runs)}


def _dilation(runs: Runs) -> dict[str, Any]:
    models, regions, places = ("orthrus", "mlp"), ("all", "extreme"), range(len(LAMBDAS))
    return {
        "loss": {
            m: {r: [mean_of((_loss(run, m, r, i) for run in runs), OVERLAP) for i in places] for r in regions}
            for m in models
        },
        "gain": {
            r: mean_of((_loss(run, "mlp", r) - _loss(run, "orthrus", r) for run in runs), OVERLAP) for r in regions
        },
        "changed": {m: {r: _changed(runs, m, r) for r in ("extreme", "bulk")} for m in models},
        "first_split": {"extremes": len(runs[0]["rows"]["extreme"]), "predictions": runs[0]["predictions"]},
    }


def _tails(tails: Runs) -> dict[str, Any]:
    return {
        "hill": [mean_of(alphas, OVERLAP) for alphas in zip(*(each["hill"] for each in tails), strict=True)],
        "dependence": mean_of((each["dependence"] for each in tails), OVERLAP),
        "rejected": np.mean([each["rejected"] for each in tails]),
    }


def _prior(rows: int, inputs: Inputs) -> dict[str, Any]:
    """The bands that hold 95% of samples as large as a test set."""
    count, rng = 10 if inputs.quick else SIMULATIONS, np.random.default_rng(0)
    tails = inputs.steps(
        ["prior", rows, count], lambda: [tail(LogisticPrior().sample(rows, rng)) for _ in range(count)]
    )
    bands = {
        key: np.quantile([each[key] for each in tails], [0.025, 0.975], axis=0).T for key in ("hill", "dependence")
    }
    return bands | {"rejected": np.mean([each["rejected"] for each in tails]), "samples": count, "rows": rows}


def ablations(inputs: Inputs) -> dict[str, Any]:
    """All on the `paper` recipe's frozen encoder. "remedies" is the `default` recipe there, without tuning."""
    paper = _recipes(inputs.quick)[0]
    remedies = replace(paper, angular=True, region_weights=RECIPES["default"].region_weights, calibration="held-out")
    variants = {f"kappa {kappa:g}": replace(paper, kappa=kappa) for kappa in KAPPAS[:: 2 if inputs.quick else 1]} | {
        "paper": paper,
        "paper, no adversary": replace(paper, adversary=0.0),
        "paper, random encoder": replace(paper, backbone=f"{PREFIX}transformer,vectors={paper.backbone}"),
        "remedies": remedies,
        "remedies, no adversary": replace(remedies, adversary=0.0),
    }
    splits = 1 if inputs.quick else ABLATION_SPLITS
    runs = {name: [run for s in SETS for run in _runs(inputs, s, name, r, splits)] for name, r in variants.items()}
    measured = {name: [run["trained"] for run in own] for name, own in runs.items()}
    measured["remedies, no calibration"] = [run["uncalibrated"] for run in runs["remedies"]]
    measured["remedies, no adversary, no calibration"] = [run["uncalibrated"] for run in runs["remedies, no adversary"]]
    return {
        "files": inputs.hashes(*SETS),
        "seeds": list(range(splits)),
        "recipes": {name: asdict(recipe) for name, recipe in variants.items()},
        "variants": {
            name: _ablated(own, measured[name.split(",")[0] if "," in name else "paper"])
            for name, own in measured.items()
        },
    }


def _ablated(runs: Runs, base: Runs) -> dict[str, Any]:
    paired = list(zip(runs, base, strict=True))
    quarter = TAIL_SHARES.index(0.25)
    return {
        "loss": {r: mean_of((_loss(run, "orthrus", r) for run in runs), OVERLAP) for r in ("all", "extreme", "bulk")},
        "mlp_loss": mean_of((_loss(run, "mlp", "all") for run in runs), OVERLAP),
        "added_loss": mean_of((_loss(a, "orthrus", "all") - _loss(b, "orthrus", "all") for a, b in paired), OVERLAP),
        "hill_alpha": mean_of((run["tail"]["hill"][quarter] for run in runs), OVERLAP),
        "added_alpha": mean_of((a["tail"]["hill"][quarter] - b["tail"]["hill"][quarter] for a, b in paired), OVERLAP),
        "rarer_label": mean_of(min(p, 1 - p) for run in runs if (p := run["positive_extremes"]) is not None),
        "changed": _changed(runs, "orthrus", "extreme"),
    }
