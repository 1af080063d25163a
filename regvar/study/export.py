"""A study as flat tables: its ratings, its raters and its items."""

import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from regvar.errors import RegvarError
from regvar.study.choices import Include, Sheet
from regvar.study.design import Item, Study
from regvar.study.rater import Rater

Row = dict[str, Any]


def export(study: Study, raters: Sequence[Rater], sheet: Sheet, include: Include, real_ids: bool) -> pd.DataFrame:
    rows = {
        Sheet.ratings: lambda: rating_rows(study, raters, include, real_ids),
        Sheet.raters: lambda: rater_rows(study, raters, real_ids),
        Sheet.items: lambda: item_rows(study),
    }[sheet]()
    if not rows:
        raise RegvarError(f"There are no {sheet} to export yet. Send the link to raters, or include all raters.")
    return pd.DataFrame(rows, dtype=object)


def rating_rows(study: Study, raters: Sequence[Rater], include: Include, real_ids: bool = False) -> list[Row]:
    """One for each item that a rater has answered."""
    rows, now = [], time.time()
    for rater in raters:
        status, excluded = rater.status(study, now), rater.excluded(study)
        if (excluded and include != Include.all) or (status != "finished" and include == Include.finished):
            continue
        who = _identity(study, rater, real_ids) | {"status": status, "excluded": excluded}
        rows += [
            who | {"position": position} | _item_row(study, item, study.items[item]) | dict(_given(study, rater, item))
            for position, item in enumerate(rater.items, 1)
            if item in study.items and rater.answer(1, item)
        ]
    return rows


def rater_rows(study: Study, raters: Sequence[Rater], real_ids: bool = False) -> list[Row]:
    now = time.time()
    return [
        _identity(study, rater, real_ids)
        | {
            "status": rater.status(study, now),
            "excluded": rater.excluded(study),
            "checks_passed": rater.checks(study).count(True),
            "checks_failed": rater.checks(study).count(False),
            "rated": sum(bool(rater.answer(1, item)) for item in rater.items if item in study.items),
            "assigned": sum(item in study.items for item in rater.items),
            "seconds": round(sum(answer.seconds for answer in rater.answers.values()), 3),
            "consented_at": timestamp(rater.consented),
            "last_active_at": timestamp(rater.last_active),
            "consent_text": study.plan.consent,
        }
        for rater in raters
        if not rater.erased
    ]


def item_rows(study: Study) -> list[Row]:
    """One for each source and method, with no output where the method gave none."""
    made = {(item.source, item.method): (name, item) for name, item in study.items.items()}
    return [
        _item_row(study, *made.get((source, method), (None, Item(source, method, "", "", ""))))
        for source in range(len(study.sources))
        for method in study.methods
    ]


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def _identity(study: Study, rater: Rater, real_ids: bool) -> Row:
    return {"rater": rater.key} | ({"rater_id": rater.id} if real_ids else {})


def _item_row(study: Study, name: str | None, item: Item) -> Row:
    source = study.sources[item.source]
    return {
        "item": name,
        "method": item.method,
        "lambda": source.lam if item.method in study.lambda_methods else None,
        "source": item.source + 1,
        "source_text": source.text,
        "source_label": source.label,
        "output": item.output or None,
        "shown": item.text or None,
    }


def _given(study: Study, rater: Rater, item: str) -> Iterator[tuple[str, Any]]:
    """The answers, then each part's timings, then the wording."""
    for question in study.questions:
        answer = rater.answer(question.part, item)
        yield question.name, answer.values[question.name] if answer else None
    for part in range(1, len(study.instructions) + 1):
        answer = rater.answer(part, item)
        yield f"part{part}_seconds", answer.seconds if answer else None
        yield f"part{part}_changes", answer.revision - 1 if answer else None
        yield f"part{part}_saved_at", timestamp(answer.saved) if answer else None
    for question in study.questions:
        yield f"{question.name}_wording", f"{question.text} ({' / '.join(question.options)})"
    yield "instructions", " ".join(study.instructions)
