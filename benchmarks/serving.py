"""Times the app: its start, its pages, its API, ten visitors at once, and its memory. Run it on a quiet machine.

python benchmarks/serving.py [FILE]     sentences to time on; by default the bundled examples
"""

import asyncio
import random
import shutil
import sys
import time
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles

import httpx
import psutil
from gradio_client import Client
from harness import HEADER, Server, post, python, seconds, serving, show
from playwright.sync_api import Page, ViewportSize, sync_playwright

from regvar.data.table import read_table
from regvar.files import EXAMPLES

VISITORS, ROUNDS, EVERY = 10, 6, 10.0
KEY_SECONDS = 0.15  # 80 words a minute, and just slow enough that the page asks for a verdict after each key
WRITING_PAUSE = 0.35  # the page's own
REQUESTS = 5000
VIEWPORT: ViewportSize = {"width": 1440, "height": 900}

STOCK_APP = """import gradio as gr
with gr.Blocks(analytics_enabled=False) as app:
    slider, text = gr.Slider(0, 50, step=1), gr.HTML("0", elem_id="text")
    slider.input(str, slider, text, trigger_mode="always_last", show_progress="hidden")
app.launch()"""
# From an input event until the next frame has begun after the text changed; until it changed; and a frame with no
# event. Events fall anywhere in a frame.
SLIDE = """async ([slider, text]) => {
    const [input, shown, times] = [document.querySelector(slider), () => document.querySelector(text).textContent, []];
    const pause = (ms) => new Promise((done) => setTimeout(done, ms));
    const framed = async (action) => {
        await pause(100 + 17 * Math.random());
        const start = performance.now();
        await action();
        const acted = performance.now();
        await new Promise(requestAnimationFrame);
        await pause(0);
        return [(performance.now() - start) / 1000, (acted - start) / 1000];
    };
    for (let i = 0; i < 40; i++) {
        const slid = () => new Promise((done) => {
            const before = shown();
            const watcher = new MutationObserver(() => shown() !== before && done(watcher.disconnect()));
            watcher.observe(document.body, { subtree: true, childList: true, characterData: true });
            setTimeout(done, 2000);
            input.value = i % 2 ? 15 : 34;
            input.dispatchEvent(new Event("input", { bubbles: true }));
        });
        times.push([...(await framed(slid)), (await framed(() => {}))[0]]);
    }
    return times;
}"""


def time_start(page: Page, server: Server, importing: float) -> None:
    page.goto(server.url)
    page.wait_for_selector(".paraphrase")
    show("Start until the page shows its example", time.perf_counter() - server.started, importing)
    httpx.post(f"{server.url}/api/explore/read", json={"sentence": "Good."}, timeout=120).raise_for_status()
    show("Start until the first live answer", time.perf_counter() - server.started, importing)


def time_pages(page: Page, url: str, texts: Sequence[str]) -> None:
    def typed(text: str, until: str) -> None:
        page.fill("#sentence", text)
        page.wait_for_function(f"!document.querySelector('{until}')")

    def job(path: str, kind: str, file: bytes) -> float:
        page.evaluate("sessionStorage.clear()")
        page.goto(f"{url}/{path}")
        start = time.perf_counter()
        page.set_input_files("#file", {"name": "rows.csv", "mimeType": "text/csv", "buffer": file})
        page.click(f"[data-start={kind}]")
        page.wait_for_selector(f"[data-result={kind}] h2", timeout=600_000)
        return time.perf_counter() - start

    show("Last key to paraphrases", seconds(lambda text: typed(text, ".stale, .waiting"), texts[:15]))
    show("Last key to verdict", seconds(lambda text: typed(text, ".stale"), texts[15:30]))
    examples = EXAMPLES.read_bytes()
    show("Train page, the 640 examples, as the server's first job", job("train", "train", examples))
    show("Augment page, 50 of them", job("augment", "augment", b"\n".join(examples.split(b"\n")[:51])))
    for visit in ("first visit", "later"):
        start = time.perf_counter()
        page.goto(f"{url}/evidence")
        page.wait_for_selector(".claim")
        show(f"Evidence page to its verdicts, {visit}", time.perf_counter() - start)
        page.locator(".plot").first.scroll_into_view_if_needed()
        page.wait_for_selector(".plot .main-svg")
        show(f"Evidence page to its first figure, {visit}", time.perf_counter() - start)
    page.goto("about:blank")


def time_api(url: str, texts: Sequence[str]) -> None:
    client = Client(url, verbose=False, analytics_enabled=False)
    for endpoint in ("/analyze", "/paraphrase"):
        show(f"`{endpoint}`", seconds(lambda text: client.predict(text, api_name=endpoint), texts[:20]))  # noqa: B023
    client.close()


async def visit(url: str, texts: Sequence[str], times: dict[str, list[float]]) -> None:
    """Asks as the page does: one verdict in flight, always for all that is typed so far; then the paraphrases."""
    async with httpx.AsyncClient(base_url=url, timeout=120) as client:

        async def sweep(text: str) -> None:
            await asyncio.sleep(WRITING_PAUSE)
            start = time.perf_counter()
            async with client.stream("POST", "/api/explore/sweep", json={"sentence": text, "first": 1.3}) as reply:
                arrivals = [time.perf_counter() - start async for _ in reply.raise_for_status().aiter_lines()]
            times["the paraphrases under the slider"].append(arrivals[0])
            times["the whole sweep"].append(arrivals[-1])

        await asyncio.sleep(random.uniform(0, EVERY))
        sweeps = []
        for text in texts:
            began, typed, pace = time.perf_counter(), 0, min(KEY_SECONDS, 0.7 * EVERY / len(text))
            while typed < len(text):
                await asyncio.sleep(began + (typed + 1) * pace - time.perf_counter())
                start = time.perf_counter()
                typed = max(int((start - began) / pace), typed + 1)
                await post(client, "/api/explore/read", {"sentence": text[:typed]})
                times["a verdict"].append(time.perf_counter() - start)
            sweeps.append(asyncio.create_task(sweep(text)))
            await asyncio.sleep(began + EVERY - time.perf_counter())
        await asyncio.gather(*sweeps)


async def time_crowd(url: str, texts: Sequence[str]) -> None:
    """Any error ends the benchmark."""
    times: dict[str, list[float]] = {"a verdict": [], "the paraphrases under the slider": [], "the whole sweep": []}
    await asyncio.gather(*(visit(url, texts[k::VISITORS][:ROUNDS], times) for k in range(VISITORS)))
    for what, values in times.items():
        show(f"{VISITORS} visitors, 95th percentile of {len(values):,}: {what}", quantiles(values, n=20)[-1])


def watch_memory(server: Server, texts: Sequence[str]) -> None:
    """Each sentence is new, and one request in a hundred is a sweep."""
    process, sizes = psutil.Process(server.pid), []
    with httpx.Client(base_url=f"{server.url}/api/explore", timeout=60) as client:
        for i, text in enumerate(islice(cycle(texts), REQUESTS + 1)):
            body = {"sentence": f"{text} {i}", "first": 1.3}
            client.post("/read" if i % 100 else "/sweep", json=body).raise_for_status()
            if i % 1000 == 0:
                sizes.append(f"{process.memory_info().rss / 1e9:.2f}")
    print(f"| Memory, at each 1,000 of {REQUESTS:,} requests | {', '.join(sizes)} GB | | |")


def time_slider(page: Page, url: str) -> None:
    def slide(address: str, slider: str, text: str) -> list[float]:
        page.goto(address)
        page.wait_for_selector(slider)
        page.wait_for_selector(text)
        return [median(times) for times in zip(*page.evaluate(SLIDE, [slider, text]), strict=True)]

    with serving("-c", STOCK_APP) as stock:
        ours, theirs = slide(url, "#lambda", "#paraphrases"), slide(stock.url, "input[type=range]", "#text .prose")
    show("Slider to new text on screen", ours[0], theirs[0])
    show("The same, before the wait for a frame", ours[1], theirs[1])
    show("That wait alone, with nothing to do", ours[2])


def main() -> None:
    texts = read_table(Path(sys.argv[1]) if len(sys.argv) > 1 else EXAMPLES).texts()
    random.seed(0)
    print(HEADER)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        importing = seconds(lambda _: python("-c", "import gradio"), range(3))
        page = browser.new_page(viewport=VIEWPORT)
        with serving() as server:
            time_start(page, server, importing)
            time_pages(page, server.url, texts)
            time_slider(page, server.url)
    with serving() as server:
        httpx.post(f"{server.url}/api/explore/read", json={"sentence": "Good."}, timeout=120)
        time_api(server.url, texts[30:])
        asyncio.run(time_crowd(server.url, texts[50:]))
        watch_memory(server, texts)


if __name__ == "__main__":
    main()
