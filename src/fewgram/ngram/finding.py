"""Kernels that find many n-grams at once.

Each step is a loop of its own, with few branches. So the waits for memory overlap, and the processor
seldom guesses a branch wrong, which would cost as much as the rest of a look-up.
"""

from typing import NamedTuple

import numpy as np

from fewgram.arrays import Bytes, Ints, Longs
from fewgram.automaton import lower_bound
from fewgram.jit import kernel, subkernel
from fewgram.machine import choose, inline, load_eight, prefetch, trailing_zeros

ABSENT = -1
BATCH = 256
"""How many look-ups are under way together."""
SCRATCH_ROWS = 5

WIDE = 16
"""A state with more arcs than this has them in the hash index."""
SEGMENT_BITS = 17
"""States whose first arcs agree but for this many bits share a hash table, so it is built in the cache."""
BUCKET_BYTES = 32
"""Eight tags, each a byte of an arc's hash or else zero; then each arc's place in its state, in 3 bytes."""

_EACH_BYTE = np.uint64(0x0101010101010101)
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


class Finder(NamedTuple):
    """The arcs of a trie and their index.

    They may come from a file: `segments` is checked when it opens, and the rest as it is used.
    """

    first_arc: Ints
    word: Ints
    segments: Longs
    """The first bucket of each hash table, and the end of the last."""
    buckets: Bytes


@subkernel
def _hash(state: int, word: int, buckets: int) -> tuple[int, int]:
    """Where an arc belongs in a table of that many buckets, and its tag."""
    mixed = (np.uint64(word) + np.uint64(state) * np.uint64(0x2545F4914F6CDD1D)) * _SCRAMBLE
    mixed = (mixed ^ mixed >> np.uint64(32)) * _SCRAMBLE
    home = (mixed >> np.uint64(32)) * np.uint64(buckets) >> np.uint64(32)
    return int(np.int64(home)), max(int(np.int64(mixed >> np.uint64(24))) & 0xFF, 1)


@subkernel
def _first_with_tag(buckets: Bytes, bucket: int, tag: int) -> int:
    """From 0 to 7, or 8 if there is none."""
    differences = load_eight(buckets, BUCKET_BYTES * bucket) ^ np.uint64(tag) * _EACH_BYTE
    return int(trailing_zeros((differences - _EACH_BYTE) & ~differences & _EACH_BYTE << np.uint64(7))) >> 3


@subkernel
def _place(buckets: Bytes, bucket: int, entry: int) -> int:
    return int(np.int64(load_eight(buckets, BUCKET_BYTES * bucket + 3 + 3 * entry) >> np.uint64(40)))


@kernel
def index_states(first_arc: Ints, word: Ints, states: Longs, table: Bytes) -> None:
    """Enter the arcs of `states` into an empty hash table. A full bucket overflows into the next."""
    buckets = len(table) // BUCKET_BYTES
    for state in states:
        for place in range(first_arc[state + 1] - first_arc[state]):
            bucket, tag = _hash(state, word[first_arc[state] + place], buckets)
            while table[BUCKET_BYTES * bucket + 7]:
                bucket = (bucket + 1) % buckets
            entry = _first_with_tag(table, bucket, 0)
            table[BUCKET_BYTES * bucket + entry] = tag
            for byte in range(3):
                table[BUCKET_BYTES * bucket + 8 + 3 * entry + byte] = place >> 8 * byte & 0xFF


@subkernel
def _arcs(finder: Finder, state: int) -> tuple[int, int]:
    """A state's first and last arc. If it has none, they are 0, whose word matches nothing."""
    first, end = int(finder.first_arc[np.uint32(state)]), int(finder.first_arc[np.uint32(state + 1)])
    has_any = (first >= 0) & (first < end) & (end <= len(finder.word))
    return choose(has_any, first, 0), choose(has_any, end - 1, 0)


@subkernel
def _table(finder: Finder, first: int) -> tuple[int, int]:
    """The first bucket and the number of buckets for a state whose arcs begin at `first`."""
    segment = np.uint32(first >> SEGMENT_BITS)
    return finder.segments[segment], finder.segments[segment + 1] - finder.segments[segment]


@inline
@subkernel
def find_one(finder: Finder, state: int, word: int) -> int:
    """The arc of `state` for `word`, or ABSENT."""
    first, last = _arcs(finder, state)
    if last - first < WIDE:
        arc = lower_bound(finder.word, first, last, word)
        return arc if arc and finder.word[arc] == word else ABSENT
    start, buckets = _table(finder, first)
    home, tag = _hash(state, word, buckets)
    for _ in range(buckets):
        bucket = start + home
        for entry in range(_first_with_tag(finder.buckets, bucket, tag), 8):
            arc = min(first + _place(finder.buckets, bucket, entry), last)
            if finder.buckets[BUCKET_BYTES * bucket + entry] == tag and finder.word[arc] == word:
                return arc
        if not finder.buckets[BUCKET_BYTES * bucket + 7]:
            break
        home = home + 1 if home + 1 < buckets else 0
    return ABSENT


@subkernel
def find_batch(finder: Finder, states: Ints, words: Ints, count: int, arcs: Ints, scratch: Ints) -> None:
    """The arcs for the first `count` states and words, or ABSENT."""
    lasts, wide, homes, tags, doubtful = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    wide_count = doubts = np.uint32(0)
    for query in range(count):
        first, last = arcs[query], lasts[query] = _arcs(finder, states[query])
        is_wide = last - first >= WIDE
        prefetch(finder.word, choose(is_wide, 0, first))
        prefetch(finder.word, choose(is_wide, 0, last))
        wide[wide_count] = query
        wide_count = np.uint32(wide_count + is_wide)
    for index in range(wide_count):
        asked = np.uint32(wide[index])
        start, buckets = _table(finder, arcs[asked])
        home, tags[index] = _hash(states[asked], words[asked], buckets)
        homes[index] = start + home
        prefetch(finder.buckets, BUCKET_BYTES * (start + home))
    for index in range(wide_count):
        asked, bucket = np.uint32(wide[index]), int(homes[index])
        entry = _first_with_tag(finder.buckets, bucket, tags[index])
        guess = arcs[asked] + _place(finder.buckets, bucket, entry & 7)
        guess = choose((entry < 8) & (guess <= lasts[asked]), guess, 0)
        arcs[asked] = lasts[asked] = guess
        is_full = finder.buckets[np.uint64(BUCKET_BYTES * bucket + 7)] != 0
        prefetch(finder.word, guess)
        prefetch(finder.buckets, BUCKET_BYTES * (bucket + is_full))
        doubtful[doubts] = asked
        doubts = np.uint32(doubts + ((entry < 8) | is_full))
    for query in range(count):
        arc, word = np.uint32(arcs[query]), words[query]
        for stride in (8, 4, 2, 1):
            further = min(np.uint32(arc + stride), np.uint32(lasts[query]))
            arc = np.uint32(choose(finder.word[further] <= word, further, arc))
        arcs[query] = choose((finder.word[arc] == word) & (arc > 0), arc, ABSENT)
    for asked in doubtful[:doubts]:
        if arcs[asked] == ABSENT:
            arcs[asked] = find_one(finder, states[asked], words[asked])


@kernel
def find_all(finder: Finder, states: Ints, words: Ints, arcs: Ints) -> None:
    """`find_batch` for any number of queries. Each state must exist."""
    scratch = np.empty((SCRATCH_ROWS, BATCH), np.int32)
    for start in range(0, len(states), BATCH):
        count = min(BATCH, len(states) - start)
        for query in range(start, start + count):
            prefetch(finder.first_arc, states[query])
        find_batch(finder, states[start:], words[start:], count, arcs[start:], scratch)
