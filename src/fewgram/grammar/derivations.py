"""The best derivations in a chart."""

import heapq
from collections.abc import Iterator
from functools import cache
from itertools import count
from typing import NamedTuple, Optional

import numpy as np

from fewgram.grammar.chart import Chart, Weighted
from fewgram.grammar.rules import TooLargeError

MAX_STEPS = 200_000


class Step(NamedTuple):
    """A symbol over a span, at some depth of a derivation."""

    symbol: int
    start: int
    end: int
    depth: int


class _Stack(NamedTuple):
    """Derivations that begin alike share the bottom of their stacks."""

    top: Step
    rest: Optional["_Stack"]


def best_derivations(best: Weighted, chart: Chart, root: int) -> Iterator[tuple[float, list[Step]]]:
    """Every derivation with its log probability, best first, and each with parents before children.

    The chart gives the best way to finish any part. So a derivation is the best one but for a few
    detours, and the next one adds a detour to an earlier one, or takes the next for its last (Lawler).
    """
    first, _, left, right = best.form.pairs

    @cache
    def ranked_ways(symbol: int, start: int, end: int) -> list[tuple[float, int, int]]:
        scores = best.ways(chart, symbol, start, end)
        rows, splits = np.nonzero(scores > -np.inf)
        found = scores[rows, splits]
        regrets = (found.max() - found).tolist()
        return sorted(zip(regrets, (first[symbol] + rows).tolist(), (start + splits).tolist(), strict=True))

    top = best.total(chart, root)
    if top == -np.inf:
        return
    arrival = count()
    whole = _Stack(Step(root, 0, len(chart.low) - 1, 0), None)
    detours: list[tuple[float, int, int, _Stack | None, _Stack | None]] = [
        (0.0, next(arrival), 0, whole, None)
    ]
    while detours:
        regret, _, rank, waiting, done = heapq.heappop(detours)
        size = 0
        while waiting:
            if (size := size + 1) > MAX_STEPS:
                raise TooLargeError(f"the tree of this sentence has over {MAX_STEPS:,} nodes")
            step, rest = waiting
            symbol, start, end, depth = step
            if first[symbol] < first[symbol + 1]:
                ways = ranked_ways(symbol, start, end)
                own_regret, pair, split = ways[rank]
                if rank + 1 < len(ways):
                    further = regret + ways[rank + 1][0] - own_regret
                    heapq.heappush(detours, (further, next(arrival), rank + 1, waiting, done))
                rest = _Stack(Step(int(right[pair]), split, end, depth + 1), rest)
                rest = _Stack(Step(int(left[pair]), start, split, depth + 1), rest)
            waiting, done, rank = rest, _Stack(step, done), 0
        steps = []
        while done:
            steps.append(done.top)
            done = done.rest
        yield top - regret, steps[::-1]
