"""Table 1b's own measures: fastText's F1 after augmenting, and distinct-n."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from sklearn.metrics import f1_score

from regvar.errors import RegvarError
from regvar.evidence.spread import mean_of
from regvar.text import words

# The paper names no settings. fastText's own stop after five passes, long before it has learnt so few rows.
SETTINGS: dict[str, dict[str, Any]] = {"converged": {"epoch": 25, "lr": 0.5}, "defaults": {}}

Labelled = tuple[str, str]


def require_fasttext() -> Any:
    try:
        import fasttext
    except ImportError:
        raise RegvarError("Table 1b needs fastText. Install it with `pip install fasttext-community`.") from None
    return fasttext


def _scores(
    rows: list[Labelled], test: Sequence[Labelled], extreme: np.ndarray, setting: str, seed: int
) -> list[float]:
    """Macro F1 on all test rows, the extremes and the bulk."""
    lines = [f"__label__{label} {' '.join(words(text))}\n" for text, label in Random(seed).sample(rows, len(rows))]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "rows.txt").write_text("".join(lines), "utf-8")
        model = require_fasttext().train_supervised(str(path), seed=seed, thread=1, verbose=0, **SETTINGS[setting])
    found = model.predict([" ".join(words(text)) for text, _ in test])[0]
    predicted = np.array([labels[0].removeprefix("__label__") if labels else "" for labels in found])
    y = np.array([label for _, label in test])
    return [
        float(f1_score(y[part], predicted[part], average="macro", labels=np.unique(y[part]))) if part.any() else np.nan
        for part in (np.ones_like(extreme), extreme, ~extreme)
    ]


def f1_gain(
    train: Sequence[Labelled],
    outputs: Sequence[str | None],
    test: Sequence[Labelled],
    extreme: Sequence[bool],
    size: int,
    setting: str,
    seeds: int,
) -> dict[str, Any]:
    """Each seed draws `size` training rows. The control copies just those that the method has an output for."""
    runs = []
    for seed in range(seeds):
        drawn = Random(seed).sample(range(len(train)), size)
        own, made = [train[i] for i in drawn], [(i, text) for i in drawn if (text := outputs[i])]
        additions = [(text, train[i][1]) for i, text in made], [train[i] for i, _ in made]
        runs.append([_scores(own + added, test, np.array(extreme), setting, seed) for added in additions])
    augmented, copied = np.array(runs).transpose(1, 2, 0)
    return {
        region: {"f1": mean_of(a), "duplicated": mean_of(b), "gain": mean_of(a - b)}
        for region, a, b in zip(("all", "extreme", "bulk"), augmented, copied, strict=True)
    }


def distinct(texts: Sequence[str], order: int, tokens: int, draws: int) -> dict[str, Any]:
    """Distinct n-grams for each n-gram, in whole sentences drawn until there are `tokens` words. It falls with more."""
    sentences, shares = [words(text) for text in texts], []
    for seed in range(draws if sum(map(len, sentences)) >= tokens else 0):
        grams: list[tuple[str, ...]] = []
        left = tokens
        for sentence in Random(seed).sample(sentences, len(sentences)):
            grams += zip(*(sentence[:left][i:] for i in range(order)), strict=False)
            if (left := left - len(sentence)) <= 0:
                break
        shares.append(len(set(grams)) / max(len(grams), 1))
    return mean_of(shares)
