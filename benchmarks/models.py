"""Times the library and the commands, beside stock baselines. Run it on a quiet machine.

python benchmarks/models.py [FILE]     sentences to time on; by default the bundled examples
"""

import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

import pandas as pd
import torch
from harness import HEADER, python, seconds, show
from transformers import AutoModel, AutoModelForSeq2SeqLM

import regvar
from regvar.data.table import read_table
from regvar.files import EXAMPLES
from regvar.methods import translation
from regvar.models.pretrained import load_pretrained
from regvar.pipeline import GRID, Model

ROWS, BATCH = 5000, 64


def by_turns(what: str, ours: Callable[[Any], object], stock: Callable[[Any], object], inputs: Sequence[Any]) -> None:
    """A quarter of the inputs at a time for each, so that a change in the machine's pace falls on both."""
    times = [[seconds(action, inputs[k::4]) for action in (ours, stock)] for k in range(4)]
    show(what, *map(median, zip(*times, strict=True)))


def batches(texts: Sequence[str]) -> list[list[str]]:
    ordered = sorted(texts, key=len)
    return [ordered[i : i + BATCH] for i in range(0, len(ordered), BATCH)]


def time_verdicts(model: Model, texts: Sequence[str], many: list[str]) -> None:
    bert, tokenizer = load_pretrained(AutoModel, "google-bert/bert-base-uncased")

    def stock(all_texts: list[str]) -> None:
        for batch in batches(all_texts):
            bert(**tokenizer(batch, padding=True, return_tensors="pt").to(bert.device))

    by_turns("One verdict", model.analyze, stock, [[text] for text in texts[:200]])
    show(f"`analyze`, {ROWS:,} rows", seconds(model.analyze, [many]), seconds(stock, [many]))


def time_sweeps(model: Model, texts: Sequence[str]) -> None:
    t5, tokenizer = load_pretrained(AutoModelForSeq2SeqLM, "google-t5/t5-small")

    def stock(text: str) -> None:
        tokens = tokenizer([text] * len(GRID), return_tensors="pt").to(t5.device)
        length = tokens.input_ids.shape[1]
        t5.generate(**tokens, num_beams=4, min_new_tokens=length, max_new_tokens=length)

    by_length = sorted(texts[:100], key=len)
    for name, chosen in (("short", by_length[10:34]), ("long", by_length[66:90])):
        by_turns(f"`sweep`, {name} sentence", model.sweep, stock, chosen)


def time_augmenting(model: Model, texts: Sequence[str]) -> None:
    """The round trip is t5-small into German and flan-t5-base back, batched and greedy; all its outputs count."""
    round_trip = translation.round_trip(translation.STAND_IN).rewrite
    start = time.perf_counter()
    made = regvar.augment(pd.DataFrame({"text": texts}), model=model)[1].made
    ours = (time.perf_counter() - start) / made
    show(
        "`augment`, for each accepted sentence", ours, seconds(lambda own: round_trip(own, [], 0), [texts]) / len(texts)
    )


def time_commands(many: list[str]) -> None:
    def command(arguments: list[str]) -> None:
        python("-m", "regvar", *arguments)

    show("`regvar --help`", seconds(command, [["--help"]] * 5))
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder) / "rows.txt").write_text("\n".join(many[:10]), "utf-8")
        show("`regvar analyze`, 10 rows", seconds(command, [["analyze", str(file)]]))
        show("`regvar augment`, 10 rows", seconds(command, [["augment", str(file), "-o", f"{folder}/out.csv"]]))
        show("`regvar train orthrus`, the 640 examples", seconds(command, [["train", "orthrus", "-o", folder]]))
    examples = read_table(EXAMPLES)
    show("`regvar.train`, the same", seconds(lambda table: regvar.train(table.texts(), table.labels()), [examples]))


@torch.no_grad()
def time_python(texts: Sequence[str], many: list[str]) -> None:
    model = regvar.load()
    model.sweep(texts[0])  # loads the guard's model
    time_verdicts(model, texts, many)
    time_sweeps(model, texts)
    time_augmenting(model, texts[:128])


if __name__ == "__main__":
    sentences = read_table(Path(sys.argv[1]) if len(sys.argv) > 1 else EXAMPLES).texts()
    repeated = list(islice(cycle(sentences), ROWS))
    print(HEADER)
    time_python(sentences, repeated)
    time_commands(repeated)
