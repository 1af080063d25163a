"""Hydra: a T5 decoder that attends to a sentence and writes the one that a code describes.

The paper's decoder reads the code alone and is trained to reconstruct. Fifty numbers trained for sentiment cannot hold
a sentence, so this one reads the source too. G_ext and G_bulk are two conditioning networks on one LoRA adapter. Their
output is added to each token that the decoder reads, so a source is encoded once for any number of λ.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor, nn
from transformers import T5ForConditionalGeneration

from regvar.models.orthrus import log_angle, sup_norm
from regvar.models.packed import pack, unmap
from regvar.models.pretrained import device, load_pretrained, merge_adapter, mlp
from regvar.models.stepping import Decoder, linear

HIDDEN = 64
FULL_REWORDING = 0.6  # the change that the decoder is asked for by a rewording of 1
TURN_REWORDING = 0.4  # what it is given whenever a sentence is turned, which tells it nothing


@dataclass(frozen=True)
class HydraConfig:
    backbone: str = "google-t5/t5-small"
    lora_rank: int = 16
    dim: int = 50  # of the code
    shortlist: int = 3000  # tokens that it may write besides the source's own
    turns: bool = False  # it has learnt to follow a code into the other label's cone


def _direction(z: Tensor) -> Tensor:
    return nn.functional.normalize(log_angle(z), dim=1)


class Conditioner(nn.Module):
    """Angle, norm and amount of rewording to one vector."""

    def __init__(self, dim: int, width: int) -> None:
        super().__init__()
        self.angle, self.norm, self.reword = mlp(dim, HIDDEN, width), mlp(2, HIDDEN, width), mlp(1, HIDDEN, width)
        for network in (self.angle, self.norm, self.reword):
            for weight in network[-1].parameters():
                nn.init.zeros_(weight)

    def forward(self, z: Tensor, lam: Tensor, reword: Tensor) -> Tensor:
        """For the code λ·z. `z` is (n, dim); `lam` and `reword` are (n,)."""
        norm = torch.stack([((lam * sup_norm(z)).log() - 4).clamp(-4, 4) / 2, 2 * lam.log().asinh()], dim=1)
        return self.angle(2 * _direction(z)) + self.norm(norm) + self.reword(4 * reword[:, None] - 2)


class Steering(nn.Module):
    """All that Hydra stores besides the adapter."""

    shortlist: Tensor
    cones: Tensor  # (2, dim): the mean angle of each label

    def __init__(self, config: HydraConfig, width: int) -> None:
        super().__init__()
        self.g_ext, self.g_bulk = Conditioner(config.dim, width), Conditioner(config.dim, width)
        self.g_bulk.load_state_dict(self.g_ext.state_dict())
        self.register_buffer("shortlist", torch.zeros(config.shortlist, dtype=torch.long))
        self.turn = mlp(2 * config.dim, HIDDEN, width) if config.turns else None
        if self.turn:
            self.register_buffer("cones", torch.ones(2, config.dim))
            nn.init.normal_(self.turn.get_parameter("2.weight"), std=0.02)

    def forward(self, own: Tensor, z: Tensor, extreme: Tensor, lam: Tensor, reword: Tensor) -> Tensor:
        """For the code λ·z, of a source whose own code is `own`. Unless a sentence is being turned, the two are one."""
        condition = torch.where(extreme[:, None], self.g_ext(z, lam, reword), self.g_bulk(z, lam, reword))
        if self.turn:
            start, end = 4 * _direction(own), 4 * _direction(z)
            condition = condition + self.turn(torch.cat([start, end], 1)) - self.turn(torch.cat([start, start], 1))
        return condition


class Hydra(nn.Module):
    def __init__(self, config: HydraConfig, adapter: dict[str, Tensor] | None = None) -> None:
        super().__init__()
        self.config, self.adapter = config, adapter or {}
        self.t5, self.tokenizer = load_pretrained(T5ForConditionalGeneration, config.backbone)
        merge_adapter(self.t5, self.adapter)
        self.steering = Steering(config, self.t5.config.d_model).to(device())
        self.gain = float(self.t5.shared.weight[:1000].std()) / 4  # T5's embeddings are far from unit scale
        splitter = self.tokenizer.backend_tokenizer
        self.spelling = lru_cache(20_000)(lambda word: tuple(splitter.encode(word, add_special_tokens=False).ids))

    def frozen(self) -> "Hydra":
        """Ready to search with, and no longer to train."""
        self.requires_grad_(False)
        self.decoder, self.t5.decoder = Decoder(self.t5.decoder), None
        self.listed = self.steering.shortlist.unique()
        self.output = nn.Sequential(linear(self._output_weights(self.listed)))
        pack(self.output)
        pack(self.t5.encoder)
        pack(self.decoder)
        unmap(self)
        return self

    def tokenize(self, texts: list[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self.tokenizer.backend_tokenizer.encode_batch_fast(texts)]

    def spell(self, tokens: Sequence[int]) -> str:
        return self.tokenizer.backend_tokenizer.decode(list(tokens), skip_special_tokens=False)

    def read(self, ids: Tensor, mask: Tensor) -> Tensor:
        """The sources' token states, (n, tokens, width)."""
        return self.t5.encoder(input_ids=ids, attention_mask=mask).last_hidden_state

    def inputs(self, written: Tensor, condition: Tensor) -> Tensor:
        """What the decoder reads for each of the `written` tokens."""
        return self.t5.shared(written) + self.gain * condition

    def states(self, written: Tensor, condition: Tensor, memory: Tensor, mask: Tensor) -> Tensor:
        """For training: the decoder's state after each of the `written` tokens, (n, tokens, width)."""
        return self.t5.decoder(
            inputs_embeds=self.inputs(written, condition[:, None]),
            encoder_hidden_states=memory,
            encoder_attention_mask=mask,
            use_cache=False,
        ).last_hidden_state

    def vocabulary(self, *extra: Tensor) -> tuple[Tensor, Tensor]:
        """For training: the sorted ids of the shortlist and `extra`, and the matrix from a state to their logits."""
        ids = torch.cat([self.steering.shortlist, *(tokens.flatten() for tokens in extra)]).unique()
        return ids, self._output_weights(ids).T

    def output_layer(self, tokens: Tensor) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
        """For searching: the shortlist's ids and then the other `tokens`, and the map from states to their logits."""
        extra = tokens[~torch.isin(tokens, self.listed)].unique()
        weights = self._output_weights(extra).T
        return torch.cat([self.listed, extra]), lambda states: torch.cat([self.output(states), states @ weights], dim=1)

    def _output_weights(self, ids: Tensor) -> Tensor:
        scale = self.t5.config.d_model**-0.5 if self.t5.config.scale_decoder_outputs else 1.0
        return scale * self.t5.lm_head.weight[ids]
