"""The copy of the studies that outlives a Space's disk: a private Hugging Face bucket.

    studies/<study>/design/<unique>.json         the frozen study
    studies/<study>/<pseudonym>/<unique>.json    a rater's whole record at one moment
    studies/<study>/<pseudonym>/erased.json      all that is left of an erased rater

An object never changes, so a call that is repeated or lands late harms nothing. One is deleted only after a later
one, which holds all that it held, has been stored.
"""

import logging
import re
import secrets
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from functools import cached_property
from pathlib import Path
from posixpath import dirname
from threading import Thread
from typing import TYPE_CHECKING, TypeVar

from regvar.study.design import Study
from regvar.study.documents import Document, decoded, encoded
from regvar.study.errors import Unavailable

if TYPE_CHECKING:
    from huggingface_hub import BucketFile, HfApi

T = TypeVar("T")

NAME = re.compile(r"studies/\w+/\w+/[\w-]+\.json")
ERASED = "erased.json"
# The Hub allows 1,000 calls in five minutes. At this pace two servers that overlap stay under that together.
SECONDS_PER_CALL, BURST = 0.65, 20
PAGE = 1000  # objects in one call
TIDY_AT = 300  # superseded objects
PRIVACY_SECONDS, DEADLINE_SECONDS = 300, 120

logger = logging.getLogger(__name__)


class Bucket:
    """One thread uses it."""

    def __init__(self, name: str, seconds_per_call: float = SECONDS_PER_CALL) -> None:
        self.name = name
        self._seconds_per_call = seconds_per_call
        self._known: set[str] = set()  # objects whose content the database has
        self._superseded: set[str] = set()
        self._sent: set[str] = set()
        self._rested_at = self._private_until = float("-inf")

    def rest(self) -> None:
        """Wait until more calls fit under the rate limit."""
        time.sleep(max(0, self._rested_at - time.monotonic()))

    def news(self) -> Iterator[list[Document]]:
        """What others have stored, in chunks. A chunk counts as known once the next is asked for."""
        self._require_private()
        calls = 1 + len(self._known) // PAGE
        tree = self._call(calls, lambda: list(self._api.list_bucket_tree(self.name, recursive=True)))
        files = [entry for entry in tree if entry.type == "file" and NAME.fullmatch(entry.path)]
        self._known &= {file.path for file in files}
        self._superseded &= self._known
        new = [file for file in files if file.path not in self._known]
        for start in range(0, len(new), PAGE):
            chunk = new[start : start + PAGE]
            yield self._download(chunk)
            self._known.update(file.path for file in chunk)

    def store(self, documents: Iterable[Document]) -> None:
        self._sent = set()
        if not (added := [(encoded(document), _name(document)) for document in documents]):
            return
        calls = 2 * -(-len(added) // PAGE)  # an upload token, then the batch
        self._call(calls, lambda: self._api.batch_bucket_files(self.name, add=[*added]))
        self._sent = {name for _, name in added}

    def committed(self) -> None:
        """The database now has what was last stored. Until then it counts as news, and supersedes nothing."""
        folders = set(map(dirname, self._sent))
        self._superseded |= {name for name in self._known - self._sent if dirname(name) in folders}
        self._known |= self._sent

    def tidy(self) -> None:
        """Delete what erased raters left at once, and superseded objects when there are enough for a call."""
        tombstones = {name for name in self._known if name.endswith(ERASED)}
        folders = set(map(dirname, tombstones))
        remains = {name for name in self._known - tombstones if dirname(name) in folders}
        if remains or len(self._superseded) >= TIDY_AT:
            doomed = (remains | self._superseded) - tombstones
            self._call(1 + len(doomed) // PAGE, lambda: self._api.batch_bucket_files(self.name, delete=sorted(doomed)))
            self._known -= doomed
            self._superseded.clear()

    @cached_property
    def _api(self) -> "HfApi":
        from huggingface_hub import HfApi

        return HfApi()

    def _require_private(self) -> None:
        if time.monotonic() < self._private_until:
            return
        if not self._call(1, lambda: self._api.bucket_info(self.name)).private:
            raise Unavailable("The bucket in REGVAR_BUCKET is public, so no ratings are taken. Make it private.")
        self._private_until = time.monotonic() + PRIVACY_SECONDS

    def _download(self, files: list["BucketFile"]) -> list[Document]:
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, str(n)) for n in range(len(files))]
            self._call(2, lambda: self._api.download_bucket_files(self.name, list(zip(files, paths, strict=True))))
            return [decoded(path.read_bytes(), file.path) for file, path in zip(files, paths, strict=True)]

    def _call(self, calls: int, action: Callable[[], T]) -> T:
        """Run an action that makes this many calls to the Hub. The client has no time limit of its own."""
        earliest = time.monotonic() - BURST * self._seconds_per_call
        self._rested_at = max(self._rested_at, earliest) + calls * self._seconds_per_call
        outcome: Future[T] = Future()
        Thread(target=_settle, args=(outcome, action), daemon=True).start()
        try:
            return outcome.result(DEADLINE_SECONDS)
        except Exception as error:  # the client's Rust half raises plain RuntimeErrors
            logger.warning("The bucket %s failed: %r", self.name, error)
            cause = getattr(getattr(error, "response", None), "status_code", type(error).__name__)
            raise Unavailable(
                f"The study's bucket failed ({cause}). Try again; if it lasts, the owner should check REGVAR_BUCKET "
                "and that HF_TOKEN may write to it."
            ) from error


def _settle(outcome: "Future[T]", action: Callable[[], T]) -> None:
    from huggingface_hub.utils import disable_progress_bars

    try:
        disable_progress_bars()
        outcome.set_result(action())
    except Exception as error:
        outcome.set_exception(error)


def _name(document: Document) -> str:
    unique = f"{time.time_ns()}-{secrets.token_hex(4)}.json"
    if isinstance(document, Study):
        return f"studies/{document.id}/design/{unique}"
    return f"studies/{document.study}/{document.key}/{ERASED if document.erased else unique}"
