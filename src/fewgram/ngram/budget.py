"""How much of a text can be worked on at once."""

import logging
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fewgram.errors import InputError

PROGRAM_BYTES = 230 << 20
"""What Python, NumPy and Numba take, with some room for compiling."""
LEAST_SPARE_BYTES = 16 << 20

_DASK_BYTES = 100 << 20
_BYTES_PER_WORD = 250
_SIZE = re.compile(r"(\d{1,18}(?:\.\d*)?)\s*(?:([kmgt])(?:i?b)?|b|(%))", re.IGNORECASE)
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class Budget(NamedTuple):
    spare_bytes: int
    """What is left for n-grams."""

    @classmethod
    def of(cls, memory: int, words: int, *, on_cluster: bool = False, warn: bool = False) -> "Budget":
        taken = PROGRAM_BYTES + _DASK_BYTES * on_cluster + _BYTES_PER_WORD * words
        if warn and memory < taken + LEAST_SPARE_BYTES:
            logging.getLogger(__name__).warning(
                "The program and the vocabulary alone can take more than --memory. "
                "Using as little as possible, which is up to %d MB.",
                (taken + LEAST_SPARE_BYTES) >> 20,
            )
        return cls(max(memory - taken, LEAST_SPARE_BYTES))

    def tokens(self, order: int) -> int:
        """How many tokens can become a model in memory, even if none of their n-grams repeats."""
        return min(self.spare_bytes // (40 + 26 * (order - 1)), 2**30 // order)


def memory_bytes(size: str | int | None) -> int:
    """The bytes in `2G`, `500 MB` or `80%`. With no size, most of the machine's."""
    if isinstance(size, int):
        return size
    if not (found := _SIZE.fullmatch("75%" if size is None else size.strip())):
        message = f"'{size}' is not an amount of memory. Give a number and a unit, as in 500M, 2G or 80%"
        raise InputError(message)
    unit = _machine_bytes() / 100 if found[3] else 1024 ** "bkmgt".index((found[2] or "b").lower())
    return int(float(found[1]) * unit)


def _machine_bytes() -> int:
    """A container sees all of its host's memory, but is killed at its own limit."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else 8 << 30]
    for file in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(file).read_bytes()))
    return min(limits)
