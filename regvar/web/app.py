"""Puts the pages and the API together, and serves them."""

from collections.abc import Sequence
from typing import Any

import gradio as gr

from regvar.pipeline import Model
from regvar.web import api, explore

QUEUE_LENGTH = 64  # past it, a request is refused at once
SYSTEM_FONTS = ["system-ui", "sans-serif"]  # so that the page asks no other host for anything


def build(model: Model, examples: Sequence[str]) -> gr.Blocks:
    with gr.Blocks(title="regvar", analytics_enabled=False, fill_width=True) as blocks:
        explore.add_page(model, examples)
        api.add_endpoints(model)
    return blocks.queue(max_size=QUEUE_LENGTH, api_open=False)


def launch(app: gr.Blocks, **options: Any) -> str:
    """Serve the app and return its address. `options` go to Gradio's own `launch`."""
    _, url, _ = app.launch(
        theme=gr.themes.Base(font=SYSTEM_FONTS, font_mono=["monospace"]),
        head=explore.head(),
        footer_links=["api"],
        ssr_mode=False,
        run_history=False,
        max_file_size="1kb",  # no page takes a file, but Gradio's upload route is always there
        **options,
    )
    return url
