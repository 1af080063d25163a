"""What Explore shows of a model: everything that any position of the slider needs. static/ only draws it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from regvar.errors import RegvarError
from regvar.methods import BASELINES, METHODS
from regvar.methods.checked import objections
from regvar.pipeline import GRID, SWEEP_OUTPUTS, Analysis, Model, text_problem
from regvar.text import marked

MAX_CHARACTERS = 500
MAX_POINTS = 2000
OPENING_LAMBDA = 1.3
# The slider's stops: the paper's range, 1 to 1.5, has the first half.
STOPS = [round(1 + i / 50, 2) for i in range(26)]
STOPS += [1.6, 1.7, 1.8, 2, 2.2, 2.4, 2.6, 2.8, 3, 3.5, 4, 4.5, 5, 5.5, 6, 7, 8, 9, 10, 11, 12, 14, 16, 18, 20]
SENTIMENT_CHIPS = (
    "The staff were friendly and the food was good.",
    "I like this phone.",
    "The room was a bit dirty.",
    "What a wonderful film!",
    "The battery is terrible.",
    "The train leaves at noon.",
)


def checked(sentence: str) -> str:
    if problem := text_problem(sentence, MAX_CHARACTERS):
        raise RegvarError(f"The sentence {problem}.")
    return sentence


def shortened(text: str) -> str:
    """A long text's beginning stands for it on the sphere."""
    return text if len(text) <= MAX_CHARACTERS else f"{text[: MAX_CHARACTERS - 1]}…"


def _points(model: Model, analyses: Sequence[Analysis]) -> list[dict[str, Any]]:
    places = {name: points.astype(float).round(3).tolist() for name, points in model.place(analyses).items()}
    return [
        {
            "text": a.text,
            "label": a.label,
            "norm": round(a.norm, 2),
            "extreme": a.extreme,
            "at": {name: points[i] for name, points in places.items()},
        }
        for i, a in enumerate(analyses)
    ]


def readings(model: Model, sentences: Sequence[str]) -> list[dict[str, Any]]:
    """For each, the verdict, and at every stop of the slider each head's probability for the sentence's label."""
    return [_reading(model, steps) for steps in model.dilations(sentences, STOPS)]


def _reading(model: Model, steps: list[Analysis]) -> dict[str, Any]:
    own, label = steps[0], model.labels.index(steps[0].label)
    return _points(model, [own])[0] | {
        "probability": own.probability,
        "percentile": own.percentile,
        "note": own.note,
        "steps": [
            {"label": a.label, "extreme": a.extreme, **{head: float(p[label]) for head, p in a.heads.items()}}
            for a in steps
        ],
    }


def paraphrases(model: Model, asked: Sequence[tuple[str, Sequence[float]]], hurried: bool) -> list[dict[str, Any]]:
    """For each sentence and part of the grid: by the place of each λ in it, its paraphrases with the changes marked."""
    requests = [(sentence, lam) for sentence, lams in asked for lam in lams]
    found = dict(zip(requests, model.rewrite(requests, SWEEP_OUTPUTS, 0, hurried=hurried), strict=True))
    return [{str(GRID.index(lam)): _outputs(model, text, found[text, lam]) for lam in lams} for text, lams in asked]


def _outputs(model: Model, sentence: str, analyses: Sequence[Analysis]) -> list[dict[str, Any]]:
    return [point | {"pieces": marked(sentence, point["text"])} for point in _points(model, analyses)]


def compared(model: Model, sentence: str, output: str | None) -> dict[str, Any] | None:
    """A baseline's output, with what the guard makes of it."""
    if output is None or text_problem(output):
        return None
    return _outputs(model, sentence, model.analyze(output))[0] | {"refusal": objections(model, [(sentence, output)])[0]}


def best(model: Model, sentence: str, lam: float) -> dict[str, Any] | None:
    found = model.rewrite([(sentence, lam)], SWEEP_OUTPUTS, 0)[0]
    return _outputs(model, sentence, found)[0] if found else None


def steered(model: Model, sentence: str) -> dict[str, Any] | None:
    (turned,) = model.steer(sentence)
    return _outputs(model, sentence, [turned])[0] if turned else None


def opening(model: Model, examples: Sequence[str]) -> dict[str, Any]:
    """All that the page needs to show a worked example without calling the server."""
    texts = [text for text in dict.fromkeys(examples) if not text_problem(text, MAX_CHARACTERS)]
    if not texts:
        raise RegvarError(f"The sphere needs example sentences of at most {MAX_CHARACTERS} characters: found none.")
    texts = [texts[i] for i in np.random.default_rng(0).permutation(len(texts))[:MAX_POINTS]]
    config = model.checkpoint.orthrus.config
    reviews = config.knows_neutral and model.is_sentiment
    chips = SENTIMENT_CHIPS if reviews else sorted(texts[:40], key=len)[:5]
    axis = np.geomspace(model.threshold / 100, model.threshold * 1000, 121)
    return {
        "labels": model.labels,
        "threshold": model.threshold,
        "kappa": config.kappa,
        "dim": config.dim,
        "population": "review sentences" if reviews else "the training data",
        "prior": {"norms": axis.tolist(), "density": np.gradient(config.prior.norm_cdf(axis)).tolist()},
        "stops": STOPS,
        "grid": GRID,
        "lam": OPENING_LAMBDA,
        "chips": chips,
        "steers": model.steers,
        "methods": {name: (METHODS[name].title, METHODS[name].description) for name in ("hydra", *BASELINES)},
        "examples": _points(model, model.analyze(texts)),
        "reading": readings(model, chips[:1])[0],
        "paraphrases": paraphrases(model, [(chips[0], GRID)], hurried=False)[0],
    }
