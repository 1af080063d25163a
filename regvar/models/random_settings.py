"""The name of a random encoder, which is all that a checkpoint keeps of it: `random:esn,dim=512,vectors=glove.txt`."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config

from regvar.errors import RegvarError
from regvar.files import sha256

PREFIX = "random:"
MAX_RECURRENT_DIM = 8192  # the weights grow with its square


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class RandomSettings:
    kind: Literal["boe", "borep", "borep-relu", "bilstm", "esn", "transformer"]
    pooling: Literal["max", "mean", "sum"] = "max"
    dim: Annotated[int, Field(ge=2, le=65_536, multiple_of=2)] = 4096
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    leak: Annotated[float, Field(ge=0, lt=1)] = 0.0  # the echo state network keeps this share of its last state
    sparsity: Annotated[float, Field(ge=0, lt=1)] = 0.0  # of its recurrent weights
    spread: Annotated[float, Field(gt=0, le=10)] = 0.1  # its input weights lie within ± this
    sha256: str = ""  # of a file of vectors
    vectors: str = "sentence-transformers/all-MiniLM-L6-v2"  # a file, or an encoder. Last, since it may hold a comma

    @classmethod
    def named(cls, name: str) -> "RandomSettings":
        head, given, vectors = name.removeprefix(PREFIX).partition(",vectors=")
        kind, *options = head.split(",")
        values = dict(option.partition("=")[::2] for option in options) | ({"vectors": vectors} if given else {})
        try:
            settings = TypeAdapter(cls).validate_python(values | {"kind": kind})
        except ValidationError as error:
            first = error.errors()[0]
            raise RegvarError(f'In the backbone "{name}", check {first["loc"][0]}: {first["msg"]}.') from None
        if settings.kind in ("bilstm", "esn") and settings.dim > MAX_RECURRENT_DIM:
            raise RegvarError(
                f"A recurrent encoder has at most {MAX_RECURRENT_DIM:,} dimensions: got {settings.dim:,}."
            )
        return settings.pinned()

    def pinned(self) -> "RandomSettings":
        """With a file's whole path and its hash: other vectors would silently give other codes."""
        file = Path(self.vectors).expanduser()
        found = sha256(file) if file.is_file() else ""
        if self.sha256 not in ("", found):
            raise RegvarError(f"The word vectors {file} are missing, or not those that the model was trained on.")
        return replace(self, vectors=str(file.resolve()), sha256=found) if found else self

    @property
    def name(self) -> str:
        """With every setting spelt out, so that it outlives a change of the defaults."""
        return PREFIX + ",".join(f"{key}={value}" for key, value in asdict(self).items()).removeprefix("kind=")
