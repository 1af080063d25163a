"""Sentence encoders that are never trained, after Wieting and Kiela (2019): word vectors, composed at random.

Their weights are drawn again from the seed whenever they load. NumPy's RandomState promises the same stream in every
release, so a checkpoint need not store them.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from regvar.models.backbone import Backbone, Encoder, pad
from regvar.models.packed import pack
from regvar.models.pretrained import device
from regvar.models.random_settings import RandomSettings
from regvar.models.word_vectors import WordVectors

CHUNK = 1024  # sentences at a time

Draw = Callable[[float, tuple[int, ...]], Tensor]  # uniform within ± a bound, of a shape
Cell = Callable[[Tensor, Tensor | None], tuple[Tensor, Tensor]]  # (inputs, state or None at the start) to output, state


def _lstm(draw: Draw, inputs: int, width: int) -> Cell:
    bound = width**-0.5
    w_in, w_rec, bias = draw(bound, (inputs, 4 * width)), draw(bound, (width, 4 * width)), draw(bound, (4 * width,))

    def cell(x: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor]:
        gates = torch.addmm(bias, x, w_in)
        if state is not None:
            gates.addmm_(state[:, :width], w_rec)
        enter, forget, emit = gates[:, : 3 * width].sigmoid_().chunk(3, dim=1)
        c = enter * gates[:, 3 * width :].tanh_()
        if state is not None:
            c.addcmul_(forget, state[:, width:])
        h = emit * c.tanh()
        return h, torch.cat([h, c], dim=1)

    return cell


def _reservoir(draw: Draw, inputs: int, width: int, settings: RandomSettings) -> Cell:
    w_in, w_rec = draw(settings.spread, (inputs, width)), draw(0.5, (width, width))
    w_rec *= draw(1, (width, width)).abs() >= settings.sparsity
    w_rec /= float(np.abs(np.linalg.eigvals(w_rec.cpu().numpy())).max()) or 1  # the echo state property

    def cell(x: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor]:
        new = x @ w_in if state is None else (x @ w_in).addmm_(state, w_rec)
        h = (1 - settings.leak) * new.relu_() + (0 if state is None else settings.leak * state)
        return h, h

    return cell


class RandomEncoder(Encoder):
    """No padding enters a computation, so a text's vector does not depend on its neighbours."""

    def __init__(self, settings: RandomSettings, words: WordVectors) -> None:
        super().__init__()
        self.settings, self.words, inputs = settings, words, words.table.shape[1]
        self.width, stream = inputs if settings.kind == "boe" else settings.dim, np.random.RandomState(settings.seed)

        def draw(bound: float, shape: tuple[int, ...]) -> Tensor:
            return torch.from_numpy(stream.uniform(-bound, bound, shape).astype(np.float32)).to(device())

        self.projection = draw(inputs**-0.5, (inputs, self.width)) if settings.kind.startswith("borep") else None
        build = {"bilstm": _lstm, "esn": partial(_reservoir, settings=settings)}.get(settings.kind)
        self.cells: list[Cell] = [build(draw, inputs, self.width // 2) for _ in range(2)] if build else []  # type: ignore[operator]

    @torch.no_grad()
    def forward(self, texts: Sequence[str]) -> Tensor:
        rows = [row or [len(self.words.table) - 1] for row in self.words.rows(texts)]
        if self.cells:
            forwards, backwards = self.cells
            halves = self._chunked(partial(self._recurrent, forwards), rows, self.width // 2)
            other = self._chunked(partial(self._recurrent, backwards), [row[::-1] for row in rows], self.width // 2)
            pooled = torch.cat([halves, other], dim=1)
        else:
            pooled = self._chunked(self._bag, rows, self.width)
        if self.settings.pooling == "mean":
            pooled /= pooled.new_tensor([len(row) for row in rows])[:, None]
        return pooled

    def _chunked(self, pool: Callable[[list[list[int]]], Tensor], rows: list[list[int]], width: int) -> Tensor:
        """Sentences that begin alike go together."""
        order, pooled = sorted(range(len(rows)), key=rows.__getitem__), self.words.table.new_zeros(len(rows), width)
        for start in range(0, len(order), CHUNK):
            chunk = order[start : start + CHUNK]
            pooled[chunk] = pool([rows[i] for i in chunk])
        return pooled

    def _bag(self, rows: list[list[int]]) -> Tensor:
        used, places = torch.tensor([i for row in rows for i in row], device=device()).unique(return_inverse=True)
        vectors = self.words.table[used] if self.projection is None else self.words.table[used] @ self.projection
        if self.settings.kind == "borep-relu":
            vectors.relu_()
        parts = places.split([len(row) for row in rows])
        if self.settings.pooling == "max":
            return torch.stack([vectors.index_select(0, part).amax(dim=0) for part in parts])
        return F.embedding_bag(places, vectors, places.new_tensor([0, *map(len, parts[:-1])]).cumsum(0), mode="sum")

    def _recurrent(self, cell: Cell, rows: list[list[int]]) -> Tensor:
        """A step is taken once for each distinct beginning, however many sentences share it."""
        table, (ids, mask) = self.words.table, pad(rows, 0)
        merge = torch.maximum if self.settings.pooling == "max" else torch.add
        result, lengths = table.new_zeros(len(rows), self.width // 2), mask.sum(dim=1)
        node, state, pooled = torch.zeros_like(lengths), None, result
        for t in range(ids.shape[1]):
            live = mask[:, t]
            distinct, node[live] = (node[live] * len(table) + ids[live, t]).unique(return_inverse=True)
            parents = distinct // len(table)
            h, state = cell(table[distinct % len(table)], None if state is None else state[parents])
            pooled = merge(pooled[parents], h) if t else h
            result[lengths == t + 1] = pooled[node[lengths == t + 1]]
        return result


def random_transformer(settings: RandomSettings, layers: int | None) -> Backbone:
    """The control for a trained encoder: its own shape and embeddings, under layers as they were before training."""
    backbone, stream = Backbone(settings.vectors, layers), np.random.RandomState(settings.seed)
    for name, weight in backbone.model.named_parameters():
        if "embeddings" in name or name.startswith("shared"):
            continue
        if weight.ndim > 1:
            weight.copy_(torch.from_numpy(stream.normal(0, 0.02, tuple(weight.shape))))
        else:
            weight.fill_(name.endswith("weight"))  # a norm's gain, or a bias
    pack(backbone)
    return backbone
