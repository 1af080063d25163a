"""Does augmenting a table help a classifier? Cross-validation in which nothing made from a test row is trained on."""

import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.neighbors import radius_neighbors_graph
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from regvar.augmentation import Plan, fit_guard, paraphrase_rows
from regvar.data.table import Columns, Table
from regvar.errors import RegvarError
from regvar.evaluation.gains import CLASSIFIERS, METHODS, gains
from regvar.pipeline import Model, text_problem
from regvar.text import fingerprint, label_key, spellings
from regvar.training.loop import Progress, Run

MAX_ROWS, MAX_CHARACTERS = 10_000, 600_000
NEAR = 0.85  # the cosine of two texts' character n-grams


def near_duplicates(texts: Sequence[str]) -> np.ndarray:
    """A number for each text, shared by texts that a chain of near-duplicates joins."""
    keys, of_text = np.unique([fingerprint(text) or text for text in texts], return_inverse=True)
    grams = TfidfVectorizer(analyzer="char", ngram_range=(1, 4), use_idf=False, binary=True).fit_transform(keys)
    close = radius_neighbors_graph(grams, 1 - NEAR, metric="cosine")
    return connected_components(coo_array(close), directed=False)[1][of_text]


def does_it_help(
    table: Table,
    columns: Columns,
    model: Model,
    plan: Plan,
    folds: int = 5,
    repeats: int = 2,
    progress: Progress | None = None,
) -> dict[str, Any]:
    if table.find(["source_row"]) is not None:
        raise RegvarError(f"{table.name} is augmented already. Evaluate the file that it was made from.")
    both = zip(table.texts(columns.text), table.labels(columns.label, columns.text), strict=True)
    rows = [(text, label) for text, label in both if label and not text_problem(text)]
    if len(rows) > MAX_ROWS or sum(len(text) for text, _ in rows) > MAX_CHARACTERS:
        raise RegvarError(f"The comparison takes {MAX_ROWS:,} rows and {MAX_CHARACTERS:,} characters. Use a sample.")
    names = spellings([label for _, label in rows])
    if len(names) < 2:
        raise RegvarError(f"The comparison needs two different labels: found {len(names)}. Check the label column.")
    texts, number = [text for text, _ in rows], {key: i for i, key in enumerate(names)}
    y, groups = np.array([number[label_key(label)] for _, label in rows]), near_duplicates(texts)
    distinct = Counter(label for label, _ in set(zip(y.tolist(), groups.tolist(), strict=True)))
    if sum(count >= folds for count in distinct.values()) < 2:
        raise RegvarError(f"The comparison needs two labels with {folds} or more different texts each. Add rows.")

    drafter = model.drafter()  # a sentence's drafts depend on nothing but itself, so the folds share them
    predicted, made = np.zeros((len(CLASSIFIERS), len(METHODS), repeats, len(y)), int), 0
    splits = [(r, *split) for r in range(repeats) for split in _splits(y, groups, folds, plan.seed + r)]
    for k, (repeat, train, test) in enumerate(splits):
        stage = f"Fold {k + 1} of {len(splits)}"
        run = Run(progress=progress and (lambda _, *counts, stage=stage: progress(stage, *counts)))
        own, labels = [texts[i] for i in train], [str(label) for label in y[train]]
        guard = fit_guard(own, labels, plan)
        new, _ = paraphrase_rows(own, labels, guard, lambda: drafter, plan, run)
        copies = [*train, *(train[row.source] for row in new)]  # the control has the same rows, as often
        sets = {
            "none": (own, y[train]),
            "class_weights": (own, y[train]),
            "duplicates": ([texts[i] for i in copies], y[copies]),
            "hydra": ([*own, *(row.text for row in new)], y[copies]),
        }
        made += len(new)
        for m, method in enumerate(METHODS):
            (inputs, targets), tested = sets[method], [texts[i] for i in test]
            weights = "balanced" if method == "class_weights" else None
            x = normalize(drafter.vectors(guard.checkpoint.backbone, [*inputs, *tested]).cpu().numpy())
            predicted[:, m, repeat, test] = _predictions(inputs, targets, tested, x, weights)

    testable = {i: name for i, name in enumerate(names.values()) if distinct[i] > 1}
    return {
        "rows": len(y),
        "rows_without_text_or_label": len(table.frame) - len(y),
        "near_duplicates": len(y) - len(set(groups)),
        "folds": folds,
        "repeats": repeats,
        "new_rows_per_row": made / sum(len(train) for _, train, _ in splits),
        "untestable_labels": [name for i, name in enumerate(names.values()) if i not in testable],
        **gains(y, predicted, groups, testable, plan.seed),
    }


def _splits(y: np.ndarray, groups: np.ndarray, folds: int, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    groups = np.random.default_rng(seed).permutation(groups.max() + 1)[groups]  # so that each repeat deals afresh
    with warnings.catch_warnings(action="ignore"):  # of labels with fewer rows than folds
        return [(a, b) for a, b in StratifiedGroupKFold(folds).split(y, y, groups) if len(b)]


def _predictions(inputs: list[str], y: np.ndarray, tested: list[str], x: np.ndarray, weights: str | None) -> list[Any]:
    """From each of CLASSIFIERS. `x` has the encoder's vectors for `inputs`, then for `tested`."""
    grams = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]", sublinear_tf=True)
    with warnings.catch_warnings(action="ignore"):
        bag = LinearSVC(class_weight=weights, random_state=0).fit(grams.fit_transform(inputs), y)
        dense = LogisticRegression(C=10, class_weight=weights, max_iter=200).fit(x[: len(y)], y)
    return [bag.predict(grams.transform(tested)), dense.predict(x[len(y) :])]
