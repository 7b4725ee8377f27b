"""Drawing the next word from an n-gram model without working out the probability of every word."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fewgram.arrays import Doubles
from fewgram.automaton import Automaton, find_arcs, lower_bound
from fewgram.jit import kernel, subkernel
from fewgram.ngram.binding import bind
from fewgram.text.vocabulary import START, UNKNOWN

_TRIES = 50
_NO_WEIGHT = -1
"""At a low temperature, all weights can round to zero."""


class _Urn(NamedTuple):
    automaton: Automaton
    temperature: float
    cumulative: Doubles
    """The running total of the weights of each state's arcs, from when it is first drawn from."""


@subkernel
def _own_weight(urn: _Urn, state: int) -> float:
    first_arc, word, logprob, _, _ = urn.automaton
    first, end = first_arc[state], first_arc[state + 1]
    if first == end:
        return 0.0
    if not urn.cumulative[end - 1]:
        total = 0.0
        for arc in range(first, end):
            total += math.exp(logprob[arc] / urn.temperature) if word[arc] > START else 0.0
            urn.cumulative[arc] = total
    return float(urn.cumulative[end - 1])


@subkernel
def _pick(pointer: Any, state: int, fraction: float) -> int:
    urn: _Urn = pointer[0]
    first_arc, word, _, link, backoff = urn.automaton
    # The first pass sums the weights of all contexts, and the second stops at that fraction of them.
    goal = math.inf
    for _ in range(2):
        context, scale, total = state, 1.0, 0.0
        while True:
            weight = scale * _own_weight(urn, context)
            if total + weight > goal:
                last = first_arc[context + 1] - 1
                arc = lower_bound(urn.cumulative, first_arc[context], last, (goal - total) / scale)  # type: ignore[arg-type]
                is_first_to_list_it = find_arcs(urn.automaton, state, word[arc])[0] == arc
                return int(word[arc]) if is_first_to_list_it and word[arc] > START else UNKNOWN
            total += weight
            if not context:
                break
            context, scale = link[context], scale * math.exp(backoff[context] / urn.temperature)
        goal = fraction * total
    return _NO_WEIGHT


@kernel
def _try_drawing(pointer: Any, state: int, fraction: float) -> int:
    """Backs off as if the shorter context could give any word. Fails, with 0, if a longer one lists it."""
    return _pick(pointer, state, fraction)


def drawer(automaton: Automaton, temperature: float, random: "np.random.Generator") -> Callable[[int], int]:
    """From a state to a random word; or to 0, if this way makes no headway. `automaton` must be sound."""
    urn = _Urn(automaton, float(temperature), np.zeros(len(automaton.word)))
    try_drawing: Callable[[int, float], int] = bind(_try_drawing, urn, 0, 0.0)

    def draw(state: int) -> int:
        for _ in range(_TRIES):
            if word := try_drawing(state, random.random()):
                return max(word, UNKNOWN)
        return UNKNOWN

    return draw
