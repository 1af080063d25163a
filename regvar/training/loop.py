"""The loop that both trainers run: seeded by step, shown as it goes, and resumed after a kill."""

import hashlib
import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from threadpoolctl import threadpool_limits
from torch.optim import Optimizer

from regvar.files import replacing
from regvar.training import team

SAVE_EVERY_SECONDS = 30.0

Losses = dict[str, float]
Progress = Callable[[str, int, int, Losses], None]  # stage, steps done, steps in all, the latest losses


@dataclass(frozen=True)
class Run:
    """Where a training run keeps its state and whom it tells of its progress; by default nowhere and no one."""

    state: Path | None = None
    progress: Progress | None = None


def digest(*inputs: Any) -> str:
    return hashlib.sha256(json.dumps(inputs, default=repr).encode()).hexdigest()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch for a block, and leave the caller's random state as it was."""
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        yield


@contextmanager
def one_thread() -> Iterator[None]:
    """For networks so small that a second thread gains little, and costs threefold when its core is busy."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def flushed_denormals() -> Iterator[None]:
    """A CPU is slow on them. T5's unscaled attention makes many, and so do Adam's averages for unused weights."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def rate(step: int, steps: int) -> float:
    """The share of the peak learning rate: a short warm-up, a plateau, and a straight fall over the last 60%."""
    return min((step + 1) / min(0.1 * steps, 50), 1, (steps - step) / (0.6 * steps))


def run_steps(
    stage: str, steps: int, take_step: Callable[[int], Losses], optimizers: Sequence[Optimizer], job: str, run: Run
) -> None:
    """Call `take_step` for each step not yet taken. It must draw its randomness from the step's number alone.

    `job` is a digest of the data and settings: the saved state of another job is not resumed.
    """
    groups = [group for optimizer in optimizers for group in optimizer.param_groups]
    weights = [weight for group in groups for weight in group["params"]]
    peaks, start = [group["lr"] for group in groups], 0
    if run.state and run.state.exists() and (saved := torch.load(run.state, "cpu", weights_only=True))["job"] == job:
        start = saved["step"]
        for weight, value in zip(weights, saved["weights"], strict=True):
            weight.data.copy_(value)
        for optimizer, state in zip(optimizers, saved["optimizers"], strict=True):
            optimizer.load_state_dict(state)
        groups = [group for optimizer in optimizers for group in optimizer.param_groups]

    last_save = time.monotonic()
    for step in range(start, steps):
        for group, peak in zip(groups, peaks, strict=True):
            group["lr"] = peak * rate(step, steps)
        losses = take_step(step)
        if team.rank():
            continue
        if run.state and (time.monotonic() - last_save > SAVE_EVERY_SECONDS or step + 1 == steps):
            states = [optimizer.state_dict() for optimizer in optimizers]
            with replacing(run.state) as scratch:
                torch.save({"job": job, "step": step + 1, "weights": weights, "optimizers": states}, scratch)
            last_save = time.monotonic()
        if run.progress:
            run.progress(stage, step + 1, steps, losses)
