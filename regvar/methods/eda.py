"""Easy data augmentation (Wei and Zou 2019): one of four edits, on a tenth of the words. Case and marks are kept."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from random import Random

from nltk.corpus import wordnet
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from regvar.errors import RegvarError
from regvar.methods import Baseline, Outputs

SHARE = 0.1
PLAIN = re.compile(r"\W*([A-Za-z]+)\W*")

Synonyms = Callable[[str], list[str]]


def load() -> Baseline:
    try:
        details = f"WordNet {wordnet.get_version()}"
    except (LookupError, OSError):
        raise RegvarError("EDA needs WordNet. Fetch it with `python -m nltk.downloader wordnet`.") from None

    @lru_cache(maxsize=50_000)
    def synonyms(word: str) -> list[str]:
        found = {name.replace("_", " ").lower() for sense in wordnet.synsets(word) for name in sense.lemma_names()}
        return [] if word in ENGLISH_STOP_WORDS else sorted(found - {word})

    def rewrite(texts: Sequence[str], lams: Sequence[float], seed: int) -> Outputs:
        return [_edited(text.split(), synonyms, Random(f"{seed} {text}")) or None for text in texts]

    return Baseline(details, rewrite)


def _edited(words: list[str], synonyms: Synonyms, rng: Random) -> str:
    count, edit = max(1, int(SHARE * len(words))), rng.choice(["replace", "insert", "swap", "delete"])
    cores = {i: match[1] for i, word in enumerate(words) if (match := PLAIN.fullmatch(word))}
    known = [i for i, core in cores.items() if synonyms(core.lower())]
    chosen = {i: rng.choice(synonyms(cores[i].lower())) for i in rng.sample(known, min(count, len(known)))}
    if edit == "replace":
        words = [word.replace(cores[i], chosen[i]) if i in chosen else word for i, word in enumerate(words)]
    elif edit == "insert":
        for synonym in chosen.values():
            words.insert(rng.randrange(len(words)), synonym)
    elif edit == "swap":
        for _ in range(count if len(words) > 1 else 0):
            a, b = rng.sample(range(len(words)), 2)
            words[a], words[b] = words[b], words[a]
    else:
        words = [word for word in words if rng.random() > SHARE] or words[:1]
    return " ".join(words)
