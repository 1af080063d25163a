"""How naturally a sentence reads, by a small language model. It chooses among candidates that the guard has passed."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from transformers import AutoModel
from transformers.pytorch_utils import Conv1D

from regvar.models.backbone import pad
from regvar.models.packed import pack, unmap
from regvar.models.pretrained import device, load_pretrained, once
from regvar.models.stepping import linear

MODEL = "distilbert/distilgpt2"
COMMON = 12_000  # a probability is taken among the commonest tokens and its own, which halves the cost
TREE_TOKENS = 256

Tokens = tuple[int, ...]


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
        unmap(self)

    @torch.no_grad()
    def forward(self, texts: Sequence[str]) -> list[float]:
        """The log of each text's perplexity. What texts begin with alike is read once."""
        start, encodings = self.tokenizer.bos_token_id, self.tokenizer.backend_tokenizer.encode_batch_fast(list(texts))
        rows = [(start, *encoding.ids[: self.model.config.n_positions]) for encoding in encodings]
        found: dict[Tokens, float] = {}
        for group, prefixes in _trees(sorted(set(rows))):
            states = self._states(prefixes)
            places = pad([[prefixes[row[:k]] for k in range(1, len(row))] for row in group], 0)[0]
            ids, real = pad([row[1:] for row in group], start)
            own, common = (states[places] * self.table[ids]).sum(dim=2), self.common(states).logsumexp(dim=1)[places]
            surprise = torch.where(ids < COMMON, common, common.logaddexp(own)) - own
            found |= zip(group, ((surprise * real).sum(dim=1) / real.sum(dim=1)).tolist(), strict=True)
        return [found[row] for row in rows]

    def _states(self, prefixes: dict[Tokens, int]) -> Tensor:
        """After each prefix's last token, which attends to that prefix alone."""
        sees = torch.full((len(prefixes), len(prefixes)), -torch.inf, device=device()).fill_diagonal_(0)
        for prefix, i in prefixes.items():
            if len(prefix) > 1:
                sees[i, :i] = sees[prefixes[prefix[:-1]], :i]
        ids = torch.tensor([[prefix[-1] for prefix in prefixes]], device=device())
        positions, vectors = ids.new_tensor([[len(prefix) - 1 for prefix in prefixes]]), self.table[ids].float()
        read = self.model(
            inputs_embeds=vectors, position_ids=positions, attention_mask=sees[None, None], use_cache=False
        )
        return read.last_hidden_state[0]


def _trees(rows: list[Tokens]) -> Iterator[tuple[list[Tokens], dict[Tokens, int]]]:
    """Runs of the rows, each with its distinct prefixes, numbered so that a shorter comes before a longer."""
    group: list[Tokens] = []
    prefixes: dict[Tokens, int] = {}
    for row in rows:
        group.append(row)
        for k in range(1, len(row)):
            prefixes.setdefault(row[:k], len(prefixes))
        if len(prefixes) >= TREE_TOKENS or row is rows[-1]:
            yield group, prefixes
            group, prefixes = [], {}


reader = once(Reader)
