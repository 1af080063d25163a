"""A share, a mean or a median, with its count and its interval."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import binomtest

RESAMPLES = 1000


def share(outcomes: Iterable[bool]) -> dict[str, Any]:
    """The share that is true, of how many, and its 95% Wilson interval."""
    values = [bool(outcome) for outcome in outcomes]
    if not values:
        return {"value": None, "n": 0, "interval": None}
    low, high = binomtest(sum(values), len(values)).proportion_ci(method="wilson")
    return {"value": sum(values) / len(values), "n": len(values), "interval": [float(low), float(high)]}


def summed_up(values: ArrayLike, statistic: Callable[[np.ndarray], Any]) -> dict[str, Any]:
    """The statistic, of how many values, and its 95% percentile bootstrap interval."""
    sample, rng = np.asarray(values, float), np.random.default_rng(0)
    again = [statistic(rng.choice(sample, len(sample))) for _ in range(RESAMPLES)]
    return {
        "value": float(statistic(sample)),
        "n": len(sample),
        "interval": np.quantile(again, [0.025, 0.975]).tolist(),
    }
