"""Cuts a sentence in two at a clause, for one that the decoder cannot rewrite whole, and joins it again."""

import re
from dataclasses import dataclass

from regvar.models.protect import VERBATIM
from regvar.text import words

JOINT = re.compile(
    r"(?:[,;:]|\.{2,}| -+) (?:(?:and|but|so) )?|\.{3,}| (?:but|because|although) | and (?=(?:I|we|it|the|they) )"
)
MIN_WORDS = 3


@dataclass(frozen=True)
class Halves:
    left: str
    joint: str
    right: str

    def joined(self, left: str, right: str) -> str:
        """With these in place of the halves. The decoder made a whole sentence of each."""
        first = right.split()[0].split("'")[0].rstrip(",")
        if first != "I" and not re.search(rf"(?<!\w){re.escape(first)}(?!\w)", self.right):
            right = right[0].lower() + right[1:]
        return (left if left == self.left else left.rstrip(".!")) + self.joint + right


def halves(sentence: str) -> Halves | None:
    """Cut at the joint nearest the middle that is outside quotes and brackets."""
    closed = [match.span() for pattern in (VERBATIM, r"\([^()]*\)") for match in re.finditer(pattern, sentence)]
    cuts = [
        Halves(sentence[: joint.start()], joint[0], sentence[joint.end() :])
        for joint in JOINT.finditer(sentence)
        if not any(start < joint.start() < end for start, end in closed)
    ]
    usable = [cut for cut in cuts if min(len(words(cut.left)), len(words(cut.right))) >= MIN_WORDS]
    return min(usable, key=lambda cut: abs(len(cut.left) - len(cut.right)), default=None)
