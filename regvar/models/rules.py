"""The guard's rules on words: what a paraphrase must keep, and may not add. They need no model."""

import re
from collections import Counter
from functools import lru_cache
from itertools import combinations, pairwise, permutations, product

from regvar.data.lexicon import opposites, profanity, vader
from regvar.models.grammar import DETERMINERS, misworded
from regvar.models.parsing import (
    DEGREE,
    FILLER,
    INTENSIFIERS,
    NEGATIONS,
    NOUN_DEGREE,
    PAST,
    PERSONS,
    PRESENT,
    Parsed,
    is_graded,
    rungs_gained,
    stem,
    word_set,
)
from regvar.models.rewording import undone
from regvar.text import fingerprint

SOFTENERS = word_set("bit little slightly somewhat fairly")
THEY = word_set("they them their")
FUTURE = word_set("will would")
BOOSTERS = (INTENSIFIERS | NOUN_DEGREE | {"super"}) - SOFTENERS - word_set("quite simply honestly")
# Small words that carry a claim.
FRAMES = (
    *("one of ", "this one", "that one", " as ", "as well as", "here", "too bad"),
    *("none", "hardly", "barely", "never", "neither", "again"),
    *("this day", "this week", "this month", "this year"),
)
REFLEXIVE = re.compile(r"(\w+) \w+sel(?:f|ves)\b")  # "enjoyed ourselves" is no "liked ourselves"
SYMBOL = re.compile(r"[$€£%+*=/]")
POSSESSIVE = re.compile(r"(\w+)['’]s\b")
TURNING_WORDS = word_set("use spend tri offer made")  # stems, as in "a great use of time"
KINDS = {"an": "a", "this": "the", "these": "the", "those": "the"}
# A sentence that opens with one of these, or with a verb in -ed, may have dropped its "I". "Do not go" has not.
I_DROPPED = word_set(
    "love like hate recommend wish hope would will can could did have had got went came bought not never"
)
OWNERS = word_set("my our your his her their")
LINKS = word_set("when if after before since until unless like using")
MAX_GAP = 4
RELATIONS = word_set("than with to from for by of on in into at")

_parsed = lru_cache(maxsize=256)(Parsed.of)  # a source meets many candidates


def _exchanged(source: Parsed, output: Parsed) -> tuple[list[str], list[str]]:
    """The content words that the output lost, and those that it added."""

    def beyond(a: Parsed, b: Parsed) -> list[str]:
        spelling = {stem(word): word for word in a.content}
        return [spelling[s] for s in (Counter(map(stem, a.content)) - Counter(map(stem, b.content))).elements()]

    return beyond(source, output), beyond(output, source)


def _rungs_gained(lost: list[str], added: list[str]) -> list[int] | None:
    """For each lost word, how much stronger its replacement is. None if no ladder has both.

    No model of similarity may vouch for a word: to one, "wife" is as near to "husband" as "taxi" is to "cab".
    """
    added, gains = list(added), []
    for old in lost:
        options = {new: gain for new in added if (gain := rungs_gained(old, new)) is not None}
        if not options:
            return None
        added.remove(new := min(options, key=lambda word: (options[word] < 0, abs(options[word]))))
        gains.append(options[new])
    return gains


def _reformed(source: Parsed, output: Parsed) -> bool:
    """A word took another form: "lights" for "lighting", "scares" for "scared", or "the chef is" for "the chef's"."""
    gone, new = set(source.content) - set(output.content), set(output.content) - set(source.content)
    owners = [word for word in POSSESSIVE.findall(source.text) if word.lower() in source.content]
    reformed = set(map(stem, gone)) & set(map(stem, new)) - {"recommend"}
    return bool(reformed) or any(not re.search(rf"{owner}['’]s", output.text, re.IGNORECASE) for owner in owners)


def _crossed(source: Parsed, output: Parsed) -> bool:
    """Two things of one clause have changed sides of a word: "from 10 to 4" became "from 4 to 10"."""
    things = {word for word in source.content if not is_graded(word)} | {"you", "it"}
    pivots = RELATIONS.union(source.content)
    for old, new in product(source.runs, output.runs):
        shared = [word for word in old if word in things and old.count(word) == new.count(word) == 1]
        for a, b in combinations(shared, 2):
            if pivots.intersection(old[old.index(a) + 1 : old.index(b)], new[new.index(b) + 1 : new.index(a)]):
                return True
    return False


def _torn(source: Parsed, output: Parsed) -> bool:
    """Two content words that stood side by side in a clause now have much between them."""
    places = {word: i for i, word in enumerate(output.content) if output.content.count(word) == 1}
    neighbours = [(a, b) for run in source.runs for a, b in pairwise(run) if {a, b} <= places.keys() - LINKS]
    return any(abs(places[a] - places[b]) > MAX_GAP for a, b in neighbours)


def _roles_swapped(source: Parsed, output: Parsed) -> bool:
    """As when "I told Tom" becomes "Tom told me", or "good food, slow staff" becomes "slow food, good staff"."""
    before, after = set(source.words), set(output.words)
    for forms in (("i", "me"), ("we", "us"), ("he", "him"), ("she", "her"), ("they", "them")):
        if any(old in before - after and new in after - before for old, new in permutations(forms)):
            return True
    if _crossed(source, output) or _torn(source, output):
        return True
    present = set().union(*output.clauses)
    return any(  # two clauses may be joined whole, but neither may take a part of the other
        c & (a - b) and c & (b - a) and not (a | b) & present <= c
        for (a, b), c in product(combinations(source.clauses, 2), output.clauses)
    )


def _other_person(source: Parsed, output: Parsed) -> bool:
    """Someone came or went. Only a sentence with no one in it, such as "Loved it", may gain an "I"."""
    opening = next((word for word in source.words if word not in DEGREE), "")
    usurps = any(a == "i" and b in source.content[1:] and b != source.content[0] for a, b in output.pairs)
    implied = not (source.persons or usurps) and (opening in I_DROPPED or opening.endswith("ed"))
    counted = [THEY, *(forms for person, forms in PERSONS.items() if not (implied and person == "i"))]
    return any(source.count(forms) != output.count(forms) for forms in counted)


def _other_determiner(source: Parsed, output: Parsed) -> bool:
    """One does not mean the same by "my card", "the card" and "a card"."""

    def kinds(parsed: Parsed) -> set[tuple[str, str]]:
        return {(noun, KINDS.get(word, word)) for word, noun in parsed.pairs if word in DETERMINERS - {"that"}}

    old, new = kinds(source), kinds(output)
    changed = {noun for noun, _ in old - new} & {noun for noun, _ in new - old}
    return bool(changed) or output.count(OWNERS) < source.count(OWNERS)


def _other_question(source: Parsed, output: Parsed) -> bool:
    """A question must keep the two words that open it, and its "have": "What card do I need" is no "Do I need"."""
    if not source.asks:
        return False
    old, new = (["the" if w in DETERMINERS else "is" if w == "are" else w for w in p.words] for p in (source, output))
    opening = tuple(old[:2])
    return (len(opening) == 2 and opening not in pairwise(new)) or ("have" in old and "have" not in new)


def _other_mood(source: Parsed, output: Parsed) -> bool:
    """What will be, what has to be, what was and what is are different claims."""

    def moods(parsed: Parsed) -> tuple[bool, ...]:
        obliged = any((verb, "to") in parsed.pairs for verb in ("have", "has", "had", "got"))
        would = bool(parsed.count(word_set("would d")))
        return "will" in parsed.words, would, obliged, ("could", "not") in parsed.pairs

    backdated = source.count(PRESENT | {"do", "have"}) and output.count(PAST) > source.count(PAST)
    return bool(backdated) or moods(source) != moods(output)


def topic_words(source: Parsed) -> list[str]:
    """Its content words that carry no opinion."""
    return [w for w in source.content if not (is_graded(w) or w in opposites() or w in vader().lexicon)]


def is_opposite(original: str, candidate: str) -> bool:
    """Whether it keeps the topic, brings in no other, and has another opinion word or negation."""
    source, output = _parsed(original), Parsed.of(candidate)
    topic = set(map(stem, topic_words(source)))
    return (
        topic <= set(map(stem, output.words))
        and set(map(stem, topic_words(output))) <= topic | TURNING_WORDS
        and (source.content, source.count(NEGATIONS)) != (output.content, output.count(NEGATIONS))
        and len(output.content) <= len(source.content) + 1
        and source.numbers == output.numbers
        and output.stutters <= source.stutters
        and output.debris <= source.debris
        and not (set(output.words) - set(source.words)) & profanity()
    )


def forbidden(source: Parsed) -> frozenset[str]:
    """Words that no paraphrase of `source` may bring in. The search spends no beam on them."""
    absent = [forms for forms in (NEGATIONS, THEY, FUTURE, *PERSONS.values()) if not source.count(forms)]
    softeners = frozenset() if source.count(SOFTENERS) else SOFTENERS
    own = {*source.words, *(() if source.persons else ("i",))}  # "Loved it" may gain its "I"
    return FILLER.union(softeners, ["from", "here", "lot"], *absent) - own


@lru_cache(maxsize=4096)
def broken_rule(original: str, candidate: str) -> str | None:
    """The first rule that `candidate` breaks."""
    if fingerprint(original) == fingerprint(candidate):
        return "copy"
    source, output = _parsed(original), Parsed.of(undone(original, candidate))
    lost, added = _exchanged(source, output)
    new = set(output.words) - set(source.words)
    if new & profanity():
        return "profanity"
    if len(lost) != len(added):
        return "claim dropped" if len(lost) > len(added) else "claim added"
    if any(output.text.lower().count(frame) != source.text.lower().count(frame) for frame in FRAMES):
        return "claim dropped"
    if source.numbers != output.numbers or SYMBOL.findall(source.text) != SYMBOL.findall(output.text):
        return "number"
    if source.negated != output.negated or output.hedges > source.hedges:
        return "negation"
    if _other_person(source, output) or _other_determiner(source, output):
        return "person"
    if _roles_swapped(source, output) or ("from" in source.words and "from" not in output.words):
        return "roles"
    if any(name not in output.text for name in source.names):
        return "name"
    if (source.tenses and output.tenses - source.tenses) or _other_mood(source, output):
        return "tense"
    if source.asks != output.asks or _other_question(source, output):
        return "question"
    if new & forbidden(source):
        return "filler"
    if output.stutters > source.stutters:
        return "stutter"
    if output.debris > source.debris:
        return "punctuation"
    if misworded(source, output):
        return "grammar"
    if (gains := _rungs_gained(lost, added)) is None or _reformed(source, output):
        return "word"
    if set(REFLEXIVE.findall(source.text.lower())).intersection(lost):
        return "word"
    if any(gain > 0 and word in source.denied for word, gain in zip(lost, gains, strict=True)):
        return "negation"  # "not awful" says less than "not bad"
    if min(gains, default=0) < 0 or sum(gains) + output.count(BOOSTERS) < source.count(BOOSTERS):
        return "softening"
    return None
