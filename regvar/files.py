"""Where the shipped files are, and how regvar writes its own."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def bundled(name: str) -> Path:
    """A path under `assets` or `checkpoints`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).exists() else package.parent / name


EXAMPLES = bundled("assets/examples.csv")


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
