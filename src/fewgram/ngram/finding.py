"""Kernels that find many n-grams at once, so that their waits for memory overlap."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewgram.arrays import Ints, Longs
from fewgram.automaton import lower_bound
from fewgram.jit import kernel, subkernel
from fewgram.machine import prefetch

ABSENT = -1
BATCH = 256
"""How many look-ups are under way together."""

WIDE = 16
"""A state with more arcs than this has them in the hash index. The others' fit a cache line or two."""
SEGMENT_BITS = 17
"""States whose first arcs agree but for this many bits share a hash table, so it is built in the cache."""

_OFFSET_BITS = 24
_OFFSET_MASK = (1 << _OFFSET_BITS) - 1
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


class Finder(NamedTuple):
    """The arcs of a trie and their index. Its numbers may come from a file, so they are checked."""

    first_arc: Ints
    word: Ints
    segments: Longs
    """Where each hash table begins in `slots`, and where the last one ends."""
    slots: NDArray[np.uint32]
    """Zero, or eight bits of an arc's hash above its place among its state's arcs."""


@subkernel
def _hash(state: int, word: int, slots: int) -> tuple[np.int64, np.int64]:
    """Where an arc belongs in a table of that many slots, and the tag that it has there."""
    mixed = (np.uint64(word) + np.uint64(state) * np.uint64(0x2545F4914F6CDD1D)) * _SCRAMBLE
    mixed = (mixed ^ mixed >> np.uint64(32)) * _SCRAMBLE
    home = (mixed >> np.uint64(32)) * np.uint64(slots) >> np.uint64(32)
    return np.int64(home), max(np.int64(mixed >> np.uint64(24)) & 0xFF, np.int64(1))


@kernel
def index_states(first_arc: Ints, word: Ints, states: Longs, table: NDArray[np.uint32]) -> None:
    """Enter the arcs of `states` into an empty hash table."""
    for state in states:
        for arc in range(first_arc[state], first_arc[state + 1]):
            slot, tag = _hash(state, word[arc], len(table))
            while table[slot]:
                slot = slot + 1 if slot + 1 < len(table) else np.int64(0)
            table[slot] = tag << _OFFSET_BITS | (arc - first_arc[state])


@subkernel
def _table(finder: Finder, low: int) -> tuple[int, int]:
    """The range of slots for a state whose arcs begin at `low`."""
    segment = low >> SEGMENT_BITS
    return max(finder.segments[segment], 0), min(finder.segments[segment + 1], len(finder.slots))


@subkernel
def _arcs(finder: Finder, state: int) -> tuple[int, int]:
    low = max(np.int64(finder.first_arc[state]), 0)
    return low, min(np.int64(finder.first_arc[state + 1]), len(finder.word))  # type: ignore[return-value]


@subkernel
def _guess(finder: Finder, state: int, word: int, low: int, high: int) -> int:
    """An arc whose hash is that of `word`, or ABSENT if the state surely has no arc for it."""
    start, end = _table(finder, low)
    home, tag = _hash(state, word, end - start)
    slot = start + home
    for _ in range(end - start):
        entry = np.int64(finder.slots[slot])
        if entry >> _OFFSET_BITS == tag:
            return min(low + (entry & _OFFSET_MASK), high - 1)  # type: ignore[return-value]
        if not entry:
            break
        slot = slot + 1 if slot + 1 < end else np.int64(start)
    return ABSENT


@subkernel
def find_batch(finder: Finder, states: Ints, words: Ints, count: int, arcs: Ints) -> None:
    """The arcs for the first `count` states and words, or ABSENT. Each loop fetches for the next."""
    for query in range(count):
        low, high = _arcs(finder, states[query])
        if high - low > WIDE:
            start, end = _table(finder, low)
            prefetch(finder.slots, start + _hash(states[query], words[query], end - start)[0])
        else:
            prefetch(finder.word, low)
    for query in range(count):
        low, high = _arcs(finder, states[query])
        guess = low if low < high else ABSENT
        if high - low > WIDE:
            guess = _guess(finder, states[query], words[query], low, high)
            prefetch(finder.word, guess)
        arcs[query] = guess
    for query in range(count):
        if arcs[query] != ABSENT and finder.word[arcs[query]] != words[query]:
            low, high = _arcs(finder, states[query])
            arc = lower_bound(finder.word, low, high - 1, words[query])
            arcs[query] = arc if finder.word[arc] == words[query] else ABSENT


@kernel
def find_all(finder: Finder, states: Ints, words: Ints, arcs: Ints) -> None:
    """`find_batch` for any number of queries. Each state must exist."""
    for start in range(0, len(states), BATCH):
        count = min(BATCH, len(states) - start)
        for query in range(start, start + count):
            prefetch(finder.first_arc, states[query])
        find_batch(finder, states[start:], words[start:], count, arcs[start:])
