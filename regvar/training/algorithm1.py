"""One step of the paper's Algorithm 1, and the losses that the `default` and `quick` recipes add to it."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from regvar.models.orthrus import HIDDEN, Orthrus, sup_norm
from regvar.models.pretrained import device, mlp
from regvar.training.loop import Losses
from regvar.training.recipes import Recipe
from regvar.training.teacher import Teacher

UNKNOWN, NEUTRAL = -1, -2  # in place of a class: not labelled; labelled as belonging to none
BALANCE_WEIGHT, DOUBT_WEIGHT, ANCHOR_WEIGHT = 0.02, 0.15, 0.02
SMOOTHING = 0.03
BLENDS, NORM_SPREAD = 3, 2.0  # blends for each row of a batch; the deviation of their log norms


@dataclass(frozen=True)
class Batch:
    x: Tensor  # (m, width)
    y: Tensor  # (m,)
    strength: Tensor | None  # (m,) from 0 to 1, NaN where unknown


def split_by_norm(z: Tensor, kappa: float) -> tuple[Tensor, Tensor]:
    """Row indices of the ⌊κm⌋ largest codes in sup norm, and of the rest."""
    order = sup_norm(z).argsort(descending=True)
    k = int(kappa * len(z))
    return order[:k], order[k:]


def nll(logits: Tensor, y: Tensor) -> Tensor:
    """ℓ, averaged over the rows that have a class."""
    known = y >= 0
    return F.cross_entropy(logits[known], y[known], reduction="sum", label_smoothing=SMOOTHING) / known.sum().clamp(1)


def imitation_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """The divergence from a teacher's probabilities, and the spread of the gaps to its logits."""
    divergence = F.kl_div(logits.log_softmax(dim=1), targets.softmax(dim=1), reduction="batchmean")
    return 3 * (divergence + (logits - targets).var(dim=1, correction=0).mean())


def doubt_loss(logits: Tensor) -> Tensor:
    """Cross-entropy against even odds, for rows that belong to no class."""
    return -logits.log_softmax(dim=1).mean(dim=1).sum() / max(len(logits), 1)


def balance_loss(log_norm: Tensor, y: Tensor) -> Tensor:
    """The spread of the classes' mean log norms. Without it one class can fill the tail."""
    members = F.one_hot(y[y >= 0].unique(return_inverse=True)[1]).float()  # (labelled rows, classes present)
    means = log_norm[y >= 0] @ members / members.sum(dim=0)
    return 4 * means.var(correction=0)  # for two classes, the squared gap


def ranking_loss(log_norm: Tensor, strength: Tensor) -> Tensor:
    """Of two sentences, the stronger should have the larger norm; the wider their gap, the more it counts."""
    gap = (strength[:, None] - strength).nan_to_num().clamp(min=0)
    return (gap * F.softplus(log_norm - log_norm[:, None])).sum() / gap.sum().clamp(min=1e-6)


class Algorithm1:
    def __init__(self, orthrus: Orthrus, adapter: list[nn.Parameter], recipe: Recipe, teacher: Teacher | None) -> None:
        self.orthrus, self.recipe, self.teacher = orthrus, recipe, teacher
        self.discriminator = mlp(orthrus.config.dim, HIDDEN, HIDDEN, 1).to(device())
        self.weights = [*orthrus.parameters(), *adapter]
        self.optimizers = [
            torch.optim.AdamW(weights, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True)
            for weights in (list(self.discriminator.parameters()), self.weights)
        ]

    def step(self, batch: Batch, rng: np.random.Generator) -> Losses:
        orthrus, kappa, y = self.orthrus, self.recipe.kappa, batch.y
        d_optimizer, optimizer = self.optimizers

        def d(z: Tensor) -> Tensor:
            return self.discriminator(orthrus.view(z))

        prior = batch.x.new_tensor(orthrus.config.prior.sample(len(y), rng))
        x = self._dropout(batch.x, rng)
        z = orthrus.raw_code(x)

        d_optimizer.zero_grad()
        d_loss = -(F.logsigmoid(d(prior)) + F.logsigmoid(-d(z.detach()))).mean()
        (self.recipe.adversary * d_loss).backward()
        d_optimizer.step()

        extreme, bulk = split_by_norm(z, kappa)
        ext_logits, bulk_logits = orthrus.ext_logits(z), orthrus.bulk_logits(z)
        if self.teacher:
            losses = self._taught_losses(self.teacher, batch.x, rng)
        else:
            losses = {
                "ext": self._head_loss(ext_logits, y, extreme, 1 / (1 - kappa)),
                "bulk": self._head_loss(bulk_logits, y, bulk, 1 / kappa),
            }
        losses |= {
            "adversary": -self.recipe.adversary * F.logsigmoid(d(z)).mean(),
            "plain": nll(orthrus.plain_logits(x.detach()), y),
            **self._added_losses(batch, z, ext_logits, bulk_logits),
        }
        optimizer.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        nn.utils.clip_grad_norm_(self.weights, 2.0)
        optimizer.step()
        return {name: loss.item() for name, loss in {**losses, "discriminator": d_loss}.items()}

    def _dropout(self, x: Tensor, rng: np.random.Generator) -> Tensor:
        kept = x.new_tensor(rng.random(tuple(x.shape)) >= self.recipe.dropout) / (1 - self.recipe.dropout)
        return self.orthrus.centre + kept * (x - self.orthrus.centre)

    def _taught_losses(self, teacher: Teacher, x: Tensor, rng: np.random.Generator) -> dict[str, Tensor]:
        """Both heads imitate it on blends of rows. C_bulk does so at any norm, since λ will move them."""
        orthrus, count = self.orthrus, BLENDS * len(x)
        first, second = (x[rng.integers(len(x), size=count)] for _ in range(2))
        blends = self._dropout(first.lerp(second, x.new_tensor(rng.uniform(0, 0.5, (count, 1)))), rng)
        targets, z = teacher(blends), orthrus.raw_code(blends)
        moved = z * x.new_tensor(rng.lognormal(0, NORM_SPREAD, (count, 1)))
        heads = {"ext": orthrus.ext_logits(z), "bulk": orthrus.bulk_logits(moved)}
        return {name: imitation_loss(logits, targets) for name, logits in heads.items()}

    def _head_loss(self, logits: Tensor, y: Tensor, region: Tensor, paper_weight: float) -> Tensor:
        own, everywhere = self.recipe.region_weights or (paper_weight, 0.0)
        return own * nll(logits[region], y[region]) + everywhere * nll(logits, y)

    def _added_losses(self, batch: Batch, z: Tensor, ext: Tensor, bulk: Tensor) -> dict[str, Tensor]:
        y, log_norm, losses = batch.y, sup_norm(z).log(), {}
        if self.orthrus.config.knows_neutral and (known := y != UNKNOWN).any():
            odds = self.orthrus.neutral_logits(batch.x[known])
            losses["neutral"] = F.binary_cross_entropy_with_logits(odds, (y[known] == NEUTRAL).float())
            losses["doubt"] = DOUBT_WEIGHT * (doubt_loss(ext[y == NEUTRAL]) + doubt_loss(bulk[y == NEUTRAL]))
        if self.recipe.angular and (y >= 0).any():
            losses["balance"] = BALANCE_WEIGHT * balance_loss(log_norm, y)
        if self.teacher:  # its labels are so clear that the ranking below would drive the norms up without end
            losses["anchor"] = ANCHOR_WEIGHT * (log_norm - np.log(self.orthrus.config.prior.scale)).square().mean()
        if self.recipe.angular:
            # Without strength labels, the norm ranks sentences by how clear their label is.
            clarity = ext.detach().softmax(dim=1).amax(dim=1) * (y != NEUTRAL)
            losses["strength"] = 2 * ranking_loss(log_norm, clarity if batch.strength is None else batch.strength)
        return losses
