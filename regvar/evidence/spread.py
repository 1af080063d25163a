"""The mean of repeated runs, with its interval."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import stats


def mean_of(values: Iterable[float | None], overlap: float = 0.0) -> dict[str, Any]:
    """With Student's 95% interval. Runs without a value are left out.

    Random splits of one set share rows, which makes their spread too small: `overlap`, the test rows for each training
    row, widens it as Nadeau and Bengio (2003) do.
    """
    known = np.array([value for value in values if value is not None and np.isfinite(value)], float)
    if len(known) < 2:
        return {"value": float(known[0]) if len(known) else None, "n": len(known), "interval": None}
    reach = stats.t.ppf(0.975, len(known) - 1) * known.std(ddof=1) * np.sqrt(1 / len(known) + overlap)
    return {"value": float(known.mean()), "n": len(known), "interval": [known.mean() - reach, known.mean() + reach]}
