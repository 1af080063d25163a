"""From each method's out-of-fold predictions to F1 scores, their intervals, and one sentence."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array

CLASSIFIERS = {"ngrams": "the bag of n-grams", "encoder": "the classifier on the encoder"}
METHODS = {
    "none": "No augmentation",
    "class_weights": "Class weights",
    "duplicates": "Duplicated rows",
    "hydra": "Hydra",
}
CONTROLS = list(METHODS)[:-1]
RESAMPLES = 1000

Figure = dict[str, Any]  # value, interval
Section = tuple[str, list[str], list[list[str]]]  # title, header, rows


def gains(y: np.ndarray, predicted: np.ndarray, groups: np.ndarray, names: dict[int, str], seed: int) -> dict[str, Any]:
    """`predicted` is (classifiers, methods, repeats, rows). Only the labels in `names` are scored.

    Intervals are from a Bayesian bootstrap of the groups, with the same weights for every method. It never loses a
    rare label, as a plain one would.
    """
    weights = np.random.default_rng(seed).exponential(size=(1 + RESAMPLES, groups.max() + 1))[:, groups]
    weights[0] = 1
    scores = {}
    for classifier, by_method in zip(CLASSIFIERS, predicted, strict=True):
        f1 = {
            method: np.mean([_f1(y, repeat, weights)[:, list(names)] for repeat in repeats], axis=0)
            for method, repeats in zip(METHODS, by_method, strict=True)
        }
        scores[classifier] = {
            "macro_f1": {method: _figure(f1[method].mean(axis=1)) for method in METHODS},
            "hydra_gain": {control: _figure((f1["hydra"] - f1[control]).mean(axis=1)) for control in CONTROLS},
            "by_label": {
                name: {method: _figure(f1[method][:, j]) for method in METHODS} for j, name in enumerate(names.values())
            },
        }
    return {"scores": scores, "verdict": _verdict(scores)}


def _f1(y: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(resamples, labels)."""

    def totals(labels: np.ndarray, counted: np.ndarray | float) -> np.ndarray:
        return weights @ csr_array((np.ones(len(y)) * counted, (np.arange(len(y)), labels)), (len(y), y.max() + 1))

    return 2 * totals(y, y == predicted) / (totals(y, 1) + totals(predicted, 1))


def _figure(values: np.ndarray) -> Figure:
    return {"value": float(values[0]), "interval": np.quantile(values[1:], [0.025, 0.975]).tolist()}


def _verdict(scores: dict[str, Any]) -> str:
    """A gain counts only if its interval is above zero against each control."""
    findings = {}
    for classifier, name in CLASSIFIERS.items():
        gain = scores[classifier]["hydra_gain"]
        beaten = [control for control in CONTROLS if gain[control]["interval"][0] > 0]
        points = f"{100 * abs(gain['none']['value']):.1f} points of macro-F1"
        if beaten == CONTROLS:
            findings[name] = f"helped {name} by {points}, and beat both class weights and duplicated rows"
        elif "none" in beaten:
            rival = min((c for c in CONTROLS if c not in beaten), key=lambda control: gain[control]["value"])
            findings[name] = f"helped {name} by {points}, but not measurably more than {METHODS[rival].lower()}"
        elif gain["none"]["interval"][1] < 0:
            findings[name] = f"cost {name} {points}"
    if not findings:
        return "Hydra gave no measurable gain with either classifier."
    parts = [findings.get(name, f"gave no measurable gain with {name}") for name in CLASSIFIERS.values()]
    return f"Hydra {parts[0]}; it {parts[1]}."


def sections(result: dict[str, Any]) -> Iterator[Section]:
    """The result of `does_it_help` as tables, in points, for the page and the command alike."""

    def cell(figure: Figure, sign: str = "") -> str:
        return "{:{s}.1f} ({:{s}.1f} to {:{s}.1f})".format(
            *100 * np.array([figure["value"], *figure["interval"]]), s=sign
        )

    scores, names = result["scores"], [name.removeprefix("the ").capitalize() for name in CLASSIFIERS.values()]
    rows = [[name, *(cell(s["macro_f1"][method]) for s in scores.values())] for method, name in METHODS.items()]
    rows += [
        [f"Hydra minus {METHODS[control].lower()}", *(cell(s["hydra_gain"][control], "+") for s in scores.values())]
        for control in CONTROLS
    ]
    yield "Macro-F1, with 95% intervals", ["", *names], rows
    for name, score in zip(CLASSIFIERS.values(), scores.values(), strict=True):
        rows = [[label, *map(cell, figures.values())] for label, figures in score["by_label"].items()]
        yield f"F1 by label, with {name}", ["Label", *METHODS.values()], rows


def method_note(result: dict[str, Any]) -> str:
    note = (
        "{rows:,} rows in {repeats} × {folds} folds; {near_duplicates:,} near-duplicates stayed with their "
        "like. Hydra made {new_rows_per_row:.1f} new rows for each training row."
    ).format(**result)
    if skipped := result["rows_without_text_or_label"]:
        note += f" {skipped:,} rows with no usable text or no label were left out."
    if labels := result["untestable_labels"]:
        note += f" Not scored, for having only one text: {', '.join(labels)}."
    return note
