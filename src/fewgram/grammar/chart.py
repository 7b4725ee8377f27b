"""The CYK chart, filled once for any semiring.

A cell holds only the symbols that derive its span. Empty and unary rules are not multiplied into
the pairs, as Chomsky normal form has it, since that can square a grammar's size. A symbol's weight
for the empty string is known beforehand, and each cell passes its weights up the unary rules.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from fewgram.arrays import Doubles, Longs
from fewgram.grammar import graphs
from fewgram.grammar.binary import BinaryForm, Pairs
from fewgram.grammar.rules import TooLargeError
from fewgram.grammar.semiring import Semiring, plus, times
from fewgram.jit import kernel, subkernel

MAX_ITEMS = 1 << 26
MAX_STEPS = 2_000_000_000
ABSENT = -1

_NO_ROOM, _TOO_SLOW = -1, -2
_SUM_STEPS = 5
"""Adding to a weight takes this much longer than looking at an item."""


class Leaves(NamedTuple):
    """The terminals found in a sentence, ordered by the length of their span and then by its start."""

    symbol: Longs
    start: Longs
    end: Longs
    weight: Doubles


class Chart(NamedTuple):
    """The items of words `i:j` are `low[i, j]:high[i, j]`, by symbol. All empty spans share theirs."""

    low: Longs
    high: Longs
    symbol: Longs
    weight: Doubles


class Steps(NamedTuple):
    """What an item leads to: those of symbol `s` are `first[s]:first[s + 1]`."""

    first: Longs
    head: Longs
    sibling: Longs
    weight: Doubles


class _Cell(NamedTuple):
    """The cell being filled, with a place for every symbol. Bit sets say which are in use."""

    weight: Doubles
    arriving: Doubles
    has_weight: Longs
    has_arriving: Longs


class Weighted:
    """A binary form with a weight for each pair, ready to fill charts. Safe to share among threads."""

    def __init__(self, form: BinaryForm, weight: Doubles, semiring: Semiring) -> None:
        self.form, self.weight, self.semiring = form, weight, semiring
        self.empty = form.empty_weights(weight, semiring)
        _, head, left, right = form.pairs
        joins = np.flatnonzero(right != form.padding)
        self.joins = self._steps(left[joins], head[joins], right[joins], weight[joins])
        unit, child, gone = form.units()
        self._units = self._steps(child, head[unit], gone, weight[unit])
        self._nullable = np.flatnonzero(form.nullable)

    def _steps(self, child: Longs, head: Longs, sibling: Longs, weight: Doubles) -> Steps:
        first, order = graphs.group(child, self.form.symbols)
        return Steps(first, head[order], sibling[order], weight[order])

    def fill(self, leaves: Leaves, length: int) -> Chart:
        size = self.form.symbols
        room = max(1 << 12, 4 * size)
        while room <= MAX_ITEMS:
            spans = np.zeros((2, length + 1, length + 1), np.int64)
            chart = Chart(spans[0], spans[1], np.empty(room, np.int64), np.empty(room))
            weights, bits = np.empty((3, size)), np.zeros((2, size // 64 + 1), np.int64)
            weights.fill(self.semiring.zero)
            cell = _Cell(weights[0], weights[1], bits[0], bits[1])
            items = _fill(
                self.joins,
                self._units,
                self._nullable,
                self.empty,
                self.semiring,
                leaves,
                chart,
                cell,
                weights[2],
            )
            if items == _TOO_SLOW:
                break
            if items != _NO_ROOM:
                return Chart(chart.low, chart.high, chart.symbol[:items], chart.weight[:items])
            room = MAX_ITEMS if room < MAX_ITEMS < 8 * room else 8 * room
        raise TooLargeError(f"parsing it takes over {MAX_STEPS:,} steps or {MAX_ITEMS:,} items. Split it")

    def total(self, chart: Chart, symbol: int) -> float:
        """The weight with which `symbol` derives the whole sentence."""
        low, high = chart.low[0, -1], chart.high[0, -1]
        item = low + chart.symbol[low:high].searchsorted(symbol)
        return (
            float(chart.weight[item]) if item < high and chart.symbol[item] == symbol else self.semiring.zero
        )


@kernel
def _fill(
    joins: Steps,
    units: Steps,
    nullable: Longs,
    empty: Doubles,
    semiring: Semiring,
    leaves: Leaves,
    chart: Chart,
    cell: _Cell,
    right: Doubles,
) -> int:
    """Returns the number of items, or why it gave up."""
    words, items, leaf, steps = len(chart.low) - 1, len(nullable), 0, 0
    for item in range(items):
        chart.symbol[item], chart.weight[item] = nullable[item], empty[nullable[item]]
    for at in range(words + 1):
        chart.high[at, at] = items
    for length in range(1, words + 1):
        for start in range(words - length + 1):
            end = start + length
            while leaf < len(leaves.symbol) and leaves.start[leaf] == start and leaves.end[leaf] == end:
                _arrive(cell, semiring, leaves.symbol[leaf], leaves.weight[leaf])
                leaf += 1
            steps += _join(joins, semiring, chart, start, end, cell, right)
            steps = _pass_up(units, empty, semiring, cell, steps)
            if steps > MAX_STEPS:
                return _TOO_SLOW
            if items + len(empty) > len(chart.symbol):
                return _NO_ROOM
            chart.low[start, end] = items
            items = chart.high[start, end] = _move_out(cell, semiring, chart, items)
    return int(items)


@subkernel
def _arrive(cell: _Cell, semiring: Semiring, symbol: int, weight: float) -> None:
    cell.arriving[symbol] = plus(semiring, cell.arriving[symbol], weight)
    cell.has_arriving[symbol >> 6] |= 1 << (symbol & 63)


@subkernel
def _join(
    joins: Steps, semiring: Semiring, chart: Chart, start: int, end: int, cell: _Cell, right: Doubles
) -> int:
    """Combine each two cells that make up a span. Returns the number of steps that it took."""
    steps = 0
    for split in range(start + 1, end):
        lefts = range(chart.low[start, split], chart.high[start, split])
        rights = range(chart.low[split, end], chart.high[split, end])
        if not len(lefts) or not len(rights):
            continue
        steps += len(lefts) + len(rights)
        for item in rights:
            right[chart.symbol[item]] = chart.weight[item]
        for item in lefts:
            left = chart.symbol[item]
            steps += joins.first[left + 1] - joins.first[left]
            for step in range(joins.first[left], joins.first[left + 1]):
                if right[joins.sibling[step]] != semiring.zero:
                    both = times(semiring, chart.weight[item], right[joins.sibling[step]])
                    _arrive(cell, semiring, joins.head[step], times(semiring, joins.weight[step], both))
                    steps += _SUM_STEPS
        for item in rights:
            right[chart.symbol[item]] = semiring.zero
    return steps


@subkernel
def _pass_up(units: Steps, empty: Doubles, semiring: Semiring, cell: _Cell, steps: int) -> int:
    """One sweep from the lowest symbol up settles all but cycles, which take more. Adds to `steps`."""
    again = True
    while again and steps <= MAX_STEPS:
        again = False
        for block in range(len(cell.has_arriving)):
            ahead = cell.has_arriving[block]
            while ahead:
                bit = trailing_zeros(ahead)
                cell.has_arriving[block] ^= 1 << bit
                symbol = 64 * block + bit
                again |= _settle(units, empty, semiring, cell, symbol)
                steps += _SUM_STEPS * (1 + units.first[symbol + 1] - units.first[symbol])
                ahead = cell.has_arriving[block] & (-2 << bit)
    return steps


@subkernel
def _settle(units: Steps, empty: Doubles, semiring: Semiring, cell: _Cell, symbol: int) -> bool:
    """Add what has arrived at `symbol`, and pass it on. Returns whether some went back down a cycle."""
    arrived, cell.arriving[symbol] = cell.arriving[symbol], semiring.zero
    total = plus(semiring, cell.weight[symbol], arrived)
    went_back = False
    if total != cell.weight[symbol]:
        cell.weight[symbol] = total
        cell.has_weight[symbol >> 6] |= 1 << (symbol & 63)
        for step in range(units.first[symbol], units.first[symbol + 1]):
            unary = times(semiring, units.weight[step], empty[units.sibling[step]])
            _arrive(cell, semiring, units.head[step], times(semiring, unary, arrived))
            went_back |= units.head[step] <= symbol
    return went_back


@subkernel
def _move_out(cell: _Cell, semiring: Semiring, chart: Chart, items: int) -> int:
    for block in range(len(cell.has_weight)):
        while cell.has_weight[block]:
            bit = trailing_zeros(cell.has_weight[block])
            symbol = 64 * block + bit
            cell.has_weight[block] ^= 1 << bit
            chart.symbol[items], chart.weight[items] = symbol, cell.weight[symbol]
            cell.weight[symbol] = semiring.zero
            items += 1
    return items


@subkernel
def can_split(chart: Chart, start: int, split: int, end: int) -> bool:
    return bool(
        chart.low[start, split] < chart.high[start, split] and chart.low[split, end] < chart.high[split, end]
    )


@subkernel
def find_item(chart: Chart, symbol: int, start: int, end: int) -> int:
    low, high = chart.low[start, end], chart.high[start, end]
    while low < high:
        middle = (low + high) >> 1
        if chart.symbol[middle] == symbol:
            return int(middle)
        if chart.symbol[middle] < symbol:
            low = middle + 1
        else:
            high = middle
    return ABSENT


@subkernel
def find_way(
    pairs: Pairs, weight: Doubles, chart: Chart, pair: int, start: int, split: int, end: int
) -> tuple[float, int, int]:
    """The log weight of using `pair` with this split, and the items of its two children."""
    left = find_item(chart, pairs.left[pair], start, split)
    right = ABSENT if left == ABSENT else find_item(chart, pairs.right[pair], split, end)
    if right == ABSENT:
        return -math.inf, left, right
    return weight[pair] + chart.weight[left] + chart.weight[right], left, right
