"""The guard's ear for grammar: a small encoder that marks the words around which a sentence goes wrong."""

import json
from collections.abc import Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn

from regvar.files import replacing
from regvar.models.backbone import BATCH_TOKENS, Backbone, frozen_backbone, length_batches, pad
from regvar.models.pretrained import device

BACKBONE, LAYERS = "intfloat/e5-small-v2", 6
HEAD = "head."


class Critic(nn.Module):
    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.backbone, self.head = backbone, nn.Linear(backbone.width, 1, device=device())

    def logits(self, rows: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """The log odds of a fault at each token, and which are no padding. Both are (rows, longest)."""
        ids, mask = pad(rows, 0)
        return self.head(self.backbone.model(input_ids=ids, attention_mask=mask).last_hidden_state)[..., 0], mask

    @torch.no_grad()
    def forward(self, pairs: Sequence[tuple[str, str]]) -> Tensor:
        """For each (source, output), the summed odds of a fault at the tokens that have a new neighbour.

        What the source has too is left out: people's own sentences are full of things that the critic never saw.
        """
        rows = [encoding.ids for encoding in self.backbone.splitter.encode_batch_fast(list(chain(*pairs)))]
        outputs, odds = rows[1::2], torch.zeros(len(pairs), device=device())
        for batch in length_batches([len(row) for row in outputs], BATCH_TOKENS):
            changed = pad([_changed(rows[2 * i], outputs[i]) for i in batch], 0)[0]
            odds[batch] = (self.logits([outputs[i] for i in batch])[0].exp() * changed).sum(dim=1)
        return odds


def _changed(source: list[int], output: list[int]) -> list[int]:
    known = set(pairwise(source))
    new = [pair not in known for pair in pairwise(output)]
    return [int(before or after) for before, after in zip([False, *new], [*new, False], strict=True)]


def save_critic(critic: Critic, adapter: dict[str, Tensor], training: dict[str, Any], path: Path) -> None:
    tensors = adapter | {HEAD + name: weight for name, weight in critic.head.state_dict().items()}
    with replacing(path) as scratch:
        halves = {name: tensor.cpu().half() for name, tensor in tensors.items()}
        scratch.write_bytes(save(halves, {"training": json.dumps(training)}))


def load_critic(path: Path) -> Critic:
    tensors = load_file(path)
    head = {name: tensors.pop(HEAD + name) for name in ("weight", "bias")}
    critic = Critic(frozen_backbone(BACKBONE, LAYERS, tensors))
    critic.head.load_state_dict(head)
    return critic
