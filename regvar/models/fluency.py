"""How naturally a sentence reads, by a small language model. It chooses among candidates that the guard has passed."""

from collections.abc import Sequence
from functools import cache

import torch
from torch import nn
from transformers import AutoModel
from transformers.pytorch_utils import Conv1D

from regvar.models.backbone import BATCH_TOKENS, length_batches, pad
from regvar.models.packed import pack
from regvar.models.pretrained import device, load_pretrained
from regvar.models.stepping import linear

MODEL = "distilbert/distilgpt2"
COMMON = 12_000  # a probability is taken among the commonest tokens and its own, which halves the cost


class Reader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.model, self.tokenizer = load_pretrained(AutoModel, MODEL)
        for module in list(self.model.modules()):
            for name, child in module.named_children():
                if isinstance(child, Conv1D):  # a linear layer by another name
                    setattr(module, name, layer := linear(child.weight.T))
                    # A copy, or the packed layer would keep the whole mapped file in memory.
                    layer.bias = nn.Parameter(child.bias.clone(), requires_grad=False)
        self.table, self.model.wte = self.model.wte.weight.half(), None
        self.common = linear(self.table[:COMMON].float())
        pack(self)
        for tensor in self.parameters():  # while any is in the mapped file, all that was read from it stays in memory
            tensor.data = tensor.data.clone()

    @torch.no_grad()
    def forward(self, texts: Sequence[str]) -> list[float]:
        """The log of each text's perplexity."""
        start, encodings = self.tokenizer.bos_token_id, self.tokenizer.backend_tokenizer.encode_batch_fast(list(texts))
        rows = [[start, *encoding.ids[: self.model.config.n_positions]] for encoding in encodings]
        found = torch.zeros(len(rows), device=device())
        for batch in length_batches([len(row) for row in rows], BATCH_TOKENS):
            ids, mask = pad([rows[i] for i in batch], start)
            vectors, real = self.table[ids].float(), mask[:, 1:]
            states = self.model(inputs_embeds=vectors[:, :-1], use_cache=False).last_hidden_state
            own, common = (states * vectors[:, 1:]).sum(dim=2), self.common(states).logsumexp(dim=2)
            surprise = torch.where(ids[:, 1:] < COMMON, common, common.logaddexp(own)) - own
            found[batch] = (surprise * real).sum(dim=1) / real.sum(dim=1)
        return found.tolist()


@cache
def reader(_: torch.device) -> Reader:
    with torch.random.fork_rng(devices=[]):  # building a layer draws random weights
        return Reader()
