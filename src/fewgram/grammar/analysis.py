"""All that can be said of one sentence. If it has no parse: how far it got, and what could come next."""

from collections.abc import Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Bools, Longs
from fewgram.grammar.binary import Pairs
from fewgram.grammar.chart import ABSENT, Chart, Steps, find_item
from fewgram.grammar.parsing import Parser
from fewgram.grammar.trees import Tree, to_tree
from fewgram.jit import kernel, subkernel
from fewgram.results import Match


class Failure(NamedTuple):
    reached: int
    """The first this many words begin some sentence of the grammar, and no more do."""
    expected: list[str]
    """The words, and the lists as `<name>`, that could follow them."""
    could_end: bool


class Analysis(NamedTuple):
    parses: int | float
    logprob: float
    trees: list[Tree]
    match: Match | None
    failure: Failure | None


def analyze(parser: Parser, words: Sequence[str], k: int = 1) -> Analysis:
    parses = parser.count(words)
    if not parses:
        return Analysis(0, -np.inf, [], None, explain(parser, words))
    derivations = parser.derivations(words)
    best = list(islice(derivations, k))
    trees = [to_tree(parser.grammar, words, *each) for each in best]
    logprob = trees[0].logprob if parses == 1 else parser.logprob(words)
    return Analysis(parses, logprob, trees, parser.match_among(words, chain(best, derivations)), None)


def explain(parser: Parser, words: Sequence[str]) -> Failure:
    grammar, form, lexicon = parser.grammar, parser.form, parser.lexicon
    chart = parser.chart(words)
    awaited = np.zeros((len(words) + 1, form.symbols), bool)
    found = np.zeros(len(words) + 1, bool)
    queue = np.empty(form.symbols, np.int64)
    last = _predict(form.pairs, parser.best.joins, chart, parser.root, awaited, found, queue)
    first_terminal = len(grammar.rules)
    terminals = awaited[: last + 1, form.number[first_terminal:]]
    # Positions inside an entry of a list have no items, so the lists are asked how far they get.
    lists = np.array(list(grammar.list_names), np.int64)
    starts, which = np.nonzero(terminals[:, lists - first_terminal])
    begun = [
        (symbol, start, start + taken)
        for symbol, start in zip(lists[which].tolist(), starts.tolist(), strict=True)
        if (taken := lexicon.begun_entry(symbol, words[start:]))
    ]
    live = np.flatnonzero(found[: last + 1] | terminals.any(axis=1)).tolist()
    reached = max([0, *live, *(end for _, _, end in begun)])
    expected = set()
    for symbol, start, end in begun:
        if end == reached:
            expected |= lexicon.words_after(symbol, words[start:end])
    for index in np.flatnonzero(terminals[reached : reached + 1]).tolist():
        name = grammar.list_names.get(first_terminal + index)
        expected.add(grammar.terminals[index] if name is None else f"<{name}>")
    return Failure(reached, sorted(expected), bool(found[reached]))


@kernel
def _predict(
    pairs: Pairs, joins: Steps, chart: Chart, root: int, awaited: Bools, found: Bools, queue: Longs
) -> int:
    """Earley's prediction over a filled chart: the symbols that can begin at each position.

    `found` says where a sentence can end. Returns the last position that a prediction gets to.
    """
    awaited[0, root] = True
    start = last = 0
    while start <= last:
        found[start] = find_item(chart, root, 0, start) != ABSENT
        _await_first_children(pairs, chart, awaited[start], queue)
        for split in range(start + 1, len(found)):
            for item in range(chart.low[start, split], chart.high[start, split]):
                left = chart.symbol[item]
                if awaited[start, left]:
                    last = max(last, split)
                    for step in range(joins.first[left], joins.first[left + 1]):
                        awaited[split, joins.sibling[step]] |= awaited[start, joins.head[step]]
        start += 1
    return last


@subkernel
def _await_first_children(pairs: Pairs, chart: Chart, awaited: Bools, queue: Longs) -> None:
    queued = 0
    for symbol in range(len(queue)):
        if awaited[symbol]:
            queue[queued] = symbol
            queued += 1
    while queued:
        queued -= 1
        symbol = queue[queued]
        for pair in range(pairs.first[symbol], pairs.first[symbol + 1]):
            left = pairs.left[pair]
            can_vanish = find_item(chart, left, 0, 0) != ABSENT
            for child in (left, pairs.right[pair] if can_vanish else left):
                if not awaited[child]:
                    awaited[child] = True
                    queue[queued] = child
                    queued += 1
