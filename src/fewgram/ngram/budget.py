"""How much of a text can be worked on at once."""

import logging
import os
import re
from typing import NamedTuple

from fewgram.errors import InputError

PROGRAM_BYTES = 230 << 20
"""What Python, NumPy and Numba take, with some room for compiling."""
LEAST_SPARE_BYTES = 16 << 20

_DASK_BYTES = 100 << 20
_BYTES_PER_WORD = 250
_SIZE = re.compile(r"(\d+(?:\.\d*)?)\s*(?:([kmgt])(?:i?b)?|b)", re.IGNORECASE)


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
    """The bytes in `2G` or `500 MB`. With no size, most of the machine's."""
    if size is None:
        return (
            os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") * 3 // 4
            if hasattr(os, "sysconf")
            else 8 << 30
        )
    if isinstance(size, int):
        return size
    if not (found := _SIZE.fullmatch(size.strip())):
        raise InputError(f"'{size}' is not an amount of memory. Give a number and a unit, as in 500M or 2G")
    return int(float(found[1]) * 2 ** (10 * "bkmgt".index((found[2] or "b").lower())))
