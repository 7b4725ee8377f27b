"""Where the arrays of a model lie while it is made, and how they are worked through in blocks."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fewgram.arrays import Ints
from fewgram.threads import Item, Result, in_threads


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
