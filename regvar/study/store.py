"""Runs every read and write on one thread, in rounds: what arrives together shares a bucket call and a commit.

A round first takes in what other processes have put in the bucket. That rebuilds the database after a wipe, and keeps
two servers in step during a redeploy.
"""

import sqlite3
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import Full, Queue
from threading import Lock, Thread
from typing import Any, TypeVar

from regvar.study.bucket import Bucket
from regvar.study.database import Database
from regvar.study.errors import Unavailable

T = TypeVar("T")
Action = Callable[[Database], T]  # it must write only after its last refusal

MAX_WAITING = 2000


class Store:
    def __init__(self, database: Database, bucket: Bucket | None = None) -> None:
        self.database, self.bucket = database, bucket
        self._jobs: Queue[tuple[Action[Any], Future[Any]]] = Queue(MAX_WAITING)
        self._started = Lock()

    @property
    def exists(self) -> bool:
        return bool(self.bucket) or self.database.path.exists()

    def submit(self, action: Action[T]) -> Future[T]:
        """The result comes once the action's writes are in the bucket and committed."""
        if self._started.acquire(blocking=False):
            Thread(target=self._serve, name="study store", daemon=True).start()
        outcome: Future[T] = Future()
        try:
            self._jobs.put_nowait((action, outcome))
        except Full:
            raise Unavailable("The study is busy. Try again in a moment.") from None
        return outcome

    def run(self, action: Action[T]) -> T:
        return self.submit(action).result()

    def require_tidy(self) -> None:
        """Raise unless the bucket has let go of every erased rater."""
        if bucket := self.bucket:
            self.run(lambda _: bucket.tidy())

    def _serve(self) -> None:
        while True:
            jobs = [self._jobs.get()]
            if self.bucket:
                self.bucket.rest()
            jobs += [self._jobs.get() for _ in range(self._jobs.qsize())]
            jobs = [(action, outcome) for action, outcome in jobs if outcome.set_running_or_notify_cancel()]
            for (_, outcome), result in zip(jobs, self._results([action for action, _ in jobs]), strict=True):
                (outcome.set_exception if isinstance(result, Exception) else outcome.set_result)(result)

    def _results(self, actions: list[Action[Any]]) -> list[Any]:
        """For each action, its result or its exception."""
        try:
            self._catch_up()
            with self.database.transaction():
                results = [self._attempt(action) for action in actions]
                if self.bucket:
                    self.bucket.store(self.database.written.values())
            if self.bucket:
                self.bucket.committed()
            return results
        except Exception as error:
            if isinstance(error, sqlite3.Error | OSError):
                error = Unavailable(f"The study's database failed ({error}). The owner should check REGVAR_STUDY_DIR.")
            return [error] * len(actions)

    def _catch_up(self) -> None:
        if not self.bucket:
            return
        for documents in self.bucket.news():
            with self.database.transaction():
                for document in documents:
                    self.database.absorb(document)
        with suppress(Unavailable):  # a later round tries again
            self.bucket.tidy()

    def _attempt(self, action: Action[Any]) -> Any:
        try:
            return action(self.database)
        except sqlite3.Error:
            raise  # the whole round is in doubt
        except Exception as error:
            return error
