"""A study as frozen at its creation: the items, the wording and where they came from."""

import hmac
import re
import secrets
import time
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from regvar.errors import RegvarError
from regvar.study import wording
from regvar.study.plan import Plan
from regvar.study.wording import Check, Question

QUOTES = str.maketrans("‘’“”", "''\"\"")
SPACING = [  # undoes what tokenisers do, in this order
    (r"(?<=\d) ([.,:/]) (?=\d)", r"\1"),
    (r"(?<=\w) ?' ?(s|t|d|m|re|ve|ll)\b(?!')", r"'\1"),
    (r" (n't)\b", r"\1"),
    (r" ([.,!?;:%)\]])(?!\w)", r"\1"),
    (r"([(\[]) ", r"\1"),
    (r"([$£€]) (?=\d)", r"\1"),
    (r"(?<=\w) ?([-/]) ?(?=\w)", r"\1"),
    (r'" ?([^"]*?) ?"', r'"\1"'),
]


@dataclass(frozen=True)
class Source:
    text: str
    label: str  # "positive" or "negative": what the answers on sentiment are compared with
    lam: float


@dataclass(frozen=True)
class Item:
    source: int  # its place in Study.sources
    method: str
    output: str  # as the method wrote it
    text: str  # as raters see it
    original: str  # its source, as raters see it


@dataclass(frozen=True)
class Study:
    id: str  # unguessable, since the link is the invitation
    created: float
    salt: str  # never leaves the store: keys the pseudonyms and the items' tokens
    plan: Plan
    methods: list[str]
    sources: list[Source]
    items: dict[str, Item]
    checks: dict[str, Check]
    questions: list[Question]
    instructions: list[str]
    provenance: dict[str, str]  # the checkpoint's hash, the files' hashes, where the labels came from
    lambda_methods: list[str]  # those that were given their source's λ
    notes: list[str]  # what the researcher should know about how it was made

    @property
    def quota(self) -> int:
        return self.plan.quota(len(self.items))

    def digest(self, *parts: str) -> str:
        return hmac.new(self.salt.encode(), "\0".join(parts).encode(), "sha256").hexdigest()[:16]

    def pseudonym(self, rater: str) -> str:
        return f"r{self.digest(rater)}"  # with a letter, so that no spreadsheet reads it as a number

    def asked(self, part: int) -> list[Question]:
        return [question for question in self.questions if question.part == part]


def uniform(text: str) -> str:
    """The text in lower case with ordinary spacing, so that its look does not tell which method wrote it."""
    text = " ".join(unicodedata.normalize("NFC", text).translate(QUOTES).lower().split())
    for pattern, replacement in SPACING:
        text = re.sub(pattern, replacement, text)
    return text


def freeze(plan: Plan, sources: Sequence[Source], outputs: dict[str, list[str | None]]) -> Study:
    """A study of finished items. `outputs` has, for each method, a text or None for each source."""
    plan.check(len(outputs))
    items = [
        Item(i, method, output, uniform(output), uniform(source.text))
        for method, texts in outputs.items()
        for i, (source, output) in enumerate(zip(sources, texts, strict=True))
        if output and output.strip()
    ]
    if (ratings := len(items) * plan.ratings_per_item) < plan.raters:
        raise RegvarError(f"There are only {ratings} ratings to share among {plan.raters} raters. Add sources.")
    checks = [replace(check, text=uniform(check.text)) for check in wording.CHECKS[: plan.checks]]
    parts = 2 if plan.meaning else 1
    return Study(
        id=secrets.token_hex(8),
        created=time.time(),
        salt=secrets.token_hex(),
        plan=replace(plan, completion_code=plan.completion_code.strip() or secrets.token_hex(5).upper()),
        methods=list(outputs),
        sources=list(sources),
        items={f"item-{n}": item for n, item in enumerate(items, 1)},
        checks={f"check-{n}": check for n, check in enumerate(checks, 1)},
        questions=[question for question in wording.QUESTIONS if question.part <= parts],
        instructions=wording.INSTRUCTIONS[:parts],
        provenance={},
        lambda_methods=[],
        notes=[],
    )
