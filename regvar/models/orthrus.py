"""Orthrus: the encoder φ, the classifiers C_ext and C_bulk, and the threshold between them.

With `angular` off this is the paper's network. With it on, φ writes log z as a direction plus a log norm, C_ext reads
the angle alone, and a monotone map sends the norm to the prior's law. Dilation invariance and the tail index then
hold by construction.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from regvar.evt import LogisticPrior
from regvar.models.pretrained import mlp

HIDDEN = 128
# The quantiles at which the calibration map bends. They crowd into the tail, which is what it is for.
KNOTS = np.array([0.005, 0.05, 0.15, 0.3, 0.45, 0.6, 0.75, 0.83, 0.9, 0.95, 0.98, 0.996])
LOG_FLOOR = -30.0  # of an angle's coordinates, so that exp stays within float32


@dataclass(frozen=True)
class OrthrusConfig:
    backbone: str
    layers: int | None  # of the backbone; None for all
    width: int  # of the backbone's vectors
    labels: list[str]
    angular: bool = True
    knows_neutral: bool = False  # trained with rows that carry no label at all
    dim: int = 50
    delta: float = 0.9
    kappa: float = 0.25
    head_layers: int = 2  # hidden ones

    @property
    def is_sentiment(self) -> bool:
        return list(self.labels) == ["negative", "positive"]

    @property
    def prior(self) -> LogisticPrior:
        return LogisticPrior(self.dim, self.delta)


def sup_norm(z: Tensor) -> Tensor:
    return z.amax(dim=-1)  # codes are positive


def log_angle(z: Tensor) -> Tensor:
    """The angle in centred log coordinates: the same for z and λ·z."""
    logs = (z / sup_norm(z)[..., None]).log()
    return logs - logs.mean(dim=-1, keepdim=True)


def interpolate(x: Tensor, xs: Tensor, ys: Tensor) -> Tensor:
    """The piecewise-linear map through (xs, ys), continued straight past both ends."""
    right = torch.searchsorted(xs, x.contiguous()).clamp(1, len(xs) - 1)
    slope = (ys[right] - ys[right - 1]) / (xs[right] - xs[right - 1])
    return ys[right] + slope * (x - xs[right])


class Orthrus(nn.Module):
    """Everything after the backbone. `x` is (n, width) and `z` is (n, dim) throughout."""

    centre: Tensor
    spread: Tensor
    knots: Tensor

    def __init__(self, config: OrthrusConfig, threshold: float = float("inf")) -> None:
        super().__init__()
        self.config, self.threshold = config, threshold
        classes = len(config.labels)
        hidden = max(HIDDEN, 4 * classes)
        self.phi = mlp(config.width, 2 * hidden, config.dim + config.angular)
        self.c_ext, self.c_bulk = (mlp(config.dim, *[hidden] * config.head_layers, classes) for _ in range(2))
        self.plain = mlp(config.width, hidden, classes)  # the paper's baseline "NN"
        self.neutral = mlp(config.width, HIDDEN, 1) if config.knows_neutral else None
        self.register_buffer("centre", torch.zeros(config.width))
        self.register_buffer("spread", torch.ones(()))  # one number: some backbones have constant dimensions
        self.register_buffer("knots", torch.linspace(0, 1, len(KNOTS)).repeat(2, 1))  # raw and calibrated log norms

    def standardise(self, x: Tensor) -> Tensor:
        return (x - self.centre) / self.spread

    def raw_code(self, x: Tensor) -> Tensor:
        out = self.phi(self.standardise(x))
        if not self.config.angular:
            return F.softplus(out.clamp(min=LOG_FLOOR))
        direction, log_norm = out[:, :-1], out[:, -1:]
        direction = (direction - direction.amax(dim=1, keepdim=True)).clamp(min=LOG_FLOOR)
        return (direction + np.log(self.config.prior.scale) + log_norm).exp()

    def code(self, x: Tensor) -> Tensor:
        """The raw code with its norm calibrated and its angle untouched."""
        z = self.raw_code(x)
        if not self.config.angular:
            return z
        log_norm = sup_norm(z).log()
        calibrated = interpolate(log_norm, *self.knots).clamp(LOG_FLOOR, -LOG_FLOOR)
        return z * (calibrated - log_norm).exp()[:, None]

    def calibrate(self, raw_norms: Tensor) -> None:
        """Fit the norm's map and the threshold on the raw norms of sentences that were not trained on."""
        log_norms = raw_norms.log()
        if self.config.angular:
            raw = log_norms.quantile(log_norms.new_tensor(KNOTS))
            raw += 1e-3 * torch.arange(len(raw), device=raw.device)  # strictly increasing, even with ties
            self.knots.copy_(torch.stack([raw, raw.new_tensor(np.log(self.config.prior.norm_quantile(KNOTS)))]))
            log_norms = interpolate(log_norms, *self.knots)
        self.threshold = float(log_norms.quantile(1 - self.config.kappa).exp())

    def view(self, z: Tensor) -> Tensor:
        """The code as C_bulk and the discriminator read it."""
        return z.log() if self.config.angular else z

    def ext_logits(self, z: Tensor) -> Tensor:
        return self.c_ext(log_angle(z) if self.config.angular else z)

    def bulk_logits(self, z: Tensor) -> Tensor:
        """C_bulk learnt on raw norms, so the calibration is undone for it."""
        view = self.view(z)
        if self.config.angular:
            log_norm = sup_norm(view)
            view = view + (interpolate(log_norm, *self.knots.flip(0)) - log_norm)[:, None]
        return self.c_bulk(view)

    def plain_logits(self, x: Tensor, lam: Tensor | float = 1.0) -> Tensor:
        return self.plain(lam * self.standardise(x))

    def is_extreme(self, z: Tensor) -> Tensor:
        return sup_norm(z) > self.threshold

    def logits(self, z: Tensor) -> Tensor:
        """The combined classifier: C_ext above the threshold, C_bulk below."""
        return torch.where(self.is_extreme(z)[:, None], self.ext_logits(z), self.bulk_logits(z))

    def neutral_logits(self, x: Tensor) -> Tensor:
        """Log odds that none of the labels applies; -∞ for a model that never saw such a row."""
        if self.neutral is None:
            return x.new_full((len(x),), -torch.inf)
        return self.neutral(self.standardise(x))[:, 0]
