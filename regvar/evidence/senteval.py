"""The random-encoder paper's experiment: untrained encoders, and regvar's own, on SentEval's tasks."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch import Tensor

from regvar.data.senteval import TASKS, Task, read_task
from regvar.errors import RegvarError
from regvar.evidence.probes import Protocol, features, probe
from regvar.evidence.records import Steps
from regvar.models.checkpoint import shipped_checkpoint, shipped_digest
from regvar.models.random_encoders import RandomEncoder
from regvar.models.random_settings import RandomSettings
from regvar.models.word_vectors import WordVectors
from regvar.training.loop import digest

RANDOM = {
    "boe-mean": RandomSettings("boe", "mean"),
    "boe": RandomSettings("boe"),
    "borep": RandomSettings("borep"),
    "borep-relu": RandomSettings("borep-relu"),
    "esn": RandomSettings("esn", spread=0.03),  # at 0.1 its features saturate the relatedness head
    "bilstm": RandomSettings("bilstm"),
}
ENCODERS = (*RANDOM, "encoder", "z")
REPEATED = ("boe-mean", "boe", "borep")  # cheap enough for several seeds
COSTLY = ("esn", "bilstm", "encoder", "z")
SWEPT = ("CR", "TREC")


@dataclass(frozen=True)
class Design:
    tasks: Sequence[str] = tuple(TASKS)
    encoders: Sequence[str] = ENCODERS
    dim: int = 4096
    sweep: Sequence[int] = (512, 1024, 2048, 4096, 8192, 12_288, 24_576)
    seeds: int = 3  # for REPEATED
    other_seeds: int = 1
    most_rows: int | None = 20_000  # of a task's training rows, for COSTLY. Only SST2 has more
    protocol: Protocol = field(default_factory=Protocol)

    def whole(self) -> "Design":
        """With nothing cut."""
        return replace(self, seeds=5, other_seeds=5, most_rows=None, protocol=Protocol(inner_folds=10))

    def quick(self) -> "Design":
        return replace(self, dim=64, sweep=(16, 64), seeds=1, protocol=Protocol(2, 1, 2))


def senteval(folder: Path, vectors: str | None, design: Design, steps: Steps) -> dict[str, Any]:
    if unknown := set(design.encoders) - set(ENCODERS):
        raise RegvarError(f'There is no encoder "{min(unknown)}": choose from {", ".join(ENCODERS)}.')
    tasks = {name: read_task(name, folder) for name in design.tasks}
    source = RandomSettings("boe", vectors=vectors or RandomSettings.vectors).pinned()
    scorer = _Scorer(tasks, source, design, steps)

    def scores(encoder: str, dim: int, seeds: int, names: Sequence[str]) -> dict[str, list[float]]:
        found: dict[str, list[float]] = {name: [] for name in names}
        for done, (seed, name) in enumerate((seed, name) for seed in range(seeds) for name in names):
            found[name].append(scorer.score(encoder, dim, seed, name))
            steps.tell(f"{encoder} ({dim:,})" if dim != design.dim else encoder, done + 1, seeds * len(names))
        return found

    table = {
        encoder: scores(encoder, design.dim, design.seeds if encoder in REPEATED else design.other_seeds, list(tasks))
        for encoder in design.encoders
    }
    swept = [name for name in SWEPT if name in tasks and "borep" in design.encoders]
    return {
        "design": asdict(design),
        "vectors": {"name": Path(source.vectors).name, "sha256": source.sha256, "width": scorer.words().table.shape[1]},
        "tasks": {
            name: {"rows": len(task.rows), "unknown_words": scorer.unknown(task)} for name, task in tasks.items()
        },
        "scores": table,
        "sweep": {str(dim): scores("borep", dim, design.other_seeds, swept) for dim in design.sweep if swept},
    }


def _sentences(task: Task) -> list[str]:
    return sorted({text for texts, _ in task.rows for text in texts})


class _Scorer:
    def __init__(self, tasks: dict[str, Task], source: RandomSettings, design: Design, steps: Steps) -> None:
        self.tasks, self.source, self.design, self.steps = tasks, source, design, steps
        self.words: Callable[[], WordVectors] = cache(self._words)
        self.random = lru_cache(maxsize=1)(lambda settings: RandomEncoder(settings, self.words()))

    def _words(self) -> WordVectors:
        if not self.source.sha256:
            return WordVectors.of_encoder(self.source.vectors)
        return WordVectors.of_file(
            Path(self.source.vectors), (t for task in self.tasks.values() for t in _sentences(task))
        )

    def unknown(self, task: Task) -> float:
        rows = [row for text in self.words().rows(_sentences(task)) for row in text]
        return rows.count(len(self.words().table) - 1) / len(rows)

    def score(self, encoder: str, dim: int, seed: int, name: str) -> float:
        task, most = self.tasks[name], self.design.most_rows
        if encoder in COSTLY and most and len(task.train) > most:
            task = replace(task, train=Random(0).sample(task.train, most))
        texts = _sentences(task)
        settings = replace(RANDOM[encoder], dim=dim, seed=seed) if encoder in RANDOM else None
        identity = (
            [settings.name, self.source.sha256 or self.source.vectors] if settings else [shipped_digest("orthrus")]
        )

        def encoded() -> Tensor:
            if settings is None:
                x = self.steps.vectors(["x", identity, texts], lambda: shipped_checkpoint().backbone(texts))
                orthrus = shipped_checkpoint().orthrus
                return orthrus.standardise(x) if encoder == "encoder" else orthrus.code(x).log()
            if settings.kind in ("bilstm", "esn"):  # the others are quicker to compute than to read
                return self.steps.vectors(["x", identity, texts], lambda: self.random(settings)(texts))
            return self.random(settings)(texts)

        @torch.no_grad()
        def scored() -> float:
            x, place = encoded(), {text: i for i, text in enumerate(texts)}
            sides = [x[[place[text] for text in side]] for side in zip(*(row[0] for row in task.rows), strict=True)]
            return probe(task, features(sides), self.design.protocol, seed)

        return self.steps(
            ["senteval", encoder, identity, digest(task.rows), asdict(self.design.protocol), seed], scored
        )
