"""The listed rewordings: where a sentence offers one, and an output with those that it took put back."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from regvar.data.lexicon import Rewording, rewordings
from regvar.models.parsing import DEGREE, LIGHT, is_graded, word_set
from regvar.text import WORD, with_articles

BEFORE_NOUN = word_set("the a an this that my our their your his her its every any no best worst first new whole")
BEFORE_VERB = DEGREE | word_set("i we you they he she it to not never will would can could should also have had and")
AFTER_NOUN = LIGHT | word_set("but or if when ever because never again works worked looks seems came tasted sucks")


@dataclass(frozen=True)
class Offer:
    start: int
    end: int
    before: str  # the neighbouring words; "" at a mark or an end
    after: str
    rewording: Rewording


@lru_cache(maxsize=2048)
def offers(text: str) -> list[Offer]:
    return list(_offers(text.replace("’", "'")))


def _offers(text: str) -> Iterator[Offer]:
    found = list(WORD.finditer(text))
    for i, word in enumerate(found):
        for rewording in rewordings().get(word[0].lower(), ()):
            last, end = i + rewording.old.count(" "), word.start() + len(rewording.old)
            if last >= len(found) or found[last].end() != end or text[word.start() : end].lower() != rewording.old:
                continue
            before = found[i - 1][0].lower() if i and text[found[i - 1].end() : word.start()] == " " else ""
            after = (
                found[last + 1][0].lower() if found[last + 1 :] and text[end : found[last + 1].start()] == " " else ""
            )
            named = before and word[0][0].isupper() and word[0] != "I" and not word[0].isupper()
            hyphened = "-" in text[max(word.start() - 1, 0) : word.start()] + text[end : end + 1]
            if not (named or hyphened) and _fits(rewording.context, before, after):
                yield Offer(word.start(), end, before, after, rewording)


def _fits(context: frozenset[str], before: str, after: str) -> bool:
    if "inner" in context and not before:
        return False  # "Food was hot" is no "Meal was hot"
    if "noun" in context:
        led = not before or before in BEFORE_NOUN or is_graded(before)
        return led and (not after or after in AFTER_NOUN or after.partition("'")[0][:-1] in LIGHT)
    if "adjective" in context and before in ("a", "the", "size") and (not after or after in AFTER_NOUN):
        return False  # "I ordered a large"
    if "verb" in context and not (not before or before in BEFORE_VERB or before.endswith(("n't", "'ll", "'ve", "'d"))):
        return False
    if "start" in context and before:
        return False
    return f"-{after}" not in context and ("end" not in context or after in ("", "and", "but"))


@lru_cache(maxsize=4096)
def _phrase(phrase: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w']){re.escape(phrase)}(?![\w'])", re.IGNORECASE)


def undone(source: str, output: str) -> str:
    """`output` with the source's own words in place of each listed rewording, so that the rules need know of none."""
    lowered, restored = output.lower(), output
    options = [(new, offer.rewording.old) for offer in offers(source) for new in offer.rewording.new if new in lowered]
    for new, old in sorted(options, key=lambda option: -len(option[0]) - len(option[1])):
        news, olds = _phrase(new), _phrase(old)
        places = list(news.finditer(restored))
        lost = old in new or len(olds.findall(restored)) < len(olds.findall(source))
        if lost and len(places) > len(news.findall(olds.sub("", source) if new in old else source)):
            place = next((p for p in places if restored[max(p.start() - 6, 0) : p.end()] not in source), places[0])
            restored = restored[: place.start()] + old + restored[place.end() :]
    mendable = restored != output and with_articles(output) == output and with_articles(source) == source
    return with_articles(restored) if mendable else restored
