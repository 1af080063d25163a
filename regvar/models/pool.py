"""One request's candidates: what its λ asks of them, and which are worth a model's look."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from regvar.data.lexicon import word_strength
from regvar.models.drafting import Candidate
from regvar.models.hydra import FULL_REWORDING
from regvar.models.parsing import Parsed
from regvar.models.rules import broken_rule
from regvar.text import change, fingerprint, new_words

# Against a candidate's log probability:
CHANGE_NEAR, CHANGE_FAR = 48.0, 4.0  # the gap to the change asked for
NEW_WORDS = 28.0  # a text of all new words
PADDING = 4.0  # an edit that is there only to differ
STRENGTH = 10.0  # its words' strength, which stands in for the norm until that is known
LIKENESS = 4.0  # having only edits that were drawn before


def rewording(lam: float) -> float:
    """Our addition to the paper: its range, λ from 1 to 1.5, asks for more and more rewording. Beyond, for strength."""
    return float(np.interp(lam, [1, 1.5, 3], [0, 1, 0.6]))


def farness(lam: float) -> float:
    """0 in the paper's range, where the wording matters most; 1 from λ = 3, where the norm does."""
    return min(max((lam - 1.5) / 1.5, 0), 1)


class Edits(NamedTuple):
    change: float
    new: float  # the share of its words
    padding: int
    pairs: set[tuple[str, str]]  # of words, which the source lacks


# The values of λ in a sweep meet the same candidates.
_parsed, _strength = lru_cache(256)(Parsed.of), lru_cache(1024)(word_strength)


@lru_cache(1024)
def _edits(sentence: str, text: str) -> Edits:
    source, output = _parsed(sentence), Parsed.of(text)
    old, new = " ".join(source.words), " ".join(output.words)  # "it's" for "it is" earns nothing
    clipped = source.words[:1] == ["the"] and source.words[1:2] == output.words[:1]  # as a headline would be
    pairs = set(pairwise(["", *output.words, ""])).difference(pairwise(["", *source.words, ""]))
    return Edits(change(old, new), new_words(old, new), max(output.padding - source.padding, 0) + clipped, pairs)


@dataclass
class Pool:
    """Candidates are `waiting`, each with a score, until they are drawn. Those that the models pass are `kept`."""

    sentence: str
    lam: float
    waiting: dict[str, float] = field(default_factory=dict)
    kept: dict[str, float] = field(default_factory=dict)
    promise: dict[str, float] = field(default_factory=dict)
    pairs: dict[str, set[tuple[str, str]]] = field(default_factory=dict)
    seen: set[str] = field(default_factory=set)  # fingerprints of those drawn
    met: set[tuple[str, str]] = field(default_factory=set)  # and their pairs

    def add(self, candidates: Sequence[Candidate]) -> None:
        far, asked = farness(self.lam), rewording(self.lam)
        for text, log_probability in candidates:
            if text in self.promise:
                continue
            edits = _edits(self.sentence, text)
            gap = abs(edits.change - FULL_REWORDING * asked)
            score = log_probability - (CHANGE_NEAR * (1 - far) + CHANGE_FAR * far) * gap
            self.waiting[text] = (
                score - PADDING * (1 - far / 2) * edits.padding + NEW_WORDS * asked * (1 - far) * edits.new
            )
            self.promise[text] = self.waiting[text] + (far and far * STRENGTH * _strength(text))
            self.pairs[text] = edits.pairs

    def draw(self, count: int) -> dict[str, float]:
        """The most promising that break no rule. Those unlike earlier ones are more use, and share no fault."""
        drawn: dict[str, float] = {}

        def appeal(text: str) -> float:
            return self.promise[text] - LIKENESS * len(self.met & self.pairs[text]) / (len(self.pairs[text]) or 1)

        while self.waiting and len(drawn) < count:
            score = self.waiting.pop(text := max(self.waiting, key=appeal))
            if fingerprint(text) not in self.seen and not broken_rule(self.sentence, text):
                drawn[text] = score
                self.seen.add(fingerprint(text))
                self.met |= self.pairs[text]
        return drawn
