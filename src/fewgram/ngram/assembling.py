"""Making a trie of n-grams that come as rows of words."""

from collections.abc import Iterable

import numpy as np

from fewgram.arrays import Ints, Longs
from fewgram.ngram.dealing import deal
from fewgram.ngram.finding import ABSENT
from fewgram.ngram.trie import Trie, check_size
from fewgram.ngram.workspace import MEMORY
from fewgram.threads import in_threads

_SHORT_ORDER = 5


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
            # Each shorter order would double the repeats, which matters only where there are many orders.
            lacking = np.unique(lacking, axis=0) if self.trie.order >= _SHORT_ORDER else lacking
            top, order = self.trie.levels[-1], self.trie.order
            completed = np.concatenate([self.trie.words_of(top, order), lacking[:, :-1], lacking[:, 1:]])
            self.trie = self.trie.without_top()
            self.numbers[order - 1] = self._extend(completed)[self.numbers[order - 1] - top.start]
            parent, ending, _ = _locate(self.trie, rows)
        del self.trie.finder
        self.trie, arcs = add_level(self.trie, parent, ending)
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


def _first_slots(keys: Ints, size: int) -> Ints:
    """Where each of `size` keys begins once they are in order, and where the last ends."""
    first_slot = np.zeros(size + 1, np.int32)
    np.add.at(first_slot[1:], keys, np.int32(1))
    return first_slot.cumsum(out=first_slot)


def _words(ending: Longs) -> Ints:
    return ending.view(np.int32)[1::2]


def add_level(trie: Trie, parent: Ints, ending: Longs) -> tuple[Trie, Ints]:
    """The trie with one more order, and the number that each row has in it.

    A row is its prefix, and its last word and suffix as the high and low halves of one number.
    """
    states = trie.levels[-1]
    places = parent - np.int32(states.start)
    first_place = _first_slots(places, states.stop - states.start)
    dealt, is_new = np.empty_like(ending), np.zeros(len(ending) + 1, bool)
    deal(places, ending, first_place.copy(), dealt)
    is_new[first_place] = True
    # Most files have each context's words in order already, even if the contexts are not.
    if ((_words(dealt)[1:] < _words(dealt)[:-1]) > is_new[1:-1]).any():
        by_word, by_word_ending = _words(ending).copy(), np.empty_like(ending)
        deal(by_word, ending, _first_slots(by_word, trie.levels[1].stop), by_word_ending)
        places[by_word] = parent - np.int32(states.start)
        deal(places, by_word_ending, first_place.copy(), dealt)
        places = places.take(by_word)
        del by_word, by_word_ending
    is_new[1:-1] |= _words(dealt)[1:] != _words(dealt)[:-1]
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
