"""One request's candidates: what its λ asks of them, and which are worth a model's look."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from regvar.data.lexicon import word_strength
from regvar.models.drafting import Candidate
from regvar.models.hydra import FULL_REWORDING
from regvar.models.parsing import Parsed
from regvar.models.rules import broken_rule
from regvar.text import change, fingerprint, new_words

# Against a candidate's log probability:
CHANGE_NEAR, CHANGE_FAR = 40.0, 4.0  # the gap to the change asked for
NEW_WORDS = 25.0  # a text of all new words
PADDING = 4.0  # an edit that is there only to differ
STRENGTH = 10.0  # its words' strength, which stands in for the norm until that is known
LIKENESS = 4.0  # having only edits that were drawn before


def rewording(lam: float) -> float:
    """Our addition to the paper: its range, λ from 1 to 1.5, asks for more and more rewording. Beyond, for strength."""
    return float(np.interp(lam, [1, 1.5, 3], [0, 1, 0.6]))


def farness(lam: float) -> float:
    """0 in the paper's range, where the wording matters most; 1 from λ = 3, where the norm does."""
    return min(max((lam - 1.5) / 1.5, 0), 1)


def _clipped(source: Parsed, output: Parsed) -> bool:
    """It has lost its opening "the", as a headline would."""
    return source.words[:1] == ["the"] and source.words[1:2] == output.words[:1]


@dataclass
class Pool:
    """Candidates that break no rule are `waiting`, each with a score; those that the models pass are `kept`."""

    sentence: str
    lam: float
    waiting: dict[str, float] = field(default_factory=dict)
    kept: dict[str, float] = field(default_factory=dict)
    promise: dict[str, float] = field(default_factory=dict)
    pairs: dict[str, set[tuple[str, str]]] = field(default_factory=dict)  # of words, which the source lacks
    seen: set[str] = field(default_factory=set)  # fingerprints

    def add(self, candidates: Sequence[Candidate]) -> None:
        source, far, asked = Parsed.of(self.sentence), farness(self.lam), rewording(self.lam)
        spelt = " ".join(source.words)  # "it's" for "it is" earns nothing
        for text, log_probability in candidates:
            if (key := fingerprint(text)) in self.seen or broken_rule(self.sentence, text):
                continue
            self.seen.add(key)
            output = Parsed.of(text)
            own = " ".join(output.words)
            score = log_probability - (CHANGE_NEAR * (1 - far) + CHANGE_FAR * far) * abs(
                change(spelt, own) - FULL_REWORDING * asked
            )
            score -= PADDING * (1 - far / 2) * (max(output.padding - source.padding, 0) + _clipped(source, output))
            self.waiting[text] = score + NEW_WORDS * asked * (1 - far) * new_words(spelt, own)
            self.promise[text] = self.waiting[text] + (far and far * STRENGTH * word_strength(text))
            self.pairs[text] = set(pairwise(["", *output.words, ""])) - set(pairwise(["", *source.words, ""]))

    def draw(self, count: int) -> dict[str, float]:
        """The most promising, but unlike those drawn before: they are more use, and do not share a fault."""
        drawn = {}
        for _ in range(min(count, len(self.waiting))):
            met = set().union(*(pairs for text, pairs in self.pairs.items() if text not in self.waiting))
            likeness = {text: len(met & self.pairs[text]) / (len(self.pairs[text]) or 1) for text in self.waiting}
            text = max(self.waiting, key=lambda text: self.promise[text] - LIKENESS * likeness[text])
            drawn[text] = self.waiting.pop(text)
        return drawn
