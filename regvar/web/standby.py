"""One process that keeps the baselines' models loaded between visitors, and ends when no one has asked for a while."""

import asyncio
import multiprocessing
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from fastapi.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from regvar.errors import RegvarError
from regvar.web.background import lower_priority

IDLE_SECONDS, WORK_SECONDS = 600, 600  # the first call may download a gigabyte
MAX_WAITING = 16


class Standby:
    def __init__(self) -> None:
        self.turn, self.waiting = asyncio.Lock(), 0
        self.process: Any = None
        self.idle: asyncio.TimerHandle | None = None

    async def __call__(self, work: Callable[..., Any], *arguments: Any) -> Any:
        if self.waiting >= MAX_WAITING:
            raise HTTPException(503, "Many are comparing just now. Try again in a moment.")
        self.waiting += 1
        try:
            async with self.turn:
                if self.idle:
                    self.idle.cancel()
                try:
                    return await run_in_threadpool(self._call, work, arguments)
                finally:
                    self.idle = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._end)
        finally:
            self.waiting -= 1

    def _call(self, work: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        if not (self.process and self.process.is_alive()):
            context = multiprocessing.get_context("spawn")
            self.connection, theirs = context.Pipe()
            self.process = context.Process(target=_serve, args=(theirs,), daemon=True)
            with theirs:
                self.process.start()
        with suppress(EOFError, OSError):
            self.connection.send((work, arguments))
            if self.connection.poll(WORK_SECONDS):
                result = self.connection.recv()
                if isinstance(result, RegvarError):
                    raise result
                return result
        self._end()
        raise RegvarError("It stopped or took too long, perhaps for lack of memory. Try again.")

    def _end(self) -> None:
        if self.process:
            self.process.kill()
            self.process = None


def _serve(connection: Connection) -> None:
    lower_priority(5)  # a visitor is waiting, so it goes before the jobs
    with suppress(EOFError, OSError, KeyboardInterrupt):  # the server is gone
        while True:
            work, arguments = connection.recv()
            try:
                connection.send(work(*arguments))
            except RegvarError as error:
                connection.send(error)
