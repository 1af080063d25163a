"""Sentences to vectors: the mean token state of any Hugging Face encoder. The paper's X."""

from collections.abc import Iterator, Sequence
from typing import Any
from weakref import WeakValueDictionary

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import MODEL_FOR_TEXT_ENCODING_MAPPING, AutoConfig, AutoModel, AutoModelForTextEncoding

from regvar.models.packed import pack
from regvar.models.pretrained import device, load_pretrained, merge_adapter

WINDOW = 256  # tokens; a longer text is read in several windows, never cut
BATCH_TOKENS = 1024


def length_batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indices in batches of similar length, each of at most `budget` tokens once padded (or of one item)."""
    batch: list[int] = []
    for i in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[i] > budget:
            yield batch
            batch = []
        batch.append(i)
    if batch:
        yield batch


def pad(rows: Sequence[Sequence[int]], value: int) -> tuple[Tensor, Tensor]:
    """Token ids and their mask, both (rows, longest)."""
    ids = pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=value)
    mask = torch.arange(ids.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
    return ids.to(device()), mask.to(device())


class Encoder(nn.Module):
    """Called with texts, it gives their vectors: (len(texts), width)."""

    width: int

    def __init__(self, adapter: dict[str, Tensor] | None = None) -> None:
        super().__init__()
        self.adapter = adapter or {}


class _AnyEncoder:
    """The encoder half of a model such as T5, or the whole of one that transformers has no such class for, as MPNet."""

    @staticmethod
    def from_pretrained(source: str, **settings: Any) -> Any:
        listed = type(AutoConfig.from_pretrained(source)) in MODEL_FOR_TEXT_ENCODING_MAPPING
        return (AutoModelForTextEncoding if listed else AutoModel).from_pretrained(source, **settings)


class Backbone(Encoder):
    """It always computes in float32: the code is an exponential of this output, which would magnify rounding."""

    def __init__(self, name: str, layers: int | None = None, adapter: dict[str, Tensor] | None = None) -> None:
        """`layers` keeps only that many of the encoder's first layers."""
        super().__init__(adapter)
        depth = {"num_hidden_layers": layers} if layers else {}
        self.model, self.tokenizer = load_pretrained(_AnyEncoder, name, **depth)
        merge_adapter(self.model, self.adapter)
        self.width = self.model.config.hidden_size
        # Set once and never through a call's arguments, so that threads can share the tokenizer.
        self.splitter = self.tokenizer.backend_tokenizer
        self.splitter.no_padding()
        self.splitter.enable_truncation(min(WINDOW, self.tokenizer.model_max_length))

    def forward(self, texts: Sequence[str], batch_tokens: int = BATCH_TOKENS) -> Tensor:
        """(len(texts), width). A text's vector does not depend on its neighbours."""
        encodings = self.splitter.encode_batch_fast(list(texts))
        windows = [(i, part.ids) for i, whole in enumerate(encodings) for part in (whole, *whole.overflowing)]
        sums = torch.zeros(len(texts), self.width, device=device())
        counts = torch.zeros(len(texts), 1, device=device())
        for batch in length_batches([len(ids) for _, ids in windows], batch_tokens):
            ids, mask = pad([windows[i][1] for i in batch], self.tokenizer.pad_token_id or 0)
            states = self.model(input_ids=ids, attention_mask=mask).last_hidden_state  # (batch, tokens, width)
            owners = torch.tensor([windows[i][0] for i in batch], device=device())
            sums.index_add_(0, owners, (states * mask[..., None]).sum(dim=1))
            counts.index_add_(0, owners, mask.sum(dim=1, keepdim=True).float())
        return sums / counts


_untuned: WeakValueDictionary[tuple[str, int | None, torch.device], Backbone] = WeakValueDictionary()


def frozen_backbone(name: str, layers: int | None = None, adapter: dict[str, Tensor] | None = None) -> Backbone:
    """For inference. Those without an adapter are shared, as between `quick` models."""
    if not adapter and (shared := _untuned.get((name, layers, device()))):
        return shared
    backbone = Backbone(name, layers, adapter)
    pack(backbone)
    return backbone if adapter else _untuned.setdefault((name, layers, device()), backbone)


class Vectors:
    """The backbones' vectors for the sentences of one job, each encoded once."""

    def __init__(self) -> None:
        self.known: dict[Encoder, dict[str, Tensor]] = {}

    def __call__(self, backbone: Encoder, texts: Sequence[str]) -> Tensor:
        known = self.known.setdefault(backbone, {})
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, backbone(new), strict=True))
        return torch.stack([known[text] for text in texts]) if texts else backbone([])
