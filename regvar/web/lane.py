"""Turns at the model. Each lane has a thread of its own, so that no other request can hold one up."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import Any, TypeVar

from starlette.exceptions import HTTPException

QUEUE_LENGTH = 64  # past it, a request is refused at once
CROWD, CROWD_SECONDS = 12, 1.0  # more requests than one person types
GATHERING_SECONDS = 0.25

T = TypeVar("T")


class Lane:
    """One piece of work at a time, for one event loop. A lower `rank` goes first; among equals, the earlier."""

    def __init__(self, threads: Callable[[], int]) -> None:
        """`threads` tells how many torch should use."""
        self.waiting: dict[tuple[int, int], asyncio.Event] = {}  # the one whose turn it is has its event set
        self.tickets, self.executor, self.threads = count(), ThreadPoolExecutor(1), threads

    def require_room(self) -> None:
        if len(self.waiting) >= QUEUE_LENGTH:
            raise HTTPException(503, "The server is busy. Try again in a moment.")

    async def run(self, work: Callable[[], T], rank: int = 0) -> T:
        """Work that is cancelled while it waits is never done."""
        ticket, woken = (rank, next(self.tickets)), asyncio.Event()
        self.waiting[ticket] = woken
        try:
            self._wake()
            await woken.wait()
            return await asyncio.wrap_future(self.executor.submit(self._done, work))
        finally:
            del self.waiting[ticket]
            self._wake()

    def _done(self, work: Callable[[], T]) -> T:
        import torch

        torch.get_num_threads()  # a thread's first call to it would undo the next line
        torch.set_num_threads(self.threads())
        return work()

    def _wake(self) -> None:
        if self.waiting and not any(event.is_set() for event in self.waiting.values()):
            self.waiting[min(self.waiting)].set()


class Gatherer:
    """Does `work(model, sentences)` for many callers at once, at a third of the cost.

    Callers wait for one another only in a crowd, and while `rival` needs the cores.
    """

    def __init__(self, lane: Lane, rival: Lane, work: Callable[[Any, list[str]], list[Any]]) -> None:
        self.lane, self.rival, self.work = lane, rival, work
        self.arrivals: deque[float] = deque(maxlen=CROWD)
        self.open: dict[Any, tuple[list[str], asyncio.Task[list[Any]]]] = {}  # by model

    async def __call__(self, model: Any, sentence: str) -> Any:
        self.arrivals.append(time.monotonic())
        if model not in self.open or len(self.open[model][0]) >= QUEUE_LENGTH:
            self.lane.require_room()
            sentences: list[str] = []
            self.open[model] = sentences, asyncio.create_task(self._close(model, sentences))
        sentences, task = self.open[model]
        sentences.append(sentence)
        place = len(sentences) - 1
        return (await asyncio.shield(task))[place]

    async def _close(self, model: Any, sentences: list[str]) -> list[Any]:
        crowded = len(self.arrivals) == CROWD and self.arrivals[0] > time.monotonic() - CROWD_SECONDS
        await asyncio.sleep(GATHERING_SECONDS * bool(crowded and self.rival.waiting))
        if model in self.open and self.open[model][0] is sentences:
            del self.open[model]
        return await self.lane.run(lambda: self.work(model, sentences))
