"""The beam: the hypotheses of one frame, merged where their futures are the same, and pruned."""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from fewgram.arrays import Ints
from fewgram.jit import subkernel
from fewgram.search.lexicon import FREE_OPEN

Records = NDArray[np.void]
Record = Any

NO_WORD = -1

wide = cast(Callable[[int], int], np.int64)
"""Numba compiles a function again for each integer width and constant that it is called with."""

HYPOTHESIS = np.dtype(
    [
        ("score", "f8"),
        ("text", "i8"),  # a hash of the labels so far, which tells readings apart
        ("node", "i4"),
        ("state", "i4"),
        ("phrase", "i4"),
        ("label", "i4"),
        ("step", "i4"),  # the latest entry in the trace
        ("word", "i4"),  # the word that ended just before this frame
        ("slot", "i8"),
    ]
)
TALLY = np.dtype(
    [
        ("alive", "i8"),
        ("offered", "i8"),
        ("traced", "i8"),
        ("cutoff", "f8"),
        ("free_cutoff", "f8"),
        ("beam", "f8"),
        ("free_beam", "f8"),
        ("most", "i8"),
        ("readings", "i8"),  # for each position and group
        ("group_mask", "i8"),
    ]
)

_EMPTY = -1
_BISECTIONS = 10
_GROUP_SIZE = 32


class Position(NamedTuple):
    """All that a hypothesis's future depends on."""

    node: int
    state: int
    phrase: int
    label: int


class Pool(NamedTuple):
    """The next frame's hypotheses, in a hash table by position.

    Free hypotheses compete among themselves only. A promising start of a word or phrase can then
    never push out the reading that is needed when it comes to nothing.
    """

    hypotheses: Records
    slots: Ints
    tally: Records


def new_pool(beam: float, free_beam: float, most: int, readings: int) -> Pool:
    """Keeps `most` hypotheses of either sort, and at each position `readings` different texts."""
    capacity = 1 << (4 * most - 1).bit_length()
    # Each offer is compared with its rivals. So many texts are dealt into groups, with room to spare.
    groups = 1 << (2 * readings // _GROUP_SIZE).bit_length() if readings > _GROUP_SIZE else 1
    limits = beam, free_beam, most, min(readings, _GROUP_SIZE), groups - 1
    tally = np.array([(0, 0, 0, -np.inf, -np.inf, *limits)], TALLY)
    return Pool(np.empty(capacity, HYPOTHESIS), np.full(2 * capacity, _EMPTY, np.int32), tally)


@subkernel
def reset(pool: Pool, cutoff: float) -> None:
    tally = pool.tally[0]
    tally["offered"], tally["cutoff"], tally["free_cutoff"] = 0, cutoff, -np.inf


@subkernel
def cutoff_at(tally: Record, node: int) -> float:
    cutoff: float = tally["free_cutoff"] if node <= FREE_OPEN else tally["cutoff"]
    return cutoff


@subkernel
def offer(pool: Pool, position: Position, score: float, text: int, parent: Record) -> None:
    tally = pool.tally[0]
    if not score >= cutoff_at(tally, position.node):
        return
    tally["cutoff"] = max(tally["cutoff"], score - tally["beam"])
    if position.node <= FREE_OPEN:
        tally["free_cutoff"] = max(tally["free_cutoff"], score - tally["free_beam"])
    if tally["offered"] == len(pool.hypotheses):
        _make_room(pool)

    group = _group(tally, text)
    slot, rivals, weakest = _home(pool, position, group), 0, 0
    while pool.slots[slot] != _EMPTY and rivals < tally["readings"]:
        other = pool.hypotheses[pool.slots[slot]]
        if position_of(other) == position and _group(tally, other["text"]) == group:
            same_text = other["text"] == text
            if same_text or rivals == 0 or other["score"] < pool.hypotheses[weakest]["score"]:
                weakest = pool.slots[slot]
            rivals = tally["readings"] if same_text else rivals + 1
        slot = (slot + 1) & (len(pool.slots) - 1)
    if rivals < tally["readings"]:
        new = pool.hypotheses[tally["offered"]]
        new["node"], new["state"], new["phrase"], new["label"] = position
        new["slot"], pool.slots[slot] = slot, tally["offered"]
        tally["offered"] += 1
    else:
        new = pool.hypotheses[weakest]
        if new["score"] >= score:
            return
    new["score"], new["text"], new["step"], new["word"] = score, text, parent["step"], parent["word"]


@subkernel
def position_of(hypothesis: Record) -> Position:
    return at(hypothesis["node"], hypothesis["state"], hypothesis["phrase"], hypothesis["label"])


@subkernel
def at(node: int, state: int, phrase: int, label: int) -> Position:
    return Position(wide(node), wide(state), wide(phrase), wide(label))


@subkernel
def prune(pool: Pool) -> None:
    """Empty the hash table, and move the hypotheses worth keeping to the front."""
    tally = pool.tally[0]
    if tally["offered"] > tally["most"]:
        tally["cutoff"] = _tightened(pool, tally["cutoff"], tally["beam"], False)
        tally["free_cutoff"] = _tightened(pool, tally["free_cutoff"], tally["free_beam"], True)
    kept = free = 0
    for index in range(tally["offered"]):
        hypothesis = pool.hypotheses[index]
        pool.slots[hypothesis["slot"]] = _EMPTY
        is_free = hypothesis["node"] <= FREE_OPEN
        # Equal scores can defeat any cutoff, so the number is bounded as well.
        has_room = (free if is_free else kept - free) < tally["most"] + tally["most"] // 2
        if has_room and hypothesis["score"] >= cutoff_at(tally, hypothesis["node"]):
            pool.hypotheses[kept] = hypothesis
            kept += 1
            free += is_free
    tally["offered"] = kept


@subkernel
def _tightened(pool: Pool, cutoff: float, beam: float, free: bool) -> float:
    """The highest cutoff within the beam that leaves at least `most` hypotheses of one sort."""
    tally = pool.tally[0]
    rise = beam
    for _ in range(_BISECTIONS):
        rise /= 2
        above = 0
        for index in range(tally["offered"]):
            hypothesis = pool.hypotheses[index]
            above += (hypothesis["score"] >= cutoff + rise) & ((hypothesis["node"] <= FREE_OPEN) == free)
        if above >= tally["most"]:
            cutoff += rise
    return cutoff


@subkernel
def _make_room(pool: Pool) -> None:
    prune(pool)
    for index in range(pool.tally[0]["offered"]):
        hypothesis = pool.hypotheses[index]
        slot = _home(pool, position_of(hypothesis), _group(pool.tally[0], hypothesis["text"]))
        while pool.slots[slot] != _EMPTY:
            slot = (slot + 1) & (len(pool.slots) - 1)
        pool.slots[slot], hypothesis["slot"] = index, slot


@subkernel
def _group(tally: Record, text: int) -> int:
    return wide((text * 0x2545F4914F6CDD1D >> 40) & tally["group_mask"])


@subkernel
def _home(pool: Pool, position: Position, group: int) -> int:
    mixed = position.node * 0x2545F4914F6CDD1D + position.state * 0x5851F42D4C957F2D
    mixed += position.phrase * 0x14057B7EF767814F + position.label * 0x369DEA0F31A53F85
    mixed += group * 0x27BB2EE687B0B0FD
    return (mixed >> 36) & (len(pool.slots) - 1)
