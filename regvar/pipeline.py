"""The model that `regvar.load()` and `regvar.train()` return."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from numbers import Integral, Real
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from regvar.errors import RegvarError
from regvar.models.checkpoint import Checkpoint, shipped_checkpoint
from regvar.models.drafting import Drafter
from regvar.models.language import is_english
from regvar.models.orthrus import sup_norm
from regvar.models.passages import by_sentence
from regvar.models.rewriter import Request, Rewriter
from regvar.models.threads import side_by_side
from regvar.models.turning import turn

MAX_CHARACTERS = 50_000
MAX_LAMBDA = 20
MAX_OUTPUTS = 20
GRID = (1.1, 1.3, 1.5, 3.0, 8.0, 20.0)
SWEEP_OUTPUTS = 3
NEUTRAL, NOT_ENGLISH = "no clear sentiment", "not English"
SUMMARY = ("text", "norm", "extreme", "label", "probability")
ANALYSIS_CHUNK = 2048  # texts at a time, which bounds memory
REWRITE_CHARACTERS = 6000  # likewise

Item = TypeVar("Item")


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
        self.is_sentiment = checkpoint.orthrus.config.is_sentiment
        self.threshold = checkpoint.orthrus.threshold
        self.steers = bool(checkpoint.hydra and checkpoint.hydra.config.turns)

    def analyze(self, texts: Iterable[str]) -> list[Analysis]:
        texts = _checked(texts)
        return self._analyses(texts, self.checkpoint.backbone(texts), [1.0] * len(texts))

    def summaries(self, texts: Sequence[str]) -> Iterator[dict[str, Any]]:
        """`Analysis.summary` for any number of texts, in bounded memory. An unusable one gets nulls and a note."""
        for chunk in _chunks(texts, ANALYSIS_CHUNK):
            analyses = iter(self.analyze([text for text in chunk if not text_problem(text)]))
            for text in chunk:
                if problem := text_problem(text):
                    yield dict.fromkeys(SUMMARY) | {"text": text, "note": f"the text {problem}"}
                else:
                    yield next(analyses).summary()

    def codes(self, texts: Iterable[str], progress: Callable[[int], None] | None = None) -> pd.DataFrame:
        """For each text: row (from 1), text, label, region, norm, and z as z0, z1, ... An unusable one gets blanks."""
        texts = [texts] if isinstance(texts, str) else list(texts)
        usable = [i for i, text in enumerate(texts) if not text_problem(text)]
        z = np.full((len(texts), self.checkpoint.orthrus.config.dim), np.nan)
        facts: list[tuple[Any, ...]] = [(None, None, np.nan)] * len(texts)
        for rows in _chunks(usable, ANALYSIS_CHUNK):
            for i, a in zip(rows, self.analyze([texts[i] for i in rows]), strict=True):
                z[i], facts[i] = a.z, (a.label, "extreme" if a.extreme else "bulk", a.norm)
            if progress:
                progress(rows[-1] + 1)
        frame = pd.DataFrame(facts, columns=["label", "region", "norm"]).join(pd.DataFrame(z).add_prefix("z"))
        return pd.DataFrame({"row": range(1, len(texts) + 1), "text": texts}).join(frame)

    def dilate(self, text: str, lams: Iterable[float]) -> list[Analysis]:
        """The analysis of λ·z for each λ. The plain MLP is given λ·x."""
        return self.dilations([text], lams)[0]

    def dilations(self, texts: Sequence[str], lams: Iterable[float]) -> list[list[Analysis]]:
        """`dilate` for several texts, which are encoded together."""
        lams, vectors = [checked_lambda(lam) for lam in lams], self.checkpoint.backbone(_checked(texts))
        return [
            self._analyses([text] * len(lams), x.expand(len(lams), -1), lams)
            for text, x in zip(texts, vectors, strict=True)
        ]

    def paraphrase(self, texts: Iterable[str], lam: float = 1.3, n: int = 1, seed: int = 0) -> list[list[Paraphrase]]:
        """For each text, at most `n` paraphrases that passed the guard, best first."""
        lam, n = checked_lambda(lam), checked_count(n)
        requests = [(text, lam) for text in _checked(texts, blanks=True)]
        return [
            [Paraphrase(a.text, lam, a.label, a.norm) for a in found]
            for chunk in batches(requests, [len(text) for text, _ in requests])
            for found in self.rewrite(chunk, n, seed)
        ]

    def sweep(self, text: str, n: int = SWEEP_OUTPUTS, seed: int = 0) -> dict[float, list[Paraphrase]]:
        """Paraphrases for each λ of the page's grid."""
        _checked([text], blanks=True)
        outputs = self.rewrite([(text, lam) for lam in GRID], checked_count(n), seed, hurried=True)
        return {
            lam: [Paraphrase(a.text, lam, a.label, a.norm) for a in found]
            for lam, found in zip(GRID, outputs, strict=True)
        }

    def steer(self, texts: Iterable[str], seed: int = 0) -> list[Analysis | None]:
        """For each text, what Hydra writes once its code is moved to the other label's cone. That is no paraphrase."""
        if not self.steers:
            raise RegvarError(
                "Steering needs sentiment labels, and a decoder trained for them by `regvar train hydra`."
            )
        sources, steered = self.analyze(texts), []
        for batch in batches(sources, [len(source.text) for source in sources]):
            others = [(a.text, 1 - self.labels.index(a.label)) for a in batch]
            drafts = by_sentence(others, lambda parts: turn(self.drafter(), parts, int(seed)))
            written = iter(self.analyze(chain(*drafts)))
            for source, own in zip(batch, drafts, strict=True):
                turned = [a for a in islice(written, len(own)) if a.label != source.label]
                steered.append(turned[0] if turned else None)
        return steered

    def rewrite(
        self, requests: Sequence[Request], n: int, seed: int, drafter: Drafter | None = None, hurried: bool = False
    ) -> list[list[Analysis]]:
        """Behind `paraphrase` and `sweep`: for each checked text and λ, the analyses of its paraphrases.

        Models that borrow one decoder may share a `drafter`, and so its work. `hurried` is as in `Rewriter`.
        """
        drafter = drafter or self.drafter()
        rewriter = Rewriter(drafter, self.checkpoint, sober=not self.is_sentiment)
        write = partial(rewriter.rewrite, n=n, seed=int(seed), hurried=hurried)
        written = by_sentence(requests, write if hurried else partial(side_by_side, write))  # in a hurry, λs borrow
        drafts = [(text, found) for (text, _), found in zip(requests, written, strict=True)]
        texts = list({text: None for source, found in drafts if found for text in (source, *found)})
        x = drafter.vectors(self.checkpoint.backbone, texts)
        of = dict(zip(texts, self._analyses(texts, x, [1.0] * len(texts)), strict=True))
        return [[of[text] for text in found if of[text].label == of[source].label] for source, found in drafts]

    def drafter(self) -> Drafter:
        """Without a decoder of its own, a model borrows the shipped one and guards it with its own classifier."""
        return Drafter(self.checkpoint if self.checkpoint.hydra else shipped_checkpoint())

    def place(self, analyses: Sequence[Analysis]) -> dict[str, np.ndarray]:
        """The angles as unit vectors in three dimensions, (len(analyses), 3), under each of the sphere's maps."""
        z = np.array([analysis.z for analysis in analyses], np.float32).reshape(-1, self.checkpoint.orthrus.config.dim)
        return {name: points.numpy() for name, points in self.checkpoint.sphere.place(torch.from_numpy(z)).items()}

    def save(self, folder: str | Path) -> None:
        self.checkpoint.save(Path(folder))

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


def _chunks(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def batches(items: Sequence[Item], lengths: Sequence[int]) -> Iterator[list[Item]]:
    """The items in order, as many at a time as are worth rewriting together. `lengths` are in characters."""
    batch: list[Item] = []
    size = 0
    for item, length in zip(items, lengths, strict=True):
        batch.append(item)
        size += max(length, 40)
        if size >= REWRITE_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def text_problem(text: object, limit: int = MAX_CHARACTERS) -> str | None:
    """What is wrong with a text, worded to follow "The text"."""
    if not isinstance(text, str):
        return f"is not a string but {type(text).__name__}"
    if len(text) > limit:
        return f"is past the limit of {limit:,} characters"
    if re.search(r"[\ud800-\udfff]", text):
        return "has half of a Unicode surrogate pair"
    return None if text.strip() else "is empty"


def _checked(texts: Iterable[str], blanks: bool = False) -> list[str]:
    texts = [texts] if isinstance(texts, str) else list(texts)
    for i, text in enumerate(texts):
        if (problem := text_problem(text)) and not (blanks and problem == "is empty"):
            raise RegvarError(f"The text{f' at index {i}' if len(texts) > 1 else ''} {problem}.")
    return texts


def checked_lambda(lam: float) -> float:
    if not (isinstance(lam, Real) and 1 <= float(lam) <= MAX_LAMBDA):
        raise RegvarError(f"λ must be a number from 1 to {MAX_LAMBDA}: got {lam!r}.")
    return float(lam)


def checked_count(n: int) -> int:
    if not (isinstance(n, Integral) and 1 <= n <= MAX_OUTPUTS):
        raise RegvarError(f"n must be a whole number from 1 to {MAX_OUTPUTS}: got {n!r}.")
    return int(n)
