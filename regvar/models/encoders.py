"""From a backbone's name to its encoder: a Hugging Face model, or a random one."""

from pathlib import Path

from torch import Tensor

from regvar.models.backbone import Encoder, frozen_backbone
from regvar.models.random_encoders import RandomEncoder, random_transformer
from regvar.models.random_settings import PREFIX, RandomSettings
from regvar.models.word_vectors import WordVectors


def is_random(name: str) -> bool:
    return name.startswith(PREFIX)


def lasting_name(name: str) -> str:
    """The name for a checkpoint to keep."""
    return RandomSettings.named(name).name if is_random(name) else name


def frozen_encoder(name: str, layers: int | None = None, adapter: dict[str, Tensor] | None = None) -> Encoder:
    if not is_random(name):
        return frozen_backbone(name, layers, adapter)
    settings = RandomSettings.named(name)
    if settings.kind == "transformer":
        return random_transformer(settings, layers)
    words = WordVectors.of_file(Path(settings.vectors)) if settings.sha256 else WordVectors.of_encoder(settings.vectors)
    return RandomEncoder(settings, words)
