"""What a rater can do. Each action returns their view, which is all that ever leaves the server for them."""

import re
import time
from dataclasses import dataclass, replace
from typing import Any

from regvar.errors import RegvarError
from regvar.study.assignment import assign, pool
from regvar.study.database import Database
from regvar.study.design import Study
from regvar.study.errors import Conflict
from regvar.study.plan import require_name
from regvar.study.rater import Answer, Rater, step

View = dict[str, Any]

PLACEHOLDER = re.compile(r"\{.*\}|%\w+%|%7B|^\W*(prolific_?pid|worker_?id|participant_?id)\W*$", re.IGNORECASE)
MAX_SECONDS = 3600
STALE = "This page was out of date, so that answer was not saved. Here is where you are now."


@dataclass(frozen=True)
class Visit:
    study: str
    rater: str  # the id in the link


@dataclass(frozen=True)
class Submission(Visit):
    token: str
    revision: int  # of the answer that the page was showing; 0 for none
    values: dict[str, str]
    seconds: float


def open_study(database: Database, visit: Visit) -> View:
    study, rater = _found(database, visit)
    if rater:
        return _view(study, rater)
    if not pool(study, database.raters(study.id), time.time())[0]:
        return {"state": "full"}
    return {
        "state": "consent",
        "consent": study.plan.consent,
        "instructions": study.instructions,
        "sentences": study.quota + len(study.checks),
    }


def consent(database: Database, visit: Visit) -> View:
    """Reserve the rater's items."""
    study, rater = _found(database, visit)
    if not rater:
        now, name = time.time(), visit.rater.strip()
        if not (items := assign(study, database.raters(study.id), now)):
            return {"state": "full"}
        database.put(rater := Rater(study.id, study.pseudonym(name), name, now, items))
    return _view(study, rater)


def save(database: Database, sent: Submission) -> View:
    """Store an answer, unless the page had not seen the one that is there. Sending it again changes nothing."""
    study, rater = _enrolled(database, sent)
    shown = rater.shown(study, rater.part)
    tokens = [_token(study, rater, item) for item in shown]
    if sent.token not in tokens:
        raise Conflict(STALE)
    _require_valid(study, rater.part, sent)
    *earlier, item = shown[: tokens.index(sent.token) + 1]
    old = rater.answer(rater.part, item) or Answer({}, 0, 0, 0)
    if old.values == sent.values and sent.revision <= old.revision:
        return _view(study, rater)
    now = time.time()
    in_turn = all(rater.answer(rater.part, other) for other in earlier)
    if sent.revision != old.revision or not in_turn or rater.status(study, now) == "finished":
        raise Conflict(STALE)
    answer = Answer(sent.values, old.revision + 1, round(old.seconds + min(sent.seconds, MAX_SECONDS), 3), now)
    database.put(rater := replace(rater, answers=rater.answers | {step(rater.part, item): answer}))
    return _view(study, rater)


def lock(database: Database, visit: Visit) -> View:
    """Close part 1. Only then are the sources sent."""
    study, rater = _enrolled(database, visit)
    if not (study.asked(2) and rater.completed(study, 1)):
        raise Conflict(STALE)
    if not rater.locked:
        database.put(rater := replace(rater, locked=time.time()))
    return _view(study, rater)


def _found(database: Database, visit: Visit) -> tuple[Study, Rater | None]:
    name = visit.rater.strip()
    require_name("participant id in the link", name)
    if PLACEHOLDER.search(name):
        raise RegvarError(
            f'The link has the placeholder "{name}" where your id should be. Open it from the site that invited you.'
        )
    study = database.study(visit.study)
    return study, database.rater(study.id, study.pseudonym(name))


def _enrolled(database: Database, visit: Visit) -> tuple[Study, Rater]:
    study, rater = _found(database, visit)
    if not rater or rater.erased:
        raise Conflict(STALE)
    return study, rater


def _require_valid(study: Study, part: int, sent: Submission) -> None:
    questions = study.asked(part)
    if len(sent.values) != len(questions) or any(sent.values.get(q.name) not in q.options for q in questions):
        raise RegvarError(f"Choose one of the options for {' and for '.join(q.name for q in questions)}.")
    if not sent.seconds >= 0:
        raise RegvarError(f"The time taken is {sent.seconds}. Send a number of seconds from 0 up.")


def _token(study: Study, rater: Rater, item: str) -> str:
    """Says nothing about the item, and differs from rater to rater."""
    return study.digest(rater.key, step(rater.part, item))


def _view(study: Study, rater: Rater) -> View:
    status = rater.status(study, time.time())
    if status == "erased":
        return {"state": "erased"}
    if status == "finished":
        return {"state": "finished", "code": study.plan.completion_code}
    return {
        "state": "rating",
        "part": rater.part,
        "instructions": study.instructions,
        "questions": [{"name": q.name, "text": q.text, "options": q.options} for q in study.asked(rater.part)],
        "steps": [_step_view(study, rater, item) for item in rater.shown(study, rater.part)],
    }


def _step_view(study: Study, rater: Rater, item: str) -> View:
    answer = rater.answer(rater.part, item)
    return {
        "token": _token(study, rater, item),
        "text": (study.items.get(item) or study.checks[item]).text,
        "original": study.items[item].original if rater.locked else None,
        "values": answer.values if answer else {},
        "revision": answer.revision if answer else 0,
    }
