"""What raters read. A study keeps its own copy, so a change here alters no study that exists."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    name: str
    part: int  # 1: the sentence alone; 2: beside its source
    text: str
    options: list[str]


@dataclass(frozen=True)
class Check:
    """An attention check: it stands where a sentence would, and says what to answer."""

    text: str
    answers: dict[str, str]


QUESTIONS = [  # the first two are the paper's C1 and C2
    Question("cohesion", 1, "Is the sentence grammatical, and does it make sense?", ["yes", "no"]),
    Question("sentiment", 1, "What sentiment does the sentence express?", ["positive", "negative", "neither"]),
    Question("meaning", 2, "Does the sentence mean the same as the original?", ["yes", "no"]),
]

# No one way of answering passes two of them.
CHECKS = [
    Check(
        f'To show that you are reading, choose "{cohesion}" and "{sentiment}" for this one.',
        {"cohesion": cohesion, "sentiment": sentiment},
    )
    for cohesion, sentiment in (("no", "positive"), ("yes", "negative"), ("no", "negative"), ("yes", "neither"))
]

CONSENT = (
    "This is a research study of short English sentences, some of them written by a computer. Some are rude or "
    "strongly negative.\n\n"
    "We keep your answers, how long they took, and the participant id in your link. We do not keep your IP address. "
    "Answers may be published under a pseudonym.\n\n"
    "Taking part is voluntary, and you may stop at any time. To have your answers erased, send your participant id "
    "to the person who invited you. By agreeing, you confirm that you are at least 18 years old."
)

INSTRUCTIONS = [  # for each part
    "You will see one sentence at a time. Judge it as it stands, and ignore the lack of capital letters. A few of "
    "them check your attention by telling you what to choose.",
    "Next you will see the same sentences, each beside its original, and say whether the two mean the same. Some "
    "may be identical. Once you go on, your earlier answers cannot be changed.",
]
