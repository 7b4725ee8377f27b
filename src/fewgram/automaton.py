"""The weighted automaton that n-gram models, regular grammars and word lists share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fewgram.arrays import Floats, Ints
from fewgram.jit import subkernel

NO_STATE = -1


class Automaton(NamedTuple):
    """States with arcs sorted by word, and at most one back-off arc each.

    The arcs of state `s` are `first_arc[s]:first_arc[s + 1]`. An n-gram is both an arc and, below the
    top order, a state, so the two share their numbers: arc `i` leads to state `i` if there is such
    a state, and otherwise to `link[i]`. State `i` backs off to `link[i]`. For n-grams both links
    are the suffix, and state 0 is the empty context. A sentence ends by an arc for `</s>`.
    """

    first_arc: Ints
    word: Ints
    logprob: Floats
    link: Ints
    backoff: Floats

    @classmethod
    def from_arcs(
        cls, states: int, source: ArrayLike, word: ArrayLike, logprob: ArrayLike, target: ArrayLike
    ) -> "Automaton":
        """An automaton without back-off. A state may have several arcs for one word."""
        sources, words = np.asarray(source, np.int32), np.asarray(word, np.int32)
        order = np.lexsort((words, sources))
        unused = np.full(states, NO_STATE, np.int32)
        return cls(
            first_arc=(states + np.searchsorted(sources[order], np.arange(states + 1))).astype(np.int32),
            word=np.concatenate([unused, words[order]]),
            logprob=np.concatenate([np.zeros(states, np.float32), np.asarray(logprob, np.float32)[order]]),
            link=np.concatenate([unused, np.asarray(target, np.int32)[order]]),
            backoff=np.full(states, -np.inf, np.float32),
        )


@subkernel
def lower_bound(values: Ints, low: int, high: int, value: int) -> int:
    """The first index in the sorted `values[low:high]` whose value is not below `value`."""
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low


@subkernel
def find_arcs(automaton: Automaton, state: int, word: int) -> tuple[int, int, float]:
    """The range of arcs that take `word`, and the weight of backing off from `state` to reach them.

    The range is empty if there are none. Indices are checked as they are used, since a mapped file
    is not read when it opens.
    """
    weight = 0.0
    while 0 <= state < len(automaton.backoff):
        low = max(automaton.first_arc[state], 0)
        high = min(automaton.first_arc[state + 1], len(automaton.word))
        # The empty context has an arc for every word, in order, and `</s>` comes first elsewhere.
        if 0 < word < high - low and automaton.word[low + word - 1] < word:
            low += word
        if low < high and automaton.word[low] < word:
            low = lower_bound(automaton.word, low, high, word)
        first = last = low
        while last < high and automaton.word[last] == word:
            last += 1
        if last > first:
            return first, last, weight
        if automaton.link[state] >= state:
            break
        weight += automaton.backoff[state]
        state = automaton.link[state]
    return 0, 0, -np.inf


@subkernel
def arc_target(automaton: Automaton, arc: int) -> int:
    return arc if arc < len(automaton.backoff) else automaton.link[arc]
