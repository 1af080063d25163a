"""A share, with its count and its interval."""

from collections.abc import Iterable
from typing import Any

from scipy.stats import binomtest


def share(outcomes: Iterable[bool]) -> dict[str, Any]:
    """The share that is true, of how many, and its 95% Wilson interval."""
    values = [bool(outcome) for outcome in outcomes]
    if not values:
        return {"value": None, "n": 0, "interval": None}
    low, high = binomtest(sum(values), len(values)).proportion_ci(method="wilson")
    return {"value": sum(values) / len(values), "n": len(values), "interval": [float(low), float(high)]}
