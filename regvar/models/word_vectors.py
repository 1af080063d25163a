"""A vector for each word, from a GloVe or word2vec text file or from an encoder's embedding table."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModelForTextEncoding

from regvar.errors import RegvarError
from regvar.models.pretrained import device, load_pretrained

PIECE = re.compile(r"\w+(?=n't)|n't|'\w+|\w+|\S")  # as GloVe's own text was split
SPREAD = 0.35  # about GloVe's. A table's own numbers are so small that a recurrent network would hardly see them


@dataclass(frozen=True)
class WordVectors:
    table: Tensor  # (words, width); the last row is zero, for unknown words
    rows: Callable[[Sequence[str]], list[list[int]]]  # of each text's words

    @classmethod
    def of_encoder(cls, name: str) -> "WordVectors":
        model, tokenizer = load_pretrained(AutoModelForTextEncoding, name)
        table, splitter = model.get_input_embeddings().weight, tokenizer.backend_tokenizer
        splitter.no_padding()
        splitter.no_truncation()

        def rows(texts: Sequence[str]) -> list[list[int]]:
            encodings = splitter.encode_batch_fast(list(texts), add_special_tokens=False)
            return [[len(table) if i == tokenizer.unk_token_id else i for i in each.ids] for each in encodings]

        return cls(torch.cat([table * SPREAD / table.std(), table.new_zeros(1, table.shape[1])]), rows)

    @classmethod
    def of_file(cls, path: Path, texts: Iterable[str] | None = None) -> "WordVectors":
        """With `texts`, only the words that those need are kept."""
        chunks = None if texts is None else {chunk for text in texts for chunk in text.split()}
        wanted = chunks and {f for c in chunks for word in (c, *PIECE.findall(c)) for f in (word, word.lower())}
        found = _read(path, wanted)
        index = {word: i for i, word in enumerate(found)}

        def row(word: str) -> int:
            return index.get(word, index.get(word.lower(), len(index)))

        def rows(texts: Sequence[str]) -> list[list[int]]:
            return [
                [row(w) for c in text.split() for w in ([c] if row(c) < len(index) else PIECE.findall(c))]
                for text in texts
            ]

        table = np.stack([*found.values(), np.zeros_like(next(iter(found.values())))])
        return cls(torch.from_numpy(table).to(device()), rows)


def _read(path: Path, wanted: Collection[str] | None) -> dict[str, np.ndarray]:
    found: dict[str, np.ndarray] = {}
    width = number = 0
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                if not line.strip() or (number == 1 and re.fullmatch(r"\d+\s\d+\s*", line)):  # word2vec's header
                    continue
                line = line.replace("\t", " ").rstrip()
                width = width or line.count(" ")
                if wanted is None or line.partition(" ")[0] in wanted:
                    word, *numbers = line.rsplit(" ", width)  # a few of GloVe's words hold a space
                    vector = np.array(numbers, np.float32)
                    if not 0 < len(vector) == width or not np.isfinite(vector).all():
                        raise ValueError
                    found.setdefault(word, vector)
    except ValueError as error:
        raise RegvarError(
            f"{path.name} is no GloVe or word2vec text file: from line {max(number, 1):,}, "
            "it does not have a word and the same count of numbers on each line, in UTF-8."
        ) from error
    if not found:
        raise RegvarError(f"{path.name} has no vector for any of the words. Check the file.")
    return found
