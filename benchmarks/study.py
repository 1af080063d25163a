"""Times a save while 50 scripted raters work at once on the whole app, without a bucket. Run it on a quiet machine.

python benchmarks/study.py [PAUSE]     a rater's mean pause between answers, in seconds; by default 1, and then 0
"""

import asyncio
import random
import secrets
import sys
import time
from itertools import cycle
from statistics import median, quantiles

import httpx
from harness import duration, post, python, seconds, serving

from regvar.data.table import read_table
from regvar.files import EXAMPLES
from regvar.study import owner
from regvar.study.design import Source, freeze
from regvar.study.plan import Plan
from regvar.study.settings import open_store

RATERS, SOURCES = 50, 30
TEXTS = read_table(EXAMPLES).texts()
UNSEEN = cycle(TEXTS)


def new_study() -> str:
    sources = [Source(text, "positive", 1.3) for text in TEXTS[:SOURCES]]
    study = freeze(Plan(raters=RATERS, ratings_per_item=RATERS), sources, {"raw": list(TEXTS[:SOURCES])})
    return owner.add(open_store(), lambda: study).id


async def rate(client: httpx.AsyncClient, study: str, pause: float) -> list[float]:
    """The seconds that each save took."""
    visit, times = {"study": study, "rater": secrets.token_hex(8)}, []
    answer = {"revision": 0, "values": {"cohesion": "yes", "sentiment": "positive"}, "seconds": pause}
    for step in (await post(client, "/api/study/consent", visit)).json()["steps"]:
        await asyncio.sleep(random.uniform(0, 2 * pause))
        start = time.perf_counter()
        await post(client, "/api/study/save", visit | answer | {"token": step["token"]})
        times.append(time.perf_counter() - start)
    return times


async def explore(client: httpx.AsyncClient) -> None:
    """A visitor who asks for a verdict and paraphrases of one new sentence after another, with no pause."""
    for text in UNSEEN:
        for call in ("read", "sweep"):
            await post(client, f"/api/explore/{call}", {"sentence": text, "first": 1.3})


async def measure(url: str, pause: float, exploring: bool) -> list[float]:
    visitor, *raters = clients = [httpx.AsyncClient(base_url=url, timeout=120) for _ in range(RATERS + 1)]
    study = new_study()
    visit = asyncio.create_task(explore(visitor) if exploring else asyncio.sleep(10**6))
    times = await asyncio.gather(*(rate(client, study, pause) for client in raters))
    if not visit.cancel():
        visit.result()  # the visitor failed, so the figure would be wrong
    await asyncio.gather(*(client.aclose() for client in clients))
    return [taken for own in times for taken in own]


def main() -> None:
    print("| Pause between answers | Explore | Saves | Median | 95th percentile |\n|---|---|---|---|---|")
    with serving() as server:
        httpx.post(f"{server.url}/api/explore/read", json={"sentence": "Good."}, timeout=120)  # until it has loaded
        for pause in map(float, sys.argv[1:] or (1, 0)):
            for exploring in (False, True):
                times = asyncio.run(measure(server.url, pause, exploring))
                figures = f"{duration(median(times))} | {duration(quantiles(times, n=20)[-1])}"
                print(f"| {pause:g} s | {'in use' if exploring else 'idle'} | {len(times):,} | {figures} |", flush=True)
        study = owner.studies(open_store())[-1].id
        for command in (["create"], ["report", study]):
            taken = seconds(lambda arguments: python("-m", "regvar", "study", *arguments), [command])
            print(f"`regvar study {command[0]}`: {duration(taken)}")


if __name__ == "__main__":
    main()
