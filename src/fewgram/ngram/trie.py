"""The shape that counts and models share: n-grams numbered by length, then word by word."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from fewgram.arrays import Ints, Longs
from fewgram.automaton import NO_STATE
from fewgram.errors import InputError
from fewgram.ngram.finding import ABSENT, BUCKET_BYTES, SEGMENT_BITS, WIDE, Finder, find_all, index_states
from fewgram.ngram.workspace import MEMORY, Workspace

MAX_ORDER = 32
MAX_NGRAMS = 2**31 - 3

_ARCS_PER_BUCKET = 5


class Trie:
    """The numbers of `Automaton`: 0 is the empty n-gram, and the unigram of word `w` is `1 + w`.

    Each n-gram's prefix and suffix are present, and so is every word of the vocabulary.
    """

    def __init__(self, first_arc: Ints, word: Ints, link: Ints, space: Workspace = MEMORY) -> None:
        self.first_arc, self.word, self.link = first_arc, word, link
        self.space = space
        """Where these arrays lie, and those that are made from them."""
        bounds = [0, 1]
        while bounds[-1] < len(first_arc) and len(bounds) <= MAX_ORDER + 1:
            bounds.append(int(first_arc[bounds[-1]]))
        self.levels = [slice(start, stop) for start, stop in pairwise(bounds)]
        """The range of the n-grams of each length, from 0."""
        self.order = len(self.levels) - 1

    @classmethod
    def of_words(cls, words: int) -> "Trie":
        link = np.zeros(1 + words, np.int32)
        link[0] = NO_STATE
        return cls(np.array([1, 1 + words], np.int32), np.arange(-1, words, dtype=np.int32), link)

    def trimmed(self) -> "Trie":
        """Without the orders that have no n-grams."""
        top = [level for level in self.levels if level.start < level.stop][-1]
        return Trie(self.first_arc[: top.start + 1], self.word, self.link, self.space)

    def without_top(self) -> "Trie":
        states, arcs = self.levels[-2].start, self.levels[-1].start
        return Trie(self.first_arc[: states + 1], self.word[:arcs], self.link[:arcs], self.space)

    def __len__(self) -> int:
        return len(self.word)

    def children(self, states: slice) -> slice:
        return slice(int(self.first_arc[states.start]), int(self.first_arc[states.stop]))

    def parents(self, states: slice) -> Ints:
        """For each of the `children` of `states`, its state."""
        sizes = np.diff(self.first_arc[states.start : states.stop + 1])
        return np.repeat(np.arange(states.start, states.stop, dtype=np.int32), sizes)

    def parents_of(self, arcs: slice) -> tuple[slice, Ints]:
        """The range of the states of some arcs, and how many of those arcs each has."""
        ends = np.array([arcs.start, arcs.stop - 1], np.int32)
        first, last = (self.first_arc.searchsorted(ends, side="right") - 1).tolist()
        return slice(first, last + 1), np.diff(self.first_arc[first : last + 2].clip(arcs.start, arcs.stop))

    def state_blocks(self, states: slice, size: int) -> Iterator[slice]:
        """Divide `states` into runs of at most `size`, whose arcs go past that by one state's at most."""
        start = states.start
        while start < states.stop:
            first_arcs = self.first_arc[start : min(start + size, states.stop)]
            limit = np.int32(min(int(first_arcs[0]) + size, MAX_NGRAMS + 1))
            yield slice(start, start := start + int(first_arcs.searchsorted(limit)))

    def beginning_with(self, word: int, length: int) -> slice:
        arcs = slice(1 + word, 2 + word)
        for _ in range(length - 1):
            arcs = self.children(arcs)
        return arcs

    def words_of(self, arcs: slice, length: int) -> Ints:
        """A row of words for each of some n-grams of one length."""
        rows = np.empty((arcs.stop - arcs.start, length), np.int32)
        if length > 1 and len(rows):
            states, sizes = self.parents_of(arcs)
            rows[:, :-1] = self.words_of(states, length - 1).repeat(sizes, axis=0)
        rows[:, -1] = self.word[arcs]
        return rows

    def ngrams(self) -> Iterator[Ints]:
        """The words of all n-grams, as one table for each length from 1."""
        return (self.words_of(level, length) for length, level in enumerate(self.levels[1:], 1))

    @cached_property
    def finder(self) -> Finder:
        first_arc, space = self.first_arc, self.space

        def wide_states(segment: int) -> Longs:
            ends = (np.array([segment, segment + 1]) << SEGMENT_BITS).clip(max=len(self)).astype(np.int32)
            start, stop = first_arc[:-1].searchsorted(ends)
            return start + np.flatnonzero(np.diff(first_arc[start : stop + 1]) > WIDE)  # type: ignore[no-any-return]

        def table_size(segment: int) -> int:
            states = wide_states(segment)
            return 1 + int((first_arc[states + 1] - first_arc[states]).sum()) // _ARCS_PER_BUCKET

        def fill(segment: int) -> None:
            table = buckets[BUCKET_BYTES * segments[segment] : BUCKET_BYTES * segments[segment + 1]]
            index_states(first_arc, self.word, wide_states(segment), table)

        numbers = range((len(self) >> SEGMENT_BITS) + 1)
        segments = np.cumsum([0, *space.map(table_size, numbers)], dtype=np.int64)
        buckets = space.zeros(BUCKET_BYTES * segments[-1], np.uint8)
        list(space.map(fill, numbers))
        return Finder(first_arc, self.word, segments, buckets)

    def find(self, states: Ints, words: Ints) -> Ints:
        """The n-grams that add `words` to the n-grams `states`, or ABSENT."""
        exists = states.view(np.uint32) < len(self.first_arc) - 1
        if not exists.all():
            arcs = np.full(len(states), ABSENT, np.int32)
            arcs[exists] = self.find(states[exists], words[exists])
            return arcs
        arcs = np.empty(len(states), np.int32)
        find_all(self.finder, np.ascontiguousarray(states), np.ascontiguousarray(words), arcs)
        return arcs

    def walk(self, ngrams: Ints) -> Ints:
        """The number of each row of words, or ABSENT."""
        if not ngrams.shape[1]:
            return np.zeros(len(ngrams), np.int32)
        arcs = 1 + ngrams[:, 0]
        for column in ngrams.T[1:]:
            arcs = self.find(arcs, column)
        return arcs


def check_size(ngrams: int) -> None:
    if ngrams > MAX_NGRAMS:
        raise InputError(f"a model holds at most {MAX_NGRAMS:,} n-grams. Use a lower order")
