"""How often each n-gram occurs in a text, or is expected to."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewgram.arrays import Doubles, Ints
from fewgram.errors import InputError
from fewgram.ngram.assembling import build_trie
from fewgram.ngram.counting import count_tokens
from fewgram.ngram.trie import MAX_ORDER, Trie
from fewgram.text.corpus import joined_pieces, token_bytes
from fewgram.text.numbering import Numbering, sentence_spans
from fewgram.text.scanning import Records
from fewgram.text.vocabulary import Vocabulary
from fewgram.threads import in_threads

Table = tuple[Ints, Doubles]
"""N-grams of one length, as rows of word numbers, and a value for each."""


@dataclass(frozen=True, eq=False)
class Counts:
    """A count for each n-gram of a trie. Sentences have one `<s>` before and one `</s>` after them."""

    vocabulary: Vocabulary
    trie: Trie
    count: NDArray[Any]
    expected: bool = False
    """Whether each count is the mean of a Poisson distribution, rather than what a text had."""

    @classmethod
    def from_ngrams(
        cls, vocabulary: Vocabulary, tables: Sequence[Table], *, expected: bool = True
    ) -> "Counts":
        """`tables[k]` has the n-grams of length `k + 1`, in any order. Repeats are summed."""
        trie, numbers = build_trie(len(vocabulary), [ngrams for ngrams, _ in tables])
        amounts = np.concatenate([counts for _, counts in tables])
        count = np.bincount(np.concatenate(numbers), amounts, len(trie)).astype(np.float64)
        return cls(vocabulary, trie, count, expected)

    @property
    def order(self) -> int:
        """The length of the longest n-gram."""
        return self.trie.order

    def tables(self) -> list[Table]:
        """The reverse of `from_ngrams`, without the n-grams whose count is zero."""
        counts = [self.count[level].astype(np.float64) for level in self.trie.levels[1:]]
        return [(rows[c > 0], c[c > 0]) for rows, c in zip(self.trie.ngrams(), counts, strict=True)]

    def scaled(self, factor: float) -> "Counts":
        """The counts that are expected in `factor` times as much text."""
        return replace(self, count=self.count * float(factor), expected=True)


def check_order(order: int) -> None:
    if not 0 <= order <= MAX_ORDER:
        raise InputError(f"the order must be between 0 and {MAX_ORDER}, not {order}")


def number_pieces(
    pieces: Iterable[str], numbering: Numbering, language: str | None, characters: bool = False
) -> Iterator[Ints]:
    """Each piece of whole lines as word numbers, with `</s>` after each sentence."""

    def split(piece: str) -> tuple[bytes, Records]:
        text = token_bytes(piece, language, characters)
        return text, sentence_spans(text, keep_blank=False)

    return (numbering.add(text, spans) for text, spans in in_threads(split, pieces, 1))


def count_sentences(
    sentences: Iterable[str],
    order: int,
    *,
    language: str | None = None,
    vocabulary: Vocabulary | None = None,
) -> Counts:
    """Count `sentences`, in the spoken form of `language` if that is given.

    The words of `vocabulary` keep their numbers, and new ones follow them.
    """
    check_order(order)
    numbering = Numbering(vocabulary)
    pieces = number_pieces(joined_pieces(sentences), numbering, language)
    tokens = np.concatenate([np.empty(0, np.int32), *pieces])
    vocabulary = numbering.vocabulary()
    return Counts(vocabulary, *count_tokens(tokens, len(vocabulary), max(order, 1)))
