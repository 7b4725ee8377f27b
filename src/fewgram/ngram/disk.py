"""Arrays in temporary files, for models that memory cannot hold."""

import mmap
import tempfile
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from weakref import WeakSet, finalize

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fewgram.arrays import Ints
from fewgram.errors import InputError, Place
from fewgram.files import StrPath
from fewgram.ngram.workspace import Workspace, divide
from fewgram.threads import Item, Result, in_threads

# The most that a step needs for each n-gram of its block, which is when `tuned` works out its features.
_BLOCK_BYTES_PER_NGRAM = 400
_LARGEST_BLOCK = 1 << 22


class DiskWorkspace(Workspace):
    """Its files have no names, so they vanish however the process ends."""

    def __init__(self, folder: StrPath | None) -> None:
        self.folder = folder or tempfile.gettempdir()
        self.mappings: WeakSet[mmap.mmap] = WeakSet()

    def limit_to(self, spare_bytes: int) -> None:
        self.block_size = min(spare_bytes // _BLOCK_BYTES_PER_NGRAM, _LARGEST_BLOCK)
        self.window_size = spare_bytes // 16

    def zeros(self, size: int, dtype: DTypeLike) -> NDArray[Any]:
        # Written out, since a full disk would end the process at a write to a mapped hole.
        spool = Spool(self, dtype)
        for block in divide(slice(0, size), Workspace.block_size):
            spool.append(np.zeros(block.stop - block.start, dtype))
        return spool.finish()

    def map(self, step: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        def step_and_release(item: Item) -> Result:
            result = step(item)
            self.release()
            return result

        return in_threads(step_and_release, items, 1)

    def take(self, source: NDArray[Any], indices: Ints) -> NDArray[Any]:
        reach = slice(int(indices.min(initial=len(source))), int(indices.max(initial=0)) + 1)
        if reach.stop - reach.start <= self.window_size:
            return source.take(indices)
        result = np.empty(len(indices), source.dtype)
        for window in divide(reach, self.window_size):
            inside = np.flatnonzero((indices >= window.start) & (indices < window.stop))
            result[inside] = source.take(indices[inside])
            self.release()
        return result

    def release(self) -> None:
        # The pages stay in the system's cache, which gives them up when memory is short.
        if hasattr(mmap, "MADV_DONTNEED"):
            for mapping in list(self.mappings):
                mapping.madvise(mmap.MADV_DONTNEED)


class Spool:
    """An array that is written to a file piece by piece, and then mapped."""

    def __init__(self, space: DiskWorkspace, dtype: DTypeLike) -> None:
        self._space, self._dtype = space, np.dtype(dtype)
        self.size = 0
        try:
            self._file = tempfile.TemporaryFile(dir=space.folder, buffering=0)  # noqa: SIM115
        except OSError as error:
            raise self._failure(error) from error
        self._close = finalize(self, self._file.close)

    def append(self, values: NDArray[Any]) -> slice:
        """Returns where the values will be."""
        data = np.ascontiguousarray(values, self._dtype).data.cast("B")
        try:
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            raise self._failure(error) from error
        self.size += len(values)
        return slice(self.size - len(values), self.size)

    def finish(self) -> NDArray[Any]:
        if not self.size:
            return np.empty(0, self._dtype)
        mapping = mmap.mmap(self._file.fileno(), 0)
        self._close()
        self._space.mappings.add(mapping)
        return np.frombuffer(mapping, self._dtype)

    def _failure(self, error: OSError) -> InputError:
        message = f"cannot hold temporary files: {error.strerror or error}. Name another folder with --temp"
        return InputError(message, Place(str(self._space.folder)))
