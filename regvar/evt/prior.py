"""The multivariate logistic distribution, the target law of the code.

The paper prints the exponent as 1/δ. The law meant is F(x) = exp(-(Σ x_j^(-1/δ))^δ), with unit Fréchet margins.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from regvar.errors import RegvarError


@dataclass(frozen=True)
class LogisticPrior:
    """δ = 1 makes the coordinates independent; δ near 0 makes them equal."""

    dim: int = 50
    delta: float = 0.9

    def __post_init__(self) -> None:
        if self.dim < 1 or not 0 < self.delta <= 1:
            raise RegvarError(f"The prior needs dim ≥ 1 and 0 < δ ≤ 1: got dim = {self.dim}, δ = {self.delta}.")

    def sample(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """Stephenson (2003): X_j = (S / E_j)^δ, with S positive δ-stable and E_j exponential. Shape (n, dim)."""
        delta = self.delta
        u, w = rng.uniform(0, np.pi, (n, 1)), rng.exponential(size=(n, 1))
        # Kanter's representation of S, raised to δ so that a small δ cannot overflow.
        s_delta = np.sin(delta * u) ** delta / np.sin(u) * (np.sin((1 - delta) * u) / w) ** (1 - delta)
        return s_delta / rng.exponential(size=(n, self.dim)) ** delta

    @property
    def scale(self) -> float:
        """The sup norm is exactly Fréchet with index 1 and this scale."""
        return float(self.dim**self.delta)

    def norm_cdf(self, norm: ArrayLike) -> np.ndarray:
        return np.exp(-self.scale / np.asarray(norm, dtype=float))

    def norm_quantile(self, p: ArrayLike) -> np.ndarray:
        return -self.scale / np.log(np.asarray(p, dtype=float))
