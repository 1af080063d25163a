"""SentEval's protocol: a linear layer on fixed features, trained by Adam and stopped on held-out rows.

A task needs one for each fold and L2 weight. They are trained side by side, as the rows of one matrix.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.model_selection import StratifiedKFold
from torch import Tensor
from torch.nn import functional as F

from regvar.data.senteval import Task

PENALTIES = (1e-5, 1e-4, 1e-3, 1e-2)
BATCH, STOPPING_SHARE, GRADES = 64, 0.05, 5

Rows = np.ndarray
Fit = tuple[Rows, Rows, float]  # the rows to train on, those to stop on, and the L2 weight


@dataclass(frozen=True)
class Protocol:
    folds: int = 10
    inner_folds: int = 2  # how many of the `folds` inner ones choose the L2 weight. SentEval uses all
    max_rounds: int = 50


@dataclass(frozen=True)
class _Head:
    targets: Tensor  # (rows, outputs). Two classes take one output: their weights would only mirror each other
    residual: Callable[[Tensor, Tensor], Tensor]  # the loss's gradient, from logits (rows, fits, outputs) and targets
    score: Callable[[Tensor, Rows], float]  # from one fit's logits for some rows
    epochs: int  # in a round, after which each fit is scored
    tenacity: int  # rounds without a gain that a fit outlives


def features(vectors: list[Tensor]) -> Tensor:
    """One tensor for single sentences, two for pairs. A last column of ones stands for the bias."""
    parts = vectors if len(vectors) == 1 else [(vectors[0] - vectors[1]).abs_(), vectors[0] * vectors[1]]
    return torch.cat([*parts, torch.ones_like(parts[0][:, :1])], dim=1)


def probe(task: Task, x: Tensor, protocol: Protocol, seed: int) -> float:
    """Accuracy, or Pearson's r where the task has scores, times 100. `x` has the features of `task.rows`."""
    labels = np.array([label for _, label in task.rows])
    train, dev, test = np.split(np.arange(len(x)), np.cumsum([len(task.train), len(task.dev)]))
    rng, related = np.random.default_rng(seed), labels.dtype.kind == "f"
    head = _relatedness(x.new_tensor(labels)) if related else _classes(labels, x)

    def fitted(fits: list[Fit]) -> tuple[np.ndarray, Tensor]:
        return _fit(x, head, fits, protocol.max_rounds, rng)

    def folds(rows: Rows) -> list[tuple[Rows, Rows]]:
        dealer = StratifiedKFold(protocol.folds, shuffle=True, random_state=seed)
        return [(rows[a], rows[b]) for a, b in dealer.split(rows, labels[rows])]

    if len(dev):
        scores, weights = fitted([(train, dev, penalty) for penalty in ((0.0,) if related else PENALTIES)])
        return 100 * head.score(x[test] @ weights[scores.argmax()].T, test)
    outer = [(train, test)] if len(test) else folds(train)
    inner = [(*fold, p) for own, _ in outer for fold in folds(own)[: protocol.inner_folds] for p in PENALTIES]
    chosen = fitted(inner)[0].reshape(len(outer), -1, len(PENALTIES)).mean(axis=1).argmax(axis=1)
    final = []
    for (own, _), choice in zip(outer, chosen, strict=True):
        stopping, rest = np.split(rng.permutation(own), [max(int(STOPPING_SHARE * len(own)), 1)])
        final.append((rest, stopping, PENALTIES[choice]))
    tested = zip(outer, fitted(final)[1], strict=True)
    return 100 * float(np.mean([head.score(x[rows] @ weights.T, rows) for (_, rows), weights in tested]))


def _classes(labels: np.ndarray, like: Tensor) -> _Head:
    y = torch.from_numpy(np.unique(labels, return_inverse=True)[1]).to(like.device)
    targets, binary = F.one_hot(y).to(like), int(y.max()) == 1

    def residual(logits: Tensor, wanted: Tensor) -> Tensor:
        return ((2 * logits).sigmoid_() if binary else logits.softmax(dim=2)) - wanted

    def score(logits: Tensor, rows: Rows) -> float:
        return float(((logits[:, 0] > 0 if binary else logits.argmax(dim=1)) == y[rows]).float().mean())

    return _Head(targets[:, 1:] if binary else targets, residual, score, epochs=4, tenacity=5)


def _relatedness(scores: Tensor) -> _Head:
    """Tai et al. (2015): a score is shared between its two nearest grades, and learnt by squared error."""
    grades = torch.arange(1, GRADES + 1).to(scores)

    def residual(logits: Tensor, wanted: Tensor) -> Tensor:
        p = logits.softmax(dim=2)
        error = p * (p - wanted)
        return error - p * error.sum(dim=2, keepdim=True)

    def score(logits: Tensor, rows: Rows) -> float:
        return float(torch.stack([logits.softmax(dim=1) @ grades, scores[rows]]).corrcoef()[0, 1].nan_to_num())

    return _Head((1 - (scores[:, None] - grades).abs()).clamp(min=0), residual, score, epochs=50, tenacity=3)


def _fit(x: Tensor, head: _Head, fits: list[Fit], rounds: int, rng: np.random.Generator) -> tuple[np.ndarray, Tensor]:
    """Each fit's best score on its stopping rows, and its weights then: (fits, outputs, features)."""
    shape = len(fits), head.targets.shape[1], x.shape[1]
    rows, stopping = (np.unique(np.concatenate([fit[part] for fit in fits])) for part in (0, 1))
    size = round(BATCH * len(rows) / len(fits[0][0]))  # so that each fit finds BATCH rows of its own in a batch
    share = x.new_zeros(len(x), len(fits), 1)
    for i, (own, _, _) in enumerate(fits):
        share[own, i] = 1 / BATCH
    weights = x.new_tensor(rng.uniform(-1, 1, shape) / np.sqrt(x.shape[1]))
    weights.grad, flat = torch.zeros_like(weights), weights.view(-1, x.shape[1])
    gradient = weights.grad.view_as(flat)
    penalty = x.new_tensor([fit[2] for fit in fits]).repeat_interleave(shape[1])[:, None]
    optimizer = torch.optim.Adam([weights], fused=True)
    best, kept, misses = np.full(len(fits), -np.inf), weights.clone(), np.zeros(len(fits), int)

    for _ in range(rounds):
        for _ in range(head.epochs):
            for batch in torch.from_numpy(rng.permutation(rows)).to(x.device).split(size):
                inputs = x.index_select(0, batch)
                residual = head.residual(F.linear(inputs, flat).view(-1, *shape[:2]), head.targets[batch, None])
                torch.mul(penalty, flat, out=gradient).addmm_(residual.mul_(share[batch]).flatten(1).T, inputs)
                optimizer.step()
        logits = F.linear(x[stopping], flat).view(-1, *shape[:2])
        for i in np.flatnonzero(misses <= head.tenacity).tolist():
            score = head.score(logits[np.searchsorted(stopping, fits[i][1]), i], fits[i][1])
            if score > best[i]:
                best[i], kept[i] = score, weights[i]
            else:
                misses[i] += 1
        if (misses > head.tenacity).all():
            break
    return best, kept
