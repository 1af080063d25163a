"""Word lists: how strong an opinion word is, what may replace it, and what must never be added."""

import csv
import re
import string
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from better_profanity.utils import get_complete_path_of_file, read_wordlist
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from regvar.files import bundled

RUNGS = ("mild", "plain", "strong", "extreme")
VALENCE = (0.8, 1.7, 2.5, 3.4)  # of each rung, on VADER's scale of 0 to 4


@dataclass(frozen=True)
class Ladder:
    """Ways to give one opinion, from mild to extreme. Model-written and model-graded."""

    label: str
    topic: str
    rung: dict[str, int]

    @property
    def synonyms(self) -> bool:
        """A row with a single rung lists different complaints of one strength, not ways to make one."""
        return len(set(self.rung.values())) > 1


@dataclass(frozen=True)
class Rewording:
    """What may stand for a word or a phrase. Model-written."""

    old: str
    new: tuple[str, ...]
    context: frozenset[str]
    stronger: bool


def _asset(name: str) -> list[dict[str, str]]:
    with bundled(f"assets/{name}").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@cache
def ladders() -> list[Ladder]:
    return [
        Ladder(row["label"], row["topic"], {w: i for i, name in enumerate(RUNGS) for w in row[name].split("|") if w})
        for row in _asset("ladders.csv")
    ]


@cache
def topics() -> dict[str, list[str]]:
    """Things that people review, by kind."""
    return {row["topic"]: row["nouns"].split("|") for row in _asset("topics.csv")}


def _lines(name: str) -> list[str]:
    return [line for line in bundled(f"assets/{name}").read_text("utf-8").splitlines() if not line.startswith("#")]


@cache
def rewordings() -> dict[str, list[Rewording]]:
    """By the first word of what they replace. assets/synonyms.txt explains its own lines."""
    found = defaultdict(list)
    for line in _lines("synonyms.txt"):
        context, _, rule = line.lower().rpartition(": ")
        left, sign, right = re.split(" (=|>>|>) ", rule)
        group = [left, *right.split(", ")]
        for old in group if sign == "=" else [left]:
            new = tuple(other for other in group if other != old)
            found[old.split()[0]].append(Rewording(old, new, frozenset(context.split()), stronger=sign == ">>"))
    return dict(found)


@cache
def opposites() -> dict[str, str]:
    """For an opinion word, one that says the contrary. A ladder's other words take that of their nearest rung."""
    pairs = [line.split() for line in reversed(_lines("opposites.txt"))]
    listed = {word: other for pair in pairs for word, other in (pair, pair[::-1])}
    derived = {}
    for ladder in reversed(ladders()):
        known = [word for word in ladder.rung if word in listed]
        for word, rung in ladder.rung.items() if known else ():
            derived[word] = listed[min(known, key=lambda other: abs(ladder.rung[other] - rung))]
    return derived | listed


@cache
def vader() -> SentimentIntensityAnalyzer:
    """VADER with the ladders' grades. Its own rate "bad" above "terrible" and lack words such as "flimsy"."""
    analyzer = SentimentIntensityAnalyzer()
    for ladder in ladders():
        sign = 1 if ladder.label == "positive" else -1
        analyzer.lexicon |= {w: sign * VALENCE[rung] for w, rung in ladder.rung.items() if " " not in w}
    return analyzer


def word_strength(text: str) -> float:
    """VADER's compound score, less what it owes to length alone: many mild words do not make a strong sentence."""
    analyzer = vader()
    peak = max((abs(analyzer.lexicon.get(w.strip(string.punctuation), 0)) for w in text.lower().split()), default=0)
    return float(abs(analyzer.polarity_scores(text)["compound"]) + peak / 4) / 2


@cache
def profanity() -> frozenset[str]:
    return frozenset(read_wordlist(get_complete_path_of_file("profanity_wordlist.txt")))
