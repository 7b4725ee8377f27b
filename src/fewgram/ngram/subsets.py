"""Leaving n-grams out of a trie."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewgram.arrays import Bools, Ints
from fewgram.ngram.trie import Trie


class Subset:
    """The n-grams for which `kept` is true. The prefix and suffix of each must be kept too."""

    def __init__(self, trie: Trie, kept: Bools) -> None:
        self._kept, self._space = kept, trie.space
        self._before: Ints = trie.space.zeros(len(trie) + 1, np.int32)
        """How many n-grams are kept before each, which is its new number if it is kept itself."""
        for block in trie.space.blocks(slice(0, len(trie))):
            self._before[block.start + 1 : block.stop + 1] = self._before[block.start] + kept[block].cumsum()
        self.words: Bools = kept[trie.levels[1]].copy()
        """Which words remain."""
        word, link, first_arc = (self.of(array) for array in (trie.word, trie.link, trie.first_arc[:-1]))
        renumber = self.words.cumsum(dtype=np.int32) - 1
        for block in trie.space.blocks(slice(1, len(word))):
            word[block], link[block] = renumber.take(word[block]), trie.space.take(self._before, link[block])
        ends = trie.space.zeros(len(first_arc) + 1, np.int32)
        for block in trie.space.blocks(slice(0, len(first_arc))):
            ends[block] = trie.space.take(self._before, first_arc[block])
        ends[-1] = len(word)
        self.trie = Trie(ends, word, link, trie.space).trimmed()

    def of(self, values: NDArray[Any]) -> NDArray[Any]:
        """The kept ones of `values`, which belong to the first so many n-grams."""
        result = self._space.zeros(self._before[len(values)], values.dtype)
        for block in self._space.blocks(slice(0, len(values))):
            result[self._before[block.start] : self._before[block.stop]] = values[block][self._kept[block]]
        return result
