"""The best derivations in a chart."""

import heapq
import math
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Doubles, Longs
from fewgram.grammar.binary import Pairs
from fewgram.grammar.chart import ABSENT, Chart, Weighted, can_split, find_way
from fewgram.grammar.rules import TooLargeError
from fewgram.jit import kernel, subkernel

MAX_NODES = 200_000

_FIRST_ROOM = 512


class Step(NamedTuple):
    """A symbol over a span, at some depth of a derivation."""

    symbol: int
    start: int
    end: int
    depth: int


class _Derivation(NamedTuple):
    """Its steps, parents first. A way to rewrite one is a pair and a split, as `pair * positions + split`."""

    steps: Longs
    way: Longs
    next_way: Longs
    """The best way after the one taken, or ABSENT."""
    regret: Doubles
    """How much worse that is."""


def best_derivations(best: Weighted, chart: Chart, root: int) -> Iterator[tuple[float, Longs]]:
    """Every derivation with its log probability, best first. Each is rows of `Step`, parents first.

    The chart gives the best way to finish any part. So a derivation is the best one but for a few
    detours, and the next one adds a detour to an earlier one, or takes the next for its last (Lawler).
    """
    top = best.total(chart, root)
    if top == -math.inf:
        return
    arrival, regret, given = count(), 0.0, np.empty(0, np.int64)
    detours: list[tuple[float, int, Longs, int, int]] = []
    while True:
        found = _completed(best, chart, root, given)
        yield top - regret, found.steps
        for at in np.flatnonzero(found.next_way != ABSENT).tolist():
            further = regret + float(found.regret[at])
            heapq.heappush(detours, (further, next(arrival), found.way, at, found.next_way[at]))
        if not detours:
            return
        regret, _, ways, at, way = heapq.heappop(detours)
        given = np.append(ways[:at], way)


def _completed(best: Weighted, chart: Chart, root: int, given: Longs) -> _Derivation:
    """The best derivation whose first steps take the `given` ways."""
    room = _FIRST_ROOM
    while True:
        steps, ways = np.empty((2, room + 1, len(Step._fields)), np.int64), np.empty((2, room), np.int64)
        found = _Derivation(steps[0], ways[0], ways[1], np.empty(room))
        size = _complete(best.form.pairs, best.weight, chart, root, given, found, steps[1])
        if size != ABSENT:
            return _Derivation(steps[0, :size], ways[0, :size].copy(), ways[1, :size], found.regret)
        if room == MAX_NODES:
            raise TooLargeError(f"the tree of this sentence has over {MAX_NODES:,} nodes")
        room = min(8 * room, MAX_NODES)


@kernel
def _complete(
    pairs: Pairs, weight: Doubles, chart: Chart, root: int, given: Longs, found: _Derivation, stack: Longs
) -> int:
    """Returns the number of steps, or ABSENT if there is no room for them."""
    positions, size, waiting = len(chart.low), 0, 1
    _put(stack, 0, root, 0, positions - 1, 0)
    while waiting:
        if size + waiting > len(found.way):
            return ABSENT
        waiting -= 1
        symbol, start, end, depth = stack[waiting, 0], stack[waiting, 1], stack[waiting, 2], stack[waiting, 3]
        _put(found.steps, size, symbol, start, end, depth)
        way = found.next_way[size] = ABSENT
        if pairs.first[symbol] < pairs.first[symbol + 1]:
            if size < len(given):
                way = given[size]
            else:
                way = _way_after(pairs, weight, chart, symbol, start, end, ABSENT, math.inf)[0]
            pair, split = way // positions, way % positions
            if size + 1 >= len(given):
                score = find_way(pairs, weight, chart, pair, start, split, end)[0]
                found.next_way[size], lower = _way_after(pairs, weight, chart, symbol, start, end, way, score)
                found.regret[size] = score - lower
            _put(stack, waiting, pairs.right[pair], split, end, depth + 1)
            _put(stack, waiting + 1, pairs.left[pair], start, split, depth + 1)
            waiting += 2
        found.way[size] = way
        size += 1
    return size


@subkernel
def _put(steps: Longs, row: int, symbol: int, start: int, end: int, depth: int) -> None:
    steps[row, 0], steps[row, 1], steps[row, 2], steps[row, 3] = symbol, start, end, depth


@subkernel
def _way_after(
    pairs: Pairs, weight: Doubles, chart: Chart, symbol: int, start: int, end: int, last: int, ceiling: float
) -> tuple[int, float]:
    """The way that follows `last`, whose score is `ceiling`, by falling score and then rising number."""
    best, best_score = ABSENT, -math.inf
    for split in range(start, end + 1):
        if can_split(chart, start, split, end):
            for pair in range(pairs.first[symbol], pairs.first[symbol + 1]):
                way, score = (
                    pair * len(chart.low) + split,
                    find_way(pairs, weight, chart, pair, start, split, end)[0],
                )
                is_later = score < ceiling or (score == ceiling and way > last)
                if is_later and (score > best_score or (score == best_score and way < best)):
                    best, best_score = way, score
    return best, best_score
