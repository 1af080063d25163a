"""Turns at the model. Each lane has a thread of its own, so that no other request can hold one up."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import TypeVar

from starlette.exceptions import HTTPException

QUEUE_LENGTH = 64  # past it, a request is refused at once

T = TypeVar("T")


class Lane:
    """One piece of work at a time, for one event loop. A lower `rank` goes first; among equals, the earlier."""

    def __init__(self, threads: Callable[[], int]) -> None:
        """`threads` tells, before each piece, how many torch should use for it."""
        self.waiting: dict[tuple[int, int], asyncio.Event] = {}  # the one whose turn it is has its event set
        self.tickets, self.executor, self.threads = count(), ThreadPoolExecutor(1), threads
        self.last_used = 0.0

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
            self.last_used = time.monotonic()
            self._wake()

    def _done(self, work: Callable[[], T]) -> T:
        import torch

        torch.get_num_threads()  # a thread's first call to it would undo the next line
        torch.set_num_threads(self.threads())
        return work()

    def _wake(self) -> None:
        if self.waiting and not any(event.is_set() for event in self.waiting.values()):
            self.waiting[min(self.waiting)].set()
