"""What the pages share: their frame, their static files, and routes that turn a user's error into a message."""

import secrets
from collections.abc import Callable, Coroutine, Sequence
from pathlib import Path
from string import Template
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from regvar.errors import RegvarError

STATIC = Path(__file__).parent / "static"
NAVIGATION = {"Explore": "./", "Augment": "augment", "Train": "train", "Study": "study", "Evidence": "evidence"}
MAX_BODY_BYTES, MAX_OTHER_BYTES = 20_000_000, 1_000_000
UPLOADS = ("/api/data", "/api/study/owner/create")


def static(*names: str) -> str:
    """The files, joined. Scripts joined in this way share one scope."""
    return "\n".join((STATIC / name).read_text("utf-8") for name in names)


def framed(body: str, current: str | None) -> str:
    """`body` under the header, whose link to the page `current` is marked. With None, it has no links."""
    links = [
        f'<a href="{path}"{" aria-current=page" if name == current else ""}>{name}</a>'
        for name, path in NAVIGATION.items()
    ]
    return Template(static("frame.html")).substitute(links="".join(links) if current else "", body=body)


def page(title: str, body: str, scripts: Sequence[str], styles: Sequence[str], current: str | None) -> HTMLResponse:
    """A whole page in one response. It may call no other host, and run no script without its nonce."""
    nonce = secrets.token_urlsafe()
    document = Template(static("page.html")).substitute(
        title=title,
        style=static("base.css", *styles),
        content=framed(body, current),
        nonce=nonce,
        script=static("dom.js", "http.js", *scripts),
    )
    policy = f"default-src 'self' data:; style-src 'unsafe-inline'; script-src 'nonce-{nonce}'"
    return HTMLResponse(document, headers={"Content-Security-Policy": policy, "Referrer-Policy": "no-referrer"})


class Route(APIRoute):
    """Keeps the reply out of caches unless it says otherwise, and sends any refusal as `{"error": message}`."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handler(request: Request) -> Response:
            try:
                response = await handle(request)
            except RegvarError as error:
                response = JSONResponse({"error": str(error)}, 400)
            except HTTPException as error:
                response = JSONResponse({"error": error.detail}, error.status_code)
            except RequestValidationError as error:
                first = error.errors()[0]
                response = JSONResponse({"error": f"Check {first['loc'][-1]}: {first['msg']}."}, 400)
            response.headers.setdefault("Cache-Control", "no-store")
            return response

        return handler


class BoundedBodies:
    """Middleware: stops reading a request that is past its limit. Gradio's own routes have none."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        limit, received = MAX_BODY_BYTES if scope.get("path", "").endswith(UPLOADS) else MAX_OTHER_BYTES, 0

        async def bounded() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, f"That is past this page's limit of {limit / 10**6:g} MB.")
            return message

        await self.app(scope, bounded, send)
