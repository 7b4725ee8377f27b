"""Kernels that send values to places all over an array."""

from fewgram.arrays import Floats, Ints, Longs
from fewgram.jit import kernel
from fewgram.machine import prefetch

_LOOK_AHEAD = 16


@kernel
def deal(keys: Ints, values: Longs, next_slot: Ints, dealt: Longs) -> None:
    """A stable counting sort: put each value at the next slot of its key, which replaces the key."""
    last = len(keys) - 1
    for index in range(len(keys)):
        prefetch(next_slot, keys[min(index + 2 * _LOOK_AHEAD, last)])
        prefetch(dealt, next_slot[keys[min(index + _LOOK_AHEAD, last)]])
        slot = next_slot[keys[index]]
        dealt[slot] = values[index]
        next_slot[keys[index]] = slot + 1
        keys[index] = slot


@kernel
def add_within(keys: Ints, amounts: Floats, first_key: int, totals: Floats) -> None:
    """Add each amount to the total of its key, if `totals`, which begins at `first_key`, has one."""
    for index in range(len(keys)):
        prefetch(totals, keys[min(index + 2 * _LOOK_AHEAD, len(keys) - 1)] - first_key)
        if 0 <= keys[index] - first_key < len(totals):
            totals[keys[index] - first_key] += amounts[index]
