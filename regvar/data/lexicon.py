"""Word lists: how strong an opinion word is, what may replace it, and what must never be added."""

import csv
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


@cache
def synonyms() -> dict[str, list[str]]:
    """For a plain word, the group of words that can stand in for it in nearly any sentence. Model-written."""
    groups = [line.split() for line in bundled("assets/synonyms.txt").read_text("utf-8").splitlines()]
    return {word: group for group in groups for word in group}


@cache
def vader() -> SentimentIntensityAnalyzer:
    """VADER with the ladders' grades. Its own rate "bad" above "terrible" and lack words such as "flimsy"."""
    analyzer = SentimentIntensityAnalyzer()
    for ladder in ladders():
        sign = 1 if ladder.label == "positive" else -1
        analyzer.lexicon |= {w: sign * VALENCE[rung] for w, rung in ladder.rung.items() if " " not in w}
    return analyzer


@cache
def profanity() -> frozenset[str]:
    return frozenset(read_wordlist(get_complete_path_of_file("profanity_wordlist.txt")))
