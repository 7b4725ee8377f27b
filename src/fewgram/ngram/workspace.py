"""Where the arrays of a model lie while it is made, and how they are worked through in blocks."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fewgram.arrays import Ints

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS = min(8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def in_order(
    submit: Callable[[Item], Callable[[], Result]], items: Iterable[Item], ahead: int
) -> Iterator[Result]:
    """The results of `items`, with a few under way at a time. `submit` returns what waits for one."""
    under_way: deque[Callable[[], Result]] = deque()
    for item in items:
        under_way.append(submit(item))
        if len(under_way) > ahead:
            yield under_way.popleft()()
    while under_way:
        yield under_way.popleft()()


def in_threads(
    step: Callable[[Item], Result], items: Iterable[Item], threads: int = THREADS
) -> Iterator[Result]:
    """Like `map`. With one thread, the steps run one after another while the caller works on."""
    remaining = iter(items)
    first = list(islice(remaining, 2))
    if len(first) < 2:
        yield from map(step, first)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from in_order(lambda item: pool.submit(step, item).result, chain(first, remaining), 2 * threads)


def divide(whole: slice, size: int) -> list[slice]:
    return [slice(start, min(start + size, whole.stop)) for start in range(whole.start, whole.stop, size)]


class Workspace:
    """Arrays in memory. `DiskWorkspace` keeps them in files instead."""

    block_size = 1 << 17
    """How many n-grams a step works on."""
    window_size = 1 << 31
    """How many elements of an array a step may reach into at random."""

    def zeros(self, size: int, dtype: DTypeLike) -> NDArray[Any]:
        return np.zeros(size, dtype)

    def map(self, step: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Run steps that do not depend on each other."""
        return in_threads(step, items)

    def run(self, step: Callable[[slice], Result], whole: slice) -> list[Result]:
        return list(self.map(step, divide(whole, self.block_size)))

    def blocks(self, whole: slice) -> Iterator[slice]:
        """The blocks of `whole`, for a loop."""
        for block in divide(whole, self.block_size):
            yield block
            self.release()

    def take(self, source: NDArray[Any], indices: Ints) -> NDArray[Any]:
        return source.take(indices)

    def release(self) -> None:
        """Let go of the memory behind whatever has been read or written."""


MEMORY = Workspace()
