"""Puts any method's outputs through regvar's guard."""

from collections.abc import Sequence
from itertools import chain

from regvar.methods import METHODS, load_baseline
from regvar.models.guard import refusals
from regvar.models.passages import by_sentence
from regvar.models.rewriter import Request
from regvar.pipeline import Model
from regvar.text import fingerprint

TRIES = 3  # for each output that is asked of a method with seeds


def objections(model: Model, pairs: Sequence[tuple[str, str]]) -> list[str | None]:
    """For each (source, output), why the guard refuses it, or None."""
    reasons = refusals(pairs)
    texts = list({text: None for pair, reason in zip(pairs, reasons, strict=True) if not reason for text in pair})
    label = {a.text: a.label for a in model.analyze(texts)}
    return [
        reason or (None if label[a] == label[b] else "label") for (a, b), reason in zip(pairs, reasons, strict=True)
    ]


def baseline_rows(name: str, guard: Model | None, requests: Sequence[Request], n: int, seed: int) -> list[list[str]]:
    """At most `n` distinct outputs for each text and λ. As with Hydra, a text is rewritten sentence by sentence."""
    drafts = by_sentence(requests, lambda parts: _sentences(name, guard, parts, n, seed))
    if not guard:
        return drafts
    label = {a.text: a.label for a in guard.analyze({*(text for text, _ in requests), *chain(*drafts)})}
    return [[d for d in own if label[d] == label[text]] for (text, _), own in zip(requests, drafts, strict=True)]


def _sentences(name: str, guard: Model | None, requests: list[Request], n: int, seed: int) -> dict[Request, list[str]]:
    baseline = load_baseline(name)
    found: dict[Request, dict[str, str]] = {request: {} for request in requests}
    for attempt in range(TRIES * n if METHODS[name].random else 1):
        if not (lacking := [request for request, outputs in found.items() if len(outputs) < n]):
            break
        written = baseline.rewrite([text for text, _ in lacking], [lam for _, lam in lacking], seed * 100 + attempt)
        made = [
            (r, out) for r, out in zip(lacking, written, strict=True) if out and fingerprint(out) != fingerprint(r[0])
        ]
        reasons = objections(guard, [(r[0], out) for r, out in made]) if guard else [None] * len(made)
        for (request, output), reason in zip(made, reasons, strict=True):
            if not reason:
                found[request].setdefault(fingerprint(output), output)
    return {request: list(outputs.values()) for request, outputs in found.items()}
