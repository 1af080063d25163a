import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from regvar.web.lane import Gatherer, Lane


def test_callers_who_wait_together_are_served_together_but_for_those_who_left():
    batches, release = [], threading.Event()

    def work(model, items):
        batches.append(items)
        if "bad" in items:
            raise ValueError("bad")
        return [item.upper() for item in items]

    async def crowd():
        lane = Lane(lambda: 1)
        gatherer, busy = Gatherer(lane, work, most=3), asyncio.create_task(lane.run(release.wait))
        calls = {}
        for item in ("a", "gone", "b", "c"):
            calls[item] = asyncio.create_task(gatherer("model", item))
            await asyncio.sleep(0.01)
        calls.pop("gone").cancel()
        release.set()
        assert await asyncio.gather(busy, *calls.values()) == [True, "A", "B", "C"]
        with pytest.raises(ValueError, match="bad"):
            await gatherer("model", "bad")
        assert await gatherer("model", "d") == "D" and not lane.waiting

    with ThreadPoolExecutor() as pool:  # once a browser test has run, Playwright's loop holds the main thread
        pool.submit(asyncio.run, crowd()).result()
    assert batches == [["a", "b"], ["c"], ["bad"], ["d"]]
