"""A table in, a larger table out. New rows carry their source's label, so a guard that knows the labels checks them."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import zip_longest
from pathlib import Path

from regvar.data.extension import NewRow, extended
from regvar.data.table import ADDED_COLUMNS, Columns, Table
from regvar.data.writer import write_table
from regvar.errors import RegvarError
from regvar.files import Journal
from regvar.methods import find_method, load_baseline
from regvar.methods.checked import baseline_rows
from regvar.models.drafting import Drafter
from regvar.models.passages import Passage
from regvar.pipeline import Model, batches, checked_count, checked_lambda, text_problem
from regvar.report import LabelCount, Report, Shortfall
from regvar.text import fingerprint, label_key, spellings
from regvar.training.loop import Progress, Run, digest
from regvar.training.orthrus import Labelled, train_orthrus
from regvar.training.recipes import RECIPES

MAX_DISAGREEMENT = 0.25  # above it, labels with the checkpoint's names mean something else, as in a medical test


@dataclass(frozen=True)
class Plan:
    n: int = 4
    lam: float = 1.3
    max_lam: float | None = None  # with it, each row draws its λ from `lam` to this
    seed: int = 0
    extremes_only: bool = False
    balance: bool = False
    method: str = "hydra"
    unguarded: bool = False

    def __post_init__(self) -> None:
        checked_count(self.n)
        if not find_method(self.method).baseline and self.method != "hydra":
            raise RegvarError(f"The method {self.method} makes no new rows. Choose another.")
        if self.unguarded and self.method == "hydra":
            raise RegvarError("Hydra's search cannot do without the guard. Choose another method, or keep the guard.")
        if checked_lambda(self.lam) > checked_lambda(self.lam if self.max_lam is None else self.max_lam):
            raise RegvarError(f"The range of λ runs backwards, from {self.lam:g} to {self.max_lam:g}. Swap its ends.")

    def described(self) -> str:
        """The method, with what it runs on. A baseline that cannot run says here what it needs."""
        method = find_method(self.method)
        return f"{method.title} ({load_baseline(self.method).details})" if method.baseline else method.title

    def lam_for(self, text: str) -> float:
        if not find_method(self.method).uses_lambda:
            return 1.0
        if self.max_lam is None:
            return float(self.lam)
        drawn = round(random.Random(f"{self.seed} {text}").uniform(self.lam, self.max_lam), 2)
        return min(max(drawn, self.lam), self.max_lam)


def augment_table(table: Table, columns: Columns, model: Model, plan: Plan, run: Run) -> tuple[list[NewRow], Report]:
    for name in ADDED_COLUMNS:
        if table.find([name]) is not None:
            raise RegvarError(f'{table.name} already has the column "{name}". Augment the original, or rename it.')
    text, label = table.positions(columns)
    texts, labels = table.cells(text), None if label is None else table.cells(label)
    if plan.balance and labels is None:
        raise RegvarError(f"Filling up rare labels needs labels, and {table.name} has none. Pass --label-column.")
    method = plan.described()
    guard = model if labels is None or plan.unguarded else _guard(texts, labels, model, plan, run.progress)
    new, reasons = paraphrase_rows(texts, labels, guard, model.drafter, plan, run)
    names = (table.header[text], None if label is None else table.header[label])
    return new, _report(labels or [""] * len(texts), new, reasons, plan, names, guard is not model, method)


def augment_file(
    table: Table, output: Path, columns: Columns, model: Model, plan: Plan, progress: Progress | None
) -> Report:
    """Its work so far is kept beside `output`, so a killed run goes on from there."""
    state = output.with_name(f".{output.name}.resume")
    new, report = augment_table(table, columns, model, plan, Run(state, progress))
    write_table(extended(table, columns, new), output)
    state.unlink(missing_ok=True)
    return report


def fit_guard(texts: Sequence[str], labels: Sequence[str], plan: Plan, progress: Progress | None = None) -> Model:
    """The `quick` recipe, made to fit the rows closely and to give a rare label as much say as a common one.

    Its cross-fitting, four fifths of its cost, matters only for telling who is extreme.
    """
    recipe = replace(RECIPES["quick"], teacher=50.0, balanced=True, seed=plan.seed)
    if not plan.extremes_only:
        recipe = replace(recipe, calibration="training")
    usable = ["" if text_problem(text) else text for text in texts]
    shown = progress and (lambda stage, done, total, _: progress(f"Fitting the guard: {stage}", done, total, {}))
    return Model(train_orthrus(Labelled(usable, labels), recipe, Run(progress=shown)))


def _guard(texts: list[str], labels: list[str], model: Model, plan: Plan, progress: Progress | None) -> Model:
    """The checkpoint if the labels are its own, or else an Orthrus fitted on the file."""
    rows = [(text, label) for text, label in zip(texts, labels, strict=True) if label and not text_problem(text)]
    keys = {label_key(label) for _, label in rows}
    if keys <= set(map(label_key, model.labels)):
        sample = random.Random(0).sample(rows, min(len(rows), 500))
        verdicts = zip(model.analyze([text for text, _ in sample]), sample, strict=True)
        wrong = [label_key(a.label) != label_key(label) for a, (_, label) in verdicts if Passage.of(a.text).sentences()]
        if len(keys) < 2 or sum(wrong) <= max(MAX_DISAGREEMENT * len(wrong), 2):
            return model
    if len(keys) == 1:
        raise RegvarError(
            f'Every row has the label "{rows[0][1]}", so no guard can learn to protect it. '
            "Add rows with other labels, or pass --unlabelled."
        )
    return fit_guard(texts, labels, plan, progress)


def paraphrase_rows(
    texts: Sequence[str],
    labels: Sequence[str] | None,
    guard: Model,
    drafter: Callable[[], Drafter],
    plan: Plan,
    run: Run,
) -> tuple[list[NewRow], dict[int, str]]:
    """The new rows, none like another row of the table; and for each row with fewer than `plan.n`, why."""
    keys = [label_key(label) for label in labels] if labels else None
    room = _room(keys) if keys and plan.balance else None
    reasons = _obstacles(texts, keys, guard, plan)
    rows = [i for i in range(len(texts)) if i not in reasons and not (room and keys and not room[keys[i]])]

    job = digest(
        asdict(plan), plan.described(), [texts[i] for i in rows], labels, guard.labels, guard.checkpoint.training
    )
    outputs: list[list[str]] = []
    with Journal(run.state, job) as journal:
        for batch in batches(rows, [len(texts[i]) for i in rows]):
            if run.progress:
                run.progress("Writing", len(outputs), len(rows), {})
            if (found := journal.recall()) is None:
                requests = [(texts[i], plan.lam_for(texts[i])) for i in batch]
                if plan.method == "hydra":
                    found = [[a.text for a in made] for made in guard.rewrite(requests, plan.n, plan.seed, drafter())]
                else:
                    found = baseline_rows(plan.method, None if plan.unguarded else guard, requests, plan.n, plan.seed)
                journal.record(found)
            outputs += found
    if run.progress and rows:
        run.progress("Writing", len(rows), len(rows), {})

    # Everyone's best paraphrase is taken before anyone's second, so that a label is filled from all of its rows.
    seen, new = set(map(fingerprint, texts)), []
    for rank in zip_longest(*outputs):
        for i, text in zip(rows, rank, strict=True):
            if text is None or (room and keys and room[keys[i]] <= 0):
                continue
            if fingerprint(text) in seen:
                reasons[i] = "its other paraphrases are in the table already"
                continue
            seen.add(fingerprint(text))
            new.append(NewRow(i, text, plan.lam_for(texts[i])))
            if room and keys:
                room[keys[i]] -= 1
    for i, found in zip(rows, outputs, strict=True):
        if len(found) < plan.n:
            failure = "was written" if plan.unguarded else "passed the guard"
            reasons.setdefault(i, f"no {'other ' if found else ''}paraphrase {failure}")
    if room and keys:
        reasons = {i: reason for i, reason in reasons.items() if not keys[i] or room[keys[i]] > 0}
    return sorted(new, key=lambda row: row.source), reasons


def _room(keys: Sequence[str]) -> dict[str, int]:
    """How many rows each label lacks of the most common one."""
    counts = Counter(filter(None, keys))
    return {"": 0} | {key: max(counts.values()) - count for key, count in counts.items()}


def _obstacles(texts: Sequence[str], keys: Sequence[str] | None, guard: Model, plan: Plan) -> dict[int, str]:
    """The rows that are not to be paraphrased, each with the reason."""
    reasons, seen = {}, set()
    for i, (text, verdict) in enumerate(zip(texts, guard.summaries(texts), strict=True)):
        if problem := text_problem(text) or Passage.of(text).obstacle():
            reasons[i] = f"the text {problem}"
        elif keys and not keys[i]:
            reasons[i] = "it has no label"
        elif keys and not plan.unguarded and keys[i] != label_key(verdict["label"]):
            reasons[i] = "the guard gives it another label, so check it"
        elif plan.extremes_only and not verdict["extreme"]:
            reasons[i] = "it is not extreme"
        elif fingerprint(text) in seen:
            reasons[i] = "it repeats an earlier row"
        else:
            seen.add(fingerprint(text))
    return reasons


def _report(
    labels: list[str],
    new: list[NewRow],
    reasons: dict[int, str],
    plan: Plan,
    columns: tuple[str, str | None],
    fitted: bool,
    method: str,
) -> Report:
    made, keys = Counter(row.source for row in new), [label_key(label) for label in labels]
    rows, covered, added = Counter(keys), Counter(keys[i] for i in made), Counter(keys[row.source] for row in new)
    wanted = _room(keys) if plan.balance else {key: plan.n * count for key, count in rows.items()}
    return Report(
        *columns,
        fitted_guard=fitted,
        n=plan.n,
        rows=len(labels),
        covered=len(made),
        made=len(new),
        labels={
            name: LabelCount(rows[key], covered[key], added[key], wanted[key])
            for key, name in spellings(labels).items()
        },
        shortfalls=[Shortfall(i + 1, made[i], reason) for i, reason in sorted(reasons.items())],
        method=method,
        guarded=not plan.unguarded,
    )
