"""Training from files to a checkpoint folder, which also keeps the run's state until it is done."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from regvar.data.header import LABEL_NAMES
from regvar.data.table import Columns, read_table
from regvar.data.writer import require_writable, write_table
from regvar.errors import RegvarError
from regvar.files import CRITIC, EXAMPLES, sha256
from regvar.models.checkpoint import Checkpoint, load_checkpoint, require_own_folder, shipped_digest
from regvar.models.critic import save_critic
from regvar.models.gru import gru_path, save_gru
from regvar.text import sentences
from regvar.training import team
from regvar.training.critic import CriticRecipe, train_critic
from regvar.training.gru import GruRecipe, train_gru
from regvar.training.hydra import HydraRecipe, train_hydra
from regvar.training.loop import Progress, Run, flushed_denormals
from regvar.training.orthrus import Labelled, train_orthrus
from regvar.training.pairs import Pair, PairSampler
from regvar.training.recipes import Recipe

SEVERAL = re.compile(r"[.!?]\s+\S|\n")


@contextmanager
def _resumable(output: Path, part: str, progress: Progress | None) -> Iterator[Run]:
    require_own_folder(output)
    state = output / f"{part}.resume"
    yield Run(state, progress)
    if team.rank() == 0:
        state.unlink(missing_ok=True)


def _hashes(*files: Path | None) -> dict[str, str]:
    return {file.name: sha256(file) for file in files if file}


def orthrus_job(
    file: Path | None,
    output: Path,
    recipe: Recipe,
    columns: Columns,
    neutral: str | None = None,
    calibration: Path | None = None,
    progress: Progress | None = None,
) -> Checkpoint:
    file = file or EXAMPLES
    table = read_table(file, columns.text)
    strengths = table.numbers("strength", columns.strength) if columns.strength else None
    rows, spare = Labelled(table.texts(columns.text), table.labels(columns.label, columns.text), strengths), None
    if calibration:
        table = read_table(calibration, columns.text)
        labelled = table.find([columns.label] if columns.label else LABEL_NAMES) is not None
        spare = Labelled(
            table.texts(columns.text),
            table.labels(columns.label, columns.text) if labelled else [""] * len(table.frame),
        )
    with _resumable(output, "orthrus", progress) as run:
        checkpoint = train_orthrus(rows, recipe, run, neutral, spare)
        checkpoint.training["orthrus"]["files"] = _hashes(file, calibration)
        checkpoint.save(output)
    return checkpoint


def hydra_job(
    file: Path,
    output: Path,
    source: str | None,
    recipe: HydraRecipe,
    columns: Pair,
    unpaired: Path | None = None,
    progress: Progress | None = None,
) -> Checkpoint:
    table = read_table(file, columns[0])
    pairs = list(zip(table.column("text", columns[0]), table.column("target", columns[1]), strict=True))
    sampler = PairSampler(pairs, read_table(unpaired).texts() if unpaired else [])
    with flushed_denormals(), team.joined(), _resumable(output, "hydra", progress) as run:
        checkpoint = train_hydra(load_checkpoint(source), sampler, recipe, run)
        checkpoint.training["hydra"][-1]["files"] = _hashes(file, unpaired)
        if team.rank() == 0:
            checkpoint.save(output)
    return checkpoint


def critic_job(
    files: Sequence[Path], pairs: Path | None, output: Path, recipe: CriticRecipe, progress: Progress | None = None
) -> None:
    sources = [read_table(file).texts() for file in files]
    sources += [read_table(pairs, "a").column("text", "a")] if pairs else []
    with team.joined(), _resumable(output, "critic", progress) as run:
        critic, adapter = train_critic(sources, recipe, run)
        if team.rank() == 0:
            record = {"recipe": asdict(recipe), "processes": team.size(), "files": _hashes(*files, pairs)}
            save_critic(critic, adapter, record, output / CRITIC.name)


def gru_job(file: Path, recipe: GruRecipe, progress: Progress | None = None) -> Path:
    """The paper's Hydra learns the shipped Orthrus's code."""
    path, corpus = gru_path(recipe.kind), read_table(file).texts()
    with flushed_denormals(), _resumable(path.parent, recipe.kind, progress) as run:
        model = train_gru(corpus, load_checkpoint(), recipe, run)
        save_gru(model, {"recipe": asdict(recipe), "files": _hashes(file), "orthrus": shipped_digest("orthrus")}, path)
    return path


def mining_job(file: Path, output: Path, text_column: str | None, seed: int, progress: Progress | None = None) -> int:
    """Returns how many pairs it wrote. A text of several sentences counts as that many."""
    from regvar.training.mining import mine  # only this job needs faiss

    texts = read_table(file, text_column).texts(text_column)
    require_writable(pd.DataFrame(columns=["a", "b"]), output, file)
    corpus = [part.strip() for text in texts for part in (sentences(text) if SEVERAL.search(text) else [text])]
    if not (pairs := mine(corpus, seed, progress)):
        raise RegvarError(f"No two of the {len(corpus):,} sentences of {file.name} say the same. Bring more of them.")
    write_table(pd.DataFrame(pairs, columns=["a", "b"]), output)
    return len(pairs)
