"""Measures of Hydra at one λ, on the best output for each source."""

from collections.abc import Sequence
from statistics import mean, median
from typing import Any

from regvar.evaluation.judges import same_meaning, sentiments
from regvar.evaluation.shares import share
from regvar.pipeline import Analysis, Model
from regvar.text import change, fingerprint, new_words


def paraphrases(
    model: Model, sources: Sequence[Analysis], labels: Sequence[str], lam: float, judged: bool, seed: int
) -> dict[str, Any]:
    outputs = model.paraphrase([source.text for source in sources], lam, seed=seed)
    made = [(source, found[0], label) for source, found, label in zip(sources, outputs, labels, strict=True) if found]
    pairs = [(source.text, output.text) for source, output, _ in made]
    report = {"covered": share(map(bool, outputs))}
    if not made:
        return report
    if judged and model.is_sentiment:
        before, after = (sentiments(texts) for texts in zip(*pairs, strict=True))
        gold = [label for _, _, label in made]
        report["label_kept"] = share(
            new == label for old, new, label in zip(before, after, gold, strict=True) if old == label
        )
    if judged:
        report["meaning_kept"] = share(same_meaning(pairs))
    return report | {
        "copies": share(fingerprint(a) == fingerprint(b) for a, b in pairs),
        "change": {"value": mean(change(a, b) for a, b in pairs), "n": len(pairs)},
        "new_words": {"value": mean(new_words(a, b) for a, b in pairs), "n": len(pairs)},
        "median_norm_ratio": {"value": median(out.norm / source.norm for source, out, _ in made), "n": len(pairs)},
    }
