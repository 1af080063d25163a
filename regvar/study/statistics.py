"""Shares and paired differences whose errors respect repeated raters and sources, and agreement among raters.

`scores` is a frame with a row for each rating: rater, source, and score (0 or 1).
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

import krippendorff
import numpy as np
import pandas as pd
from scipy import stats

ERROR_RATE = 0.05
Figures = dict[str, Any]


def share(scores: pd.DataFrame) -> Figures:
    """The mean over sources of each source's mean score, with a Wilson interval at the effective sample size."""
    if scores.empty:
        return {"value": None, "interval": None, "ratings": 0, "sources": 0}
    value, terms = _linearised(scores)
    figures = {"value": value, "interval": None, "ratings": len(scores), "sources": scores["source"].nunique()}
    if not (freedom := _freedom(terms)):
        return figures
    variance, spread = _variance(terms), value * (1 - value)
    size = min(len(scores), spread / variance) if variance > 1e-12 else len(scores)
    k = stats.t.isf(ERROR_RATE / 2, freedom) ** 2 / size
    middle, half = (value + k / 2) / (1 + k), np.sqrt(k * spread + k * k / 4) / (1 + k)
    return figures | {"interval": [max(0.0, float(middle - half)), min(1.0, float(middle + half))]}


def difference(first: pd.DataFrame, second: pd.DataFrame, comparisons: int) -> Figures:
    """The first's share minus the second's, on the sources rated under both.

    The interval is Bonferroni's, for this many comparisons. `p` is not corrected: see `holm`.
    """
    sources = set(first["source"]) & set(second["source"])
    figures: Figures = {"value": None, "interval": None, "p": None, "sources": len(sources)}
    if not sources:
        return figures
    (a, plus), (b, minus) = (_linearised(scores[scores["source"].isin(sources)]) for scores in (first, second))
    terms = pd.concat([plus, minus.assign(term=-minus["term"])])
    figures["value"] = value = a - b
    if not (freedom := _freedom(terms)):
        return figures
    # Sources that all show the same difference do not prove that the next would: allow for about one that does not.
    error = max(np.sqrt(_variance(terms)), 1 / (len(sources) + 2))
    half = float(stats.t.isf(ERROR_RATE / 2 / comparisons, freedom) * error)
    p = float(2 * stats.t.sf(abs(value) / error, freedom))
    return figures | {"interval": [max(-1.0, value - half), min(1.0, value + half)], "p": p}


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's step-down correction. A comparison that has no p-value yet still counts as one."""
    corrected, highest = list(p_values), 0.0
    for rank, (p, i) in enumerate(sorted((p, i) for i, p in enumerate(p_values) if p is not None)):
        corrected[i] = highest = max(highest, min(1.0, (len(p_values) - rank) * p))
    return corrected


def agreement(
    units: Sequence[Sequence[Any]], level: Literal["nominal", "ordinal", "interval", "ratio"] = "nominal"
) -> Figures:
    """Krippendorff's alpha, or why it is undefined. A unit is the answers that one item was given."""
    counts = [Counter(unit) for unit in units if len(unit) > 1]
    domain = sorted({value for count in counts for value in count})
    figures = {"alpha": None, "items": len(counts), "ratings": sum(count.total() for count in counts)}
    if len(domain) < 2:
        return figures | {"why": "every answer is the same" if counts else "no item has two ratings"}
    table = np.array([[count[value] for value in domain] for count in counts])
    values = list(range(len(domain))) if level == "nominal" else domain
    alpha = krippendorff.alpha(value_counts=table, value_domain=values, level_of_measurement=level)
    return figures | {"alpha": float(alpha), "why": None}


def _linearised(scores: pd.DataFrame) -> tuple[float, pd.DataFrame]:
    """The share, and each rating's term in its error."""
    by_source = scores.groupby("source")["score"]
    value = float(by_source.mean().mean())
    return value, scores.assign(term=(scores["score"] - value) / (by_source.transform("size") * by_source.ngroups))


def _freedom(terms: pd.DataFrame) -> int:
    return min(terms["rater"].nunique(), terms["source"].nunique()) - 1


def _variance(terms: pd.DataFrame) -> float:
    """Two-way cluster-robust: by source, plus by rater, less the single ratings, which both of those count.

    The raters' part is never let below zero.
    """
    source, rater, single = (
        float((sums**2).sum()) * len(sums) / (len(sums) - 1)
        for sums in (terms.groupby("source")["term"].sum(), terms.groupby("rater")["term"].sum(), terms["term"])
    )
    return source + max(0.0, rater - single)
