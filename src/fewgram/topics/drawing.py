"""Drawing one of many weighted choices, without a branch that depends on the weights.

A sampler goes through the weights a block of lanes at a time, and stores their sums so far as `masses`.
So the choices are ranked lane by lane, and the count of masses up to a random point is the chosen rank.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewgram.arrays import Floats, Ints
from fewgram.jit import subkernel
from fewgram.machine import inline
from fewgram.topics.lanes import LANES, count_up_to, last, load, running_sums

Unsigned = NDArray[np.uint32]
"""Indices that kernels need not test for being negative."""

TOKENS_AHEAD = 4
"""How early a word's counts are fetched into the cache."""


def in_blocks(table: NDArray[Any], dtype: type = np.int32, spare: int = 0) -> NDArray[Any]:
    """`table` with zeros after each row: `spare` of them, and more up to a whole number of blocks."""
    *rows, width = table.shape
    blocks: NDArray[Any] = np.zeros((*rows, width + spare + -(width + spare) % LANES), dtype)
    blocks[..., :width] = table
    return blocks


def ranked(choices: Ints) -> Unsigned:
    """The choice of each rank. Rounding can give the rank of a padding zero, or one past the end."""
    return np.append(choices.reshape(-1, LANES).T, 0).astype(np.uint32)


@inline
@subkernel
def draw(masses: Floats, last_block: Any, by_rank: Unsigned, chance: float) -> int:
    sums = running_sums(last_block)
    points = last(sums) * chance - (sums - last_block)
    rank = 0
    for first in range(0, len(masses), LANES):
        rank += count_up_to(load(masses, first), points)
    choice: int = by_rank[np.uint64(rank)]
    return choice
