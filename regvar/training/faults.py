"""Spoils a sentence in the ways that the decoder does: a small word added, lost or changed, or words out of place."""

import random
import re

from regvar.models.parsing import LIGHT, word_set

LIKELIEST_REPEATED = (
    "it it it that that this a a the the do does is is are was have has to to and for in on of with me my not "
    "really truly incredibly very"
)
ADDED = LIKELIEST_REPEATED.split()
NEEDED = word_set("a an the my your our to is are was were be been do does did have has it i you of for in on at with")
# Exchanging two of a kind usually breaks a sentence. Those that seldom do, such as "the" and "this", are not here.
KINDS = [
    kind.split()
    for kind in (
        "is are am", "was were", "does do", "has have", "is does has", "are do have", "was did had", "be been being is",
        "isn't aren't doesn't", "don't doesn't isn't", "hasn't doesn't isn't wasn't", "not no", "my me i", "your you",
        "this these", "a an", "to for of and", "with this of", "in of a", "at of this", "that it", "the it to",
    )
]  # fmt: skip
ENDINGS = ("", "s", "ed", "ing")

Marked = list[tuple[str, bool]]  # each word, and whether the fault is at it


def spoiled(text: str, rng: random.Random) -> Marked:
    """Its words and marks, with one fault if a way to make one was found."""
    words = unspoiled(text)
    for _ in range(6):
        fault = rng.choices([_added, _lost, _changed, _moved, _inflected], [6, 4, 4, 5, 1])[0]
        spoilt = fault([word for word, _ in words], rng)
        if spoilt and [word for word, _ in spoilt] != [word for word, _ in words]:
            return spoilt
    return words


def unspoiled(text: str) -> Marked:
    return [(word, False) for word in re.findall(r"\w+(?:['-]\w+)*|[^\w\s]", text.lower())]


def _marked(words: list[str], *places: int) -> Marked:
    return [(word, i in places) for i, word in enumerate(words)]


def _added(words: list[str], rng: random.Random) -> Marked | None:
    at, word = rng.randrange(len(words)), rng.choice(ADDED)
    after_verb = at and words[at - 1] in ("is", "was", "are", "were", "i", "we", "not", "a")
    if after_verb and (word.endswith("ly") or word in ("very", "not")):  # where it may well stand
        return None
    return _marked([*words[:at], word, *words[at:]], at)


def _lost(words: list[str], rng: random.Random) -> Marked | None:
    places = [i for i, word in enumerate(words[:-1]) if i and word in NEEDED]  # a review may drop its first word
    if not places:
        return None
    at = rng.choice(places)
    return _marked([*words[:at], *words[at + 1 :]], at)


def _changed(words: list[str], rng: random.Random) -> Marked | None:
    options = [(i, kind) for i, word in enumerate(words) for kind in KINDS if word in kind]
    if not options:
        return None
    at, kind = rng.choice(options)
    return _marked([*words[:at], rng.choice(kind), *words[at + 1 :]], at)


def _moved(words: list[str], rng: random.Random) -> Marked | None:
    """Two neighbouring runs of up to three words change places."""
    start = rng.randrange(len(words))
    middle = start + rng.choice([1, 1, 2, 3])
    end = middle + rng.choice([1, 1, 2, 3])
    if end >= len(words) or not all(word[0].isalnum() and word != "and" for word in words[start:end]):
        return None
    swapped = [*words[:start], *words[middle:end], *words[start:middle], *words[end:]]
    return _marked(swapped, start, start + end - middle)


def _inflected(words: list[str], rng: random.Random) -> Marked | None:
    places = [i for i, word in enumerate(words) if word not in LIGHT and re.fullmatch(r"[a-z]{3,}(ed|ing)", word)]
    if not places:
        return None
    at = rng.choice(places)
    return _marked([*words[:at], re.sub("(ed|ing)$", rng.choice(ENDINGS), words[at]), *words[at + 1 :]], at)
