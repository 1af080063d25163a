"""What the benchmarks share: timing, a row of the results, and the app in a process of its own."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from statistics import median
from typing import Any

import httpx

HEADER = "| What | regvar | Baseline | Ratio |\n|---|---|---|---|"


def seconds(action: Callable[[Any], object], inputs: Iterable[Any]) -> float:
    """The median over `inputs`."""
    times = []
    for item in inputs:
        start = time.perf_counter()
        action(item)
        times.append(time.perf_counter() - start)
    return median(times)


def duration(value: float) -> str:
    return f"{value:.1f} s" if value >= 2 else f"{1000 * value:,.{value < 0.02:d}f} ms"


def show(what: str, ours: float, baseline: float | None = None) -> None:
    against = f"{duration(baseline)} | {baseline / ours:.2f}x" if baseline else " | "
    print(f"| {what} | {duration(ours)} | {against} |", flush=True)


def python(*arguments: str) -> None:
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


@dataclass(frozen=True)
class Server:
    url: str
    pid: int
    started: float


@contextmanager
def serving(*arguments: str) -> Iterator[Server]:
    """By default `regvar serve`, with no bucket and studies of its own. Yields once it takes connections."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(REGVAR_STUDY_DIR=folder, REGVAR_BUCKET="", SPACE_ID="", GRADIO_SERVER_PORT=str(port))
        command, started = [sys.executable, *(arguments or ("-m", "regvar", "serve"))], time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            try:
                while process.poll() is None:
                    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                        break
                    time.sleep(0.02)
                yield Server(f"http://127.0.0.1:{port}", process.pid, started)
            finally:
                process.terminate()


async def post(client: httpx.AsyncClient, path: str, body: dict[str, Any]) -> httpx.Response:
    return (await client.post(path, json=body)).raise_for_status()
