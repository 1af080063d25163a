"""The Explore page, for the server's model and, with their key, for a visitor's own."""

import json
from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING, Annotated, Any

import gradio as gr
from fastapi import APIRouter, Body, Depends, Header, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, StreamingResponse
from starlette.routing import BaseRoute

from regvar.web import jobs
from regvar.web.lane import Lane
from regvar.web.pages import Route, framed, page, static
from regvar.web.workspaces import Workspaces

if TYPE_CHECKING:
    from regvar.pipeline import Model

SCRIPTS = ("codes.js", "server.js", "charts.js", "sphere.js", "explore.js")
Sentence = Annotated[str, Body(embed=True)]
Key = Annotated[str | None, Header(alias="X-Regvar-Key")]


def head() -> str:
    return f"<style>{static('base.css', 'explore.css')}</style>"


def add_page(opening: dict[str, Any]) -> None:
    # No visitor's text goes through the template: the scripts write it with textContent.
    gr.HTML(
        html_template=framed(static("explore.html"), "Explore"),
        js_on_load=static("dom.js", "http.js", *SCRIPTS),
        apply_default_css=False,
        opening=opening,
    )


def routes(served: Callable[[], "Model"], workspaces: Workspaces, lane: Lane) -> list[BaseRoute]:
    router = APIRouter(route_class=Route)

    def chosen(key: Key = None) -> Any:
        return served() if key is None else workspaces.model(key)

    Chosen = Annotated[Any, Depends(chosen)]

    @router.get("/explore")
    def own_page() -> Response:
        return page("Your model", static("explore.html"), ["own.js", *SCRIPTS], ["explore.css"], "Train")

    @router.get("/api/explore/opening")
    async def own_opening(key: Key = None) -> dict[str, Any]:
        def make(key: str) -> dict[str, Any]:
            from regvar.web import views

            workspace = workspaces.get(key)
            trained = workspace.result("train")
            if "opening" not in trained:
                texts = jobs.uploaded(workspace.file).texts(trained["columns"].text)
                trained["opening"] = views.opening(workspaces.model(key), [views.shortened(text) for text in texts])
            return trained["opening"] | {"key": key}

        lane.require_room()
        async with lane.turn(1):
            return await run_in_threadpool(make, key or "")

    @router.post("/api/explore/read")
    def read(model: Chosen, sentence: Sentence) -> Response:
        from regvar.web import views

        return JSONResponse(views.reading(model, sentence))

    @router.post("/api/explore/sweep")
    async def sweep(model: Chosen, sentence: Sentence, first: Annotated[float, Body()]) -> Response:
        """A JSON line for the λ `first`, then one for the rest of the grid. Everyone's first goes before any rest."""
        from regvar.web import views

        parts = [[lam for lam in views.GRID if (lam == first) == urgent] for urgent in (True, False)]
        lines = views.paraphrases(model, views.checked(sentence), parts)

        async def stream() -> AsyncIterator[str]:
            for rank in range(len(parts)):
                async with lane.turn(rank):
                    line = await run_in_threadpool(next, lines)
                yield json.dumps(line) + "\n"

        lane.require_room()
        return StreamingResponse(stream(), media_type="application/x-ndjson")

    return router.routes
