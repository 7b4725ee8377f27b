"""A hash table that numbers 64-bit keys."""

from typing import NamedTuple

import numpy as np

from fewgram.arrays import Ints, Longs
from fewgram.jit import kernel, subkernel

ABSENT = -1


class KeyTable(NamedTuple):
    keys: Longs
    slots: Ints
    """Indices into `keys`. Their number is a power of two, and most are ABSENT."""


def key_table(keys: Longs) -> KeyTable:
    table = KeyTable(np.array(keys, np.int64), np.full(4 << len(keys).bit_length(), ABSENT, np.int32))
    _fill(table)
    return table


@subkernel
def combine(first: int, second: int) -> int:
    """A hash of two numbers. Taggers store these, so it can never change."""
    mixed = (first * 0x2545F4914F6CDD1D + second + 1) * 0x5851F42D4C957F2D
    return mixed ^ (mixed >> 29 & 0x7FFFFFFFF)


@subkernel
def _slot(table: KeyTable, key: int) -> int:
    mask = len(table.slots) - 1
    slot = key >> 24 & mask
    while table.slots[slot] != ABSENT and table.keys[table.slots[slot]] != key:
        slot = slot + 1 & mask
    return slot


@subkernel
def find(table: KeyTable, key: int) -> int:
    return int(table.slots[_slot(table, key)])


@kernel
def _fill(table: KeyTable) -> None:
    for index in range(len(table.keys)):
        table.slots[_slot(table, table.keys[index])] = index


@kernel
def find_all(table: KeyTable, keys: Longs) -> Ints:
    found = np.empty(len(keys), np.int32)
    for at, key in enumerate(keys):
        found[at] = find(table, key)
    return found


@kernel
def find_rows(table: KeyTable, keys: Longs) -> Ints:
    """For each row of `keys`, which a 0 ends, the numbers of those that are present, and then ABSENT."""
    found = np.empty(keys.shape, np.int32)
    for row in range(len(keys)):
        count = 0
        for key in keys[row]:
            if key == 0:
                break
            found[row, count] = find(table, key)
            count += found[row, count] != ABSENT
        found[row, count] = ABSENT
    return found
