"""Measures training and augmenting through the commands, each from a cold start. Run it on a quiet machine.

python benchmarks/own_data.py train YELP_FILE BANKING77_FOLDER
python benchmarks/own_data.py labels BANKING77_FOLDER
python benchmarks/own_data.py tickets
python benchmarks/own_data.py scale FILE          at least 50,000 different texts
"""

import json
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import normalize
from tickets import tickets as made_tickets

import regvar
from regvar.data.table import read_table
from regvar.models.backbone import frozen_backbone
from regvar.training.recipes import RECIPES

SCRATCH = tempfile.TemporaryDirectory()
IN, OUT, MODEL = (Path(SCRATCH.name) / name for name in ("in.csv", "out.csv", "model"))
OTHER_ENCODER = "intfloat/e5-small-v2"  # not the guard's

# A process inherits the peak memory of the one that starts it, so a small one does that.
MEASURED = """import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "regvar", *sys.argv[1:]], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def command(frame: pd.DataFrame, *arguments: Any) -> tuple[str, float, float]:
    """Runs it on `frame` as IN. Returns what it printed, its seconds, and its peak memory in GB."""
    frame.to_csv(IN, index=False)
    start = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-c", MEASURED, *map(str, arguments)], text=True)
    output, _, kilobytes = printed.rstrip().rpartition("\n")
    return output, time.perf_counter() - start, int(kilobytes) * 1024 / 1e9


def labelled(path: Path) -> pd.DataFrame:
    table = read_table(path)
    return pd.DataFrame({"text": table.texts(), "label": table.labels()})


def ten_of_each(folder: str) -> pd.DataFrame:
    return labelled(Path(folder) / "train.csv").groupby("label").sample(10, random_state=0)


def vectors(name: str, *frames: pd.DataFrame) -> list[np.ndarray]:
    backbone = frozen_backbone(name)
    return [normalize(backbone(frame.text.tolist()).cpu().numpy()) for frame in frames]


def train(yelp_file: str, banking: str) -> None:
    """The peers' best is chosen on the test rows, which favours them."""
    yelp = labelled(Path(yelp_file))
    print(f"Yelp, all {len(yelp):,} rows: {command(yelp, 'train', 'orthrus', IN, '-o', MODEL)[1]:.0f} s")
    for name, rows, test in (
        ("Yelp", yelp[yelp.index % 4 != 3], yelp[yelp.index % 4 == 3]),
        ("banking77", ten_of_each(banking), labelled(Path(banking) / "test.csv")),
    ):
        _, seconds, _ = command(rows, "train", "orthrus", IN, "-o", MODEL)
        ours = (test.label == [a.label for a in regvar.load(MODEL).analyze(test.text)]).mean()
        x, x_test = vectors(RECIPES["quick"].backbone, rows, test)
        peers = {
            "logistic regression": [LogisticRegression(C=c, max_iter=500) for c in (1, 10, 100, 1000)],
            "MLP": [MLPClassifier((256,), alpha=alpha, random_state=0) for alpha in (1e-4, 1e-2)],
        }
        best = {peer: max(m.fit(x, rows.label).score(x_test, test.label) for m in ms) for peer, ms in peers.items()}
        scores = ", ".join(f"{peer} {score:.2%}" for peer, score in ({"Orthrus": ours} | best).items())
        print(f"{name}, {len(rows)} rows, tested on {len(test):,}: {seconds:.0f} s; {scores}", flush=True)


def augmented(frame: pd.DataFrame, *options: Any) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The new rows and the report."""
    printed, seconds, gigabytes = command(frame, "augment", IN, "-o", OUT, "--json", *options)
    report = json.loads(printed)
    covered = f"{report['covered'] / len(frame):.1%} covered"
    print(f"augment, {len(frame):,} rows: {report['made']:,} new, {covered}, {seconds:.0f} s, {gigabytes:.2f} GB")
    return pd.read_csv(OUT, keep_default_na=False).iloc[len(frame) :], report


def labels(banking: str) -> None:
    sample, whole = ten_of_each(banking), labelled(Path(banking) / "train.csv")
    new, _ = augmented(sample)
    x, x_sources, x_new = vectors(OTHER_ENCODER, whole, sample, new)
    centre, spread = x.mean(axis=0), x.std()
    judge = LogisticRegression(C=0.1, max_iter=500).fit((x - centre) / spread, whole.label)
    counted = (judge.predict((x_sources - centre) / spread) == sample.label).to_numpy()[new.source_row - 1]
    kept = (judge.predict((x_new - centre) / spread) == new.label)[counted]
    print(f"Label kept: {kept.mean():.1%} of {len(kept):,}")


def tickets() -> None:
    made = made_tickets()
    new, report = augmented(pd.DataFrame({"text": [t.text for t in made], "label": [t.label for t in made]}))
    parts = [
        part in text for text, row in zip(new.text, new.source_row, strict=True) for part in made[row - 1].verbatim
    ]
    print(f"Ids, addresses, links and signatures intact: {sum(parts):,} of {len(parts):,}")
    print(pd.DataFrame(report["labels"]).T)


def scale(file: str) -> None:
    texts = pd.DataFrame({"text": read_table(Path(file)).texts()}).drop_duplicates().sample(50_000, random_state=0)
    for rows in (5000, 50_000):
        _, seconds, gigabytes = command(texts[:rows], "analyze", IN)
        print(f"analyze, {rows:,} rows: {seconds:.0f} s, {gigabytes:.2f} GB", flush=True)
    for rows in (500, 5000):
        augmented(texts[:rows])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    globals()[sys.argv[1]](*sys.argv[2:])
