"""Loading Hugging Face models, placing them on a device, and their LoRA adapters."""

import os
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import huggingface_hub
import torch
import transformers
from torch import Tensor, nn

from regvar.errors import RegvarError

LORA_SCALE = 2  # α / rank

Loaded = TypeVar("Loaded")
_loading = threading.Lock()


@cache
def device() -> torch.device:
    return torch.device(os.environ.get("REGVAR_DEVICE") or ("cuda" if torch.cuda.is_available() else "cpu"))


def once(load: Callable[[], Loaded]) -> Callable[[], Loaded]:
    """It is loaded when first asked for on a device, by one thread, and leaves torch's random state as it was."""

    @cache
    def on(_: torch.device) -> Loaded:
        with torch.random.fork_rng(devices=[]):  # building a layer draws random weights
            return load()

    def loaded() -> Loaded:
        with _loading:
            return on(device())

    return loaded


def mixed_precision() -> AbstractContextManager[Any]:
    """For training: bfloat16 where the hardware computes in it. Emulated, it is slower than float32."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device().type, torch.bfloat16, enabled=native and os.environ.get("REGVAR_BFLOAT16") != "0")


def load_pretrained(kind: Any, name: str, **settings: Any) -> tuple[Any, Any]:
    """The frozen model and the tokenizer of a Hub id or a folder. `kind` is a transformers Auto class."""
    transformers.logging.set_verbosity_error()
    huggingface_hub.logging.set_verbosity_error()  # or it logs each retry
    transformers.logging.disable_progress_bar()

    def load(source: str) -> tuple[Any, Any]:
        model = kind.from_pretrained(source, dtype=torch.float32, **settings)
        tokenizer = transformers.AutoTokenizer.from_pretrained(source)
        if len(tokenizer) < model.config.vocab_size / 2:  # with its files missing, it is built without a word
            raise ValueError("no vocabulary")
        return model.requires_grad_(False).eval().to(device()), tokenizer

    with suppress(OSError, ValueError, TypeError):
        # By name, it would ask the Hub about each file that the cache lacks: with no network, for minutes.
        if isinstance(config := huggingface_hub.try_to_load_from_cache(name, "config.json"), str):
            return load(str(Path(config).parent))
    try:
        return load(name)
    except (OSError, ValueError) as error:
        raise RegvarError(
            f'Cannot load the model "{name}": check the name and the connection to huggingface.co, '
            f"or fetch it beforehand with `hf download {name}`."
        ) from error


def attach_adapter(model: Any, rank: int, start: dict[str, Tensor] | None = None) -> None:
    """Add a trainable LoRA adapter to every linear layer but the output layer, optionally from earlier weights."""
    import peft  # slow to import, and only training needs it

    config = peft.LoraConfig(r=rank, lora_alpha=LORA_SCALE * rank, target_modules="all-linear")
    peft.inject_adapter_in_model(config, model)
    if start:
        peft.set_peft_model_state_dict(model, start)


def adapter_of(model: Any) -> dict[str, Tensor]:
    import peft

    return {name: w.detach().cpu().clone() for name, w in peft.get_peft_model_state_dict(model).items()}


@torch.no_grad()
def merge_adapter(model: nn.Module, adapter: dict[str, Tensor]) -> None:
    """Fold an adapter into the weights, so that inference pays nothing for it."""
    for name, down in adapter.items():
        if name.endswith(".lora_A.weight"):
            layer = name.removesuffix(".lora_A.weight")
            weight = model.get_parameter(f"{layer}.weight")
            weight.addmm_(adapter[f"{layer}.lora_B.weight"].to(weight), down.to(weight), alpha=LORA_SCALE)


def mlp(*sizes: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in zip(sizes, sizes[1:], strict=False):
        layers += [nn.Linear(inputs, outputs), nn.ReLU()]
    return nn.Sequential(*layers[:-1])
