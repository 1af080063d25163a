"""Long work, each piece in a process of its own at the lowest priority, so that Explore never waits for it."""

import multiprocessing
import os
import secrets
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

import psutil
from starlette.exceptions import HTTPException

from regvar.errors import RegvarError

AT_ONCE, MAX_WAITING = 2, 8
CURVE_POINTS = 60  # for each stage


class Task:
    """`work(*arguments, progress)` runs in the other process; what it returns becomes `result`."""

    def __init__(self, work: Callable[..., Any], *arguments: Any) -> None:
        self.id, self.work, self.arguments = secrets.token_hex(4), work, arguments
        self.state = "waiting"  # running; then done, failed or cancelled
        self.progress: dict[str, Any] = {"stage": "Starting", "done": 0, "total": 0}
        self.curves: list[dict[str, float]] = []  # the losses of the latest stage
        self.result: Any = None
        self.error = ""
        self.process: Any = None
        self.lock, self.ended = threading.Lock(), threading.Event()

    @property
    def active(self) -> bool:
        return self.state in ("waiting", "running")

    def cancel(self) -> None:
        self.end("cancelled")

    def run(self, context: Any, minutes: int) -> None:
        receiver, sender = context.Pipe(duplex=False)
        try:
            with self.lock, sender:
                if not self.active:
                    return
                process = context.Process(target=_in_process, args=(self.work, self.arguments, sender), daemon=True)
                process.start()
                self.process, self.state = process, "running"
            deadline = time.monotonic() + 60 * minutes
            while self.active and time.monotonic() < deadline and receiver.poll(deadline - time.monotonic()):
                self._receive(*receiver.recv())
            self.end("failed", error=f"It ran past this page's limit of {minutes} minutes. Use the regvar command.")
        except (EOFError, OSError):
            self.end("failed", error="It stopped unexpectedly, perhaps for lack of memory. Try a smaller file.")
        finally:
            receiver.close()

    def _receive(self, kind: str, value: Any) -> None:
        if kind != "progress":
            self.end(kind, **{"result" if kind == "done" else "error": value})
            return
        stage, done, total, losses = value
        if losses:
            earlier = self.curves if stage == self.progress["stage"] else []
            self.curves = [*earlier, {"step": done, **losses}]
        self.progress = {"stage": stage, "done": done, "total": total}

    def end(self, state: str, result: Any = None, error: str = "") -> None:
        with self.lock:
            if self.process and self.active:
                self.process.kill()
                self.process.join()
            if self.active:
                self.result, self.error, self.state = result, error, state
                self.ended.set()


class Background:
    def __init__(self, preload: str | None = None, minutes: int = 60) -> None:
        """`preload` is a module that is imported once, at the first task, and not again for each."""
        forks = preload and "forkserver" in multiprocessing.get_all_start_methods()
        self.context, self.minutes = multiprocessing.get_context("forkserver" if forks else "spawn"), minutes
        if preload:
            self.context.set_forkserver_preload([preload])
        self.tasks: list[Task] = []
        self.lock = threading.Lock()

    def start(self, task: Task, shortcut: Callable[[], Any] | None = None) -> Task:
        """`shortcut` may give the result some faster way. If it gives None, the task takes its turn."""
        with self.lock:
            active = [other for other in self.tasks if other.active]
            if len(active) >= AT_ONCE + MAX_WAITING:
                raise HTTPException(503, f"{MAX_WAITING} jobs are waiting already. Try again in a few minutes.")
            self.tasks = [*active, task]
        threading.Thread(target=self._run, args=(task, shortcut), daemon=True).start()
        return task

    def ahead(self, task: Task) -> int:
        """How many tasks must end before a waiting one starts."""
        active = [other for other in self.tasks if other.active]
        return max(active.index(task) - AT_ONCE + 1, 0) if task in active else 0

    def call(self, work: Callable[..., Any], *arguments: Any) -> Any:
        """Wait for its result."""
        task = self.start(Task(work, *arguments))
        task.ended.wait()
        if task.error:
            raise RegvarError(task.error)
        return task.result

    def _run(self, task: Task, shortcut: Callable[[], Any] | None) -> None:
        if shortcut and (result := shortcut()) is not None:
            task.end("done", result)
        while self.ahead(task):
            task.ended.wait(0.2)
        task.run(self.context, self.minutes)
        with self.lock:  # or the list would keep a deleted file's result
            self.tasks = [other for other in self.tasks if other is not task]


def lower_priority(niceness: int = 19) -> None:
    psutil.Process().nice(psutil.IDLE_PRIORITY_CLASS if os.name == "nt" else niceness)


def _in_process(work: Callable[..., Any], arguments: tuple[Any, ...], sender: Connection) -> None:
    lower_priority()
    recent: list[dict[str, float]] = []

    def progress(stage: str, done: int, total: int, losses: dict[str, float]) -> None:
        """Sending fails once the server is gone, which ends this process too."""
        recent.append(losses)
        if not losses or done % max(total // CURVE_POINTS, 1) == 0 or done == total:
            means = {name: sum(step.get(name, loss) for step in recent) / len(recent) for name, loss in losses.items()}
            sender.send(("progress", (stage, done, total, means)))
            recent.clear()

    try:
        sender.send(("done", work(*arguments, progress)))
    except RegvarError as error:
        sender.send(("failed", str(error)))
