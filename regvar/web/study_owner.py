"""The owner's calls. The router checks the secret, so a call added here cannot forget to."""

import re
import tempfile
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, Literal

from fastapi import APIRouter, Depends, Response
from pydantic import Base64Bytes, BaseModel, Field
from starlette.routing import BaseRoute

from regvar.errors import RegvarError
from regvar.methods import METHODS, run_baseline
from regvar.study import owner
from regvar.study.choices import Include, Sheet
from regvar.study.design import Study
from regvar.study.plan import MAX_METHODS, RANGES, Plan
from regvar.study.sections import sections
from regvar.study.store import Store
from regvar.web import pages
from regvar.web.background import Background
from regvar.web.study_access import Owner

if TYPE_CHECKING:
    from regvar.pipeline import Model


class Upload(BaseModel):
    name: str = Field(max_length=200)
    data: Base64Bytes

    def saved(self, folder: Path) -> Path:
        path = Path(tempfile.mkdtemp(dir=folder), re.sub(r"[^\w .+-]", "_", self.name).strip(". ")[-60:] or "file")
        path.write_bytes(self.data)
        return path


class Creation(BaseModel):
    plan: Plan = Plan()
    file: Upload | None = None
    text_column: str | None = None
    label_column: str | None = None
    outputs: list[Upload] = Field([], max_length=MAX_METHODS)

    def study(self, model: Callable[[], "Model"]) -> Study:
        from regvar.study.create import Inputs, create

        with tempfile.TemporaryDirectory() as folder:
            file = self.file.saved(Path(folder)) if self.file else None
            outputs = [upload.saved(Path(folder)) for upload in self.outputs]
            inputs = Inputs(file, self.text_column or None, self.label_column or None, outputs)
            return create(model, self.plan, inputs, partial(Background().call, run_baseline))


class Query(BaseModel):
    study: str = Field(min_length=1)
    include: Include = Include.passed


class Download(Query):
    table: Sheet = Sheet.ratings
    format: Literal["csv", "jsonl"] = "csv"
    real_ids: bool = False


class Erasure(Query):
    rater: str


def routes(store: Callable[[], Store], model: Callable[[], "Model"], access: Owner) -> list[BaseRoute]:
    router = APIRouter(
        prefix="/api/study/owner",
        route_class=pages.Route,
        dependencies=[Depends(access.require)],
        include_in_schema=False,
    )
    creating = Lock()

    @router.post("/studies")
    def studies() -> dict[str, Any]:
        return {
            "studies": [{"id": study.id, "title": study.plan.title} for study in owner.studies(store())],
            "methods": {name: method.description for name, method in METHODS.items()},
            "defaults": asdict(Plan()),
            "ranges": RANGES,
        }

    @router.post("/create")
    def create(creation: Creation) -> dict[str, str]:
        if not creating.acquire(blocking=False):
            raise RegvarError("Another study is being created. Try again when it is in the list.")
        try:
            return {"study": owner.add(store(), lambda: creation.study(model)).id}
        finally:
            creating.release()

    @router.post("/report")
    def report(query: Query) -> dict[str, Any]:
        from regvar.study.report import report

        study, raters = owner.load(store(), query.study)
        figures = report(study, raters, query.include)
        return {"code": study.plan.completion_code, "figures": figures, "sections": sections(figures)}

    @router.post("/export")
    def export(query: Download) -> Response:
        from regvar.data.writer import table_bytes
        from regvar.study.export import export

        frame = export(*owner.load(store(), query.study), query.table, query.include, query.real_ids)
        return Response(table_bytes(frame, query.format), media_type="application/octet-stream")

    @router.post("/erase")
    def erase(erasure: Erasure) -> dict[str, str]:
        return {"erased": owner.erase(store(), erasure.study, erasure.rater)}

    return router.routes
