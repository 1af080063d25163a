"""One rater's whole record, and how two copies of it become one."""

from dataclasses import dataclass, field, replace
from typing import Literal

from regvar.study.design import Study

Status = Literal["rating", "finished", "abandoned", "erased"]


@dataclass(frozen=True)
class Answer:
    values: dict[str, str]  # by question
    revision: int  # 1, and one more for each change
    seconds: float  # on screen, over all revisions, as the browser reports it
    saved: float


@dataclass(frozen=True)
class Rater:
    study: str
    key: str  # the pseudonym: a keyed hash of the id
    id: str = ""
    consented: float = 0
    items: list[str] = field(default_factory=list)  # in the order shown, with the attention checks
    answers: dict[str, Answer] = field(default_factory=dict)  # by step
    locked: float = 0  # when part 2 began
    erased: bool = False

    @property
    def part(self) -> int:
        return 2 if self.locked else 1

    @property
    def last_active(self) -> float:
        return max(self.consented, self.locked, *(answer.saved for answer in self.answers.values()))

    def answer(self, part: int, item: str) -> Answer | None:
        return self.answers.get(step(part, item))

    def shown(self, study: Study, part: int) -> list[str]:
        return [item for item in self.items if part == 1 or item in study.items]

    def completed(self, study: Study, part: int) -> bool:
        return all(self.answer(part, item) for item in self.shown(study, part))

    def status(self, study: Study, now: float) -> Status:
        if self.erased:
            return "erased"
        if all(self.completed(study, question.part) for question in study.questions):
            return "finished"
        return "abandoned" if now - self.last_active > 60 * study.plan.idle_minutes else "rating"

    def checks(self, study: Study) -> list[bool]:
        """For each attention check that has an answer, whether it was passed."""
        return [
            given.values == check.answers for item, check in study.checks.items() if (given := self.answer(1, item))
        ]

    def excluded(self, study: Study) -> bool:
        return self.checks(study).count(False) > study.plan.allowed_failures

    def tombstone(self) -> "Rater":
        return Rater(self.study, self.key, erased=True)


def step(part: int, item: str) -> str:
    return f"{part}/{item}"


def merged(a: Rater, b: Rater) -> Rater:
    """The same in any order and however often repeated, so servers that overlap come to agree.

    An erasure wins; then the first consent; and for each step the highest revision, and of two such the first.
    """
    if a.erased or b.erased:
        return a.tombstone()
    answers = a.answers | b.answers
    for name in a.answers.keys() & b.answers.keys():
        answers[name] = min(a.answers[name], b.answers[name], key=lambda answer: (-answer.revision, answer.saved))
    first = min(a, b, key=lambda rater: rater.consented)
    return replace(first, answers=answers, locked=min(filter(None, (a.locked, b.locked)), default=0))
