"""The `quick` recipe's teacher: a logistic regression on the frozen encoder.

With few rows to a label, φ and a head overfit where it does not. So they learn its logits in place of the labels.
"""

import warnings
from collections.abc import Callable

import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor

SHARPNESS = 1.5  # a penalised regression is less sure than it is right
ABSENT = -8.0  # the logit of a class that no row has

Teacher = Callable[[Tensor], Tensor]


def fit_teacher(x: Tensor, y: Tensor, classes: int, c: float, balanced: bool) -> Teacher:
    """`c` is the inverse of the penalty, for vectors of length one. Rows with a negative `y` are left out."""
    scale, known = x.norm(dim=1).mean(), y >= 0
    present = y[known].unique()
    weight, bias = x.new_zeros(classes, x.shape[1]), x.new_full((classes,), ABSENT).index_fill(0, present, 0)
    if len(present) > 1:
        with warnings.catch_warnings(action="ignore"):  # of many classes for the rows, or of slow convergence
            fit = LogisticRegression(C=c, class_weight="balanced" if balanced else None, max_iter=200)
            fit.fit((x[known] / scale).cpu().numpy(), y[known].cpu().numpy())
        rows = torch.cat([x.new_tensor(fit.coef_) / scale, x.new_tensor(fit.intercept_)[:, None]], dim=1)
        rows = SHARPNESS * (torch.cat([-rows, rows]) / 2 if len(present) == 2 else rows)
        weight[present], bias[present] = rows[:, :-1], rows[:, -1]
    return lambda vectors: torch.addmm(bias, vectors, weight.T)
