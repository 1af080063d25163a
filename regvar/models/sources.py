"""A sentence as the search wants it: what a draft must say, and the tokens that the guard might let it say that in."""

from collections.abc import Iterable
from itertools import chain

from regvar.data.lexicon import RUNGS, ladders, opposites
from regvar.models.hydra import Hydra
from regvar.models.lattice import Source
from regvar.models.parsing import (
    INTENSIFIERS,
    NEGATIONS,
    NOUN_DEGREE,
    Parsed,
    is_graded,
    ladder_places,
    stem,
    word_set,
)
from regvar.models.protect import PLACEHOLDER
from regvar.models.rewording import offers
from regvar.models.rules import forbidden, topic_words
from regvar.text import WORD

SHORTENED = word_set("isn't wasn't aren't weren't don't doesn't didn't hasn't haven't couldn't wouldn't won't can't")
# What a sentence may gain as it is rebuilt. Another preposition or verb is more often a slip than a paraphrase.
SMALL = word_set("a an the this it i is are was were am does did of such it's I'm I'll")
EMPHASIS = (INTENSIFIERS | NOUN_DEGREE) - word_set("honestly seriously slightly fairly surely real")


def for_paraphrase(hydra: Hydra, text: str, sober: bool) -> Source:
    """If `sober`, it gains no exclamation mark or far stronger word; without an opinion word, no emphasis at all."""
    parsed, tokens = Parsed.of(text), tuple(hydra.tokenize([text])[0])
    opinionated = parsed.count(INTENSIFIERS) or any(map(is_graded, parsed.content))
    words = {*SMALL, *parsed.words, *(EMPHASIS if opinionated or not sober else ())} - forbidden(parsed)
    words |= (SHORTENED | {"cannot"}) if parsed.count(NEGATIONS) else set()
    words |= {"but", "although"} if "but" in parsed.words else set()
    likes = any((subject, "like") in parsed.pairs for subject in ("i", "we", "really"))
    literal = {*parsed.denied, *(() if likes else ("like",))}
    words |= {"I've"} if ("i", "have") in parsed.pairs else set()
    offered = [new for offer in offers(text) for new in offer.rewording.new if not (sober and offer.rewording.stronger)]
    graded = [_no_milder(word, 1 if sober else len(RUNGS)) for word in set(parsed.content) - literal]
    words |= {*chain(*map(str.split, offered)), *chain(*graded)}
    marks = [hydra.spelling(f"a{mark}")[-1] for mark in ".," + "!" * (not sober)]
    allowed = _tokens(hydra, words).union(tokens, marks)
    return Source(tokens, _claims(hydra, text, set(parsed.content) - {"but"}, replaceable=True), allowed)


def for_turning(hydra: Hydra, text: str, forced: bool) -> Source:
    """The topic is to be kept, and each opinion word to meet its opposite. If `forced`, none of them may stay."""
    parsed, tokens = Parsed.of(text), tuple(hydra.tokenize([text])[0])
    topic = set(topic_words(parsed))
    opinions = (set(parsed.content) - topic) | NEGATIONS.intersection(parsed.words)
    contrary = [opposites()[word] for word in parsed.content if word in opposites() and word not in parsed.denied]
    allowed = _tokens(hydra, [*contrary, *parsed.words]).union(tokens, hydra.listed.tolist())
    barred = {own[0] for word in opinions for own in _spellings(hydra, word) if forced and len(own) == 1}
    turns = [_endings(hydra, [word, *_no_milder(word)]) for word in contrary]
    return Source(tokens, (*_claims(hydra, text, topic, replaceable=False), *turns), allowed - barred)


def _no_milder(word: str, rungs: int = len(RUNGS)) -> list[str]:
    """The words of its ladders, up to `rungs` above it."""
    places = ladder_places().get(stem(word), {}).items()
    return [
        w for i, own in places for w, rung in ladders()[i].rung.items() if 0 <= rung - own <= rungs and " " not in w
    ]


def _claims(hydra: Hydra, text: str, content: set[str], replaceable: bool) -> tuple[frozenset[int], ...]:
    """For each placeholder and each word of `content`: the last token of its own, or of what may stand for it."""
    claims = [frozenset(hydra.spelling(match[0])[-1:]) for match in PLACEHOLDER.finditer(text)]
    found = [word for word in WORD.finditer(text) if word[0].lower() in content and "extra_id" not in word[0]]
    for word in found:
        within = [offer for offer in offers(text) if replaceable and offer.start <= word.start() < offer.end]
        if any(word.start() < other.start() < offer.end for offer in within for other in found):
            continue  # of a phrase that may go, its last word stands for all
        others = [(Parsed.of(new).content or new.split())[-1] for offer in within for new in offer.rewording.new]
        others += _no_milder(word[0].lower()) if replaceable else []
        claims.append(_endings(hydra, [word[0], *others]))
    return tuple(claims)


def _spellings(hydra: Hydra, word: str) -> list[tuple[int, ...]]:
    return [hydra.spelling(form) for form in {word, word.lower(), word.capitalize()}]


def _endings(hydra: Hydra, words: Iterable[str]) -> frozenset[int]:
    return frozenset(own[-1] for word in words for own in _spellings(hydra, word))


def _tokens(hydra: Hydra, words: Iterable[str]) -> frozenset[int]:
    return frozenset(token for word in words for own in _spellings(hydra, word) for token in own)
