"""Making a trie of n-grams that come as rows of words."""

from collections.abc import Iterable

import numpy as np

from fewgram.arrays import Ints, Longs
from fewgram.ngram.dealing import deal
from fewgram.ngram.finding import ABSENT
from fewgram.ngram.trie import Trie, check_size
from fewgram.ngram.workspace import MEMORY
from fewgram.threads import in_threads


def build_trie(words: int, tables: Iterable[Ints]) -> tuple[Trie, list[Ints]]:
    """The trie of the rows of `tables`, one for each length from 1, and the number of each row.

    Rows come in any order and may repeat. Missing prefixes and suffixes are added. One table goes into
    the trie while the next is being made.
    """
    assembly = _Assembly(words)
    list(in_threads(assembly.add, tables, 1))
    return assembly.trie, assembly.numbers


class _Assembly:
    def __init__(self, words: int) -> None:
        self.trie, self._words = Trie.of_words(words), words
        self.numbers: list[Ints] = []

    def add(self, table: Ints) -> None:
        """Take the n-grams of the next length."""
        length = len(self.numbers) + 1
        rows = np.ascontiguousarray(table, np.int32).reshape(-1, length)
        if rows.view(np.uint32).max(initial=0) >= self._words:
            raise ValueError("an n-gram has a word outside the vocabulary")
        if length == 1 or not len(rows):
            self.numbers.append(1 + rows[:, 0])
            return
        while self.trie.order < length - 1:
            self._extend(rows[:, : self.trie.order + 1])
        self.numbers.append(self._extend(rows))

    def _extend(self, rows: Ints) -> Ints:
        """Add an order to the trie, and return the numbers of its rows."""
        parent, ending, lacking = _locate(self.trie, rows)
        if len(lacking):
            top, order = self.trie.levels[-1], self.trie.order
            completed = np.concatenate([self.trie.words_of(top, order), lacking[:, :-1], lacking[:, 1:]])
            self.trie = self.trie.without_top()
            self.numbers[order - 1] = self._extend(completed)[self.numbers[order - 1] - top.start]
            parent, ending, _ = _locate(self.trie, rows)
        del self.trie.finder
        self.trie, arcs = _add_level(self.trie, parent, ending)
        return arcs


def _locate(trie: Trie, table: Ints) -> tuple[Ints, Longs, Ints]:
    """Each row's prefix; its last word and its suffix, as one number; and the rows that lack either."""
    parent, ending = np.empty(len(table), np.int32), np.empty(len(table), np.int64)

    def step(rows: slice) -> Ints:
        prefix = parent[rows] = trie.walk(table[rows, :-1])
        # An absent prefix wraps around to some n-gram, whose result is not used.
        suffix = trie.find(trie.link.take(prefix), table[rows, -1]) if trie.order > 1 else 1 + table[rows, -1]
        ending[rows] = table[rows, -1].astype(np.int64) << 32 | suffix
        return table[rows].compress((prefix == ABSENT) | (suffix == ABSENT), axis=0)

    _ = trie.finder
    return parent, ending, np.concatenate([table[:0], *MEMORY.run(step, slice(0, len(table)))])


def _add_level(trie: Trie, parent: Ints, ending: Longs) -> tuple[Trie, Ints]:
    """The trie with one more order, and the number that each row has in it."""
    states = trie.levels[-1]
    places, first_place = parent - np.int32(states.start), np.zeros(states.stop - states.start + 1, np.int32)
    np.add.at(first_place[1:], places, np.int32(1))
    first_place.cumsum(out=first_place)
    dealt, is_new = np.empty_like(ending), np.zeros(len(ending) + 1, bool)
    deal(places, ending, first_place.copy(), dealt)
    is_new[first_place] = True
    if ((dealt[1:] < dealt[:-1]) > is_new[1:-1]).any():
        # Most files have each context's words in order already, even if the contexts are not.
        rows = ending.argsort()
        longer, places[rows] = _add_level(trie, parent[rows], ending[rows])
        return longer, places
    is_new[1:-1] |= dealt[1:] != dealt[:-1]
    if not is_new.all():
        distinct = is_new.cumsum(dtype=np.int32) - 1
        dealt, places, first_place = dealt[is_new[:-1]], distinct[places], distinct[first_place]
    check_size(len(trie) + len(dealt))
    places += len(trie)
    first_place += len(trie)
    link, word = dealt.view(np.int32).reshape(-1, 2).T
    pairs = [(trie.first_arc[:-1], first_place), (trie.word, word), (trie.link, link)]
    first_arc, word, link = in_threads(np.concatenate, pairs)
    return Trie(first_arc, word, link), places
