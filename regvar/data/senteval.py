"""SentEval's ten downstream tasks, read from its own layout (Conneau and Kiela 2018)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from regvar.errors import RegvarError

Row = tuple[tuple[str, ...], float | str]  # a sentence or two, and the label or score
Fields = Callable[[list[str]], Row]


@dataclass(frozen=True)
class Task:
    train: list[Row]
    dev: list[Row]  # empty where folds stand in for it
    test: list[Row]  # likewise

    @property
    def rows(self) -> list[Row]:
        return [*self.train, *self.dev, *self.test]


def _lines(path: Path, encoding: str = "utf-8-sig") -> list[str]:
    """Only a line feed ends a line. A blank one is a row, as it is to SentEval."""
    return [line.strip() for line in path.read_bytes().decode(encoding).removesuffix("\n").split("\n")]


def _two_files(first: str, second: str, folder: Path) -> Task:
    return Task([((line,), name) for name in (first, second) for line in _lines(folder / name, "latin-1")], [], [])


def _split(names: tuple[str, ...], fields: Fields, folder: Path, header: bool = False) -> Task:
    parts = [
        [fields(line.split("\t")) for line in _lines(folder / name)[header:] if line] if name else [] for name in names
    ]
    return Task(*parts)


def _trec(folder: Path) -> Task:
    def rows(name: str) -> list[Row]:
        lines = filter(None, _lines(folder / "TREC" / name, "latin-1"))
        return [((line.split(" ", 1)[1],), line.split(":")[0]) for line in lines]

    return Task(rows("train_5500.label"), [], rows("TREC_10.label"))


_SICK = tuple(f"SICK/SICK_{part}.txt" for part in ("train", "trial", "test_annotated"))
_SST = tuple(f"SST/binary/sentiment-{part}" for part in ("train", "dev", "test"))
_STSB = tuple(f"STS/STSBenchmark/sts-{part}.csv" for part in ("train", "dev", "test"))
_MRPC = ("MRPC/msr_paraphrase_train.txt", "", "MRPC/msr_paraphrase_test.txt")
TASKS: dict[str, Callable[[Path], Task]] = {
    "MR": partial(_two_files, "MR/rt-polarity.pos", "MR/rt-polarity.neg"),
    "CR": partial(_two_files, "CR/custrev.pos", "CR/custrev.neg"),
    "MPQA": partial(_two_files, "MPQA/mpqa.pos", "MPQA/mpqa.neg"),
    "SUBJ": partial(_two_files, "SUBJ/subj.objective", "SUBJ/subj.subjective"),
    "SST2": partial(_split, _SST, lambda f: ((f[0],), f[1])),
    "TREC": _trec,
    "SICK-R": partial(_split, _SICK, lambda f: ((f[1], f[2]), float(f[3])), header=True),
    "SICK-E": partial(_split, _SICK, lambda f: ((f[1], f[2]), f[4]), header=True),
    "MRPC": partial(_split, _MRPC, lambda f: ((f[3], f[4]), f[0]), header=True),
    "STSB": partial(_split, _STSB, lambda f: ((f[5], f[6]), float(f[4]))),
}


def read_task(name: str, folder: Path) -> Task:
    """`folder` is SentEval's `downstream`, or the one above it."""
    if name not in TASKS:
        raise RegvarError(f'There is no task "{name}": choose from {", ".join(TASKS)}.')
    try:
        return TASKS[name](folder / "downstream" if (folder / "downstream").is_dir() else folder)
    except FileNotFoundError as error:
        raise RegvarError(f"{name} needs {error.filename}. Pass SentEval's data folder as --data-dir.") from None
    except (IndexError, ValueError) as error:
        raise RegvarError(f"A file of {name} is not in SentEval's format. Fetch it again.") from error
