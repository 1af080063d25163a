"""Turns paraphrase pairs into Hydra's examples, with edits that teach what one corpus alone would not."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

from regvar.data.lexicon import ladders, rewordings, topics, vader
from regvar.errors import RegvarError
from regvar.models.parsing import Parsed, is_graded
from regvar.models.protect import placeholder, tidied
from regvar.models.rewording import offers
from regvar.models.rules import broken_rule
from regvar.text import change, new_words, words
from regvar.training.edits import Usage, opinions, reworded, strengthened, swap
from regvar.training.turns import turned

Pair = tuple[str, str]

MAX_WORDS = 40
AFTER_DETERMINER = re.compile(
    r"\b(?:[Tt]he|[Tt]his|[Mm]y|[Oo]ur) ([a-z]{3,})(?= (?:is|was|are|were|and|has|had)\b|[.,!])"
)


def _passing(a: str, b: str) -> list[Pair]:
    """The ways round that the rules pass. Any other would only teach the decoder to waste its candidates."""
    if not (0 < len(words(a)) <= MAX_WORDS and 0 < len(words(b)) <= MAX_WORDS):
        return []
    return [(tidied(source), tidied(target)) for source, target in ((a, b), (b, a)) if not broken_rule(source, target)]


def _rarity(text: str) -> float:
    """Reviews are short of complaints."""
    return 3 if sum(vader().lexicon.get(word, 0) for word in words(text)) < 0 else 1


def _weight(a: str, b: str) -> float:
    """More for new words, for a new order and for longer sentences."""
    novel = 1 if new_words(a, b) and new_words(b, a) else 0.5
    return novel * (0.15 + min(change(a, b), 0.5)) * min(len(words(a)), 10) * _rarity(a)


class PairSampler:
    """Draws (source, target) pairs."""

    def __init__(self, pairs: Sequence[Pair], sentences: Sequence[str] = ()) -> None:
        self.pairs = [pair for a, b in pairs for pair in _passing(a, b)]
        if not self.pairs:
            raise RegvarError(f"None of the {len(pairs):,} pairs is a paraphrase that the guard's rules would pass.")
        self.odds = list(accumulate(_weight(a, b) for a, b in self.pairs))
        self.sentences = [tidied(text) for text in sentences if 2 <= len(words(text)) <= MAX_WORDS and text.isascii()]
        self.sentence_odds = list(accumulate(map(_rarity, self.sentences)))
        seen = sorted({noun for pair in pairs for noun in AFTER_DETERMINER.findall(pair[0]) if not is_graded(noun)})
        listed = [r.old for group in rewordings().values() for r in group if "noun" in r.context]
        self.nouns = [seen or ["thing"], [noun for nouns in topics().values() for noun in nouns], listed]
        texts = [*self.sentences, *dict.fromkeys(a for a, _ in self.pairs)]
        self.usage, offering = Usage(texts), defaultdict(list)
        for text in texts:
            for offer in offers(text):
                offering[offer.rewording].append(text)
        self.offering = list(offering.values())

    def draw(self, rng: random.Random) -> Pair:
        """One whose edits the rules pass, if a few tries find it."""
        for _ in range(5):
            if not broken_rule(*(pair := self._drawn(rng))):
                break
        return (pair[0], pair[0]) if rng.random() < 0.01 else pair  # Algorithm 2's own task: reconstruction

    def _drawn(self, rng: random.Random) -> Pair:
        if self.sentences and rng.random() < 0.7:
            a, b = self._unpaired(rng)
        else:
            a, b = self._edited(rng)
            if rng.random() < 0.2:
                a, b = self._joined((a, b), self._edited(rng), rng)
        return a, b

    def _unpaired(self, rng: random.Random) -> Pair:
        """A real sentence and an edit of it. Mined pairs are short and plain; these teach it to lose nothing."""
        rewording = rng.random() < 0.65
        for text in rng.choices(self.sentences, cum_weights=self.sentence_odds, k=20):
            if rewording and self.offering and rng.random() < 0.4:  # so that rare rewordings are learnt too
                text = rng.choice(rng.choice(self.offering))
            elif rng.random() < 0.2:
                text = self._other_topic(text, text, rng)[0]
            edited = reworded(text, self.usage, rng) if rewording else text
            edited = strengthened(edited, self.usage, rng) if not rewording or rng.random() < 0.25 else edited
            if change(text, edited) > rng.uniform(0.08, 0.35):
                break
        return text, edited

    def draw_turned(self, rng: random.Random) -> Pair:
        """A sentence and its opposite."""
        for _ in range(20):
            text = rng.choice(self.sentences) if self.sentences and rng.random() < 0.8 else self._edited(rng)[0]
            text = self._other_topic(text, text, rng)[0] if rng.random() < 0.3 else text
            if (opposite := turned(text, rng)) != text:
                break
        return (text, opposite) if rng.random() < 0.75 else (opposite, text)

    def _edited(self, rng: random.Random) -> Pair:
        a, b = rng.choices(self.pairs, cum_weights=self.odds)[0]
        if rng.random() < 0.15:
            a, b = self._soured(a, b, rng)
        if rng.random() < 0.2:
            a, b = self._other_opinion(a, b, rng)
        if rng.random() < 0.45:
            a, b = self._other_topic(a, b, rng)
        if rng.random() < 0.6:
            b = reworded(b, self.usage, rng)
        if rng.random() < 0.3:
            b = strengthened(b, self.usage, rng)
        return a, b

    def _other_topic(self, a: str, b: str, rng: random.Random) -> Pair:
        """One noun replaced on both sides, so that a corpus about hotels teaches more than hotels."""
        shared = [noun for noun in AFTER_DETERMINER.findall(f"{a} {b}") if noun in words(a) and noun in words(b)]
        if not shared:
            return a, b
        old = rng.choice(shared)
        new = " ".join(rng.choice(rng.choice(self.nouns)) for _ in range(rng.choice([1, 1, 2])))
        new += "s" if old.endswith("s") and not old.endswith("ss") and not new.endswith("s") else ""
        if rng.random() < 0.1:
            new = placeholder(rng.randrange(3))
        return swap(a, old, new), swap(b, old, new)

    def _other_opinion(self, a: str, b: str, rng: random.Random) -> Pair:
        """An adjective replaced on both sides by words of one other ladder, so that every ladder is learnt."""
        first, second = opinions(a), opinions(b)
        if len({w for w, _ in first}) != 1 or len({w for w, _ in second}) != 1:
            return a, b
        (old_a, own), (old_b, _) = first[0], second[0]
        special = ("verb", "feeling")
        others = [x for x in ladders() if x.synonyms and x.topic not in special and own.topic not in special]
        if not others:
            return a, b
        choices = [word for word in rng.choice(others).rung if " " not in word]
        return swap(a, old_a, rng.choice(choices)), swap(b, old_b, rng.choice(choices))

    def _soured(self, a: str, b: str, rng: random.Random) -> Pair:
        """Praise turned into blame of the same strength on both sides."""
        edited = []
        for text in (a, b):
            for word, ladder in opinions(text):
                blame = [x for x in ladders() if (x.label, x.topic) == ("negative", ladder.topic) and x.synonyms]
                if ladder.label != "positive" or ladder.topic not in ("any", "feeling"):
                    return a, b
                rung = max(ladder.rung[word], 1)
                text = swap(
                    text,
                    word,
                    rng.choice([w for w, r in blame[0].rung.items() if abs(r - rung) <= (rung == 2) and " " not in w]),
                )
            edited.append(text)
        return edited[0], edited[1]

    def _joined(self, first: Pair, second: Pair, rng: random.Random) -> Pair:
        """Two pairs as one long sentence. Clauses joined by "and" may change places."""
        if any(text.endswith("?") for text in (*first, *second)):
            return first
        link = rng.choice([" and ", ", and ", ", ", ", but ", " but ", " - ", ", so ", " because "])

        def join(left: str, right: str) -> str:
            keeps_capital = re.match(r"I\b|Tom\b|Mary\b|[A-Z]{2}", right)
            return left.rstrip(".!") + link + (right if keeps_capital else right[0].lower() + right[1:])

        timeless = not any(Parsed.of(text).persons for text in (first[0], second[0]))  # a story has an order
        swapped = link in (" and ", ", and ", ", ") and timeless and rng.random() < 0.5
        return join(first[0], second[0]), join(second[1], first[1]) if swapped else join(first[1], second[1])
