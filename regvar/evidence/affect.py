"""Figure 8: the largest and the smallest affect score among a sentence's words."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from regvar.errors import RegvarError
from regvar.evidence.spread import mean_of
from regvar.text import words

SIGNS = {"joy": 1, "trust": 1, "anger": -1, "fear": -1, "sadness": -1, "disgust": -1}


def read_lexicon(nrc: Path | None) -> dict[str, float]:
    """Scores from -1 to 1: VADER's own, or each word's most intense emotion in NRC's file, with that emotion's sign."""
    if nrc is None:
        return {word: score / 4 for word, score in SentimentIntensityAnalyzer().lexicon.items()}
    scores: dict[str, float] = {}
    for line in nrc.read_text("utf-8-sig", "replace").lower().splitlines():
        word, *rest = line.split() or [""]
        if len(rest) == 2:
            number, emotion = sorted(rest)  # its releases differ in the order of the two
            if emotion in SIGNS and number.replace(".", "", 1).isdecimal():
                scores[word] = max(scores.get(word, 0), SIGNS[emotion] * float(number), key=abs)
    if not scores:
        raise RegvarError(f"{nrc.name} has no line with a word, an emotion and a score, separated by tabs.")
    return scores


def affect(
    texts: Sequence[str], runs: Sequence[dict[str, Any]], lexicon: dict[str, float], overlap: float
) -> dict[str, Any]:
    """Over the test rows of all runs. A sentence with no scored word counts as 0."""
    scored = [[lexicon[word] for word in words(text) if word in lexicon] or [0.0] for text in texts]
    result = {}
    for end, pick in (("largest", max), ("smallest", min)):
        values = np.array([pick(scores) for scores in scored])
        extreme, bulk = ([values[run["rows"][region]] for run in runs] for region in ("extreme", "bulk"))
        wider = [a.std() - b.std() for a, b in zip(extreme, bulk, strict=True) if min(len(a), len(b)) > 1]
        result[end] = {
            "extreme": Counter(f"{value:.2f}" for value in np.sort(np.concatenate(extreme))),
            "bulk": Counter(f"{value:.2f}" for value in np.sort(np.concatenate(bulk))),
            "wider_by": mean_of(wider, overlap),
        }
    return result
