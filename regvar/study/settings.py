"""Where studies are kept, read from the environment in the same way by the commands and the server."""

import os
import re
from pathlib import Path

from regvar.errors import RegvarError
from regvar.study.bucket import Bucket
from regvar.study.database import Database
from regvar.study.store import Store


def setting(name: str) -> str:
    return os.environ.get(name, "").strip()


def on_space() -> bool:
    return bool(setting("SPACE_ID"))


def study_folder() -> Path:
    data = setting("XDG_DATA_HOME") or setting("LOCALAPPDATA") or "~/.local/share"
    return Path(setting("REGVAR_STUDY_DIR") or Path(data, "regvar", "studies")).expanduser().absolute()


def storage_problem() -> str | None:
    """Why these settings could lose ratings, if they could."""
    bucket = setting("REGVAR_BUCKET")
    if bucket and not re.fullmatch(r"[\w.-]+/[\w.-]+", bucket):
        return "REGVAR_BUCKET is not a bucket's name, so no ratings are taken. Write it as owner/name."
    if on_space() and not bucket:
        return (
            "This Space takes no ratings, because a restart wipes its disk. Owner: create a private Storage Bucket, "
            "then in the Space's settings set REGVAR_BUCKET to its owner/name and the secret HF_TOKEN to a token "
            "that may write to it."
        )
    return None


def open_store() -> Store:
    """Touches neither the disk nor the network until it is used."""
    if problem := storage_problem():
        raise RegvarError(problem)
    if bucket := setting("REGVAR_BUCKET"):  # a file of its own, so that it holds nothing that the bucket lacks
        return Store(Database(study_folder() / f"bucket--{bucket.replace('/', '--')}.sqlite"), Bucket(bucket))
    return Store(Database(study_folder() / "studies.sqlite"))
