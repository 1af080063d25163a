"""A study's figures: the paper's Table 1a, paired differences, agreement and progress."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from itertools import combinations
from typing import Any

import pandas as pd

from regvar.study import statistics
from regvar.study.assignment import pool
from regvar.study.choices import Include
from regvar.study.design import Study
from regvar.study.export import rater_rows, rating_rows, timestamp
from regvar.study.rater import Rater

Report = dict[str, Any]


def report(study: Study, raters: Sequence[Rater], include: Include = Include.passed) -> Report:
    """`results` is None until there is a rating that counts."""
    rows = rating_rows(study, raters, include)
    covered = Counter(item.method for item in study.items.values())
    return {
        "study": study.id,
        "created": timestamp(study.created),
        "plan": {name: value for name, value in asdict(study.plan).items() if name != "completion_code"},
        "provenance": study.provenance,
        "notes": study.notes,
        "questions": [asdict(question) for question in study.questions],
        "instructions": study.instructions,
        "checks": [asdict(check) for check in study.checks.values()],
        "sources": len(study.sources),
        "shared_sources": len(_shared_sources(study)),
        "covered": {method: covered[method] for method in study.methods},
        "quota": study.quota,
        "include": include,
        "progress": _progress(study, raters, Counter(row["item"] for row in rows)),
        "raters": [
            {name: value for name, value in row.items() if name != "consent_text"} for row in rater_rows(study, raters)
        ],
        "results": _results(study, pd.DataFrame(rows)) if rows else None,
    }


def _shared_sources(study: Study) -> list[int]:
    """Those that every method covered, numbered as in the export."""
    versions = Counter(item.source + 1 for item in study.items.values())
    return [source for source, count in versions.items() if count == len(study.methods)]


def _progress(study: Study, raters: Sequence[Rater], ratings: Counter[str]) -> dict[str, int]:
    now, wanted = time.time(), study.plan.ratings_per_item
    statuses = Counter(rater.status(study, now) for rater in raters)
    return {
        "ratings": ratings.total(),
        "ratings_wanted": wanted * len(study.items),
        "ratings_unassigned": pool(study, raters, now)[0].total(),
        "items": len(study.items),
        "items_complete": sum(count >= wanted for count in ratings.values()),
        "excluded": sum(rater.excluded(study) for rater in raters),
        **{status: statuses[status] for status in ("finished", "rating", "abandoned", "erased")},
    }


def _results(study: Study, ratings: pd.DataFrame) -> Report:
    questions = [question.name for question in study.questions]
    scores = {(q, method): _scores(ratings, q, method) for q in questions for method in study.methods}
    return {
        "table": {method: {q: statistics.share(scores[q, method]) for q in questions} for method in study.methods},
        "differences": _differences(study, scores),
        "agreement": {
            q: statistics.agreement(list(ratings.dropna(subset=q).groupby("item")[q].agg(list))) for q in questions
        },
    }


def _scores(ratings: pd.DataFrame, question: str, method: str) -> pd.DataFrame:
    """1 for "yes"; for sentiment, 1 where the rater chose the source's label."""
    given = ratings[(ratings["method"] == method) & ratings[question].notna()]
    right = given["source_label"] if question == "sentiment" else "yes"
    return given[["rater", "source"]].assign(score=(given[question] == right).astype(float))


def _differences(study: Study, scores: dict[tuple[str, str], pd.DataFrame]) -> list[Report]:
    """Every pair of methods on every question, corrected as one family."""
    sources = _shared_sources(study)
    shared = {key: frame[frame["source"].isin(sources)] for key, frame in scores.items()}
    family = [(q.name, later, earlier) for q in study.questions for earlier, later in combinations(study.methods, 2)]
    found: list[Report] = [
        {"question": q, "first": a, "second": b} | statistics.difference(shared[q, a], shared[q, b], len(family))
        for q, a, b in family
    ]
    return [row | {"p_holm": p} for row, p in zip(found, statistics.holm([row["p"] for row in found]), strict=True)]
