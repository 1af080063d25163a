"""Fetches the backbones that a first run did not need, so that no later one needs the network."""

from contextlib import suppress

import huggingface_hub

from regvar.models import fluency
from regvar.training.recipes import RECIPES

FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]


def fetch_the_rest() -> None:
    """With no network it gives up quietly: whatever needs one of them will say so."""
    with suppress(Exception):
        for name in (fluency.MODEL, RECIPES["quick"].backbone):
            if not all(isinstance(huggingface_hub.try_to_load_from_cache(name, file), str) for file in FILES):
                huggingface_hub.snapshot_download(name, allow_patterns=FILES)
