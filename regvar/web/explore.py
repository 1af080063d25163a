"""The Explore page, for the server's model and, with their key, for a visitor's own."""

import json
from collections.abc import AsyncIterator
from functools import partial
from typing import Annotated, Any

import gradio as gr
from fastapi import APIRouter, Body, Depends, Header, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, StreamingResponse
from starlette.routing import BaseRoute

from regvar.errors import RegvarError
from regvar.methods import find_method, run_baseline
from regvar.web.lane import Gatherer
from regvar.web.pages import Route, framed, page, static
from regvar.web.served import Served
from regvar.web.standby import Standby
from regvar.web.workspaces import Workspaces

SCRIPTS = ("codes.js", "server.js", "charts.js", "sphere.js", "extras.js", "explore.js")
VERDICTS, SWEEPS = 64, 4  # at once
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


def routes(served: Served, workspaces: Workspaces) -> list[BaseRoute]:
    router, standby = APIRouter(route_class=Route), Standby()

    def readings(model: Any, sentences: list[str]) -> list[Any]:
        from regvar.web import views

        return views.readings(model, sentences)

    def paraphrases(model: Any, asked: list[tuple[str, list[float]]], rank: int) -> list[Any]:
        from regvar.web import views

        return views.paraphrases(model, asked, hurried=bool(rank or served.crowd))

    reading = Gatherer(
        served.verdicts, readings, VERDICTS, patient=lambda: bool(served.crowd and served.decoder.waiting)
    )
    writers = [Gatherer(served.decoder, partial(paraphrases, rank=rank), SWEEPS, rank) for rank in range(2)]

    async def chosen(key: Key = None) -> Any:
        """The model, once it has loaded. Until then, importing `views` would stall the server."""
        model = await served.ready()
        return model if key is None else await run_in_threadpool(workspaces.model, key)

    Chosen = Annotated[Any, Depends(chosen)]

    @router.get("/explore")
    def own_page() -> Response:
        return page("Your model", static("explore.html"), ["own.js", *SCRIPTS], ["explore.css"], "Train")

    @router.get("/api/explore/opening")
    async def own_opening(model: Chosen, key: Key = None) -> Response:
        from regvar.web import views

        trained = workspaces.get(key or "").result("train")
        if "opening" not in trained:
            served.decoder.require_room()
            trained["opening"] = await served.decoder.run(lambda: views.opening(model, trained["sample"]), rank=1)
        return JSONResponse(trained["opening"] | {"key": key})

    @router.post("/api/explore/read")
    async def read(model: Chosen, sentence: Sentence) -> Response:
        from regvar.web import views

        served.crowd.note()
        served.verdicts.require_room()
        return JSONResponse(await reading(model, views.checked(sentence)))

    @router.post("/api/explore/sweep")
    async def sweep(model: Chosen, sentence: Sentence, first: Annotated[float, Body()]) -> Response:
        """A JSON line for the λ `first`, then one for the rest of the grid. Everyone's first goes before any rest."""
        from regvar.web import views

        parts = [[lam for lam in views.GRID if (lam == first) == urgent] for urgent in (True, False)]
        views.checked(sentence)

        async def stream() -> AsyncIterator[str]:
            for writer, lams in zip(writers, parts, strict=True):
                yield json.dumps(await writer(model, (sentence, lams))) + "\n"

        served.decoder.require_room()
        return StreamingResponse(stream(), media_type="application/x-ndjson")

    @router.post("/api/explore/compare")
    async def compare(
        model: Chosen,
        sentence: Sentence,
        method: Annotated[str, Body()],
        lam: Annotated[float, Body(ge=1, le=20)] = 1.3,
    ) -> dict[str, Any]:
        from regvar.web import views

        views.checked(sentence)
        served.decoder.require_room()
        if method == "hydra":
            return {"output": await served.decoder.run(lambda: views.best(model, sentence, lam), 1), "details": ""}
        if not find_method(method).baseline:
            raise RegvarError(f"The method {method} rewrites nothing. Choose another.")
        (output,), details = await standby(run_baseline, method, [sentence], [lam], 0)
        return {
            "output": await served.decoder.run(lambda: views.compared(model, sentence, output), 1),
            "details": details,
        }

    @router.post("/api/explore/steer")
    async def steer(model: Chosen, sentence: Sentence) -> dict[str, Any]:
        from regvar.web import views

        views.checked(sentence)
        served.decoder.require_room()
        return {"output": await served.decoder.run(lambda: views.steered(model, sentence))}

    return router.routes
