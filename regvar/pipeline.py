"""The model that `regvar.load()` and `regvar.train()` return."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from regvar.errors import RegvarError
from regvar.models.checkpoint import Checkpoint, load_checkpoint
from regvar.models.language import is_english
from regvar.models.orthrus import sup_norm
from regvar.models.rewriter import Request, Rewriter
from regvar.text import fingerprint, sentences

MAX_CHARACTERS = 50_000
MAX_SENTENCE_CHARACTERS = 1000  # past the decoder's limit in tokens, even with a long link in it
MAX_LAMBDA = 20
MAX_OUTPUTS = 20
GRID = (1.1, 1.3, 1.5, 3.0, 8.0, 20.0)
NEUTRAL, NOT_ENGLISH = "no clear sentiment", "not English"
SUMMARY = ("text", "norm", "extreme", "label", "probability")
ANALYSIS_CHUNK, PARAPHRASE_CHUNK = 2048, 256  # texts at a time, which bounds memory


@dataclass(frozen=True, eq=False)
class Analysis:
    text: str
    z: np.ndarray = field(repr=False)
    angle: np.ndarray = field(repr=False)  # z / norm
    norm: float  # the sup norm of z
    threshold: float
    extreme: bool
    label: str
    probability: float  # of `label`
    note: str | None  # why the label should not be trusted, if so: NEUTRAL or NOT_ENGLISH
    percentile: float  # the share of the calibration sentences that the prior puts below this norm
    heads: dict[str, np.ndarray] = field(repr=False)  # "ext", "bulk", "plain": probabilities, as in Model.labels

    def summary(self) -> dict[str, Any]:
        """The JSON object of `regvar analyze` and of /analyze."""
        fields = {name: getattr(self, name) for name in SUMMARY}
        return fields | ({"note": self.note} if self.note else {})


@dataclass(frozen=True)
class Paraphrase:
    text: str
    lam: float
    label: str
    norm: float


class Model:
    """Orthrus and Hydra behind one interface. Threads may share it."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        self.labels = list(checkpoint.orthrus.config.labels)
        self.is_sentiment = self.labels == ["negative", "positive"]
        self.threshold = checkpoint.orthrus.threshold

    def analyze(self, texts: Iterable[str]) -> list[Analysis]:
        return self._undilated(_checked(texts))

    def summaries(self, texts: Sequence[str]) -> Iterator[dict[str, Any]]:
        """`Analysis.summary` for any number of texts, in bounded memory. An unusable one gets nulls and a note."""
        for chunk in _chunks(texts, ANALYSIS_CHUNK):
            analyses = iter(self.analyze([text for text in chunk if not text_problem(text)]))
            for text in chunk:
                if problem := text_problem(text):
                    yield dict.fromkeys(SUMMARY) | {"text": text, "note": f"the text {problem}"}
                else:
                    yield next(analyses).summary()

    def dilate(self, text: str, lams: Iterable[float]) -> list[Analysis]:
        """The analysis of λ·z for each λ. The plain MLP is given λ·x."""
        lams = [_checked_lambda(lam) for lam in lams]
        x = self.checkpoint.backbone(_checked([text]))
        return self._analyses([text] * len(lams), x.expand(len(lams), -1), lams)

    def paraphrase(self, texts: Iterable[str], lam: float = 1.3, n: int = 1, seed: int = 0) -> list[list[Paraphrase]]:
        """For each text, at most `n` paraphrases that passed the guard, best first."""
        lam = _checked_lambda(lam)
        chunks = _chunks(_checked(texts, blanks=True), PARAPHRASE_CHUNK)
        return [found for chunk in chunks for found in self._paraphrases([(text, lam) for text in chunk], n, seed)]

    def sweep(self, text: str, n: int = 3, seed: int = 0) -> dict[float, list[Paraphrase]]:
        """Paraphrases for each λ of the page's grid."""
        _checked([text], blanks=True)
        return dict(zip(GRID, self._paraphrases([(text, lam) for lam in GRID], n, seed), strict=True))

    def place(self, analyses: Sequence[Analysis]) -> dict[str, np.ndarray]:
        """The angles as unit vectors in three dimensions, (len(analyses), 3), under each of the sphere's maps."""
        z = np.array([analysis.z for analysis in analyses], np.float32).reshape(-1, self.checkpoint.orthrus.config.dim)
        return {name: points.numpy() for name, points in self.checkpoint.sphere.place(torch.from_numpy(z)).items()}

    def save(self, folder: str | Path) -> None:
        self.checkpoint.save(Path(folder))

    def _undilated(self, texts: list[str]) -> list[Analysis]:
        return self._analyses(texts, self.checkpoint.backbone(texts), [1.0] * len(texts))

    def _analyses(self, texts: list[str], x: Tensor, lams: list[float]) -> list[Analysis]:
        orthrus, lam = self.checkpoint.orthrus, x.new_tensor(lams)[:, None]
        codes = lam * orthrus.code(x)
        logits = {
            "ext": orthrus.ext_logits(codes),
            "bulk": orthrus.bulk_logits(codes),
            "plain": orthrus.plain_logits(x, lam),
        }
        heads = {name: values.softmax(dim=1).cpu().numpy() for name, values in logits.items()}
        extreme, neutral = orthrus.is_extreme(codes).tolist(), (orthrus.neutral_logits(x) > 0).tolist()
        z, norms = codes.cpu().numpy(), sup_norm(codes).tolist()
        percentiles = orthrus.config.prior.norm_cdf(norms).tolist()
        english = {text: is_english(text) for text in set(texts)}
        analyses = []
        for i, text in enumerate(texts):
            probabilities = heads["ext" if extreme[i] else "bulk"][i]
            analyses.append(
                Analysis(
                    text=text,
                    z=z[i],
                    angle=z[i] / norms[i],
                    norm=norms[i],
                    threshold=self.threshold,
                    extreme=extreme[i],
                    label=self.labels[probabilities.argmax()],
                    probability=float(probabilities.max()),
                    note=NOT_ENGLISH if not english[text] else NEUTRAL if neutral[i] else None,
                    percentile=percentiles[i],
                    heads={name: values[i] for name, values in heads.items()},
                )
            )
        return analyses

    @cached_property
    def _rewriter(self) -> Rewriter:
        """Without a decoder of its own, a model borrows the shipped one and guards it with its own classifier."""
        writer = self.checkpoint if self.checkpoint.hydra else load_checkpoint()
        assert writer.hydra
        return Rewriter(writer.hydra, writer, self.checkpoint)

    def _paraphrases(self, requests: list[Request], n: int, seed: int) -> list[list[Paraphrase]]:
        """A text is rewritten sentence by sentence; a sentence that has no paraphrase stays as it was."""
        if not (isinstance(n, Integral) and 1 <= n <= MAX_OUTPUTS):
            raise RegvarError(f"n must be a whole number from 1 to {MAX_OUTPUTS}: got {n!r}.")
        pieces = {text: sentences(text) for text, _ in requests}
        wanted = [(s.strip(), lam) for text, lam in requests for s in pieces[text] if _rewritable(s)]
        options = self._rewriter.rewrite(wanted, int(n), int(seed))
        drafts = [list(_assembled(pieces[text], lam, options)) for text, lam in requests]
        sources = [text for text, _ in requests]
        involved = dict.fromkeys(text for text in chain(sources, *drafts) if text.strip())
        analyses = {analysis.text: analysis for analysis in self._undilated(list(involved))}
        return [
            [
                Paraphrase(a.text, lam, a.label, a.norm)
                for a in map(analyses.__getitem__, found)
                if a.label == analyses[text].label
            ]
            for (text, lam), found in zip(requests, drafts, strict=True)
        ]


def _chunks(texts: Sequence[str], size: int) -> Iterator[Sequence[str]]:
    return (texts[start : start + size] for start in range(0, len(texts), size))


def _rewritable(sentence: str) -> bool:
    return len(sentence) <= MAX_SENTENCE_CHARACTERS and any(map(str.isalpha, sentence)) and is_english(sentence)


def _assembled(pieces: list[str], lam: float, options: dict[Request, list[str]]) -> Iterator[str]:
    choices = [options.get((piece.strip(), lam), []) for piece in pieces]
    seen = {fingerprint("".join(pieces))}
    for k in range(max(map(len, choices), default=0)):
        parts = [p.replace(p.strip(), c[k % len(c)], 1) if c else p for p, c in zip(pieces, choices, strict=True)]
        if fingerprint(text := "".join(parts).strip()) not in seen:
            seen.add(fingerprint(text))
            yield text


def text_problem(text: object, limit: int = MAX_CHARACTERS) -> str | None:
    """What is wrong with a text, worded to follow "The text"."""
    if not isinstance(text, str):
        return f"is not a string but {type(text).__name__}"
    if len(text) > limit:
        return f"has {len(text):,} characters, past the limit of {limit:,}"
    if re.search(r"[\ud800-\udfff]", text):
        return "has half of a Unicode surrogate pair"
    return None if text.strip() else "is empty"


def _checked(texts: Iterable[str], blanks: bool = False) -> list[str]:
    texts = [texts] if isinstance(texts, str) else list(texts)
    for i, text in enumerate(texts):
        if (problem := text_problem(text)) and not (blanks and problem == "is empty"):
            raise RegvarError(f"The text{f' at index {i}' if len(texts) > 1 else ''} {problem}.")
    return texts


def _checked_lambda(lam: float) -> float:
    if not (isinstance(lam, Real) and 1 <= float(lam) <= MAX_LAMBDA):
        raise RegvarError(f"λ must be a number from 1 to {MAX_LAMBDA}: got {lam!r}.")
    return float(lam)
