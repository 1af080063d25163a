"""Where the shipped files are, and how regvar writes its own."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self


def bundled(name: str) -> Path:
    """A file that is shipped, such as those under `assets`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).exists() else package.parent / name


EXAMPLES = bundled("assets/examples.csv")
CRITIC = bundled("checkpoints/critic.safetensors")  # the guard's, whichever checkpoint is in use
OPENING = bundled("assets/opening.json")  # written by `regvar data opening`
EVIDENCE = bundled("assets/evidence")  # by `regvar evaluate paper` and `regvar evaluate senteval`


def cache_folder() -> Path:
    """For what can be fetched or computed again: data sets, the baselines' weights, and the experiments' steps."""
    return Path(os.environ.get("REGVAR_CACHE") or Path.home() / ".cache" / "regvar")


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once written, so a kill never leaves half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


class Journal:
    """A job's results, a line each, for a rerun of the same job to recall in order. With no path it keeps nothing."""

    def __init__(self, path: Path | None, job: str) -> None:
        self.file, self.heading = None, f"{job}\n".encode()
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            self.file = path.open("ab+")

    def __enter__(self) -> Self:
        if self.file:
            self.file.seek(0)
            if self.file.readline() != self.heading:
                self.file.truncate(0)
                self.file.write(self.heading)
        return self

    def __exit__(self, *_: object) -> None:
        if self.file:
            self.file.close()

    def recall(self) -> Any:
        """The next result, or None when there are no more."""
        if not self.file:
            return None
        start, line = self.file.tell(), self.file.readline()
        if line.endswith(b"\n"):
            return json.loads(line)
        self.file.truncate(start)  # a kill can leave half a line
        return None

    def record(self, result: Any) -> None:
        if self.file:
            self.file.write(json.dumps(result).encode() + b"\n")
            self.file.flush()
