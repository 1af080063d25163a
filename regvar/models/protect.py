"""Hides what the decoder would mangle behind placeholders, and puts it back as typed."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from regvar.models.parsing import QUESTION, is_graded

VERBATIM = re.compile(
    r"""
      "[^"]+" | “[^”]+”                                       # quoted text
    | (?<=[a-z,][ ])[A-Z][^\W_A-Z]+(?:[ ][A-Z][^\W_A-Z]+)+    # names of several words
    | <(\w+)[^<>]*>[^<>]*</\1> | <[^<>]+>                     # markup
    | (?:https?://|www\.)\S*[^\s.,;:!?)]                      # links
    | [\w.+-]+@[\w-]+(?:\.[\w-]+)+                            # addresses
    | [#@]\w(?:[\w-]*\w)?                                     # tags and handles
    | \b(?=[\w-]*\d)(?=[\w-]*[A-Z_])\w[\w-]*\w                # ids such as AB-1042
    | \b(?=[\w-]*\d{3})(?=[\w-]{6})\w[\w-]*\w | \b\w*\d[a-z]+\d\w*  # and such as 112-4471 or a1b2c3
    | \b\w[\w-]*(?:\.[\w-]+)*\.(?:com|org|net|io|co|uk|de|pdf|csv|png|jpg|zip)\b(?:/\S*[^\s.,;:!?)])?  # sites, files
    """,
    re.VERBOSE,
)
PLACEHOLDER = re.compile(r"<extra_id_(\d+)>")
LED = re.compile(r"\b(?!(?:the|this|an?|my|our|and) )[a-z]+ <extra_id_\d+>", re.IGNORECASE)


def placeholder(number: int) -> str:
    return f"<extra_id_{number}>"  # T5's own sentinel tokens


@dataclass(frozen=True)
class Protected:
    text: str  # what the decoder reads
    hidden: list[str]

    def restore(self, output: str) -> str | None:
        """None unless `output` has each placeholder exactly once, after the word that led it, as "order" does an id."""
        if sorted(map(int, PLACEHOLDER.findall(output))) != list(range(len(self.hidden))):
            return None
        for number in range(len(self.hidden)):  # the decoder takes any placeholder for a common noun
            if not re.search(rf"\b(?:[Tt]h(?:e|is)|[Mm]y|[Oo]ur|[Aa]n?) {placeholder(number)}", self.text):
                output = re.sub(rf"\b[Tt]he ?(?={placeholder(number)})", "", output)
        output = re.sub(r"(?<=[^\s(])(?=<extra_id)|(?<=\d>)(?=\w)", " ", output)
        leads = [lead for lead in LED.findall(self.text) if not is_graded(lead.split()[0].lower())]
        if any(not re.search(rf"\b{lead}", output, re.IGNORECASE) for lead in leads):
            return None
        output = re.sub(r"(?<=\d>) (?=[.,;:!?)'])", "", output)
        return PLACEHOLDER.sub(lambda match: self.hidden[int(match[1])], output).strip()


def protect(text: str, writable: Callable[[str], bool]) -> Protected:
    """`writable` tells whether the decoder's vocabulary can spell a word exactly."""
    spans = [match.span() for match in VERBATIM.finditer(text)]
    spans += [word.span() for word in re.finditer(r"[^\s.,;:!?()]+", text) if not writable(word[0].replace("’", "'"))]
    merged: list[list[int]] = []
    for start, end in sorted(spans):
        if merged and not text[merged[-1][1] : start].strip():
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    visible, done = "", 0
    for number, (start, end) in enumerate(merged):
        visible, done = visible + text[done:start] + placeholder(number), end
    return Protected(tidied(visible + text[done:]), [text[start:end] for start, end in merged])


def tidied(text: str) -> str:
    """As the training sentences look: no shouting, a capital first and a mark last."""
    text = " ".join(text.replace("’", "'").split())
    text = text.lower() if PLACEHOLDER.sub("", text).isupper() else text
    text = re.sub(r"\bi\b(?!\.\w)", "I", re.sub(r" (?=[.,!?](?:\s|$))", "", text))
    mark = "?" if QUESTION.match(text) else "."
    return text[:1].upper() + text[1:] + (mark if text[-1:].isalnum() or text.endswith(">") else "")
