"""T5's decoder, one token at a time, for a beam search.

Keys and values are never copied or reordered. A request's beams share one store of all that any of them wrote, and each
attends to its own ancestors there. So a request may have any number of beams, or none, and pays only for those.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def linear(weight: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], len(weight), bias=False, device="meta")
    layer.weight = nn.Parameter(weight, requires_grad=False)
    return layer


def _fused(norm: Any, *layers: nn.Linear) -> nn.Linear:
    """The layers side by side, with the gain of the norm before them folded in."""
    return linear(torch.cat([layer.weight for layer in layers]) * (norm.weight if norm else 1))


class Block(nn.Module):
    def __init__(self, block: Any) -> None:
        super().__init__()
        first, second, third = block.layer
        own, cross = first.SelfAttention, second.EncDecAttention
        self.own_in, self.own_out = _fused(first.layer_norm, own.q, own.k, own.v), own.o
        self.cross_in, self.cross_out = _fused(second.layer_norm, cross.q), cross.o
        self.source = _fused(None, cross.k, cross.v)
        self.up, self.down = _fused(third.layer_norm, third.DenseReluDense.wi), third.DenseReluDense.wo


class Decoder(nn.Module):
    """The weights of a T5 decoder, as `Steps` wants them."""

    def __init__(self, stack: Any) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(Block(block) for block in stack.block)
        self.final_norm, self.heads = stack.final_layer_norm, stack.config.num_heads
        self.epsilon = stack.config.layer_norm_epsilon
        positions = stack.block[0].layer[0].SelfAttention.compute_bias(1, 512, past_seen_tokens=511)
        self.bias = positions[0].detach()  # (heads, 1, 512): the last is for a token's attention to itself


class Steps:
    """One search's state. `memory` is (sources, tokens, width), and `owner` gives each request's source."""

    def __init__(self, decoder: Decoder, memory: Tensor, mask: Tensor, owner: Tensor, beams: int, steps: int) -> None:
        self.decoder, self.beams, self.step = decoder, beams, 0
        self.blocks: list[Any] = list(decoder.blocks)
        # Unless contiguous, they would be copied at every step.
        self.sources = [self._by_head(block.source(memory), 2).contiguous()[:, owner] for block in self.blocks]
        self.source_mask = torch.where(mask[owner, None, None], 0.0, -1e9)
        _, requests, heads, _, size = self.sources[0].shape
        self.stores = [self.sources[0].new_empty(2, requests, heads, steps * beams, size) for _ in self.blocks]
        self.ancestors = mask.new_zeros(requests, 0)  # (rows, steps so far × beams)

    def __call__(self, x: Tensor, parents: Tensor, request: Tensor, beam: Tensor) -> Tensor:
        """The next states, (rows, width). Row i is beam[i] of request[i], and goes on from the row parents[i]."""
        requests, beams = len(self.source_mask), self.beams
        places, start, end = request * beams + beam, self.step * beams, (self.step + 1) * beams
        self.step += 1
        self.ancestors = torch.cat([self.ancestors[parents], F.one_hot(beam, beams).bool()], dim=1)

        def spread(rows: Tensor) -> Tensor:
            return (
                rows.new_zeros(requests * beams, rows.shape[1]).index_copy_(0, places, rows).view(requests, beams, -1)
            )

        def attend(queries: Tensor, keys_and_values: Tensor, mask: Tensor) -> Tensor:
            keys, values = keys_and_values  # at these sizes, twice as fast as torch's fused attention
            read = (queries @ keys.mT).add_(mask).softmax(dim=-1) @ values
            return read.transpose(1, 2).reshape(requests * beams, -1).index_select(0, places)

        def normed(rows: Tensor) -> Tensor:
            return F.rms_norm(rows, rows.shape[1:], eps=self.decoder.epsilon)

        positions = self.decoder.bias[..., -self.step :].repeat_interleave(beams, dim=2)
        bias = torch.where(spread(self.ancestors)[:, None], positions, -1e9)
        for block, store, source in zip(self.blocks, self.stores, self.sources, strict=True):
            own = self._by_head(spread(block.own_in(normed(x))), 3)
            store[..., start:end, :] = own[1:]
            x = x + block.own_out(attend(own[0], store[..., :end, :], bias))
            queries = self._by_head(spread(block.cross_in(normed(x))), 1)[0]
            x = x + block.cross_out(attend(queries, source, self.source_mask))
            x = x + block.down(block.up(normed(x)).relu_())
        return self.decoder.final_norm(x)

    def _by_head(self, x: Tensor, parts: int) -> Tensor:
        """(n, tokens, parts × width) to (parts, n, heads, tokens, width / heads)."""
        return x.unflatten(2, (parts, self.decoder.heads, -1)).permute(2, 0, 3, 1, 4)
