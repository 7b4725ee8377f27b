"""Chomsky normal form, with the probabilities and the parse counts of the grammar.

This multiplies out what the chart parser keeps apart: the weights of empty parts and of chains of
unary rules go into the binary and the lexical rules.
"""

from typing import NamedTuple

import numpy as np

from fewgram.arrays import Bools, Doubles, Longs
from fewgram.grammar.binary import BinaryForm
from fewgram.grammar.inlining import inline_lists
from fewgram.grammar.parsing import Parser
from fewgram.grammar.rules import ROOT, Grammar, TooLargeError
from fewgram.grammar.sparse import Matrix, TooManyEntriesError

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
    form, total, counting, root = parser.form, parser.total, parser.counting, parser.root
    _, head, left, right = form.pairs
    terminals = form.number[len(grammar.rules) :]
    speaks = form.can_speak(terminals)
    joins = np.flatnonzero(speaks[left] & speaks[right])
    needed = np.zeros(form.symbols, bool)
    needed[root] = needed[left[joins]] = needed[right[joins]] = True
    # What a symbol can become in one step: a word, or two spoken parts.
    pairs, pair = np.unique(left[joins] * form.symbols + right[joins], return_inverse=True)
    bodies = [*grammar.terminals, *(divmod(each, form.symbols) for each in pairs.tolist())]
    maker, body = (
        np.append(terminals, head[joins]),
        np.append(np.arange(len(terminals)), len(terminals) + pair),
    )

    def multiplied_out(weight: Doubles, empty: Doubles, part: Doubles) -> tuple[Longs, Doubles]:
        """Each rule as `head * len(bodies) + body`, in order, and its weight."""
        weights = np.append(np.ones(len(terminals)), weight[joins] * part[left[joins]] * part[right[joins]])
        steps = Matrix.from_entries(form.symbols, len(bodies), maker, body, weights)
        rules = _unary_chains(form, needed, weight, empty).times(steps, MAX_RULES)
        keys = rules.row * len(bodies) + rules.column
        order = np.argsort(keys)
        return keys[order], rules.value[order]

    # A symbol of the normal form is the old one given that it is not empty, except at the start.
    spoken = (-np.expm1(total.empty)).clip(np.finfo(float).tiny)
    try:
        keys, derivations = multiplied_out(counting.weight, counting.empty, np.ones(form.symbols))
        likely, chances = multiplied_out(np.exp(total.weight), np.exp(total.empty), spoken)
    except TooManyEntriesError:
        raise TooLargeError(
            f"the normal form has over {MAX_RULES:,} rules", grammar.rules[ROOT].place
        ) from None
    probability = np.zeros(len(keys))  # Rules whose probability rounds to zero still count.
    probability[np.searchsorted(keys, likely)] = chances
    heads, which = np.divmod(keys, len(bodies))
    probability /= np.where(heads == root, 1.0, spoken[heads])
    start_first = np.argsort(heads != root, kind="stable")
    columns = (column[start_first].tolist() for column in (heads, which, probability, derivations))
    rules = [NormalRule(top, bodies[at], *weights) for top, at, *weights in zip(*columns, strict=True)]
    if form.nullable[root]:
        rules.insert(0, NormalRule(root, (), float(np.exp(total.empty[root])), float(counting.empty[root])))
    numbered = zip(form.number.tolist(), grammar.rules, strict=False)
    return NormalForm(root, rules, {number: rule.name for number, rule in numbered if not rule.is_part})


def _unary_chains(form: BinaryForm, needed: Bools, weight: Doubles, empty: Doubles) -> Matrix:
    """For each needed symbol, those that it can derive alone, itself included, and the weight of that."""
    unit, child, gone = form.units()
    step = Matrix.from_entries(
        form.symbols, form.symbols, form.pairs.head[unit], child, weight[unit] * empty[gone]
    )
    return Matrix.diagonal(needed).times_star(step)
