"""All that can be said of one sentence. If it has no parse: how far it got, and what could come next."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Bools, Longs
from fewgram.grammar.binary import Pairs
from fewgram.grammar.chart import ABSENT, Chart, find_item
from fewgram.grammar.parsing import Parser
from fewgram.grammar.trees import Tree
from fewgram.jit import kernel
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
    trees = list(parser.trees(words, k))
    # A grammar without tags has no slots, which saves finding its best parse again.
    match = parser.match(words) if parser.grammar.has_slots else Match(trees[0].nodes[0].label)
    return Analysis(parses, parser.logprob(words), trees, match, None)


def explain(parser: Parser, words: Sequence[str]) -> Failure:
    grammar, form, chart = parser.grammar, parser.form, parser.chart(words)
    awaited = np.zeros((len(words) + 1, form.symbols), bool)
    found = np.zeros(len(words) + 1, bool)
    _predict(form.pairs, chart, parser.root, awaited, found, np.empty(form.symbols, np.int64))
    first_terminal = len(grammar.rules)
    terminals = awaited[:, form.number[first_terminal:]]
    # Positions inside an entry of a list have no items, so lists are asked for what they continue with.
    following: dict[int, list[str]] = {}
    for symbol in grammar.list_names:
        for start in np.flatnonzero(terminals[:, symbol - first_terminal]).tolist():
            taken, next_words = parser.lexicon.continuations(symbol, words[start:])
            following.setdefault(start + taken, []).extend(next_words)
    reached = max([0, *following, *np.flatnonzero(found | terminals.any(axis=1)).tolist()])
    expected = set(following.get(reached, []))
    for index in np.flatnonzero(terminals[reached]).tolist():
        name = grammar.list_names.get(first_terminal + index)
        expected.add(grammar.terminals[index] if name is None else f"<{name}>")
    return Failure(reached, sorted(expected), bool(found[reached]))


@kernel
def _predict(pairs: Pairs, chart: Chart, root: int, awaited: Bools, found: Bools, queue: Longs) -> None:
    """Earley's prediction over a filled chart: the symbols that can begin at each position.

    `found` says where a sentence can end.
    """
    awaited[0, root] = True
    for start in range(len(found)):
        found[start] = find_item(chart, root, 0, start) != ABSENT
        queued = 0
        for symbol in range(len(queue)):
            queue[queued] = symbol
            queued += awaited[start, symbol]
        while queued:
            queued -= 1
            symbol = queue[queued]
            for pair in range(pairs.first[symbol], pairs.first[symbol + 1]):
                left, right = pairs.left[pair], pairs.right[pair]
                for split in range(start + 1, len(found)):
                    awaited[split, right] |= find_item(chart, left, start, split) != ABSENT
                can_vanish = find_item(chart, left, start, start) != ABSENT
                for child in (left, right if can_vanish else left):
                    if not awaited[start, child]:
                        awaited[start, child] = True
                        queue[queued] = child
                        queued += 1
