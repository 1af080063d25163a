"""The SQLite file. One thread uses a Database; several processes may use the file."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from regvar.study.design import Study
from regvar.study.documents import FORMAT, Document, decoded, encoded, require_known_format
from regvar.study.errors import Conflict
from regvar.study.rater import Rater, merged

NO_STUDY = "There is no such study here. Check that the link is complete."
SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS studies (id TEXT PRIMARY KEY, document TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS raters (study TEXT, key TEXT, document TEXT NOT NULL, PRIMARY KEY (study, key));
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.written: dict[tuple[str, ...], Document] = {}  # in the current transaction
        self._decoded_study = lru_cache(8)(self._decoded)

    @cached_property
    def _connection(self) -> sqlite3.Connection:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.touch(0o600)
        connection = sqlite3.connect(self.path, timeout=30, isolation_level=None)
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        require_known_format(version, self.path.name)
        connection.executescript(f"PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; {'' if version else SCHEMA}")
        return connection

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.written = {}
        with self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield
        if any(isinstance(document, Rater) and document.erased for document in self.written.values()):
            self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # the log still holds what was erased

    def studies(self) -> list[Study]:
        found = [self._decoded_study(text) for text in self._documents("studies")]
        return sorted(found, key=lambda study: -study.created)

    def find_study(self, study: str) -> Study | None:
        return next(map(self._decoded_study, self._documents("studies WHERE id = ?", study)), None)

    def study(self, study: str) -> Study:
        if not (found := self.find_study(study)):
            raise Conflict(NO_STUDY)
        return found

    def raters(self, study: str) -> list[Rater]:
        found = map(self._decoded, self._documents("raters WHERE study = ?", study))
        return sorted(found, key=lambda rater: (rater.consented, rater.key))

    def rater(self, study: str, key: str) -> Rater | None:
        return next(map(self._decoded, self._documents("raters WHERE study = ? AND key = ?", study, key)), None)

    def put(self, document: Document) -> None:
        table, key = (
            ("studies", [document.id]) if isinstance(document, Study) else ("raters", [document.study, document.key])
        )
        marks = "?, " * len(key)
        self._connection.execute(f"REPLACE INTO {table} VALUES ({marks}?)", (*key, encoded(document).decode()))
        self.written[tuple(key)] = document

    def absorb(self, document: Document) -> None:
        """Take in a copy from elsewhere, which may be older or newer than ours."""
        if isinstance(document, Study):
            self.put(min(self.find_study(document.id) or document, document, key=lambda study: study.created))
        else:
            self.put(merged(self.rater(document.study, document.key) or document, document))

    def _documents(self, rows: str, *values: str) -> list[str]:
        return [text for (text,) in self._connection.execute(f"SELECT document FROM {rows}", values)]

    def _decoded(self, text: str) -> Any:
        return decoded(text.encode(), self.path.name)
