"""Times regvar through each interface, beside a stock baseline where there is one. Run it on a quiet machine.

python benchmarks/speed.py [FILE]     sentences to time on; by default the bundled examples
"""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

import torch
from gradio_client import Client
from playwright.sync_api import sync_playwright
from transformers import AutoModel, AutoModelForSeq2SeqLM

import regvar
from regvar.data.table import read_table
from regvar.files import EXAMPLES
from regvar.models.pretrained import load_pretrained
from regvar.pipeline import GRID
from regvar.web.app import build, launch

ROWS = 5000


def seconds(action: Callable[[Any], object], inputs: Iterable[Any]) -> float:
    """The median over `inputs`."""
    times = []
    for item in inputs:
        start = time.perf_counter()
        action(item)
        times.append(time.perf_counter() - start)
    return median(times)


def show(what: str, ours: float, baseline: float | None = None) -> None:
    against = f"{1000 * baseline:,.0f} ms | {baseline / ours:.1f}x" if baseline else " | "
    print(f"| {what} | {1000 * ours:,.0f} ms | {against} |", flush=True)


@torch.no_grad()
def time_python(texts: Sequence[str], many: list[str]) -> None:
    model = regvar.load()
    bert, bert_tokenizer = load_pretrained(AutoModel, "google-bert/bert-base-uncased")
    t5, t5_tokenizer = load_pretrained(AutoModelForSeq2SeqLM, "google-t5/t5-small")

    def stock_bert(batch: list[str]) -> None:
        batch = sorted(batch, key=len)
        for i in range(0, len(batch), 64):
            bert(**bert_tokenizer(batch[i : i + 64], padding=True, return_tensors="pt").to(bert.device))

    def stock_t5(text: str) -> None:
        tokens = t5_tokenizer([text] * len(GRID), return_tensors="pt").to(t5.device)
        length = tokens.input_ids.shape[1]
        t5.generate(**tokens, num_beams=4, min_new_tokens=length, max_new_tokens=length)

    model.sweep(texts[0])  # loads the guard's model
    singles = [[text] for text in texts[:100]]
    show("Python: one verdict", seconds(model.analyze, singles), seconds(stock_bert, singles))
    show(f"Python: `analyze`, {ROWS:,} rows", seconds(model.analyze, [many]), seconds(stock_bert, [many]))
    by_length = sorted(texts[:100], key=len)
    for name, chosen in (("short", by_length[10:30]), ("long", by_length[70:90])):
        show(f"Python: `sweep`, {name} sentence", seconds(model.sweep, chosen), seconds(stock_t5, chosen))
    show("Python: `paraphrase`, 100 rows", seconds(model.paraphrase, [texts[:100]]))


def time_commands(many: list[str]) -> None:
    def command(arguments: list[str]) -> None:
        subprocess.run([sys.executable, "-m", "regvar", *arguments], check=True, capture_output=True)

    show("`regvar --help`", seconds(command, [["--help"]] * 5))
    with tempfile.TemporaryDirectory() as folder:
        for rows in (10, ROWS):
            (file := Path(folder) / "rows.txt").write_text("\n".join(many[:rows]), "utf-8")
            show(f"`regvar analyze`, {rows:,} rows", seconds(command, [["analyze", str(file)]]))
        show("`regvar train orthrus`, the examples", seconds(command, [["train", "orthrus", "-o", f"{folder}/model"]]))


def time_app(texts: Sequence[str]) -> None:
    app = build(regvar.load(), read_table(EXAMPLES).texts())
    url = launch(app, prevent_thread_lock=True, quiet=True)
    client = Client(url, verbose=False, analytics_enabled=False)
    for endpoint in ("/analyze", "/paraphrase"):
        show(f"HTTP: `{endpoint}`", seconds(lambda text: client.predict(text, api_name=endpoint), texts[:20]))  # noqa: B023
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def opened(_: object) -> None:
            page.goto(url)
            page.wait_for_selector(".paraphrase")

        def typed(text: str, until: str) -> None:
            page.fill("#sentence", text)
            page.wait_for_function(f"!document.querySelector('{until}')")

        def slid(_: object) -> None:
            page.keyboard.press("ArrowRight")
            page.evaluate("new Promise(requestAnimationFrame)")

        show("Page: opening it", seconds(opened, range(3)))
        show("Page: last key to paraphrases", seconds(lambda text: typed(text, ".stale, .waiting"), texts[:20]))
        page.focus("#lambda")
        show("Page: slider to the next frame", seconds(slid, range(30)))
        show("Page: last key to verdict", seconds(lambda text: typed(text, ".stale"), texts[20:40]))
    client.close()
    app.close()


def main() -> None:
    texts = read_table(Path(sys.argv[1]) if len(sys.argv) > 1 else EXAMPLES).texts()
    many = list(islice(cycle(texts), ROWS))
    print("| What | regvar | Baseline | Ratio |\n|---|---|---|---|")
    time_python(texts, many)
    time_commands(many)
    time_app(texts)


if __name__ == "__main__":
    main()
