"""The Augment and Train pages, which share one uploaded file, and the HTTP API behind them."""

import asyncio
import io
import zipfile
from dataclasses import asdict
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, Header, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import BaseRoute

from regvar.errors import RegvarError
from regvar.methods import BASELINES, METHODS
from regvar.text import marked
from regvar.web import jobs, zerogpu
from regvar.web.background import Background, Task
from regvar.web.pages import MAX_BODY_BYTES, Route, page, static
from regvar.web.workspaces import LIFETIME_HOURS, Workspace, Workspaces

SCRIPTS = ("plots.js", "results.js", "review.js", "data.js")
REVIEW_SOURCES = 25  # on a page
UPLOADS_AT_ONCE, UPLOAD_SECONDS = 6, 300  # each is held in memory
BYTES = "application/octet-stream"
ADVICE = {"unlabelled": 'choose "No labels"'}

Kind = Literal["augment", "train", "evaluate", "codes"]
Format = Literal["csv", "tsv", "jsonl", "xlsx", "parquet"]


def routes(workspaces: Workspaces, checkpoint: str | None) -> list[BaseRoute]:
    router, background = APIRouter(route_class=Route), Background("regvar.web.worker")
    tables = Background(minutes=3)  # reading and writing a large one here would hold the interpreter from Explore
    on_gpu, uploading = zerogpu.augmenter(), asyncio.Semaphore(UPLOADS_AT_ONCE)

    def opened(x_regvar_key: Annotated[str, Header()] = "") -> Workspace:
        return workspaces.get(x_regvar_key)

    Own = Annotated[Workspace, Depends(opened)]

    @router.get("/augment")
    @router.get("/train")
    def data_page(request: Request) -> Response:
        name = request.url.path.rpartition("/")[2].capitalize()
        methods = "".join(f'<option value="{key}">{METHODS[key].title}</option>' for key in ("hydra", *BASELINES))
        body = static("data.html").format(
            hours=LIFETIME_HOURS, bytes=MAX_BODY_BYTES, mb=MAX_BODY_BYTES // 10**6, methods=methods
        )
        return page(name, body, SCRIPTS, ["data.css"], name)

    def take(name: str, content: bytes) -> Workspace:
        workspace = workspaces.create(name, content)
        try:
            workspace.preview, choices = tables.call(jobs.preview, workspace.file)
        except BaseException:
            workspaces.delete(workspace.key)
            raise
        workspace.choices = choices.model_dump()
        return workspace

    @router.post("/api/data")
    async def upload(name: str, request: Request) -> dict[str, Any]:
        if uploading.locked():
            raise HTTPException(503, f"{UPLOADS_AT_ONCE} files are arriving already. Try again in a moment.")
        async with uploading:
            try:
                content = await asyncio.wait_for(request.body(), UPLOAD_SECONDS)
            except (TimeoutError, ClientDisconnect):
                raise HTTPException(408, "The upload stalled. Check the connection, and try again.") from None
            return state(await run_in_threadpool(take, name, content))

    @router.post("/api/data/example")
    def example() -> dict[str, Any]:
        return state(take("examples.csv", jobs.example_file()))

    @router.get("/api/data")
    def state(workspace: Own) -> dict[str, Any]:
        tasks = {kind: _shown(task, background) for kind, task in list(workspace.tasks.items())}
        return {name: getattr(workspace, name) for name in ("key", "expires", "preview", "choices")} | {"tasks": tasks}

    @router.delete("/api/data")
    def delete(workspace: Own) -> dict[str, Any]:
        workspaces.delete(workspace.key)
        return {}

    @router.put("/api/data/choices")
    def choose(workspace: Own, choices: jobs.Choices) -> dict[str, Any]:
        workspace.choices |= choices.model_dump(exclude_unset=True)
        return workspace.choices

    @router.post("/api/data/jobs/{kind}")
    def start(workspace: Own, kind: Kind, request: Request) -> dict[str, Any]:
        with workspace.lock:
            if any(task.active for task in workspace.tasks.values()):
                raise HTTPException(409, "One job runs at a time for a file. Wait for the other, or cancel it.")
            trained = kind == "codes" and (task := workspace.tasks.get("train")) and task.result
            model = str(workspace.job("train").folder) if trained else checkpoint
            job = jobs.Job(workspace.file, workspace.folder / kind, jobs.Choices(**workspace.choices), model)
            bounded = (kind, job.choices.method) == ("augment", "hydra")
            bounded &= workspace.preview["characters"] <= zerogpu.MAX_CHARACTERS
            shortcut = partial(on_gpu, job, dict(request.headers)) if on_gpu and bounded else None
            workspace.tasks[kind] = background.start(Task(jobs.JOBS[kind], job), shortcut)
            if kind == "augment":
                workspace.unticked.clear()
        return state(workspace)

    @router.delete("/api/data/jobs/{kind}")
    def cancel(workspace: Own, kind: Kind) -> dict[str, Any]:
        if task := workspace.tasks.get(kind):
            task.cancel()
        return state(workspace)

    @router.get("/api/data/review")
    def review(workspace: Own, number: Annotated[int, Query(alias="page", ge=0)] = 0) -> dict[str, Any]:
        return _review(workspace.result("augment"), workspace.unticked, number)

    @router.put("/api/data/review/{index}")
    def tick(workspace: Own, index: int, keep: Annotated[bool, Body(embed=True)]) -> dict[str, int]:
        count = len(workspace.result("augment")["new"])
        if not 0 <= index < count:
            raise HTTPException(404, "There is no such new row.")
        (workspace.unticked.discard if keep else workspace.unticked.add)(index)
        return {"kept": count - len(workspace.unticked)}

    @router.get("/api/data/report.json")
    def report(workspace: Own) -> dict[str, Any]:
        return asdict(workspace.result("augment")["report"])

    @router.get("/api/data/augmented.{suffix}")
    def augmented(workspace: Own, suffix: Format) -> Response:
        kept = [row for i, row in enumerate(workspace.result("augment")["new"]) if i not in workspace.unticked]
        return Response(tables.call(jobs.augmented_file, workspace.job("augment"), kept, suffix), media_type=BYTES)

    @router.get("/api/data/codes.{suffix}")
    def codes(workspace: Own, suffix: Format) -> Response:
        return Response(tables.call(jobs.codes_file, workspace.job("codes"), suffix), media_type=BYTES)

    @router.get("/api/data/model.zip")
    def model(workspace: Own) -> Response:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for file in workspace.job("train").folder.iterdir():
                archive.write(file, f"model/{file.name}")
        return Response(content.getvalue(), media_type="application/zip")

    return router.routes


def _shown(task: Task, background: Background) -> dict[str, Any]:
    error = RegvarError(task.error).reworded(
        lambda option: ADVICE.get(option, f"choose the {option.replace('-', ' ')}")
    )
    return task.progress | {
        "id": task.id,
        "state": task.state,
        "ahead": background.ahead(task),
        "curves": task.curves,
        "error": str(error),
        "result": task.result and task.result["shown"],
    }


def _review(result: dict[str, Any], unticked: set[int], number: int) -> dict[str, Any]:
    listed = list(result["sources"].items())[number * REVIEW_SOURCES :][:REVIEW_SOURCES]
    sources = {i: {"row": i + 1, "text": text, "label": label, "new": []} for i, (text, label) in listed}
    for index, row in enumerate(result["new"]):
        if source := sources.get(row.source):
            pieces = marked(source["text"], row.text)
            source["new"].append({"index": index, "pieces": pieces, "lam": row.lam, "keep": index not in unticked})
    pages = -(-len(result["sources"]) // REVIEW_SOURCES)
    return {"sources": list(sources.values()), "pages": pages, "kept": len(result["new"]) - len(unticked)}
