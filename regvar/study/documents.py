"""The stored form of a study or a rater: the same JSON in the database and in the bucket.

Every later release must read format 1. Give a new field a default, or raise FORMAT and convert in `decoded`.
"""

import json

from pydantic import TypeAdapter

from regvar.errors import RegvarError
from regvar.study.design import Study
from regvar.study.rater import Rater

FORMAT = 1
Document = Study | Rater
ADAPTERS: dict[str, TypeAdapter] = {"study": TypeAdapter(Study), "rater": TypeAdapter(Rater)}


def encoded(document: Document) -> bytes:
    kind = "study" if isinstance(document, Study) else "rater"
    fields = ADAPTERS[kind].dump_python(document)
    try:
        return json.dumps({"format": FORMAT, "kind": kind, kind: fields}, ensure_ascii=False).encode()
    except UnicodeEncodeError as error:
        raise RegvarError("A text has half of a Unicode surrogate pair. Remove it.") from error


def decoded(data: bytes, where: str) -> Document:
    try:
        stored = json.loads(data)
        require_known_format(stored["format"], where)
        return ADAPTERS[stored["kind"]].validate_python(stored[stored["kind"]])
    except RegvarError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise RegvarError(f"A record in {where} is damaged. Restore it from a copy, or move it away.") from error


def require_known_format(version: int, where: str) -> None:
    if version > FORMAT:
        raise RegvarError(f"Found study format {version} in {where}, from a newer regvar. Upgrade regvar to open it.")
