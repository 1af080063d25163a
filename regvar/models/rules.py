"""The guard's rules on words: what a paraphrase must keep, and may not add. They need no model."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations, dropwhile, pairwise, permutations

import snowballstemmer

from regvar.data.lexicon import ladders, profanity, synonyms, vader
from regvar.text import fingerprint, words


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


NEGATIONS = _set("not no never none nothing nobody nowhere neither nor without hardly barely")
NUMBERS = _set("zero two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty hundred")
PERSONS = {
    "i": _set("i me my mine myself"),
    "we": _set("we us our ours ourselves"),
    "you": _set("you your yours yourself"),
    "he": _set("he him his himself"),
    "she": _set("she her hers herself"),
}
PAST, PRESENT = _set("was were had did"), _set("is are am has does")
DEGREE = _set(
    "very really so quite pretty rather extremely incredibly absolutely totally completely truly simply just super "
    "definitely certainly highly thoroughly utterly exceptionally especially such honestly seriously much somewhat "
    "fairly bit little slightly lot perfectly wonderfully painfully unbearably outrageously surely"
)
INTENSIFIERS = frozenset(word for word in DEGREE if word.endswith("ly") or word in ("very", "quite"))
NOUN_DEGREE = _set("total complete real utter absolute")  # before an opinion: "a total waste"
# May be dropped, never added: they pad a sentence, or claim a context that it does not have.
FILLER = _set("also well however overall anyway though actually even now then plus oh yes wow besides otherwise again")
# May come and go as a sentence is rebuilt.
LIGHT = DEGREE.union(
    *PERSONS.values(),
    _set(
        "a an the this that these those it its they them their there here which who what is are was were am be been "
        "being have has had having do does did will would to of in on at for with from by as about and both get got "
        "find found one s d"
    ),
)
CLAUSE_BREAK = re.compile(r"[,;.!?] | - | (?:and|but|because|although|while) ")
CONTRACTIONS = [
    (re.compile(pattern), expansion)
    for pattern, expansion in (
        (r"\bwon'?t\b", "will not"),
        (r"\bcan'?t\b|\bcannot\b", "can not"),
        (r"n't\b|(?:(?<=\bdo)|(?<=\bis)|(?<=did)|(?<=was)|(?<=oes)|(?<=uld))nt\b", " not"),
        (r"'m\b", " am"),
        (r"'re\b", " are"),
        (r"'ve\b", " have"),
        (r"'ll\b", " will"),
        (r"(?:(?<=\bit)|(?<=that)|(?<=here)|(?<=he))'s\b", " is"),
        (r"'", " "),
        (r"\balthough\b", "but"),
    )
]


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """The same for a word's inflections and for its synonyms."""
    word = synonyms().get(word, [word])[0]
    return str(snowballstemmer.stemmer("english").stemWord(word))  # a stemmer has state: threads can't share one


@cache
def _ladder_places() -> dict[str, dict[int, int]]:
    """For each opinion word's stem, its rung on each ladder that has it."""
    places: dict[str, dict[int, int]] = {}
    for i, ladder in enumerate(ladders()):
        for word, rung in ladder.rung.items():
            if " " not in word and ladder.synonyms:
                places.setdefault(stem(word), {})[i] = rung
    return places


def rungs_gained(old: str, new: str) -> int | None:
    """How far `new` stands above `old` on a ladder that has both; None if none has."""
    before, after = (_ladder_places().get(stem(word), {}) for word in (old, new))
    return max((after[i] - before[i] for i in before.keys() & after.keys()), default=None)


def is_graded(word: str) -> bool:
    return stem(word) in _ladder_places()


def _claims(word: str, before: str, after: str) -> bool:
    if word == "well":
        return before != "as"
    if word in NOUN_DEGREE:
        return after not in vader().lexicon
    return not (word in LIGHT or word in NEGATIONS or word in FILLER)


@dataclass(frozen=True)
class Parsed:
    """A sentence as the rules see it."""

    text: str
    words: list[str]  # lower case, contractions spelt out
    content: list[str]  # those that carry a claim

    @classmethod
    def of(cls, text: str) -> "Parsed":
        spelt = " ".join(words(text))
        for pattern, expansion in CONTRACTIONS:
            spelt = pattern.sub(expansion, spelt)
        tokens = spelt.split()
        content = [
            word
            for word, *around in zip(tokens, ["", *tokens], [*tokens[1:], ""], strict=False)
            if _claims(word, *around)
        ]
        return cls(text, tokens, content)

    def count(self, vocabulary: frozenset[str]) -> int:
        return sum(word in vocabulary for word in self.words)

    def numbers(self) -> list[tuple[str, str]]:
        """Each number with the word after it, so that "7 at our table" cannot become "7 tables"."""
        found = re.findall(r"([$€£]?\d+(?:[.,:/-]\d+)*%?|\w+)(?=(?:[ -](\w+))?)", self.text.lower())
        counted = [(n, after) for n, after in found if n in NUMBERS or any(map(str.isdigit, n))]
        return sorted((n, "" if after in LIGHT else stem(after)) for n, after in counted)

    def negated(self) -> list[str]:
        """The first claim after each negation, unless it is an opinion word, which may be reworded."""
        heads = []
        for i, word in enumerate(self.words):
            if word in NEGATIONS:
                head = next((w for w in self.words[i + 1 :] if w in self.content), "")
                heads.append("opinion" if is_graded(head) else stem(head))
        return sorted(heads)

    def hedges(self) -> int:
        """Intensifiers under a negation, where they weaken: "not very fair" says less than "not fair"."""
        count = 0
        for clause in CLAUSE_BREAK.split(self.text):
            under = dropwhile(lambda word: word not in NEGATIONS, Parsed.of(clause).words)
            count += sum(word in INTENSIFIERS for word in under)
        return count

    def persons(self) -> set[str]:
        return {person for person, forms in PERSONS.items() if self.count(forms)}

    def tenses(self) -> set[frozenset[str]]:
        return {tense for tense in (PAST, PRESENT) if self.count(tense)}

    def names(self) -> set[str]:
        """Capitalised words inside the sentence, unless it is all in title case."""
        found = re.findall(r"(?<=[a-z,] )[A-Z][a-z]+", self.text) if re.search(r" [a-z]", self.text) else []
        return {name for name in found if name.lower() in self.content and not is_graded(name.lower())}

    def clauses(self) -> list[set[str]]:
        content = set(self.content)
        return [{stem(w) for w in words(clause) if w in content} for clause in CLAUSE_BREAK.split(self.text)]

    def stutters(self) -> int:
        """Words said twice running, intensifiers stacked, and pairs of words said twice."""
        pairs = list(pairwise(self.words))
        return sum(a == b or {a, b} <= INTENSIFIERS for a, b in pairs) + len(pairs) - len(set(pairs))

    def debris(self) -> int:
        """Heaps of marks, halves of contractions, and brackets left open."""
        return len(re.findall(r"[.,!?]{2,}|\w' ", self.text)) + abs(self.text.count("(") - self.text.count(")"))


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
    written = output.clauses()
    return any(
        sum(bool(c & (a - b) and c & (b - a)) for c in written) > 1 for a, b in combinations(source.clauses(), 2)
    )


def _misworded(source: Parsed, output: Parsed) -> bool:
    """As in "the rooms" for "the room", "the fries is" or "very excellent"."""
    before = set(pairwise(source.words))
    nouns = {word for article, word in before if article in ("the", "this", "a", "my", "our")} - set(output.words)
    if any(f"{noun}s" in output.words or (noun[-1] == "s" and noun[:-1] in output.words) for noun in nouns):
        return True
    for a, b in set(pairwise(output.words)) - before:
        plural = re.search(r"\w\w[^sui]s$", a) or (a, "are") in before or (a, "were") in before
        ungradable = any(rung > 1 for rung in _ladder_places().get(stem(b), {}).values())
        if (b in ("is", "was") and plural) or (a == "very" and ungradable):
            return True
    return False


def broken_rule(source: Parsed, output: Parsed) -> str | None:
    """The first rule that `output` breaks. Whether exchanged words mean the same is for the guard's models."""
    lost, added = exchanged(source, output)
    new = set(output.words) - set(source.words)
    persons = output.persons() if source.persons() else output.persons() - {"i"}  # "Loved it" may gain its "I"
    if fingerprint(source.text) == fingerprint(output.text):
        return "copy"
    if new & profanity():
        return "profanity"
    if len(lost) != len(added):
        return "claim dropped" if len(lost) > len(added) else "claim added"
    if source.numbers() != output.numbers():
        return "number"
    if source.negated() != output.negated() or output.hedges() > source.hedges():
        return "negation"
    if persons != source.persons():
        return "person"
    if _roles_swapped(source, output):
        return "roles"
    if any(name not in output.text for name in source.names()):
        return "name"
    if source.tenses() and output.tenses() - source.tenses():
        return "tense"
    if ("?" in source.text) != ("?" in output.text):
        return "question"
    if new & FILLER:
        return "filler"
    if output.stutters() > source.stutters():
        return "stutter"
    if output.debris() > source.debris():
        return "punctuation"
    if _misworded(source, output):
        return "grammar"
    return None
