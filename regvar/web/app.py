"""Puts the pages and the API together, and serves them."""

import signal
from pathlib import Path
from typing import Any

import gradio as gr
from starlette.middleware import Middleware

from regvar.web import api, data, evidence, explore, study
from regvar.web.lane import QUEUE_LENGTH
from regvar.web.pages import BoundedBodies
from regvar.web.served import Served
from regvar.web.workspaces import Workspaces

SYSTEM_FONTS = ["system-ui", "sans-serif"]  # so that the page asks no other host for anything
CACHE_SECONDS = 600


def launch(checkpoint: str | None, examples: Path | None, text_column: str | None, **options: Any) -> None:
    """Serves until it is interrupted. `options` go to Gradio's own `launch`."""
    served, workspaces = Served(checkpoint), Workspaces()
    routes = [*explore.routes(served, workspaces), *data.routes(workspaces, checkpoint), *study.routes(served.model)]
    routes += evidence.routes()
    cache = (CACHE_SECONDS, CACHE_SECONDS)
    with gr.Blocks(title="regvar", analytics_enabled=False, fill_width=True, delete_cache=cache) as blocks:
        explore.add_page(served.opening(examples, text_column))
        api.add_endpoints(served)
    blocks.queue(max_size=QUEUE_LENGTH, api_open=False).launch(
        theme=gr.themes.Base(font=SYSTEM_FONTS, font_mono=["monospace"]),
        head=explore.head(),
        footer_links=["api"],
        ssr_mode=False,
        run_history=False,
        max_file_size="1kb",  # Gradio's upload route is always there, and anyone can read what it takes
        app_kwargs={"routes": routes, "middleware": [Middleware(BoundedBodies)]},
        prevent_thread_lock=True,
        **options,
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that visitors' files are deleted then too
    served.load()
    blocks.block_thread()
