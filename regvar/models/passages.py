"""Which sentences of a text may be rewritten, and how their paraphrases make a text again."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeVar

from regvar.models.language import is_english
from regvar.models.protect import VERBATIM
from regvar.text import fingerprint, sentences

MAX_SENTENCE_CHARACTERS = 1000  # past the decoder's limit in tokens, even with a long link in it
NAME = r"[A-ZÀ-Þ][\w.'’-]*+"
GREETING = re.compile(
    r"\s*(?i:hi|hello|hey|dear|good (?:morning|afternoon|evening))\b(?: [\w.'’-]+){0,3}?(?:[,:!]|\.?\n)\s*"
)
SIGN_OFF = (
    r"(?i:(?:many )?thanks(?: again| a lot| in advance)?|thank you(?: very much| in advance)?|thx|cheers|best|yours"
    r"|(?:(?:best|kind|warm|with) )*(?:regards|wishes)|(?:yours )?(?:sincerely|faithfully|truly)|all the best|br)"
)
SIGNER = rf"(?:{NAME} ?){{1,4}}(?:[,|(\n]|\Z)"
# It starts a line or follows a sentence, and runs to the end of the text.
SIGNATURE = re.compile(
    rf"(?:(?<=\n)|(?<=[.!?] ))(?:{SIGN_OFF}(?:[,.!]? *(?:\n|\Z)|[,.!]? {SIGNER})"
    rf"|-{{2,}} *\n|[-–—~]+ ?{SIGNER}|(?i:sent from my)\b)"
)
MAX_SIGNATURE_CHARACTERS = 400
FIELD = re.compile(r"[\w #.-]{1,24}: ?\S+(?: \S+){0,2}$|>")  # "Order: 1042", or a quoted line

Wish = TypeVar("Wish")


@dataclass(frozen=True)
class Passage:
    pieces: list[str]  # they join up to the text
    open: list[bool]  # whether each may be rewritten

    @classmethod
    def of(cls, text: str) -> "Passage":
        """Greetings, signatures, fields, headings, broken lines and other languages stay as they are."""
        start = greeting.end() if (greeting := GREETING.match(text)) else 0
        signature = SIGNATURE.search(text, max(start, len(text) - MAX_SIGNATURE_CHARACTERS))
        end = signature.start() if signature else len(text)
        body = sentences(text[start:end])
        lines = "\n" in text.strip()
        whole = [not lines or _whole(before, piece, after) for before, piece, after in _neighbours(body)]
        rewritable = [ok and _rewritable(piece) for piece, ok in zip(body, whole, strict=True)]
        return cls([text[:start], *body, text[end:]], [False, *rewritable, False])

    def sentences(self) -> list[str]:
        return [piece.strip() for piece, is_open in zip(self.pieces, self.open, strict=True) if is_open]

    def obstacle(self) -> str | None:
        """Why none of it may be rewritten, if so, worded to follow "The text"."""
        if any(self.open):
            return None
        if any(len(piece) > MAX_SENTENCE_CHARACTERS for piece in self.pieces):
            return f"has a sentence past the limit of {MAX_SENTENCE_CHARACTERS:,} characters"
        prose = VERBATIM.sub("", "".join(self.pieces)[:MAX_SENTENCE_CHARACTERS])
        return "has no sentence to rewrite" if is_english(prose) else "is not English"

    def assembled(self, options: Sequence[list[str]]) -> Iterator[str]:
        """Distinct new texts, from the paraphrases of each of `sentences()`. One that has none stays as it was."""
        seen = {fingerprint("".join(self.pieces))}
        for k in range(max(map(len, options), default=0)):
            choices = iter(options)
            parts = [
                _replaced(piece, found[k % len(found)]) if is_open and (found := next(choices)) else piece
                for piece, is_open in zip(self.pieces, self.open, strict=True)
            ]
            if fingerprint(text := "".join(parts).strip()) not in seen:
                seen.add(fingerprint(text))
                yield text


def by_sentence(
    requests: Sequence[tuple[str, Wish]],
    write: Callable[[list[tuple[str, Wish]]], Mapping[tuple[str, Wish], list[str]]],
) -> list[list[str]]:
    """New texts for each text and wish. `write` gives those of single sentences."""
    passages = {text: Passage.of(text) for text in {text for text, _ in requests}}
    wanted = [[(sentence, wish) for sentence in passages[text].sentences()] for text, wish in requests]
    found = write(list(dict.fromkeys(chain(*wanted))))
    return [
        list(passages[text].assembled([found[part] for part in parts]))
        for (text, _), parts in zip(requests, wanted, strict=True)
    ]


def _neighbours(pieces: list[str]) -> Iterator[tuple[str, str, str]]:
    return zip(["", *pieces], pieces, [*pieces[1:], ""], strict=False)


def _whole(before: str, piece: str, after: str) -> bool:
    """In a text of several lines, whether a piece is a sentence of its own."""

    def ends(text: str) -> bool:
        return not text.strip() or bool(re.search(r"[.!?][\"')]*\s*$", text))

    continued = not ends(before) and len(before) > 50  # a line that was wrapped, not a heading
    heading = not ends(piece) and (bool(after.strip()) or len(piece.split()) < 5)
    return not (continued or heading or FIELD.match(piece.strip()))


def _rewritable(sentence: str) -> bool:
    return (
        len(sentence) <= MAX_SENTENCE_CHARACTERS
        and any(map(str.isalpha, prose := VERBATIM.sub("", sentence)))
        and is_english(prose)
    )


def _replaced(piece: str, paraphrase: str) -> str:
    return piece.replace(piece.strip(), paraphrase, 1)
