"""Tells whether a text is English."""

import py3langid

from regvar.models.parsing import is_graded
from regvar.text import words

# How far another language's log likelihood must lead. A short text needs the benefit of the doubt, and one with a
# plainly English word needs more: "Excellent crème brûlée" is not French.
LEAD, LEAD_OVER_ENGLISH_WORDS = 10.0, 45.0
SAMPLE = 300  # characters
PLAINLY_ENGLISH = frozenset({"the", "and", "with", "this", "that", "very", "were", "you", "not", "it", "i'm", "best"})


def is_english(text: str) -> bool:
    if not any(map(str.isalpha, text)):
        return True
    sample = text[:SAMPLE].lower()
    likelihood = dict(py3langid.rank(sample))
    lead = max(likelihood.values()) - likelihood["en"]
    if lead <= LEAD:
        return True
    return lead <= LEAD_OVER_ENGLISH_WORDS and any(word in PLAINLY_ENGLISH or is_graded(word) for word in words(sample))
