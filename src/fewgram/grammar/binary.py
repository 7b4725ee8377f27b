"""A grammar with exactly two symbols in every body, which counting and parsing work on.

A long body is built up from the left through helper symbols, which bodies with the same beginning
share. A short one is padded with a symbol that derives only the empty string. Derivations thus map
one to one to the author's, and keep their probabilities.
"""

from typing import NamedTuple

import numpy as np

from fewgram.arrays import Bools, Doubles, Longs
from fewgram.grammar import graphs
from fewgram.grammar.rules import Grammar
from fewgram.grammar.semiring import TOTAL, Semiring, plus, times
from fewgram.jit import kernel

HELPER = -1


class Pairs(NamedTuple):
    """Pair `p` rewrites `head[p]` as `left[p] right[p]`. Those of symbol `s` are `first[s]:first[s + 1]`."""

    first: Longs
    head: Longs
    left: Longs
    right: Longs


class BinaryForm(NamedTuple):
    """Symbols are renumbered: if one can derive another and nothing else, it comes later, cycles aside."""

    pairs: Pairs
    production: Longs
    """For each pair, the grammar's production that it completes, or HELPER."""
    number: Longs
    """The new number of each of the grammar's symbols."""
    prefix: Longs
    """For each position in the grammar's bodies but a body's last, the symbol for the body up to it."""
    padding: int
    nullable: Bools
    cyclic: Bools
    """The symbols that can derive themselves and nothing else, and so have endless derivations."""

    @property
    def symbols(self) -> int:
        return len(self.nullable)

    def pair_probabilities(self, probability: Doubles) -> Doubles:
        """From one for each production."""
        return np.append(probability, 1.0)[self.production]

    def empty_weights(self, weight: Doubles, semiring: Semiring = TOTAL) -> Doubles:
        """For each symbol, the weight with which it derives nothing, given each pair's weight."""
        empty = np.full(self.symbols, semiring.zero)
        empty[self.padding] = semiring.one
        _settle_empty(self.pairs, np.flatnonzero(self.nullable), weight, semiring, empty)
        return empty

    def can_speak(self, terminals: Longs) -> Bools:
        """The symbols that derive something other than the empty string."""
        _, head, left, right = self.pairs
        return graphs.leading_to(self.symbols, np.tile(head, 2), np.concatenate([left, right]), terminals)

    def units(self) -> tuple[Longs, Longs, Longs]:
        """The pairs that act as unary rules: each with the child that stays and the one that vanishes."""
        return _units(self.pairs.left, self.pairs.right, self.nullable)


def binarize(grammar: Grammar) -> BinaryForm:
    head, start, body, _ = grammar.productions
    padding, lengths = grammar.symbols, np.diff(start)
    prefix, helper_left, helper_right = _share_prefixes(start, body, padding + 1)
    size = padding + 1 + len(helper_left)
    padded, padded_prefix = np.append(body, padding), np.append(prefix, padding)
    left = padded_prefix[np.where(lengths == 0, -1, start[:-1] + np.maximum(lengths - 2, 0))]
    right = padded[np.where(lengths < 2, -1, start[1:] - 1)]
    production = np.concatenate([np.arange(len(head)), np.full(len(helper_left), HELPER)])
    head = np.concatenate([head, np.arange(padding + 1, size)])
    left, right = np.concatenate([left, helper_left]), np.concatenate([right, helper_right])

    children = np.concatenate([left, right])
    needed = children != padding
    owner = np.tile(np.arange(len(head)), 2)
    nullable = graphs.heights(size, head, owner[needed], children[needed]) != graphs.NEVER
    nullable[padding] = True
    unit, child, _ = _units(left, right, nullable)
    component = graphs.components(size, head[unit], child)
    cyclic = np.zeros(size, bool)
    cyclic[child[component[head[unit]] == component[child]]] = True

    old = np.argsort(component, kind="stable")
    number = np.empty(size, np.int64)
    number[old] = np.arange(size)
    first, order = graphs.group(number[head], size)
    pairs = Pairs(first, number[head[order]], number[left[order]], number[right[order]])
    return BinaryForm(
        pairs,
        production[order],
        number[:padding],
        number[prefix],
        int(number[padding]),
        nullable[old],
        cyclic[old],
    )


def _share_prefixes(start: Longs, body: Longs, first_helper: int) -> tuple[Longs, Longs, Longs]:
    """Each position's prefix symbol, and the two children of each helper."""
    prefix = body.copy()
    helpers = [np.empty(0, np.int64)]
    position, last, size = start[:-1] + 1, start[1:] - 1, first_helper
    while (inside := position < last).any():
        position, last = position[inside], last[inside]
        distinct, which = np.unique(prefix[position - 1] * first_helper + body[position], return_inverse=True)
        prefix[position] = size + which
        helpers.append(distinct)
        size += len(distinct)
        position = position + 1
    left, right = np.divmod(np.concatenate(helpers), first_helper)
    return prefix, left, right


def _units(left: Longs, right: Longs, nullable: Bools) -> tuple[Longs, Longs, Longs]:
    keeps_left, keeps_right = np.flatnonzero(nullable[right]), np.flatnonzero(nullable[left])
    return (
        np.concatenate([keeps_left, keeps_right]),
        np.concatenate([left[keeps_left], right[keeps_right]]),
        np.concatenate([right[keeps_left], left[keeps_right]]),
    )


@kernel
def _settle_empty(pairs: Pairs, nullable: Longs, weight: Doubles, semiring: Semiring, empty: Doubles) -> None:
    """Rise to the least fixed point. One sweep reaches it unless there are cycles."""
    rising = True
    while rising:
        rising = False
        for symbol in nullable:
            total = semiring.zero
            for pair in range(pairs.first[symbol], pairs.first[symbol + 1]):
                both = times(semiring, empty[pairs.left[pair]], empty[pairs.right[pair]])
                total = plus(semiring, total, times(semiring, weight[pair], both))
            if total > empty[symbol]:
                empty[symbol] = total
                rising = True
