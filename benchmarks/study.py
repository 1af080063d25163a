"""Times a save while 50 scripted raters work at once on the whole app, without a bucket. Run it on a quiet machine.

python benchmarks/study.py [PAUSE]     a rater's mean pause between answers, in seconds; by default 1, and then 0
"""

import asyncio
import os
import random
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import cycle
from statistics import median, quantiles
from typing import Any

import httpx

from regvar.data.table import read_table
from regvar.files import EXAMPLES
from regvar.study import owner
from regvar.study.design import Source, freeze
from regvar.study.plan import Plan
from regvar.study.settings import open_store

RATERS, SOURCES = 50, 30
TEXTS = read_table(EXAMPLES).texts()
UNSEEN = cycle(TEXTS)


@contextmanager
def serving() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "regvar", "serve", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with suppress(httpx.HTTPError):
                    httpx.get(f"http://127.0.0.1:{port}/config").raise_for_status()
                    break
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def new_study() -> str:
    sources = [Source(text, "positive", 1.3) for text in TEXTS[:SOURCES]]
    study = freeze(Plan(raters=RATERS, ratings_per_item=RATERS), sources, {"raw": list(TEXTS[:SOURCES])})
    return owner.add(open_store(), lambda: study).id


async def post(client: httpx.AsyncClient, path: str, body: dict[str, Any]) -> Any:
    return (await client.post(path, json=body)).raise_for_status().json()


async def rate(client: httpx.AsyncClient, study: str, pause: float) -> list[float]:
    """The seconds that each save took."""
    visit, times = {"study": study, "rater": secrets.token_hex(8)}, []
    answer = {"revision": 0, "values": {"cohesion": "yes", "sentiment": "positive"}, "seconds": pause}
    for step in (await post(client, "/api/study/consent", visit))["steps"]:
        await asyncio.sleep(random.uniform(0, 2 * pause))
        start = time.perf_counter()
        await post(client, "/api/study/save", visit | answer | {"token": step["token"]})
        times.append(time.perf_counter() - start)
    return times


async def explore(client: httpx.AsyncClient) -> None:
    """A visitor who asks for a verdict and paraphrases of one new sentence after another, with no pause."""
    for text in UNSEEN:
        body = {"data": [text]}
        await post(client, "/gradio_api/run/read", body)
        event = (await post(client, "/gradio_api/call/sweep", body))["event_id"]
        assert "event: complete" in (await client.get(f"/gradio_api/call/sweep/{event}")).text


async def measure(url: str, pause: float, exploring: bool) -> list[float]:
    visitor, *raters = clients = [httpx.AsyncClient(base_url=url, timeout=120) for _ in range(RATERS + 1)]
    study = new_study()
    visit = asyncio.create_task(explore(visitor) if exploring else asyncio.sleep(10**6))
    times = await asyncio.gather(*(rate(client, study, pause) for client in raters))
    if not visit.cancel():
        visit.result()  # the visitor failed, so the figure would be wrong
    await asyncio.gather(*(client.aclose() for client in clients))
    return [seconds for own in times for seconds in own]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(REGVAR_STUDY_DIR=folder, REGVAR_BUCKET="", SPACE_ID="")
        print("| Pause between answers | Explore | Saves | Median | 95th percentile |\n|---|---|---|---|---|")
        with serving() as url:
            for pause in map(float, sys.argv[1:] or (1, 0)):
                for exploring in (False, True):
                    times = asyncio.run(measure(url, pause, exploring))
                    figures = f"{1000 * median(times):,.0f} ms | {1000 * quantiles(times, n=20)[-1]:,.0f} ms"
                    print(
                        f"| {pause:g} s | {'in use' if exploring else 'idle'} | {len(times):,} | {figures} |",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
