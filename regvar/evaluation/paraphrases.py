"""Measures of a paraphraser, on its best output for each source."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from regvar.evaluation import judges
from regvar.evaluation.shares import share, summed_up
from regvar.methods.own import hydra
from regvar.pipeline import Analysis, Model
from regvar.text import change, fingerprint, new_words

Pair = tuple[str, str]


@dataclass(frozen=True)
class Judge:
    """Asks the models in `judges`. `cached(name, items, compute)` may keep their answers."""

    cached: Callable[[str, Any, Callable[[], Any]], Any] = lambda name, items, compute: compute()
    meaning: bool = True  # the slow one

    def ask(self, question: Callable[[Any], Any], items: Sequence[Any]) -> Any:
        return self.cached(question.__name__, items, lambda: question(items))


def paraphrases(
    model: Model, sources: Sequence[Analysis], labels: Sequence[str], lam: float, judged: bool, seed: int
) -> dict[str, Any]:
    texts = [source.text for source in sources]
    return measures(model, texts, labels, hydra(model, texts, [lam] * len(texts), seed), Judge() if judged else None)


def measures(
    model: Model, texts: Sequence[str], labels: Sequence[str], outputs: Sequence[str | None], judge: Judge | None
) -> dict[str, Any]:
    made = [(text, output, label) for text, output, label in zip(texts, outputs, labels, strict=True) if output]
    report = {"covered": share(map(bool, outputs))}
    if not made:
        return report
    sources, written, gold = zip(*made, strict=True)
    pairs = list(zip(sources, written, strict=True))
    if judge and model.is_sentiment:
        verdicts = zip(judge.ask(judges.sentiments, sources), judge.ask(judges.sentiments, written), gold, strict=True)
        report["label_kept"] = share(new == label for old, new, label in verdicts if old == label)
    if judge and judge.meaning:
        report["meaning_kept"] = share(judge.ask(judges.same_meaning, pairs))
    norms = zip(model.analyze(sources), model.analyze(written), strict=True)
    return report | {
        "copies": share(fingerprint(a) == fingerprint(b) for a, b in pairs),
        "change": summed_up([change(a, b) for a, b in pairs], np.mean),
        "new_words": summed_up([new_words(a, b) for a, b in pairs], np.mean),
        "median_norm_ratio": summed_up([b.norm / a.norm for a, b in norms], np.median),
    }
