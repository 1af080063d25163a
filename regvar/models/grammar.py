"""The slips of grammar that the decoder is known to make. Only what the source does not have counts."""

import re
from itertools import pairwise

from regvar.models.parsing import (
    DEGREE,
    INTENSIFIERS,
    LIGHT,
    NEGATIONS,
    Parsed,
    is_graded,
    ladder_places,
    stem,
    word_set,
)
from regvar.text import with_articles

DETERMINERS = word_set("the a an this that these those my our your his her their")
PREPOSITIONS = word_set("to of in into on at for with from by about")
OPENERS = word_set("because if when after before while since without like using unless until")
EMPHASIS = "|".join(sorted(INTENSIFIERS))
SLIPS = re.compile(
    rf"""
      \b(?:does|is|has)(?:n't)?[ ](?:I|you|we|they)\b | \b(?:are|were)[ ](?:I|it)\b | \bdo[ ]it[ ](?:not|have)\b
    | \b(?:I|you|we|they)[ ](?:is|does|has)\b | \bit[ ](?:are|were|do|have)\b
    | \b(?:will|can|shall|am|may)n't | \bwhich's | \b(?:what|where|when|how|long)'(?:re|ll)
    | \bvery[ ]like\b | [a-z]\.[a-z] | \bd(?:o|oes|id)(?:n't|[ ]not)[ ](?:have[ ])?\w{{2,}}[^e\W]ed\b
    | (?:^|\bwhy[ ])(?:(?:do|does|did|will|is|are)[ ]not|cannot)[ ](?:I|it|you|my|the|this)\b
    | \bha(?:ve|s|d)[ ](?:{EMPHASIS})[ ](?!\w+(?:ed|en|de|t|d|ne|wn)\b)(?:an?|the|one|my|to|access)\b
    | \b(?:{EMPHASIS})[ ]?[.!?] | \bof[ ]me\b | \b(?:an?|the)[ ](?:an?|the|my|this|our|your)\b
    | \b(?:the|an?|my|and|of)[.!?] | \b(?:is|was)[ ]it[.!] | \bthe[ ](?:one[ ]of|hands[ ]down)\b
    | \b(?:if|though|although|because)[ ]that[ ](?:I|we|it|the|my|our|his|her)\b
    | \b(?:{EMPHASIS})[ ](?:also|pretty)\b | \b(?:pretty|rather)[ ](?:{EMPHASIS})\b
    """,
    re.VERBOSE | re.IGNORECASE,
)
SKIPPED = DEGREE | NEGATIONS | word_set("always still already ever i we you")
BE = word_set("is are was were am be been being get got")
HAVE = word_set("have has had")


def misworded(source: Parsed, output: Parsed) -> bool:
    return (
        len(SLIPS.findall(output.text)) > len(SLIPS.findall(source.text))
        or (with_articles(output.text) != output.text and with_articles(source.text) == source.text)
        or _voice_changed(source, output)
        or _disagrees(source, output)
        or _article_lost(source, output)
        or _article_added(source, output)
        or _stranded(source, output)
        or _object_added(source, output)
        or _verb_lost(source, output)
        or _rejoined(source, output)
    )


def _voice_changed(source: Parsed, output: Parsed) -> bool:
    """As in "it was never arrived" or "I charged" for "was I charged". "A chilled wine" may become "was chilled"."""

    def passives(parsed: Parsed) -> dict[str, bool]:
        """For each verb in -ed, whether a form of "be" leads it, adverbs and a pronoun aside."""
        plain = [w for w in parsed.words if not (w in SKIPPED or w.endswith("ly") or w == "also")]
        if "'s" in parsed.text and " is" not in parsed.text:  # before such a verb, it mostly stands for "has"
            plain = ["has" if w == "is" else w for w in plain]
        verbs = [(before, w) for before, w in pairwise(["", *plain]) if w.endswith("ed") and not is_graded(w)]
        return {verb: before in BE for before, verb in verbs if before not in ("a", "an", "the", "my", "and", "but")}

    old, new = passives(source), passives(output)
    return any(old[verb] != new[verb] for verb in old.keys() & new.keys())


def _disagrees(source: Parsed, output: Parsed) -> bool:
    """As in "the rooms" for "the room", "the fries is", "it do" or "very excellent"."""
    before, after = set(source.words), set(output.words)
    if any(f"{word}s" in after or (word[-1] == "s" and word[:-1] in after) for word in set(source.content) - after):
        return True
    if {"do", "does"} <= before ^ after and len({"do", "does"} & before) == 1:
        return True
    for a, b in output.pairs - source.pairs:
        plural = re.search(r"\w\w[^sui]s$", a) or (a, "are") in source.pairs or (a, "were") in source.pairs
        ungradable = any(rung > 1 for rung in ladder_places().get(stem(b), {}).values())
        if (b in ("is", "was") and plural) or (a == "very" and ungradable):
            return True
    return False


def _article_lost(source: Parsed, output: Parsed) -> bool:
    """As in "into account" for "into my account". A sentence may open without one, as reviews do."""
    nouns = {b for a, b in source.pairs if a in DETERMINERS - {"that"} and b not in LIGHT and not b.endswith("s")}
    return any(a in PREPOSITIONS - {"of"} and b in nouns for a, b in output.pairs - source.pairs)


def _article_added(source: Parsed, output: Parsed) -> bool:
    """As in "up to a par" or "3 out of a 10"."""
    triples = zip(output.words, output.words[1:], output.words[2:], strict=False)
    return any(b in ("a", "an") and (a, c) in source.pairs and (b, c) not in source.pairs for a, b, c in triples)


def _stranded(source: Parsed, output: Parsed) -> bool:
    """A last preposition was dropped, as from "What is it for?", or a word was left hanging: "What an awful."."""
    old, new = source.words[-1:], output.words[-1:]
    plain = [word for word in output.words if word not in DEGREE]
    if len(plain) > 1 and plain[-2] in ("a", "an"):
        opinion = is_graded(plain[-1]) and plain[-1] not in source.words
        if opinion or (plain[-1:] == old and source.count(BE) and not source.count(word_set("a an"))):
            return True
    dropped = PREPOSITIONS.intersection(old) - set(output.words)
    return bool(dropped or (PREPOSITIONS.intersection(new) and new != old))


def _verb_lost(source: Parsed, output: Parsed) -> bool:
    """As in "The downside of the service" for "The downside is the service". "Great food" may stand for a sentence."""
    if not source.count(BE) or output.count(BE | HAVE) or not source.content:
        return False
    return not output.content or output.content[0] == source.content[0] or not is_graded(output.content[0])


def _rejoined(source: Parsed, output: Parsed) -> bool:
    """Its parts are tied together otherwise: an "and", a comma, a preposition, an "it" or a verb came or went."""

    def gained(words: frozenset[str]) -> int:
        return output.count(words) - source.count(words)

    headline = len(source.runs) == 1 and len(source.content) <= 4 and not (source.persons or source.asks)
    fronted = (OPENERS | PREPOSITIONS).intersection(output.words[:1])
    spliced = output.text.count(",") > source.text.count(",") and not fronted
    return (
        gained(frozenset({"and"})) != source.text.count("&") - output.text.count("&")
        or (spliced and "but" not in output.words)
        or any(gained(frozenset({word})) for word in (PREPOSITIONS - {"of"}) | {"what", "been"})
        or gained(frozenset({"it"})) + min(gained(word_set("this that")), 0) > max(gained(BE), 0)
        or (gained(BE) > 0 and (not headline or gained(HAVE) < 0))
        or (gained(HAVE) < 0 and gained(frozenset({"it"})) < 0)
        or (gained(BE) < 0 and len(source.content) > 8)
    )


def _object_added(source: Parsed, output: Parsed) -> bool:
    """As in "Please answer it soon", where there was nothing to point at."""
    if source.count(word_set("it its this that there")):
        return False
    triples = zip(output.words, output.words[1:], [*output.words[2:], ""], strict=False)
    return any(
        a not in LIGHT and ((b == "it" and c not in LIGHT) or (b in ("this", "that", "there") and not c))
        for a, b, c in triples
    )
