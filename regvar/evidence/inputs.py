"""What the paper's experiments are run on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd
from torch import Tensor

from regvar.data.kotzias import KOTZIAS, fetch_kotzias, read_kotzias
from regvar.errors import RegvarError
from regvar.evidence.records import Steps
from regvar.files import sha256
from regvar.models.backbone import Encoder

MIN_ROWS = 80


@dataclass(frozen=True)
class Inputs:
    data_dir: Path | None
    affect: Path | None
    quick: bool
    steps: Steps
    earlier: Path | None  # a folder of results whose baselines are kept

    @cached_property
    def folder(self) -> Path:
        return self.data_dir or fetch_kotzias()

    def rows(self, source: str) -> pd.DataFrame:
        rows = read_kotzias(self.folder).query("source == @source").reset_index(drop=True)
        if len(rows) < MIN_ROWS or rows.label.nunique() < 2:
            raise RegvarError(f"{KOTZIAS[source]} needs {MIN_ROWS} rows and both labels: it has {len(rows)} rows.")
        return rows

    def hashes(self, *sources: str) -> dict[str, str]:
        return {KOTZIAS[source]: sha256(self.folder / KOTZIAS[source]) for source in sources}


class Encoded(Encoder):
    """Stands in for a frozen encoder whose vectors are known."""

    def __init__(self, texts: Sequence[str], x: Tensor) -> None:
        super().__init__()
        self.place, self.x, self.width = {text: i for i, text in enumerate(texts)}, x, x.shape[1]

    def forward(self, texts: Sequence[str]) -> Tensor:
        return self.x[[self.place[text] for text in texts]]
