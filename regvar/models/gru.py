"""The two recurrent baselines, both trained only to reconstruct: a vanilla sequence-to-sequence model, and Hydra as
the paper describes it. Attention needs a sequence, so that one attends over the source and starts from the code.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from regvar.files import cache_folder, replacing
from regvar.models.backbone import pad
from regvar.models.orthrus import OrthrusConfig
from regvar.models.pretrained import device

PAD, START, END, UNKNOWN = range(4)
VOCABULARY, WIDTH, ATTENTION = 8000, 256, 64
MAX_TOKENS = 60
TOKEN = re.compile(r"\w+(?:'\w+)*|[^\w\s]")


def tokens(text: str) -> list[str]:
    return TOKEN.findall(text.lower().replace("’", "'"))


def common_words(texts: Iterable[str]) -> list[str]:
    counts = Counter(token for text in texts for token in tokens(text))
    return ["<pad>", "<start>", "<end>", "<unknown>", *(word for word, _ in counts.most_common(VOCABULARY - 4))]


class Reconstructor(nn.Module):
    """`z` is (n, dim) and `extreme` one truth value: a batch lies in one region."""

    def __init__(self, words: list[str]) -> None:
        super().__init__()
        self.words, self.index = words, {word: i for i, word in enumerate(words)}
        self.embedding, self.output = nn.Embedding(len(words), WIDTH), nn.Linear(WIDTH, len(words))

    def ids(self, texts: Sequence[str]) -> tuple[Tensor, Tensor]:
        return pad([[*(self.index.get(token, UNKNOWN) for token in tokens(text)), END] for text in texts], PAD)

    def read(self, ids: Tensor, mask: Tensor, z: Tensor, extreme: bool) -> tuple[Tensor, Any]:
        """The decoder's first state, and whatever else it may look at."""
        raise NotImplementedError

    def decode(self, written: Tensor, state: Tensor, context: Any) -> tuple[Tensor, Tensor]:
        """The features after each of the `written` tokens, (n, tokens, WIDTH), and the last state."""
        raise NotImplementedError

    def _encoded(self, encoder: nn.GRU, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        packed = pack_padded_sequence(self.embedding(ids), mask.sum(dim=1).cpu(), True, enforce_sorted=False)
        states, last = encoder(packed)
        return pad_packed_sequence(states, batch_first=True)[0], last

    @torch.no_grad()
    def write(self, texts: Sequence[str], z: Tensor, extreme: bool) -> list[str]:
        """As in the paper: the likeliest word at each step."""
        ids, mask = self.ids(texts)
        state, context = self.read(ids, mask, z, extreme)
        written = torch.full_like(ids[:, :1], START)
        while written.shape[1] <= MAX_TOKENS and not (written == END).any(dim=1).all():
            features, state = self.decode(written[:, -1:], state, context)
            logits = self.output(features).index_fill(2, ids.new_tensor([PAD, START, UNKNOWN]), -torch.inf)
            written = torch.cat([written, logits.argmax(dim=2)], dim=1)
        rows = [row[1 : [*row, END].index(END)] for row in written.tolist()]
        return [re.sub(r" (?=[.,!?;:)])", "", " ".join(self.words[i] for i in row)) for row in rows]


class Seq2Seq(Reconstructor):
    """Sutskever et al.: the source is read backwards into one state. It ignores the code."""

    def __init__(self, words: list[str]) -> None:
        super().__init__(words)
        self.encoder, self.decoder = (nn.GRU(WIDTH, 384, 2, batch_first=True) for _ in range(2))
        self.features = nn.Linear(384, WIDTH)

    def read(self, ids: Tensor, mask: Tensor, z: Tensor, extreme: bool) -> tuple[Tensor, Any]:
        backwards = (mask.sum(dim=1, keepdim=True) - 1 - torch.arange(ids.shape[1], device=ids.device)).clamp(min=0)
        return self._encoded(self.encoder, ids.gather(1, backwards), mask)[1], None

    def decode(self, written: Tensor, state: Tensor, context: Any) -> tuple[Tensor, Tensor]:
        states, state = self.decoder(self.embedding(written), state)
        return self.features(states), state


class _Head(nn.Module):
    """G_ext or G_bulk: six GRU layers and Bahdanau's attention."""

    def __init__(self) -> None:
        super().__init__()
        self.gru, self.start = nn.GRU(WIDTH, WIDTH, 6, batch_first=True), nn.Linear(OrthrusConfig.dim, 6 * WIDTH)
        self.query, self.key = nn.Linear(2 * WIDTH, ATTENTION), nn.Linear(WIDTH, ATTENTION)
        self.score, self.features = nn.Linear(ATTENTION, 1), nn.Linear(2 * WIDTH, WIDTH)


class PaperHydra(Reconstructor):
    def __init__(self, words: list[str]) -> None:
        super().__init__(words)
        self.encoder = nn.GRU(WIDTH, WIDTH // 2, batch_first=True, bidirectional=True)
        self.g_ext, self.g_bulk = _Head(), _Head()

    def read(self, ids: Tensor, mask: Tensor, z: Tensor, extreme: bool) -> tuple[Tensor, Any]:
        head, memory = self.g_ext if extreme else self.g_bulk, self._encoded(self.encoder, ids, mask)[0]
        state = head.start(z.log() / 4).tanh().view(len(z), -1, WIDTH).transpose(0, 1).contiguous()
        return state, (head, memory, head.key(memory), mask)

    def decode(self, written: Tensor, state: Tensor, context: Any) -> tuple[Tensor, Tensor]:
        head, memory, keys, mask = context
        inputs = self.embedding(written)
        states, state = head.gru(inputs, state)
        queries = head.query(torch.cat([states, inputs], dim=2))
        scores = head.score((queries[:, :, None] + keys[:, None]).tanh())[..., 0]  # (n, written, source)
        attended = scores.masked_fill(~mask[:, None], -torch.inf).softmax(dim=2) @ memory
        return head.features(torch.cat([states, attended], dim=2)), state


KINDS: dict[str, type[Reconstructor]] = {"seq2seq": Seq2Seq, "paper-hydra": PaperHydra}


def gru_path(kind: str) -> Path:
    return cache_folder() / "gru" / f"{kind}.safetensors"


def save_gru(model: Reconstructor, training: dict[str, Any], path: Path) -> None:
    tensors = {name: tensor.cpu().clone() for name, tensor in model.state_dict().items()}
    with replacing(path) as scratch:
        scratch.write_bytes(save(tensors, {"words": json.dumps(model.words), "training": json.dumps(training)}))


@torch.random.fork_rng(devices=[])  # building a layer draws random weights; the caller's stream must not move
def load_gru(kind: str, path: Path) -> tuple[Reconstructor, dict[str, Any]]:
    """The model, and the record of its training."""
    with safe_open(path, "pt") as file:
        words, training = (json.loads(file.metadata()[name]) for name in ("words", "training"))
    model = KINDS[kind](words)
    model.load_state_dict(load_file(path))
    return model.requires_grad_(False).to(device()), training
