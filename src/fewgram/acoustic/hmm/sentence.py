"""The chain of one transcript, to which a recording is aligned."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Ints
from fewgram.hmm.chain import MarkovChain

NO_WORD = -1


class Sentence(NamedTuple):
    chain: MarkovChain
    labels: Ints
    """Each state's column of scores."""
    words: Ints
    """The position of the word that each state belongs to."""


class SentenceBuilder:
    """Makes a chain of states that loop, in which every path has the same weight."""

    START = -1

    def __init__(self) -> None:
        self._arcs: list[tuple[int, int]] = []
        self._words: list[int] = []
        self.labels: list[int] = []

    def add(self, label: int, word: int, after: Sequence[int]) -> int:
        state = len(self.labels)
        self.labels.append(label)
        self._words.append(word)
        self._arcs += [(source, state) for source in (*after, state)]
        return state

    def finish(self, last: Sequence[int], may_stop: bool) -> Sentence:
        """The chain ends in the `last` states or, if it `may_stop`, in any."""
        sources, targets = np.array(self._arcs).T
        inner = sources != self.START
        start, end = np.full((2, len(self.labels)), -np.inf)
        start[targets[~inner]] = 0
        end[[state for state in last if state != self.START]] = 0
        chain = MarkovChain.from_arcs(
            start, sources[inner], targets[inner], np.zeros(inner.sum()), None if may_stop else end
        )
        return Sentence(chain, np.array(self.labels, np.int32), np.array(self._words, np.int32))


def sentence_of(words: Sequence[Sequence[Sequence[int]]], silence: int, may_stop: bool = False) -> Sentence:
    """Each word in any of its pronunciations, with optional silence around it."""
    builder = SentenceBuilder()
    last = [builder.START]
    for position, variants in enumerate(words):
        before, last = [*last, builder.add(silence, NO_WORD, last)], []
        for labels in variants:
            after = before
            for label in labels:
                after = [builder.add(label, position, after)]
            last += after
    return builder.finish([*last, builder.add(silence, NO_WORD, last)], may_stop)
