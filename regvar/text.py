"""Small facts about sentences, shared by training, the guard and the measures."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from difflib import SequenceMatcher

import sentencex

WORD = re.compile(r"\w+(?:['’]\w+)*")


def words(text: str) -> list[str]:
    return WORD.findall(text.lower().replace("’", "'"))


def sentences(text: str) -> list[str]:
    """Pieces that join up to `text` again. A line break always ends one."""
    return [piece for line in text.splitlines(keepends=True) for piece in sentencex.segment("en", line) or [line]]


def fingerprint(text: str) -> str:
    """Equal for texts that differ only in case, spacing and punctuation."""
    return "".join(filter(str.isalnum, text.casefold()))


def label_key(label: str) -> str:
    """Equal for labels that differ only in case, spacing, Unicode form, or as 1 does from 1.0 and 1e+00."""
    key = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    return f"{float(key):.15g}" if re.fullmatch(r"-?\d{1,15}\.0+|-?\d(\.\d+)?e[+-]0\d", key) else key


def spellings(labels: Iterable[str]) -> dict[str, str]:
    """For each label's key, in order, its most common spelling. A blank is no label."""
    counts, found = Counter(map(str.strip, labels)), {}
    for label in sorted(counts, key=lambda label: (counts[label], label)):
        found[label_key(label)] = label
    return {key: found[key] for key in sorted(found) if key}


def change(source: str, output: str) -> float:
    """0 for the same words in the same order, 1 for nothing in common."""
    return 1 - SequenceMatcher(None, words(source), words(output), autojunk=False).ratio()


def new_words(source: str, output: str, uncounted: frozenset[str] = frozenset()) -> float:
    """The share of the output's distinct words that the source lacks."""
    written = set(words(output))
    return len(written - set(words(source)) - uncounted) / max(len(written), 1)


def marked(source: str, output: str) -> list[tuple[str, bool]]:
    """`output` in pieces, each flagged if it is a word that was added or moved."""
    found = list(WORD.finditer(output))
    written = [word.group().lower().replace("’", "'") for word in found]
    blocks = SequenceMatcher(None, words(source), written, autojunk=False).get_matching_blocks()
    kept = {block.b + i for block in blocks for i in range(block.size)}
    pieces, done = [], 0
    for i, word in enumerate(found):
        if i not in kept:
            pieces += [(output[done : word.start()], False), (word.group(), True)]
            done = word.end()
    return [piece for piece in [*pieces, (output[done:], False)] if piece[0]]


def with_articles(text: str) -> str:
    """Mend "a" and "an" after words were swapped."""
    vowel = r"(?!us[abeu]|u[ks]\b|uni[fqtv]|eu|one\b|once)[aeiou]|hour|honest"
    return re.sub(rf"\b(a)n? (?=({vowel})|[a-z])", lambda m: m[1] + ("n " if m[2] else " "), text, flags=re.IGNORECASE)
