"""Where the arrays of a model lie while it is made, and how they are worked through in blocks."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fewgram.arrays import Floats, Ints

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS = min(8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def in_threads(
    step: Callable[[Item], Result], items: Iterable[Item], threads: int = THREADS
) -> Iterator[Result]:
    """Like `map`, in order, with only a few items under way at a time."""
    if threads == 1 or (isinstance(items, list) and len(items) < 2):
        yield from map(step, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        under_way: deque[Future[Result]] = deque()
        for item in items:
            under_way.append(pool.submit(step, item))
            if len(under_way) > threads + 1:
                yield under_way.popleft().result()
        while under_way:
            yield under_way.popleft().result()


def divide(whole: slice, size: int) -> list[slice]:
    return [slice(start, min(start + size, whole.stop)) for start in range(whole.start, whole.stop, size)]


class Workspace:
    """Arrays in memory. `DiskWorkspace` keeps them in files instead."""

    block_size = 1 << 17

    def zeros(self, size: int, dtype: DTypeLike) -> NDArray[Any]:
        return np.zeros(size, dtype)

    def map(self, step: Callable[[Item], Result], blocks: list[Item]) -> Iterator[Result]:
        """Run `step` on blocks that do not depend on each other."""
        return in_threads(step, blocks)

    def run(self, step: Callable[[slice], Result], whole: slice) -> list[Result]:
        return list(self.map(step, divide(whole, self.block_size)))

    def take(self, source: NDArray[Any], indices: Ints) -> NDArray[Any]:
        return source.take(indices)

    def add_at(self, target: Floats, indices: Ints, amounts: Floats) -> None:
        np.add.at(target, indices, amounts)

    def release(self) -> None:
        """Let go of the memory behind whatever has been read or written."""


MEMORY = Workspace()
