"""Turns at the model. Each lane has a thread of its own, so that no other request can hold one up."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any, TypeVar

from starlette.exceptions import HTTPException

QUEUE_LENGTH = 64  # of turns; past it, a request is refused at once
CROWD, CROWD_SECONDS = 12, 1.0
GATHERING_SECONDS = 0.25

T = TypeVar("T")
Batch = list[tuple[Any, asyncio.Future[Any]]]  # each caller's item, and where its result goes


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
        async with self.turn(rank):
            return await self.do(work)

    @asynccontextmanager
    async def turn(self, rank: int) -> AsyncIterator[None]:
        ticket, woken = (rank, next(self.tickets)), asyncio.Event()
        self.waiting[ticket] = woken
        try:
            self._wake()
            await woken.wait()
            yield
        finally:
            del self.waiting[ticket]
            self._wake()

    async def do(self, work: Callable[[], T]) -> T:
        """Within a turn."""
        return await asyncio.wrap_future(self.executor.submit(self._done, work))

    def _done(self, work: Callable[[], T]) -> T:
        from regvar.models.threads import use_threads

        use_threads(self.threads())
        return work()

    def _wake(self) -> None:
        if self.waiting and not any(event.is_set() for event in self.waiting.values()):
            self.waiting[min(self.waiting)].set()


class Crowd:
    """Tells whether more requests are arriving than one person types."""

    def __init__(self) -> None:
        self.arrivals: deque[float] = deque(maxlen=CROWD)

    def note(self) -> None:
        self.arrivals.append(time.monotonic())

    def __bool__(self) -> bool:
        return len(self.arrivals) == CROWD and self.arrivals[0] > time.monotonic() - CROWD_SECONDS


@dataclass
class Gatherer:
    """Does `work(model, items)` for all the callers who came while it waited for its turn, at far less cost."""

    lane: Lane
    work: Callable[[Any, list[Any]], list[Any]]
    most: int  # callers at once
    rank: int = 0
    patient: Callable[[], bool] = lambda: False  # whether to wait a moment for more
    open: dict[Any, Batch] = field(default_factory=dict)  # by model
    tasks: set[asyncio.Task[None]] = field(default_factory=set)

    async def __call__(self, model: Any, item: Any) -> Any:
        if model not in self.open or len(self.open[model]) >= self.most:
            self.open[model] = []
            self.tasks.add(task := asyncio.create_task(self._serve(model, self.open[model])))
            task.add_done_callback(self.tasks.discard)
        self.open[model].append((item, reply := asyncio.get_running_loop().create_future()))
        return await reply

    async def _serve(self, model: Any, batch: Batch) -> None:
        await asyncio.sleep(GATHERING_SECONDS * self.patient())
        async with self.lane.turn(self.rank):
            if self.open.get(model) is batch:
                del self.open[model]
            if not (wanted := [(item, reply) for item, reply in batch if not reply.cancelled()]):
                return
            try:
                results = await self.lane.do(lambda: self.work(model, [item for item, _ in wanted]))
            except Exception as error:
                results = [error] * len(wanted)
        for (_, reply), result in zip(wanted, results, strict=True):
            if not reply.cancelled():
                (reply.set_exception if isinstance(result, Exception) else reply.set_result)(result)
