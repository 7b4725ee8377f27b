"""Drawing the next word from an n-gram model without working out the probability of every word."""

from bisect import bisect_right
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fewgram.automaton import Automaton
from fewgram.ngram.trie import Trie
from fewgram.text.vocabulary import START

_TRIES = 50
_STATES_KEPT = 1 << 16


class _Choices(NamedTuple):
    words: list[int]
    cumulative: list[float]
    """The running total of the words' weights."""
    total: float
    """That, and the weight of backing off."""
    shorter: int


class Drawer:
    """Backs off as if the shorter context could give any word, and tries again if a longer one lists it."""

    def __init__(
        self, automaton: Automaton, trie: Trie, temperature: float, random: "np.random.Generator"
    ) -> None:
        self._automaton, self._temperature, self._random = automaton, temperature, random
        self._trie = trie
        self._choices = lru_cache(_STATES_KEPT)(self._weigh)

    def _weigh(self, state: int) -> _Choices:
        _, word, logprob, link, backoff = self._automaton
        arcs, shorter = self._trie.children(slice(state, state + 1)), int(link[state])
        with np.errstate(all="ignore"):
            weights = np.exp(logprob[arcs].astype(np.float64) / self._temperature) * (word[arcs] > START)
            rest = (
                np.exp(float(backoff[state]) / self._temperature) * self._choices(shorter).total
                if state
                else 0
            )
        return _Choices(word[arcs].tolist(), weights.cumsum().tolist(), float(weights.sum() + rest), shorter)

    def draw(self, state: int) -> int | None:
        """A word other than `<unk>`, or None if this way of drawing makes no headway."""
        for _ in range(_TRIES if 0 < self._choices(state).total < np.inf else 0):
            at, passed = state, list[list[int]]()
            while at >= 0:
                words, cumulative, total, at = self._choices(at)
                index = bisect_right(cumulative, self._random.random() * total)
                if index < len(words):
                    if not any(_has(listed, words[index]) for listed in passed):
                        return words[index]
                    break
                passed.append(words)
        return None


def _has(ordered: list[int], word: int) -> bool:
    return bool(ordered) and ordered[bisect_right(ordered, word) - 1] == word
