"""The best derivations in a chart, and the trees and slots that they stand for."""

import heapq
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count
from typing import NamedTuple, Optional

import numpy as np

from fewgram.grammar.chart import Chart, Weighted
from fewgram.grammar.lexicon import Lexicon
from fewgram.grammar.rules import Grammar
from fewgram.grammar.trees import Node, Tree
from fewgram.results import Match

SLOT_SEPARATOR = ", "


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
        while waiting:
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


def to_tree(
    grammar: Grammar, lexicon: Lexicon, words: Sequence[str], logprob: float, steps: list[Step]
) -> Tree:
    """`steps` hold the grammar's own symbols, and no helpers."""
    nodes: list[Node] = []
    ancestors: list[int] = []
    for symbol, start, end, depth in steps:
        while ancestors and ancestors[-1] >= depth:
            ancestors.pop()
        is_rule = symbol < len(grammar.rules)
        if is_rule and grammar.rules[symbol].is_part:
            continue
        if is_rule or symbol in grammar.list_names:
            name = grammar.rules[symbol].name if is_rule else grammar.list_names[symbol]
            nodes.append(Node(name, len(ancestors), False))
            ancestors.append(depth)
        if not is_rule:
            nodes += [Node(word, len(ancestors), True) for word in words[start:end]]
    return Tree(tuple(nodes), logprob, Match(nodes[0].label, _slots(grammar, lexicon, words, steps)))


def _slots(grammar: Grammar, lexicon: Lexicon, words: Sequence[str], steps: list[Step]) -> dict[str, str]:
    reported = list(words)
    for symbol, start, end, _ in steps:
        if (
            symbol in grammar.list_names
            and (value := lexicon.entry(symbol, words[start:end]).value) is not None
        ):
            reported[start:end] = [value] + [""] * (end - start - 1)
    filled: dict[str, list[tuple[Step, str]]] = {}
    for step in steps:
        if step.symbol >= len(grammar.rules) or (rule := grammar.rules[step.symbol]).slot is None:
            continue
        production = grammar.first[step.symbol]
        is_default = grammar.productions.start[production] == grammar.productions.start[production + 1]
        if step.start == step.end and not (is_default and rule.value is not None):
            continue  # An optional part that was not said.
        values = filled.setdefault(rule.slot, [])
        if values and (outer := values[-1][0]).start <= step.start < step.end <= outer.end:
            values.pop()  # A tag inside one of the same name is the more exact.
        said = " ".join(filter(None, reported[step.start : step.end]))
        values.append((step, said if rule.value is None else rule.value))
    return {slot: SLOT_SEPARATOR.join(value for _, value in values) for slot, values in filled.items()}
