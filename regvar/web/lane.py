"""Takes turns at the decoder: one piece of work at a time, so that a verdict never waits for a core."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count

from starlette.exceptions import HTTPException

QUEUE_LENGTH = 64  # past it, a request is refused at once


class Lane:
    """For one event loop. A lower `rank` goes first; among equals, the earlier."""

    def __init__(self) -> None:
        self.waiting: dict[tuple[int, int], asyncio.Event] = {}  # the one whose turn it is has its event set
        self.tickets = count()

    def require_room(self) -> None:
        if len(self.waiting) >= QUEUE_LENGTH:
            raise HTTPException(503, "The server is busy. Try again in a moment.")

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

    def _wake(self) -> None:
        if self.waiting and not any(event.is_set() for event in self.waiting.values()):
            self.waiting[min(self.waiting)].set()
