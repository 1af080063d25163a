"""The Evidence page. It reads JSON files when first asked, and never a model."""

import gzip
import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from fastapi import APIRouter, Request, Response
from starlette.exceptions import HTTPException
from starlette.routing import BaseRoute

from regvar.files import EVIDENCE, sha256
from regvar.web.pages import Route, page, static


@cache
def _plotly() -> Path:
    spec = find_spec("plotly")  # importing it would take a second
    assert spec and spec.origin
    return Path(spec.origin).parent / "package_data" / "plotly.min.js"


@cache
def _packed_plotly() -> bytes:
    return gzip.compress(_plotly().read_bytes(), 4)


@cache
def _plotly_address() -> str:
    return f"api/evidence/plotly.js?{sha256(_plotly())[:12]}"


@cache
def _content() -> str:
    from regvar.evidence.claims import read_results
    from regvar.evidence.display import display

    return json.dumps(display(read_results(EVIDENCE)), allow_nan=False)


def routes() -> list[BaseRoute]:
    router = APIRouter(route_class=Route)

    @router.get("/evidence")
    def evidence_page() -> Response:
        body = static("evidence.html").format(plotly=_plotly_address())
        return page("Evidence", body, ["evidence.js"], ["evidence.css"], "Evidence")

    @router.get("/api/evidence")
    def content() -> Response:
        return Response(_content(), media_type="application/json")

    @router.get("/api/evidence/plotly.js")
    def plotly(request: Request) -> Response:
        packed = "gzip" in request.headers.get("Accept-Encoding", "")
        headers = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
        headers |= {"Content-Encoding": "gzip"} if packed else {}
        return Response(_packed_plotly() if packed else _plotly().read_bytes(), 200, headers, "text/javascript")

    @router.get("/api/evidence/{name}.json")
    def result(name: str) -> Response:
        if not (found := {path.stem: path for path in EVIDENCE.glob("*.json")}.get(name)):
            raise HTTPException(404, "There is no such result.")
        return Response(found.read_bytes(), media_type="application/json")

    return router.routes
