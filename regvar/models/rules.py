"""The guard's rules on words: what a paraphrase must keep, and may not add. They need no model."""

from collections import Counter
from itertools import combinations, pairwise, permutations

from regvar.data.lexicon import profanity
from regvar.models.grammar import DETERMINERS, misworded
from regvar.models.parsing import FILLER, NEGATIONS, PAST, PERSONS, PRESENT, Parsed, stem, word_set
from regvar.text import fingerprint

SOFTENERS = word_set("bit little slightly somewhat fairly")
THEY = word_set("they them their")
FUTURE = word_set("will would")


def exchanged(source: Parsed, output: Parsed) -> tuple[list[str], list[str]]:
    """The content words that the output lost, and those that it added."""

    def beyond(a: Parsed, b: Parsed) -> list[str]:
        spelling = {stem(word): word for word in a.content}
        return [spelling[s] for s in (Counter(map(stem, a.content)) - Counter(map(stem, b.content))).elements()]

    return beyond(source, output), beyond(output, source)


def _roles_swapped(source: Parsed, output: Parsed) -> bool:
    """As when "I told Tom" becomes "Tom told me", or "good food, slow staff" becomes "slow food, good staff"."""
    before, after = set(source.words), set(output.words)
    for forms in (("i", "me"), ("we", "us"), ("he", "him"), ("she", "her")):
        if any(old in before - after and new in after - before for old, new in permutations(forms)):
            return True
    written = output.clauses
    return any(sum(bool(c & (a - b) and c & (b - a)) for c in written) > 1 for a, b in combinations(source.clauses, 2))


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
        return bool(parsed.count(FUTURE)), obliged, ("could", "not") in parsed.pairs

    backdated = source.count(PRESENT | {"do", "have"}) and output.count(PAST) > source.count(PAST)
    return bool(backdated) or moods(source) != moods(output)


def forbidden(source: Parsed) -> frozenset[str]:
    """Words that no paraphrase of `source` may bring in. The search spends no beam on them."""
    absent = [forms for forms in (NEGATIONS, THEY, FUTURE, *PERSONS.values()) if not source.count(forms)]
    softeners = frozenset() if source.count(SOFTENERS) else SOFTENERS
    own = {*source.words, *(() if source.persons else ("i",))}  # "Loved it" may gain its "I"
    return FILLER.union(softeners, ["from", "here", "lot"], *absent) - own


def broken_rule(source: Parsed, output: Parsed) -> str | None:
    """The first rule that `output` breaks. Whether exchanged words mean the same is for the guard's models."""
    lost, added = exchanged(source, output)
    new = set(output.words) - set(source.words)
    persons = output.persons if source.persons else output.persons - {"i"}  # "Loved it" may gain its "I"
    if fingerprint(source.text) == fingerprint(output.text):
        return "copy"
    if new & profanity():
        return "profanity"
    if len(lost) != len(added):
        return "claim dropped" if len(lost) > len(added) else "claim added"
    if source.numbers != output.numbers:
        return "number"
    if source.negated != output.negated or output.hedges > source.hedges:
        return "negation"
    if persons != source.persons or any(
        output.count(forms) > max(source.count(forms), 1) for forms in PERSONS.values()
    ):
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
    return None
