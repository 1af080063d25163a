"""The checkpoint: a folder with config.json and one safetensors file for each trained part.

It holds only what was trained, and none of the training text. Backbones load by name.
"""

import json
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from regvar.errors import RegvarError
from regvar.files import bundled, replacing, sha256
from regvar.models.backbone import Encoder
from regvar.models.encoders import frozen_encoder
from regvar.models.hydra import Hydra, HydraConfig
from regvar.models.orthrus import Orthrus, OrthrusConfig
from regvar.models.pretrained import device
from regvar.models.sphere import Sphere

FORMAT = 3  # 1 had no `head_layers`, and 2 no `turns`
CONFIG = "config.json"
ADAPTER = "adapter."

Tensors = dict[str, Tensor]


@dataclass(frozen=True)
class Checkpoint:
    backbone: Encoder
    orthrus: Orthrus
    sphere: Sphere
    training: dict[str, Any]  # how each part was made, and its held-out scores
    hydra: Hydra | None = None

    def save(self, folder: Path) -> None:
        require_own_folder(folder)
        parts = {"orthrus": _joined(self.orthrus, self.backbone.adapter), "sphere": vars(self.sphere)}
        if self.hydra:
            parts["hydra"] = _joined(self.hydra.steering, self.hydra.adapter)
        for part, tensors in parts.items():
            with replacing(folder / f"{part}.safetensors") as scratch:
                scratch.write_bytes(save({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}))
        config = {
            "regvar_format": FORMAT,
            "orthrus": asdict(self.orthrus.config),
            "threshold": self.orthrus.threshold,
            "hydra": asdict(self.hydra.config) if self.hydra else None,
            "sha256": {part: sha256(folder / f"{part}.safetensors") for part in parts},
            "training": self.training,
        }
        with replacing(folder / CONFIG) as scratch:
            scratch.write_text(json.dumps(config, indent=2, ensure_ascii=False) + "\n", "utf-8")
        if not self.hydra:
            (folder / "hydra.safetensors").unlink(missing_ok=True)  # it read the code of an earlier Orthrus


def require_own_folder(folder: Path) -> None:
    """Refuse to save over a file, or over another program's config.json."""
    if folder.is_file() or ((folder / CONFIG).exists() and b"regvar_format" not in (folder / CONFIG).read_bytes()):
        raise RegvarError(f"{folder} holds something that is not a regvar checkpoint. Choose another folder.")


@torch.random.fork_rng(devices=[])  # building a layer draws random weights; the caller's stream must not move
def load_checkpoint(source: str | Path | None = None) -> Checkpoint:
    """The shipped checkpoint, a folder, or a Hub model id."""
    folder = _locate(source)
    try:
        config = json.loads((folder / CONFIG).read_text("utf-8"))
        if config["regvar_format"] > FORMAT:
            raise RegvarError(f"The checkpoint in {folder} comes from a newer regvar. Upgrade regvar to open it.")
        parts = {part: _verified(folder / f"{part}.safetensors", digest) for part, digest in config["sha256"].items()}
        orthrus = Orthrus(OrthrusConfig(**config["orthrus"]), float(config["threshold"]))
        weights, adapter = _parted(parts["orthrus"])
        orthrus.load_state_dict(weights)
        backbone = frozen_encoder(orthrus.config.backbone, orthrus.config.layers, adapter)
        hydra = None
        if config["hydra"]:
            weights, adapter = _parted(parts["hydra"])
            hydra = Hydra(HydraConfig(**config["hydra"]), adapter)
            hydra.steering.load_state_dict(weights)
            hydra = hydra.frozen()
        orthrus.requires_grad_(False).to(device())
        return Checkpoint(backbone, orthrus, Sphere(**parts["sphere"]), config["training"], hydra)
    except RegvarError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RuntimeError, SafetensorError) as error:
        cause = f"{Path(error.filename).name} is missing" if isinstance(error, FileNotFoundError) else repr(error)[:120]
        raise RegvarError(
            f"The checkpoint in {folder} is damaged ({cause}). Copy or download it again, or retrain it."
        ) from error


def shipped_checkpoint() -> Checkpoint:
    """One copy, for all that borrow from it."""
    return _shipped(device())


@cache
def _shipped(_: torch.device) -> Checkpoint:
    return load_checkpoint()


def shipped_digest(*parts: str) -> list[str]:
    """For results that must be computed again when one of these shipped parts changes."""
    return [sha256(bundled(f"checkpoints/{part}.safetensors")) for part in parts]


def _locate(source: str | Path | None) -> Path:
    if source is None:
        return bundled("checkpoints")
    if Path(source).is_dir():
        return Path(source)
    try:
        return Path(huggingface_hub.snapshot_download(str(source), allow_patterns=[CONFIG, "*.safetensors"]))
    except (OSError, ValueError) as error:
        raise RegvarError(
            f'"{source}" is neither a folder nor a Hub model that can be reached. Check the name and the connection.'
        ) from error


def _verified(path: Path, digest: str) -> Tensors:
    if sha256(path) != digest:
        raise ValueError(f"{path.name} does not match its hash")
    return load_file(path)


def _joined(module: nn.Module, adapter: Tensors) -> Tensors:
    return module.state_dict() | {ADAPTER + name: tensor for name, tensor in adapter.items()}


def _parted(tensors: Tensors) -> tuple[Tensors, Tensors]:
    adapter = {name.removeprefix(ADAPTER): t for name, t in tensors.items() if name.startswith(ADAPTER)}
    return {name: t for name, t in tensors.items() if not name.startswith(ADAPTER)}, adapter
