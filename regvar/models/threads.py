"""Shares the cores among Python threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

from regvar.models.pretrained import device

MIN_ITEMS = 32

Item = TypeVar("Item")
Result = TypeVar("Result")


def side_by_side(work: Callable[[Sequence[Item]], dict[Item, Result]], items: Sequence[Item]) -> dict[Item, Result]:
    """Two halves at once, each on half of the cores: one's Python runs during the other's arithmetic."""
    threads = torch.get_num_threads()
    if device().type != "cpu" or threads < 2 or len(items) < MIN_ITEMS:
        return work(items)

    def half(start: int) -> dict[Item, Result]:
        use_threads(threads // 2)
        return work(items[start::2])

    try:
        with ThreadPoolExecutor(2) as pool:
            first, second = pool.map(half, range(2))
        return first | second
    finally:
        torch.set_num_threads(threads)


def use_threads(count: int) -> None:
    """For torch's work in the calling thread."""
    torch.get_num_threads()  # a thread's first call to it would undo the next line
    torch.set_num_threads(count)
