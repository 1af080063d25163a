"""A visitor's uploaded file and all that comes of it. Only its key opens it, and it is deleted after a stated time."""

import atexit
import secrets
import shutil
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from starlette.exceptions import HTTPException

import regvar
from regvar.web.background import Task
from regvar.web.jobs import Job

if TYPE_CHECKING:
    from regvar.pipeline import Model

LIFETIME_HOURS = 6
MAX_WORKSPACES = 200
PREFIX = "regvar-visitor-"
GONE = "Its file, choices, model and results are gone; upload the file again to redo them."

_sweeping = threading.Lock()  # two sweeps of one folder would trip over each other


@dataclass
class Workspace:
    key: str
    folder: Path
    expires: float
    preview: dict[str, Any] = field(default_factory=dict)
    choices: dict[str, Any] = field(default_factory=dict)
    tasks: dict[str, Task] = field(default_factory=dict)
    unticked: set[int] = field(default_factory=set)  # among the new rows
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def file(self) -> Path:
        return next((self.folder / "upload").iterdir())

    def result(self, kind: str) -> Any:
        task = self.tasks.get(kind)
        if not task or task.state != "done":
            raise HTTPException(404, "That result is not ready.")
        return task.result

    def job(self, kind: str) -> Job:
        """The one that gave `result(kind)`."""
        self.result(kind)
        return self.tasks[kind].arguments[0]


@lru_cache(maxsize=4)
def _loaded(folder: Path, _run: str) -> "Model":
    return regvar.load(folder)


class Workspaces:
    def __init__(self) -> None:
        self.open: dict[str, Workspace] = {}
        self.started = time.time()
        threading.Thread(target=self._keep_sweeping, daemon=True).start()
        atexit.register(self.close)

    def create(self, name: str, content: bytes) -> Workspace:
        if len(self.open) >= MAX_WORKSPACES:
            raise HTTPException(503, f"This server holds its limit of {MAX_WORKSPACES} files. Try again later.")
        now, folder = time.time(), Path(tempfile.mkdtemp(prefix=PREFIX))  # which only this user can read
        name = "".join(c if c.isalnum() or c in " .-_()" else "_" for c in name)[-60:].lstrip(".") or "table.csv"
        (folder / "upload").mkdir()
        (folder / "upload" / name).write_bytes(content)
        key = f"{int(now * 1000)}.{secrets.token_urlsafe(24)}"  # the time tells later why it is gone
        self.open[key] = Workspace(key, folder, now + 3600 * LIFETIME_HOURS)
        return self.open[key]

    def get(self, key: str) -> Workspace:
        workspace = self.open.get(key)
        if workspace and time.time() < workspace.expires:
            return workspace
        stamp = key.partition(".")[0]
        created = int(stamp) / 1000 if stamp.isdecimal() and len(stamp) < 20 else None
        if created is None:
            raise HTTPException(404, "This link is not whole. Copy it again, or upload a file.")
        if workspace or time.time() > created + 3600 * LIFETIME_HOURS:
            raise HTTPException(410, f"This link expired after {LIFETIME_HOURS} hours. {GONE}")
        if created < self.started:
            raise HTTPException(410, f"The server has restarted since this link was made. {GONE}")
        raise HTTPException(410, f"This link was deleted, or is not whole. {GONE}")

    def model(self, key: str) -> "Model":
        workspace = self.get(key)
        return _loaded(workspace.job("train").folder, workspace.tasks["train"].id)

    def delete(self, key: str) -> None:
        if workspace := self.open.pop(key, None):
            with workspace.lock:
                for task in workspace.tasks.values():
                    task.cancel()
                shutil.rmtree(workspace.folder, ignore_errors=True)
            _loaded.cache_clear()

    def close(self) -> None:
        for key in list(self.open):
            self.delete(key)

    def sweep(self) -> None:
        """Delete what has expired, and what a server that was killed left behind."""
        with _sweeping:
            for workspace in list(self.open.values()):
                if time.time() >= workspace.expires:
                    self.delete(workspace.key)
            for upload in Path(tempfile.gettempdir()).glob(f"{PREFIX}*/upload"):
                with suppress(OSError):  # another user's, or deleted meanwhile
                    if time.time() > upload.stat().st_mtime + 3600 * LIFETIME_HOURS + 120:
                        shutil.rmtree(upload.parent, ignore_errors=True)

    def _keep_sweeping(self) -> None:
        while True:
            self.sweep()
            time.sleep(60)
