"""A sentence as the guard's rules see it: its words by kind, and what they claim."""

import re
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import dropwhile, pairwise

import snowballstemmer

from regvar.data.lexicon import ladders, vader
from regvar.text import words


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


NEGATIONS = word_set("not no never none nothing nobody nowhere neither nor without hardly barely")
NUMBERS = word_set("zero two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty hundred")
PERSONS = {
    "i": word_set("i me my mine myself"),
    "we": word_set("we us our ours ourselves"),
    "you": word_set("you your yours yourself"),
    "he": word_set("he him his himself"),
    "she": word_set("she her hers herself"),
}
PAST, PRESENT = word_set("was were had did"), word_set("is are am has does")
DEGREE = word_set(
    "very really so quite pretty rather extremely incredibly absolutely totally completely truly simply just super "
    "definitely certainly highly thoroughly utterly exceptionally especially such honestly seriously much somewhat "
    "fairly bit little slightly lot perfectly wonderfully painfully unbearably outrageously surely"
)
INTENSIFIERS = frozenset(word for word in DEGREE if word.endswith("ly") or word in ("very", "quite"))
NOUN_DEGREE = word_set("total complete real utter absolute")  # before an opinion: "a total waste"
# May be dropped, never added: they pad a sentence, or claim a context that it does not have.
FILLER = word_set(
    "also well however overall anyway though actually even now then plus oh yes wow besides otherwise again"
)
# May come and go as a sentence is rebuilt.
LIGHT = DEGREE.union(
    *PERSONS.values(),
    word_set(
        "a an the this that these those it its they them their there here which who what is are was were am be been "
        "being have has had having do does did will would to of in on at for with from by as about and both get got "
        "find found one s d"
    ),
)
AUXILIARY = r"(?:(?:am|is|are|was|were|do|does|did|has|have|could|would|should)(?:n'?t)?|can(?:'?t)?|will|won'?t|may)"
QUESTION = re.compile(  # by its word order: many are typed without their mark
    rf"(?:{AUXILIARY} (?:i|you|we|there)|(?:is|does|can|will) (?:it|my|the|this)|how (?:much|many|long|come)"
    rf"|(?:what|why|how|where|when|who)(?:'?s| {AUXILIARY}))\b",
    re.IGNORECASE,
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
    """The same for a word's inflections."""
    return str(snowballstemmer.stemmer("english").stemWord(word))  # a stemmer has state: threads can't share one


@cache
def ladder_places() -> dict[str, dict[int, int]]:
    """For each opinion word's stem, its rung on each ladder that has it."""
    places: dict[str, dict[int, int]] = {}
    for i, ladder in enumerate(ladders()):
        for word, rung in ladder.rung.items():
            if " " not in word and ladder.synonyms:
                places.setdefault(stem(word), {})[i] = rung
    return places


def rungs_gained(old: str, new: str) -> int | None:
    """How far `new` stands above `old` on a ladder that has both; None if none has, or if a verb changes tense."""
    if old.endswith("ed") != new.endswith("ed") and any(x.topic == "verb" and old in x.rung for x in ladders()):
        return None
    before, after = (ladder_places().get(stem(word), {}) for word in (old, new))
    return max((after[i] - before[i] for i in before.keys() & after.keys()), default=None)


def is_graded(word: str) -> bool:
    return stem(word) in ladder_places()


def _claims(word: str, before: str, after: str) -> bool:
    if word == "well":
        return before != "as"
    if word == "little":
        return before != "a"
    if word in NOUN_DEGREE:
        return after not in vader().lexicon
    return not (word in LIGHT or word in NEGATIONS or word in FILLER)


@dataclass(frozen=True)
class Parsed:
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

    @cached_property
    def pairs(self) -> set[tuple[str, str]]:
        return set(pairwise(self.words))

    @cached_property
    def asks(self) -> bool:
        return "?" in self.text or bool(self.text[-1:].isalnum() and QUESTION.match(self.text))

    @cached_property
    def numbers(self) -> list[tuple[str, str]]:
        """Each number with the word after it, so that "7 at our table" cannot become "7 tables"."""
        found = re.findall(r"([$€£]?\d+(?:[.,:/-]\d+)*%?|\w+)(?=(?:[ -](\w+))?)", self.text.lower())
        counted = [(n, after) for n, after in found if n in NUMBERS or any(map(str.isdigit, n))]
        return sorted((n, "" if after in LIGHT else stem(after)) for n, after in counted)

    @cached_property
    def negated(self) -> list[str]:
        """The first claim after each negation, unless it is an opinion word, which may be reworded."""
        heads = []
        for i, word in enumerate(self.words):
            if word in NEGATIONS:
                head = next((w for w in self.words[i + 1 :] if w in self.content), "")
                heads.append("opinion" if is_graded(head) else stem(head))
        return sorted(heads)

    @cached_property
    def denied(self) -> list[str]:
        """The words that follow a negation in their clause."""
        clauses = CLAUSE_BREAK.split(self.text) if self.count(NEGATIONS) else []
        return [w for clause in clauses for w in dropwhile(lambda w: w not in NEGATIONS, Parsed.of(clause).words)]

    @cached_property
    def hedges(self) -> int:
        """Intensifiers under a negation, where they weaken: "not very fair" says less than "not fair"."""
        return self.count(INTENSIFIERS) and sum(word in INTENSIFIERS for word in self.denied)

    @cached_property
    def padding(self) -> int:
        """Intensifiers that stand before no opinion word, words that point, and articles but an opening one."""
        emphasised = [after for word, after in pairwise([*self.words, ""]) if word in INTENSIFIERS]
        idle = sum(not is_graded(word) and word not in vader().lexicon for word in emphasised)
        return idle + self.count(word_set("this that")) + sum(word in ("a", "an", "the") for word in self.words[1:])

    @cached_property
    def persons(self) -> set[str]:
        return {person for person, forms in PERSONS.items() if self.count(forms)}

    @cached_property
    def tenses(self) -> set[frozenset[str]]:
        return {tense for tense in (PAST, PRESENT) if self.count(tense)}

    @cached_property
    def names(self) -> set[str]:
        """Capitalised words inside the sentence, unless it is all in title case."""
        found = re.findall(r"(?<=[a-z,] )[A-Z][a-z]+", self.text) if re.search(r" [a-z]", self.text) else []
        return {name for name in found if name.lower() in self.content and not is_graded(name.lower())}

    @cached_property
    def runs(self) -> list[list[str]]:
        """The words of each clause."""
        return [words(clause) for clause in CLAUSE_BREAK.split(self.text)]

    @cached_property
    def clauses(self) -> list[set[str]]:
        content = set(self.content)
        return [{stem(w) for w in run if w in content} for run in self.runs]

    @cached_property
    def stutters(self) -> int:
        """Words said twice running, intensifiers stacked, and fillers, intensifiers and pairs of words said twice."""
        pairs = list(pairwise(self.words))
        once = [*pairs, *(word for word in self.words if word in FILLER or word in INTENSIFIERS)]
        return sum(a == b or {a, b} <= INTENSIFIERS for a, b in pairs) + len(once) - len(set(once))

    @cached_property
    def debris(self) -> int:
        """Heaps of marks, halves of contractions, and brackets or quotes left open."""
        opened, closed = (len(re.findall(marks, self.text)) for marks in (r"\(|(?<!\S)'\w", r"\)|\S'(?!\w)"))
        return len(re.findall(r"[.,!?]{2,}|\w' |[.!?]\"[.!]", self.text)) + 2 * abs(opened - closed)
