"""The study's two pages, and the calls that anyone may make."""

import asyncio
from collections.abc import Callable
from functools import cache, partial
from threading import Lock
from typing import TYPE_CHECKING, Any

from fastapi import APIRouter, HTTPException, Response
from starlette.routing import BaseRoute

from regvar.study import owner, rating, settings
from regvar.study.database import NO_STUDY
from regvar.study.errors import Conflict, Unavailable
from regvar.study.store import Store
from regvar.web import pages, study_owner
from regvar.web.study_access import Owner

if TYPE_CHECKING:
    from regvar.pipeline import Model

WAIT_SECONDS = 20  # then the page is told to try again


def routes(model: Callable[[], "Model"]) -> list[BaseRoute]:
    """Only creating a study calls `model`."""
    access, opening = Owner(), Lock()
    opened = cache(settings.open_store)

    def store() -> Store:
        with opening:
            return opened()

    if problem := settings.storage_problem():
        print(problem, flush=True)
    public = APIRouter(route_class=pages.Route, include_in_schema=False)
    _add_pages(public)
    _add_visitors(public, store, model, access)
    _add_raters(public, store)
    return [*public.routes, *study_owner.routes(store, model, access)]


def _add_pages(router: APIRouter) -> None:
    @router.get("/study")
    def study_page() -> Response:
        return pages.page("Study", pages.static("study.html"), ["study.js"], ["study.css"], "Study")

    @router.get("/rate")
    def rate_page() -> Response:
        return pages.page("Rate sentences", pages.static("rate.html"), ["rate.js"], ["rate.css"], None)


def _add_visitors(router: APIRouter, store: Callable[[], Store], model: Callable[[], "Model"], access: Owner) -> None:
    making = asyncio.Lock()

    @router.get("/api/study/status")
    async def status() -> dict[str, str | None]:
        return {"storage_problem": settings.storage_problem(), "owner_problem": access.problem}

    @router.post("/api/study/demo")
    async def demo() -> dict[str, str]:
        async with making:
            await asyncio.to_thread(owner.add_demo, store(), model)
        return {"study": owner.DEMO}


def _add_raters(router: APIRouter, store: Callable[[], Store]) -> None:
    async def act(action: Callable[[Any, Any], rating.View], visit: rating.Visit) -> rating.View:
        """Waits without a thread, so that any number of raters can share one round of the store.

        On 409 the page fetches its state again; on 503 it repeats the call.
        """
        try:
            if not (store().exists and visit.study.isascii()):
                raise Conflict(NO_STUDY)
            outcome = store().submit(lambda database: action(database, visit))
            return await asyncio.wait_for(asyncio.wrap_future(outcome), WAIT_SECONDS)
        except Conflict as error:
            raise HTTPException(409, str(error)) from None
        except (Unavailable, TimeoutError) as error:
            raise HTTPException(503, str(error) or "The study's storage is slow. Try again in a moment.") from None

    post = partial(router.post, response_model=None)

    @post("/api/study/open")
    async def open_study(visit: rating.Visit) -> rating.View:
        return await act(rating.open_study, visit)

    @post("/api/study/consent")
    async def consent(visit: rating.Visit) -> rating.View:
        return await act(rating.consent, visit)

    @post("/api/study/save")
    async def save(submission: rating.Submission) -> rating.View:
        return await act(rating.save, submission)

    @post("/api/study/lock")
    async def lock(visit: rating.Visit) -> rating.View:
        return await act(rating.lock, visit)
