"""The paper's data: the Sentiment Labelled Sentences of Kotzias, Denil, de Freitas and Smyth (2015), UCI set 331."""

import hashlib
import io
import urllib.request
import zipfile
from http.client import HTTPException
from pathlib import Path

import pandas as pd

from regvar.data.table import read_table
from regvar.errors import RegvarError
from regvar.files import cache_folder, replacing, sha256

URL = "https://archive.ics.uci.edu/static/public/331/sentiment+labelled+sentences.zip"
KOTZIAS = {"yelp": "yelp_labelled.txt", "amazon": "amazon_cells_labelled.txt", "imdb": "imdb_labelled.txt"}
SHA256 = {
    "yelp_labelled.txt": "c76468b7b5c6e56a0804d728345c5f84aa2142ddb214420f61cc9cfd4c00d2ea",
    "amazon_cells_labelled.txt": "47003fc0a0d4840b00e96e715b6189bad09e7443a3da41c4cbe12ffc79f86ae3",
    "imdb_labelled.txt": "aef2e49e3da25714d61175e3a6e68eeef74a20a2f914318dc3be9947ea86512d",
}
MAX_BYTES, TIMEOUT_SECONDS = 5_000_000, 30


def is_published(folder: Path) -> bool:
    return all((folder / name).is_file() and sha256(folder / name) == digest for name, digest in SHA256.items())


def fetch_kotzias(copy: Path | None = None) -> Path:
    """The cache's folder with the three files, from UCI or from `copy`. None is kept unless all are right."""
    folder = cache_folder() / "kotzias"
    if copy is None and is_published(folder):
        return folder
    files = {name: (copy / name).read_bytes() for name in SHA256 if (copy / name).is_file()} if copy else _downloaded()
    for name, digest in SHA256.items():
        if name not in files:
            raise RegvarError(f"{copy or URL} has no {name}. Pass the folder with the three files as --data-dir.")
        if hashlib.sha256(files[name]).hexdigest() != digest:
            raise RegvarError(f"{name} from {copy or URL} is not the published file: its SHA-256 differs.")
    for name, content in files.items():
        with replacing(folder / name) as scratch:
            scratch.write_bytes(content)
    return folder


def _downloaded() -> dict[str, bytes]:
    try:
        with urllib.request.urlopen(URL, timeout=TIMEOUT_SECONDS) as response:
            archive = zipfile.ZipFile(io.BytesIO(response.read(MAX_BYTES)))
        members = {Path(name).name: name for name in archive.namelist()}
        return {name: archive.open(members[name]).read(MAX_BYTES) for name in SHA256 if name in members}
    except (OSError, HTTPException, zipfile.BadZipFile) as error:
        raise RegvarError(f"Cannot download {URL} ({error}). Pass a folder with a copy as --data-dir.") from error


def read_kotzias(folder: Path) -> pd.DataFrame:
    """Columns text, label, source and held_out: every fourth row, which the shipped model never sees."""
    parts = []
    for source, name in KOTZIAS.items():
        table = read_table(folder / name)
        if strange := set(table.labels()) - {"0", "1"}:
            raise RegvarError(f'{name} has the label "{min(strange)}", where Kotzias has 0 or 1.')
        labels = ["positive" if label == "1" else "negative" for label in table.labels()]
        part = pd.DataFrame({"text": table.texts(), "label": labels, "source": source})
        parts.append(part.assign(held_out=part.index % 4 == 3))
    return pd.concat(parts, ignore_index=True)
