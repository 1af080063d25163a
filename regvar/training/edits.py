"""Rule-made edits of a sentence, from which Hydra's training targets are made. Nothing here runs when it writes."""

import math
import random
import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from regvar.data.lexicon import Ladder, ladders, vader
from regvar.models.parsing import DEGREE, FILLER, NEGATIONS, Parsed, is_graded
from regvar.models.rewording import offers
from regvar.text import with_articles, words

MIN_FIT = 0.12
SUBJECT = r"(?:I|we|it|they|the|this|my|our|there|you|he|she)\b"
CLAUSE = rf"{SUBJECT}[^,;:.!?()]{{7,}}?"
LINKS = "because|if|when|after|before|although|while|since"
BOOSTERS = ("really", "very", "extremely", "incredibly")
TOP_BOOSTERS = ("absolutely", "truly", "simply")  # for words that are extreme already

# Pattern and replacement. Each keeps the meaning.
REBUILDS = (
    (rf"^({CLAUSE}),? but ({CLAUSE})([.!]+)$", r"although \1, \2\3"),
    (rf"^({CLAUSE})(?<! as)(?<!even)(?<!only),? ({LINKS}) ({CLAUSE})([.!]+)$", r"\2 \3, \1\4"),
    (rf"^({LINKS}) ({CLAUSE}), ({CLAUSE})([.!]+)$", r"\3 \1 \2\4"),
    (r"^(the [^,;.!?]{9,}?),? and (the \w+(?: \w+)? (?:is|was|are|were) [^,;.!?]+?)([.!]+)$", r"\2 and \1\3"),
    (r"^((?:for|in|at|on|after|with|during) [\w' ]{4,30}), ([^,;.!?]{12,})([.!]+)$", r"\2 \1\3"),
    (r"\b(think|believe|said|guess|hope|know|knew|wish) (?=(?:I|we|it|they|the|you)\b)", r"\1 that "),
    (r"\b(do|did|does|is|was|were|are|could|would|have|has)n't\b(?!.*\?)", r"\1 not"),
    (r"\b(do|did|does|is|was|were|are|could|would) not\b", r"\1n't"),
    (r"\bI'm\b", "I am"),
    (r"\bI am(?= \w)", "I'm"),
    (r"(?:^|(?<=, )|(?<=and )|(?<=but ))(it|that|there) is(?= \w)", r"\1's"),
    (r"\ba bit\b", "a little"),
    (r"\bvery\b(?! (?:much|first|last|same|least))", "really"),
)
# Pattern and choice of replacements. Each says the same more strongly.
HEDGES = "a bit|a little|a tad|somewhat|slightly|fairly|rather|quite"
VERDICTS = "waste|mess|disappointment|joke|disaster|failure|pleasure|delight|gem|treat|shame|pain|winner|mistake"
EMPHASES = (
    (rf"(?<=s |e )(?:{HEDGES})(?= (?!of|too|more|a\b|than)\w)", BOOSTERS),
    (r"\b(?:very|really)(?= (?!much|first|last|same|least)\w+(?:[.,!]| and))", ("extremely", "incredibly")),
    (r"\b(?:a bit|a little) too\b", ("much too",)),
    (r"(?:(?<=I )|(?<=[Ww]e )|(?<=would ))recommend", (r"highly \g<0>", r"definitely \g<0>")),
    (r"\b(I|we) (love|loved|hate|hated|adore|adored)\b", (r"\1 absolutely \2", r"\1 really \2")),
    (r"\b(I|we|it|they) ((?:do|did|does|can|could|would) ?n[o']?t|wish|wanted)\b", (r"\1 really \2",)),
    (r"\b(will|would|should) (?=(?:not|never|be|go|buy|come|return)\b)", (r"\1 definitely ", r"\1 absolutely ")),
    (r"\b(is|was|are|were) (?=(?:not|one of|worth)\b)", (r"\1 definitely ", r"\1 absolutely ", r"\1 really ")),
    (r"^(love|loved|hate|hated)\b", (r"absolutely \1",)),
    (r"(?<=[sde] )no (?!one|longer|more|matter)", ("absolutely no ",)),
    (r"\bthe (best|worst)\b", (r"the absolute \1",)),
    (rf"\ban? ({VERDICTS})\b", (r"a total \1", r"a complete \1", r"an absolute \1")),
    (r"\b(works?|worked|fits?) (well|great)\b", (r"\1 really \2", r"\1 incredibly well")),
)
# For a sentence that offers none of those.
LAST_RESORTS = (
    (r"\b(is|was|are|were|am|have|has|will|would) (?!\w+ly\b|very|so\b|too\b)(?=\w)", (r"\1 really ", r"\1 truly ")),
    (r"\b(I|we|it|they) (?=\w+(?:ed|s)\b)(?!is|was|has|always)", (r"\1 really ", r"\1 truly ")),
)
AFTER_LINKING_VERB = re.compile(
    r"\b(is|was|are|were|am|be|'s|'m|looks?|looked|feels?|felt|seems?|seemed) (\w+)(?=[.,!]| (?:and|but|to|with|in)\b)"
)
# On a ladder, but too often meant otherwise to be edited.
AMBIGUOUS = frozenset(
    {"worn", "broken", "content", "moving", "plain", "laggy", "buggy", "tender", "fast", "vile", "solid"}
)


def swap(text: str, old: str, new: str) -> str:
    def written(match: re.Match[str]) -> str:
        return new[0].upper() + new[1:] if match[0][0].isupper() else new

    return with_articles(re.sub(rf"\b{re.escape(old)}\b", written, text, flags=re.IGNORECASE))


def opinions(text: str) -> list[tuple[str, Ladder]]:
    """Each opinion word with each ladder that it stands on."""
    tokens = words(text)
    graded = [
        word
        for i, word in enumerate(tokens)
        if is_graded(word)
        and word not in DEGREE | AMBIGUOUS
        and (word not in ("like", "love") or tokens[i - 1] in ("i", "we", "really"))
    ]
    return [(word, ladder) for word in graded for ladder in ladders() if ladder.synonyms and word in ladder.rung]


def _substituted(pattern: str, replacement: str, text: str) -> str:
    lowered = text if re.match(r"I\b|[A-Z]{2}|Tom\b|Mary\b", text) else text[0].lower() + text[1:]
    edited = re.sub(pattern, replacement, lowered, count=1)
    return edited[0].upper() + edited[1:]


def _negated(word: str, text: str) -> bool:
    tokens = Parsed.of(text).words
    return word not in tokens or not NEGATIONS.isdisjoint(tokens[max(tokens.index(word) - 4, 0) : tokens.index(word)])


def _regraded(text: str, word: str, ladder: Ladder, rungs: range, rng: random.Random) -> str:
    barred = AMBIGUOUS.union(words(text))
    choices = [w for w, rung in ladder.rung.items() if rung in rungs and " " not in w and w not in barred]
    if not choices:
        return text
    new = rng.choice(choices)
    text = swap(text, word, new)
    return (
        re.sub(rf"\b(?:very|pretty|quite) {new}", f"{rng.choice(TOP_BOOSTERS)} {new}", text)
        if ladder.rung[new] == 3
        else text
    )


class Usage:
    """How people use words, from their sentences. It tells which of several rewordings suits a place."""

    def __init__(self, sentences: Iterable[str]) -> None:
        self.words: Counter[str] = Counter()
        self.pairs: Counter[tuple[str, str]] = Counter()
        for text in sentences:
            tokens = ["", *words(text), ""]
            self.words.update(tokens)
            self.pairs.update(pairwise(tokens))

    def fit(self, phrase: str, before: str, after: str) -> float:
        """1 if it stands beside these words as often as chance would have it, or if too little is known."""
        first, last, total = phrase.split()[0], phrase.split()[-1], self.words[""] * 5 + 1
        return math.prod(
            (self.pairs[a, b] + 1) / (self.words[a] * self.words[b] / total + 1)
            for a, b in ((before, first), (last, after))
        )


def listed(text: str, stronger: bool, chance: float, usage: Usage, rng: random.Random) -> str:
    """With rewordings from the list, but for those that suit their place far worse than the sentence's own words."""
    taken: list[tuple[int, int, str]] = []
    for offer in sorted(offers(text), key=lambda offer: offer.start - offer.end):
        rewording, own = offer.rewording, usage.fit(offer.rewording.old, offer.before, offer.after)
        fits = {new: min(usage.fit(new, offer.before, offer.after) / min(own, 4), 1) for new in rewording.new}
        fits = {
            new: fit for new, fit in fits.items() if fit > MIN_FIT and f" {new} " not in f" {' '.join(words(text))} "
        }
        free = all(offer.end <= start or end <= offer.start for start, end, _ in taken)
        weakens = stronger and _negated(rewording.old.split()[0], text) and " " not in rewording.old
        if fits and free and rewording.stronger == stronger and not weakens and rng.random() < chance:
            odds = [fit / (1 + place) for place, fit in enumerate(fits.values())]  # the list has the best first
            taken.append((offer.start, offer.end, rng.choices(list(fits), odds)[0]))
    for start, end, new in sorted(taken, reverse=True):
        text = text[:start] + (new[0].upper() + new[1:] if text[start].isupper() else new) + text[end:]
    return text


def reworded(text: str, usage: Usage, rng: random.Random) -> str:
    for pattern, replacement in REBUILDS:
        if rng.random() < 0.7:
            text = _substituted(pattern, replacement, text)
    text = listed(text, False, rng.uniform(0.6, 1), usage, rng)
    for word, ladder in dict(opinions(text)).items():
        if rng.random() < 0.75:
            text = _regraded(text, word, ladder, range(ladder.rung[word], ladder.rung[word] + 1), rng)
    return with_articles(text)


def strengthened(text: str, usage: Usage, rng: random.Random) -> str:
    """Each of the ways to be more emphatic that the sentence offers is taken with the same, random, chance."""
    chance, before = min(rng.uniform(0.55, 1.25), 1), text
    text = listed(text, True, chance, usage, rng)
    for word, ladder in dict(opinions(text)).items():
        if not _negated(word, text) and rng.random() < chance:
            text = _regraded(text, word, ladder, range(ladder.rung[word] + 1, ladder.rung[word] + 3), rng)
    for word, ladder in dict(opinions(text)).items() if chance == 1 else ():
        if ladder.rung[word] < 3 and not _negated(word, text):
            text = _regraded(text, word, ladder, range(3, 4), rng)

    def boosted(match: re.Match[str]) -> str:
        valence = abs(vader().lexicon.get(match[2], 0))
        if (
            valence < 0.8
            or match[2] in DEGREE | FILLER | {"like", "no", "better", "worse", "free"}
            or rng.random() > chance
        ):
            return match[0]
        return f"{match[1]} {rng.choice(TOP_BOOSTERS if valence > 2.9 else BOOSTERS)} {match[2]}"

    for pattern, replacements in EMPHASES:
        if rng.random() < chance and not re.search(rf"(?:not|n't) (?:\w+ )?(?:{pattern})", text):
            text = _substituted(pattern, rng.choice(replacements), text)
    text = AFTER_LINKING_VERB.sub(boosted, text)
    for word, ladder in dict(opinions(text)).items():  # "a good movie", "Good movie"
        if (
            ladder.topic != "verb"
            and not _negated(word, text)
            and re.search(rf"(?:^|\b(?:an?|had|has|with|your|their) ){word} \w", text.lower())
            and rng.random() < chance**2
        ):
            text = swap(text, word, f"{rng.choice(TOP_BOOSTERS if ladder.rung[word] == 3 else BOOSTERS)} {word}")
    for pattern, replacements in LAST_RESORTS:
        if text == before and "?" not in text:
            text = _substituted(pattern, rng.choice(replacements), text)
    return with_articles(text[:-1] + "!" if text.endswith(".") and rng.random() < chance**2 else text)
