"""Estimators and tests for the tail of a sample."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from scipy.spatial.distance import pdist, squareform

from regvar.errors import RegvarError


def _tail_size(n: int, kappa: float) -> int:
    k = int(kappa * n)
    if not 2 <= k < n:
        raise RegvarError(f"A tail of κ = {kappa} of {n} values holds {k}: it needs at least 2, and one value below.")
    return k


def hill(norms: ArrayLike, kappa: float = 0.25) -> float:
    """Hill's estimate of the tail index α from the ⌊κn⌋ largest values."""
    largest = np.sort(np.asarray(norms, dtype=float))[::-1]
    k = _tail_size(len(largest), kappa)
    return float(1 / np.log(largest[:k] / largest[k]).mean())


def rank_transform(x: ArrayLike, reference: ArrayLike | None = None) -> np.ndarray:
    """Remark 2: 1 / (1 - F̂_j(x_j)), which gives each column of `reference` (by default `x`) a Pareto margin."""
    points = np.asarray(x, dtype=float)
    columns = np.sort(points if reference is None else np.asarray(reference, dtype=float), axis=0).T
    ranks = np.column_stack([np.searchsorted(c, p, side="right") for c, p in zip(columns, points.T, strict=True)])
    return 1 / (1 - ranks / (columns.shape[1] + 1))


def _tail_distances(z: ArrayLike, kappa: float) -> tuple[np.ndarray, np.ndarray]:
    """Centred, unit-length distance matrices of the extremes' radii (ranked: a radius has no mean) and angles."""
    codes = np.asarray(z, dtype=float)
    radius = np.abs(codes).max(axis=1)
    top = np.argsort(-radius)[: _tail_size(len(codes), kappa)]

    def centred(points: np.ndarray) -> np.ndarray:
        d = squareform(pdist(points))
        d = d - d.mean(axis=0) - d.mean(axis=1, keepdims=True) + d.mean()
        return d / (np.linalg.norm(d) or 1)

    return centred(stats.rankdata(radius[top])[:, None]), centred(codes[top] / radius[top, None])


def _distance_correlation(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.sqrt(max(np.vdot(a, b), 0)))


def radius_angle_dependence(z: ArrayLike, kappa: float = 0.25) -> float:
    """Distance correlation of radius and angle among the extremes. Regular variation sends it to 0 as κ shrinks."""
    return _distance_correlation(*_tail_distances(z, kappa))


def independence_test(z: ArrayLike, kappa: float = 0.25, permutations: int = 199, seed: int = 0) -> tuple[float, float]:
    """`radius_angle_dependence` and its permutation p-value."""
    radii, angles = _tail_distances(z, kappa)
    observed, rng = _distance_correlation(radii, angles), np.random.default_rng(seed)
    orders = (rng.permutation(len(radii)) for _ in range(permutations))
    as_large = sum(_distance_correlation(radii[np.ix_(o, o)], angles) >= observed for o in orders)
    return observed, (1 + as_large) / (1 + permutations)
