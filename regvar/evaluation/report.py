"""All the measures of a checkpoint on labelled files: section name → measure name → figures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from regvar.data.table import read_table
from regvar.errors import RegvarError
from regvar.evaluation import orthrus
from regvar.evaluation.paraphrases import paraphrases
from regvar.files import bundled
from regvar.pipeline import Model, text_problem
from regvar.text import label_key

Section = tuple[str, dict[str, Any]]


@dataclass(frozen=True)
class Plan:
    lams: Sequence[float]
    sources: int  # how many rows to paraphrase, drawn at random
    judged: bool
    seed: int = 0


def _texts(path: Path, texts: list[str]) -> list[int]:
    """The rows that have a text; an unusable one is an error, since leaving it out would flatter the score."""
    for number, text in enumerate(texts, 1):
        if text and (problem := text_problem(text)):
            raise RegvarError(f"The text in row {number} of {path.name} {problem}.")
    return [i for i, text in enumerate(texts) if text]


def labelled_rows(
    model: Model, path: Path, text_column: str | None = None, label_column: str | None = None
) -> list[tuple[str, str]]:
    table = read_table(path, text_column)
    texts, labels = table.texts(text_column), table.labels(label_column, text_column)
    known = {label_key(name): name for name in model.labels}
    if model.is_sentiment:
        known |= {"0": "negative", "1": "positive"}
    rows = [(texts[i], labels[i]) for i in _texts(path, texts) if labels[i]]
    if not rows:
        raise RegvarError(f"No row of {path.name} has both a text and a label.")
    for _, label in rows:
        if label_key(label) not in known:
            raise RegvarError(
                f'{path.name} has the label "{label}", but the model knows {", ".join(model.labels[:8])}.'
            )
    return [(text, known[label_key(label)]) for text, label in rows]


def evaluate(
    model: Model,
    files: Sequence[Path],
    plan: Plan,
    ratings: Path | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
) -> Iterator[Section]:
    """Yields each section as soon as it is measured. Rated sentences count towards the tail and dilation too."""
    tables = {path: labelled_rows(model, path, text_column, label_column) for path in files}
    labels = [label for rows in tables.values() for _, label in rows]
    analyses = []
    for path, rows in tables.items():
        analyses += (part := model.analyze([text for text, _ in rows]))
        if len(tables) > 1:
            yield f"accuracy, {path.name}", orthrus.accuracy(model, part, [label for _, label in rows])
    yield "accuracy", orthrus.accuracy(model, analyses, labels)
    yield "labels of the extremes", orthrus.labels_of_extremes(model, analyses, labels)

    rated = []
    if ratings:
        table = read_table(ratings)
        texts, values = table.texts(), table.numbers("rating")
        usable = _texts(ratings, texts)
        rated = model.analyze([texts[i] for i in usable])
        yield "strength", orthrus.strength(rated, [values[i] for i in usable])
    yield "tail", orthrus.tail(model, analyses + rated)
    yield "dilation", orthrus.dilation(model, analyses + rated)
    if model.checkpoint.orthrus.config.knows_neutral:
        lines = model.analyze(read_table(bundled("assets/no_sentiment.csv")).texts())
        withheld = orthrus.silence(analyses)["no_verdict"]
        yield "no sentiment", orthrus.silence(lines) | {"labelled_rows_with_no_verdict": withheld}

    drawn = np.random.default_rng(plan.seed).permutation(len(analyses))[: plan.sources]
    for lam in plan.lams if len(drawn) else ():
        sources, gold = [analyses[i] for i in drawn], [labels[i] for i in drawn]
        yield f"paraphrases, λ = {lam:g}", paraphrases(model, sources, gold, lam, plan.judged, plan.seed)
