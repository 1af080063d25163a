"""On a ZeroGPU Space, a GPU is lent for a minute at a time. Small files are augmented on it; all else uses the CPU."""

import logging
import os
from collections.abc import Callable
from typing import Any

from regvar.web import jobs

SECONDS = 60
MAX_CHARACTERS = 50_000  # of the whole file

logger = logging.getLogger(__name__)


def _augment(job: jobs.Job) -> dict[str, Any]:
    """Runs in a fork of the server, where CUDA is real. It loads its own models: the server's are on the CPU."""
    import torch

    from regvar.models.pretrained import device

    torch.set_num_threads(1)  # OpenMP's threads do not survive a fork
    os.environ["REGVAR_DEVICE"] = "cuda"
    device.cache_clear()
    return jobs.augment(job, lambda *_: None)


def augmenter() -> Callable[[jobs.Job, dict[str, str]], dict[str, Any] | None] | None:
    """None anywhere else. Call it before `launch`, which stops such a Space if no function has asked for the GPU."""
    if os.environ.get("SPACES_ZERO_GPU", "").lower() not in ("1", "t", "true"):
        return None
    import gradio as gr
    import spaces
    from gradio.context import LocalContext

    os.environ["REGVAR_DEVICE"] = "cpu"  # torch says here that it has CUDA, and has none
    lent = spaces.GPU(duration=SECONDS)(_augment)

    def attempt(job: jobs.Job, headers: dict[str, str]) -> dict[str, Any] | None:
        """None if the visitor's quota is spent or the GPU fails: the CPU then does the job."""
        LocalContext.request.set(gr.Request(headers={k: v for k, v in headers.items() if k == "x-ip-token"}))
        try:
            return lent(job)
        except Exception as error:
            logger.warning("No GPU for this job, so the CPU takes it: %s", type(error).__name__)
            return None

    return attempt
