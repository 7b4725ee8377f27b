"""Whether sentences end under a grammar's weights, and how often each production is used.

A grammar is a branching process. With M[a, b] the mean number of times that rule a calls rule b,
sentences have a finite mean length if and only if M's spectral radius is below one.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Doubles, Longs
from fewgram.errors import InputError
from fewgram.grammar import graphs
from fewgram.grammar.rules import ROOT, Grammar, TooLargeError

MAX_RECURSION = 5000
"""Rules and parts that all lead to one another."""
MAX_MEAN_SYMBOLS = 100_000

_ENDING_RADIUS = 0.9999
_COMFORTABLE_RADIUS = 0.95
_DAMPED_RADIUS = 0.8
_DAMPING_STEPS = 20
_MOST_DENSE = 500
"""Up to this many rules, solving densely is quicker than importing SciPy."""


class _Recursion(NamedTuple):
    """Rules that all lead to one another, and their calls among themselves."""

    rules: Longs
    caller: Longs
    callee: Longs
    production: Longs

    def solve(self, probability: Doubles, wanted: Doubles, radius: float = 1.0) -> Doubles:
        """The x with (radius - M) x = wanted, or NaN if there is none."""
        size = len(self.rules)
        row, column = np.append(self.caller, np.arange(size)), np.append(self.callee, np.arange(size))
        value = np.append(-probability[self.production], np.full(size, radius))
        with suppress(np.linalg.LinAlgError, RuntimeError):
            if size <= _MOST_DENSE:
                system = np.bincount(row * size + column, value, size * size).reshape(size, size)
                return np.linalg.solve(system, wanted).astype(np.float64)
            from scipy.sparse import csc_array, linalg

            # With the diagonal as pivots, this order fills in less than the default.
            factors = linalg.splu(csc_array((value, (row, column)), (size, size)), "MMD_AT_PLUS_A")
            solution: Doubles = factors.solve(wanted)
            return solution
        return np.full(wanted.shape, np.nan)

    def reversed(self) -> "_Recursion":
        return self._replace(caller=self.callee, callee=self.caller)

    def stays_below(self, radius: float, probability: Doubles) -> bool:
        """For a matrix M without negative entries, (radius - M) x = 1 then has a positive solution."""
        return bool(self.solve(probability, np.ones(len(self.rules)), radius).min() > 0)


def with_ending_weights(grammar: Grammar) -> Grammar:
    """Where even odds would let a recursion run on, favour its quickest ways out. Written weights stay."""
    productions = grammar.productions
    probability = productions.probability.copy()
    runaways = [
        each for each in _recursions(grammar) if not each.stays_below(_COMFORTABLE_RADIUS, probability)
    ]
    if not runaways:
        return grammar
    head, inner = productions.head, grammar.is_recursive
    owner, callee = productions.owner[inner], productions.body[inner]
    height = graphs.heights(len(grammar.rules), head, owner, callee)
    is_detour = np.bincount(owner, height[callee] >= height[head[owner]], len(head)) > 0
    is_detour &= ~np.array([rule.weighted for rule in grammar.rules])[head]
    for recursion in runaways:
        sizes = np.diff(grammar.first)[recursion.rules]
        own = graphs.ranges(grammar.first[recursion.rules], sizes)
        rule = np.repeat(np.arange(len(sizes)), sizes)
        mass = np.bincount(rule, probability[own])
        for _ in range(_DAMPING_STEPS):
            damped = probability[own] * np.where(is_detour[own], 0.5, 1.0)
            probability[own] = damped * (mass / np.bincount(rule, damped))[rule]
            if recursion.stays_below(_DAMPED_RADIUS, probability):
                break
            # Long cycles keep the radius near one although they are seldom taken.
            if _mean_returns(recursion, probability) < 2:
                break
    return grammar.with_probabilities(probability)


def _mean_returns(recursion: _Recursion, probability: Doubles) -> float:
    """The most times that a rule is met, on average, within one use of a rule of the recursion."""
    if not recursion.stays_below(_ENDING_RADIUS, probability):
        return np.inf
    return float(recursion.solve(probability, np.eye(len(recursion.rules))).max())


def endless_error(grammar: Grammar) -> InputError | None:
    """The error to give if sentences need not end."""
    probability = grammar.productions.normalized().probability
    for recursion in _recursions(grammar):
        if not recursion.stays_below(_ENDING_RADIUS, probability):
            calls = np.bincount(recursion.caller, probability[recursion.production])
            suspects = [grammar.rules[rule] for rule in recursion.rules[np.argsort(-calls, kind="stable")]]
            rule = next((rule for rule in suspects if rule.weighted), suspects[0])
            return InputError(
                f"under the weights of <{rule.name}>, sentences need not end: on average, each use of the "
                "rule leads to one or more further uses. Give more weight to the alternatives that do not "
                "lead back to it",
                rule.place,
            )
    return None


def expected_uses(grammar: Grammar) -> Doubles:
    """How often the derivation of a sentence uses each production, on average."""
    if error := endless_error(grammar):
        raise error
    productions = grammar.productions.normalized()
    outward = np.flatnonzero(~grammar.is_recursive & (productions.body < len(grammar.rules)))
    level = -grammar.component[grammar.caller[outward]]
    outward = outward[np.argsort(level)]
    level.sort()
    columns = grammar.caller, productions.body, productions.probability[productions.owner]
    calls = list(zip(*(column[outward].tolist() for column in columns), strict=True))
    uses = [0.0] * len(grammar.rules)
    uses[ROOT] = 1.0

    def follow(low: int, high: int) -> int:
        for caller, callee, probability in calls[low:high]:
            uses[callee] += uses[caller] * probability
        return high

    done = 0
    for recursion in _recursions(grammar):
        members = recursion.rules.tolist()
        done = follow(done, int(np.searchsorted(level, -grammar.component[members[0]])))
        entries = np.array([uses[rule] for rule in members])
        for rule, total in zip(
            members, recursion.reversed().solve(productions.probability, entries), strict=True
        ):
            uses[rule] = max(float(total), 0.0)
    follow(done, len(calls))
    result: Doubles = np.array(uses)[productions.head] * productions.probability
    if not (result * np.diff(productions.start)).sum() <= MAX_MEAN_SYMBOLS:
        raise TooLargeError(
            f"a sentence of this grammar takes over {MAX_MEAN_SYMBOLS:,} words and rules on average",
            grammar.rules[ROOT].place,
        )
    return result


def _recursions(grammar: Grammar) -> Iterator[_Recursion]:
    """Callers come before the recursions that they call."""
    positions = np.flatnonzero(grammar.is_recursive)
    level = -grammar.component[grammar.caller[positions]]
    positions = positions[np.argsort(level, kind="stable")]
    owner = grammar.productions.owner
    for low, high in pairwise(graphs.offsets(np.unique(level, return_counts=True)[1]).tolist()):
        own = positions[low:high]
        rules, caller = np.unique(grammar.caller[own], return_inverse=True)
        if len(rules) > MAX_RECURSION:
            rule = grammar.rules[rules[0]]
            raise TooLargeError(
                f"<{rule.name}> is one of over {MAX_RECURSION:,} rules and groups that lead to one another",
                rule.place,
            )
        yield _Recursion(rules, caller, np.searchsorted(rules, grammar.productions.body[own]), owner[own])
