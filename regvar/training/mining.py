"""Finds paraphrase pairs among unlabelled sentences: near neighbours that the guard's rules and word lists pass."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import faiss
import numpy as np

from regvar.data.lexicon import ladders
from regvar.errors import RegvarError
from regvar.models.encoders import frozen_encoder
from regvar.models.parsing import Parsed, ladder_places, stem
from regvar.models.rules import broken_rule
from regvar.text import fingerprint
from regvar.training.loop import Progress
from regvar.training.pairs import MAX_WORDS, Pair

# Adding up word vectors is far faster than a transformer, and a pair must have nearly the same ones anyway.
ENCODER = "random:borep,pooling=mean,dim=128"
NEIGHBOURS, MIN_COSINE = 6, 0.7
MOST_ALIKE = 8  # sentences with the same claims, so that the commonest things to say do not fill the file
CELL, PROBED_CELLS = 256, 2  # a sentence is compared with this many others, however large the corpus
CHUNK = 20_000
MAX_SENTENCES = 5_000_000


def mine(corpus: Sequence[str], seed: int = 0, progress: Progress | None = None) -> list[Pair]:
    if len(corpus) > MAX_SENTENCES:
        raise RegvarError(f"The corpus is past the limit of {MAX_SENTENCES:,} sentences. Take a sample of it.")

    def chunks(stage: str, count: int) -> Iterator[slice]:
        for start in range(0, count, CHUNK):
            yield slice(start, start + CHUNK)
            if progress:
                progress(stage, min(start + CHUNK, count), count, {})

    distinct = list({fingerprint(text): text for text in corpus}.values())
    random.Random(seed).shuffle(distinct)
    texts, claims, alike = [], [], Counter[str]()
    for part in chunks("Reading", len(distinct)):
        for text in distinct[part]:
            if (claim := _claim(text)) and alike[claim] < MOST_ALIKE:
                alike[claim] += 1
                texts.append(text)
                claims.append(claim)
    if len(texts) < 2:
        return []

    encoder = frozen_encoder(ENCODER)
    x = np.concatenate([encoder(claims[part]).cpu().numpy() for part in chunks("Encoding", len(claims))])
    x -= x.mean(axis=0) * (len(x) > CELL)
    faiss.normalize_L2(x)
    index, near = _index(x, seed), set()
    for part in chunks("Searching", len(x)):
        cosines, found = index.search(x[part], NEIGHBOURS + 1)
        rows, places = np.nonzero(cosines >= MIN_COSINE)
        for i, j in zip((rows + part.start).tolist(), found[rows, places].tolist(), strict=True):
            if i != j and _comparable(claims[i], claims[j]):
                near.add((min(i, j), max(i, j)))

    candidates, pairs = [(texts[i], texts[j]) for i, j in sorted(near)], []
    for part in chunks("Checking", len(candidates)):
        for a, b in candidates[part]:
            if not (reason := broken_rule(a, b)):
                pairs.append((a, b))
            elif reason == "softening" and not broken_rule(b, a):
                pairs.append((b, a))
    return pairs


def _claim(text: str) -> str:
    """Its content words in order of the alphabet. One word stands for each ladder, so that pairs differ in strength."""
    parsed = Parsed.of(text)
    if len(parsed.words) > MAX_WORDS:
        return ""
    places = [ladder_places().get(stem(word)) for word in parsed.content]
    found = [next(iter(ladders()[min(p)].rung)) if p else word for word, p in zip(parsed.content, places, strict=True)]
    return " ".join(sorted(word.split()[-1] for word in found))


def _comparable(first: str, second: str) -> bool:
    """As many claims, of which at most one differs: a verb or a noun may vary, but not the whole topic."""
    a, b = first.split(), second.split()
    return len(a) == len(b) and len(set(a) - set(b)) <= (len(a) > 1)


def _index(x: np.ndarray, seed: int) -> faiss.Index:
    cells = len(x) // CELL
    index: Any = faiss.index_factory(
        x.shape[1], "Flat" if cells < 16 else f"IVF{cells}_HNSW32,Flat", faiss.METRIC_INNER_PRODUCT
    )
    if not index.is_trained:
        index.nprobe, index.cp.seed, index.cp.niter, index.cp.max_points_per_centroid = (
            PROBED_CELLS,
            seed % 2**31,
            5,
            40,
        )
        index.quantizer_trains_alone = 0  # the cells' centres are found through the graph too, not by trying all
        index.train(x)
    index.add(x)
    return index
