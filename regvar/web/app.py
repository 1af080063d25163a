"""Puts the pages and the API together, and serves them."""

from pathlib import Path
from typing import Any

import gradio as gr

from regvar.web import api, data, explore
from regvar.web.lane import QUEUE_LENGTH, Lane
from regvar.web.served import Served
from regvar.web.workspaces import Workspaces

SYSTEM_FONTS = ["system-ui", "sans-serif"]  # so that the page asks no other host for anything


def launch(checkpoint: str | None, examples: Path | None, text_column: str | None, **options: Any) -> None:
    """`options` go to Gradio's own `launch`."""
    served, lane, workspaces = Served(checkpoint), Lane(), Workspaces()
    with gr.Blocks(title="regvar", analytics_enabled=False, fill_width=True) as blocks:
        explore.add_page(served.opening(examples, text_column))
        api.add_endpoints(served.model, lane)
    routes = [*explore.routes(served.model, workspaces, lane), *data.routes(workspaces, checkpoint)]
    blocks.queue(max_size=QUEUE_LENGTH, api_open=False).launch(
        theme=gr.themes.Base(font=SYSTEM_FONTS, font_mono=["monospace"]),
        head=explore.head(),
        footer_links=["api"],
        ssr_mode=False,
        run_history=False,
        max_file_size="1kb",  # Gradio's upload route is always there, and anyone can read what it takes
        app_kwargs={"routes": routes},
        **options,
    )
