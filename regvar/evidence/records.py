"""An experiment's steps, each kept on disk so that a killed run resumes, and the file that its results go to."""

import json
import os
import platform
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from regvar.files import cache_folder, replacing
from regvar.models.pretrained import device
from regvar.training.loop import Progress, digest

FORMAT = 1
PACKAGES = ("regvar", "torch", "transformers", "numpy", "scikit-learn", "nltk", "fasttext-community")


@dataclass(frozen=True)
class Steps:
    """`inputs` are all that a step's result depends on besides the release of regvar."""

    progress: Progress | None = None

    def __call__(self, inputs: Sequence[Any], compute: Callable[[], Any]) -> Any:
        path = self._path(inputs, "json")
        if not path.exists():
            content = json.dumps(compute())
            with replacing(path) as scratch:
                scratch.write_text(content)
        return json.loads(path.read_text())

    def vectors(self, inputs: Sequence[Any], compute: Callable[[], Tensor]) -> Tensor:
        path = self._path(inputs, "npy")
        if not path.exists():
            values = compute().cpu().numpy()
            with replacing(path) as scratch, scratch.open("wb") as file:
                np.save(file, values)
        return torch.from_numpy(np.load(path)).to(device())

    def tell(self, stage: str, done: int, total: int) -> None:
        if self.progress:
            self.progress(stage, done, total, {})

    def _path(self, inputs: Sequence[Any], suffix: str) -> Path:
        return cache_folder() / "steps" / f"{inputs[0]}-{digest(_versions()['regvar'], *inputs)[:32]}.{suffix}"


def write_result(folder: Path, name: str, command: str, result: dict[str, Any]) -> Path:
    made = {"command": command, "date": date.today().isoformat(), "hardware": _hardware(), "versions": _versions()}
    content = json.dumps(_rounded({"format": FORMAT, "made": made, **result}), ensure_ascii=False, allow_nan=False)
    with replacing(folder / f"{name}.json") as scratch:
        scratch.write_text(content + "\n", "utf-8")
    return folder / f"{name}.json"


def _versions() -> dict[str, str | None]:
    def installed(package: str) -> str | None:
        try:
            return version(package)
        except PackageNotFoundError:
            return None

    return {"python": platform.python_version()} | {package: installed(package) for package in PACKAGES}


def _hardware() -> str:
    if device().type == "cuda":
        return torch.cuda.get_device_name()
    return f"{os.cpu_count()} {platform.machine()} cores ({torch.backends.cpu.get_cpu_capability()}), no GPU"


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_rounded(item) for item in value]
    if isinstance(value, float | np.floating):
        return float(f"{value:.4g}") if np.isfinite(value) else None
    return value
