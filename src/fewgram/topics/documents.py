"""Documents as word numbers."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewgram.arrays import Ints, Longs
from fewgram.errors import InputError
from fewgram.text.corpus import tokens_of
from fewgram.text.vocabulary import END, SPECIAL_WORDS, UNKNOWN, Vocabulary


class Documents(NamedTuple):
    """Document `d` is `words[offsets[d]:offsets[d + 1]]`. Each sentence is followed by `</s>`."""

    vocabulary: Vocabulary
    words: Ints
    offsets: Longs

    @classmethod
    def from_sentences(cls, documents: Iterable[Iterable[str]], language: str | None) -> "Documents":
        """Documents without words are left out."""
        ids: dict[str, int] = defaultdict(count(len(SPECIAL_WORDS)).__next__)
        unknown = SPECIAL_WORDS[UNKNOWN]
        encoded = []
        for document in documents:
            words: list[int] = []
            for sentence in document:
                if numbers := [ids[word] for word in tokens_of(sentence, language) if word != unknown]:
                    words += [*numbers, END]
            if words:
                encoded.append(np.array(words, np.int32))
        if not encoded:
            raise InputError("there are no words to find topics in")
        return cls(Vocabulary.from_words(ids), np.concatenate(encoded), np.cumsum([0, *map(len, encoded)]))

    def without_ends(self) -> "Documents":
        kept = np.flatnonzero(self.words != END)
        return Documents(self.vocabulary, self.words[kept], np.searchsorted(kept, self.offsets))

    def owners(self) -> Longs:
        """The document of each token."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))


def pair_counts(rows: NDArray[np.integer], columns: NDArray[np.integer], shape: tuple[int, int]) -> Ints:
    cells = rows.astype(np.int64) * shape[1] + columns
    return np.bincount(cells, minlength=shape[0] * shape[1]).astype(np.int32).reshape(shape)
