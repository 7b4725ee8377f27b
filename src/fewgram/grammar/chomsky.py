"""Chomsky normal form, with the probabilities and the parse counts of the grammar.

This multiplies out what the chart parser keeps apart: the weights of empty parts and of chains of
unary rules go into the binary and the lexical rules.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Doubles, Longs
from fewgram.grammar.chart import Leaves, Weighted
from fewgram.grammar.inlining import inline_lists
from fewgram.grammar.parsing import Parser
from fewgram.grammar.rules import ROOT, Grammar, TooLargeError

MAX_RULES = 2_000_000


class NormalRule(NamedTuple):
    head: int
    body: tuple[int, ...] | str
    """Two symbols, or a word. The start symbol may also have an empty body."""
    probability: float
    derivations: float
    """How many of the author's derivations it stands for. Within a parse, these multiply."""


class NormalForm(NamedTuple):
    start: int
    rules: list[NormalRule]
    names: dict[int, str]
    """The author's names, for the symbols that have one."""


def to_chomsky_form(grammar: Grammar) -> NormalForm:
    grammar = inline_lists(grammar)
    parser = Parser(grammar)
    form, total, counting = parser.form, parser.total, parser.counting
    _, head, left, right = (column.tolist() for column in form.pairs)
    numbers = form.number.tolist()
    # What each symbol can become in one step that makes a word or two spoken parts.
    steps: dict[int, list[tuple[tuple[int, ...] | str, float, float]]] = defaultdict(list)
    for symbol, word in zip(numbers[len(grammar.rules) :], grammar.terminals, strict=True):
        steps[symbol].append((word, 1.0, 1.0))
    speaks = form.can_speak(form.number[len(grammar.rules) :])
    # A symbol of the normal form is the old one given that it is not empty, except at the start.
    spoken = (-np.expm1(total.empty)).clip(np.finfo(float).tiny).tolist()
    for pair in np.flatnonzero(speaks[form.pairs.left] & speaks[form.pairs.right]).tolist():
        probability = np.exp(total.weight[pair]) * spoken[left[pair]] * spoken[right[pair]]
        steps[head[pair]].append(((left[pair], right[pair]), probability, counting.weight[pair]))
    spoken[parser.root] = 1.0
    needed = np.zeros(form.symbols, bool)
    needed[
        [
            parser.root,
            *(s for each in steps.values() for body, *_ in each if isinstance(body, tuple) for s in body),
        ]
    ] = True

    rules: dict[tuple[int, tuple[int, ...] | str], Doubles] = defaultdict(lambda: np.zeros(2))
    if form.nullable[parser.root]:
        rules[parser.root, ()] += np.exp(total.empty[parser.root]), counting.empty[parser.root]
    for symbol, bodies in steps.items():
        (above, logprobs), (_, chains) = _unary_chains(total, symbol), _unary_chains(counting, symbol)
        kept = needed[above]
        if len(rules) + kept.sum() * len(bodies) > MAX_RULES:
            raise TooLargeError(f"the normal form has over {MAX_RULES:,} rules", grammar.rules[ROOT].place)
        for top, chance, number in zip(
            above[kept].tolist(), np.exp(logprobs[kept]), chains[kept], strict=True
        ):
            for body, probability, derivations in bodies:
                rules[top, body] += chance * probability / spoken[top], number * derivations
    names = {numbers[index]: rule.name for index, rule in enumerate(grammar.rules) if not rule.is_part}
    ordered = sorted(rules.items(), key=lambda item: (item[0][0] != parser.root, item[0][0]))
    return NormalForm(parser.root, [NormalRule(*key, *weights.tolist()) for key, weights in ordered], names)


def _unary_chains(weighted: Weighted, symbol: int) -> tuple[Longs, Doubles]:
    """The symbols that can derive `symbol` alone, itself included, with the weight of doing so."""
    leaf = Leaves(np.array([symbol]), np.array([0]), np.array([1]), np.array([weighted.semiring.one]))
    chart = weighted.fill(leaf, 1)
    return chart.symbol[chart.low[0, 1] :], chart.weight[chart.low[0, 1] :]
