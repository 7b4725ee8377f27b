"""Exact expected n-gram counts, from the grammar's structure (Stolcke and Segal 1994).

A seam is the point between two neighbouring symbols of a body. Each occurrence of an n-gram belongs
to one seam: the last that it crosses in the lowest body that holds all of it. So its count is a sum
over seams: how often the seam occurs, times the chance that the body so far ends with the n-gram's
first words, times the chance that the next symbol begins with the rest. Those chances obey linear
equations, one set for each length of string.
"""

from typing import NamedTuple

import numpy as np

from fewgram.arrays import Bools, Doubles, Ints, Longs
from fewgram.grammar import graphs
from fewgram.grammar.binary import binarize
from fewgram.grammar.rules import ROOT, Grammar, TooLargeError
from fewgram.grammar.sparse import MAX_ENTRIES, Matrix, TooManyEntriesError
from fewgram.grammar.weights import expected_uses
from fewgram.ngram.counts import Counts
from fewgram.text.vocabulary import END, START, Vocabulary

Table = tuple[Ints, Doubles]


def expected_counts(grammar: Grammar, order: int) -> Counts:
    """How often each n-gram occurs in a sentence, on average. A list counts as its class token."""
    vocabulary = Vocabulary.from_words(grammar.terminals)
    return Counts.from_ngrams(vocabulary, expected_tables(grammar, vocabulary, order))


def expected_tables(grammar: Grammar, vocabulary: Vocabulary, order: int) -> list[Table]:
    """For each length, n-grams and their counts. An n-gram may be listed in several shares."""
    try:
        return _Counter(grammar, vocabulary).tables(order)
    except TooManyEntriesError:
        raise TooLargeError(
            f"the grammar's {order}-grams take over {MAX_ENTRIES:,} entries. "
            "Move its long choices of words to lists, or choose a lower --order",
            grammar.rules[ROOT].place,
        ) from None


class _Strings(NamedTuple):
    """Strings of one length, and a probability for each symbol (row) and string (column)."""

    probability: Matrix
    words: Ints


class _Counter:
    def __init__(self, grammar: Grammar, vocabulary: Vocabulary) -> None:
        productions = grammar.productions.normalized()
        uses = expected_uses(grammar)[productions.owner]
        form = binarize(grammar)
        probability = form.pair_probabilities(productions.probability)
        # Three more symbols put the marks around a sentence: <s>, </s>, and `opened` for <s> ROOT.
        start, end, opened = range(form.symbols, form.symbols + 3)
        root = form.number[ROOT]
        self.size = form.symbols + 3
        self.head = np.append(form.pairs.head, opened)
        self.left = np.append(form.pairs.left, start)
        self.right = np.append(form.pairs.right, root)
        self.probability = np.append(probability, 1.0)
        self.empty = np.append(np.exp(form.empty_weights(np.log(probability))), np.zeros(3))
        self.padding = form.padding
        self.base = len(vocabulary)

        self.terminals = np.append(form.number[len(grammar.rules) :], [start, end])
        self.words = np.append(vocabulary.encode(grammar.terminals), [START, END]).astype(np.int32)[:, None]
        self.word_counts = np.append(
            np.bincount(productions.body, uses, grammar.symbols)[len(grammar.rules) :], [1, 1]
        )
        later = np.flatnonzero(np.diff(productions.owner) == 0) + 1
        self.seams = self._square(
            np.append(form.prefix[later - 1], [start, opened]),
            np.append(form.number[productions.body[later]], [root, end]),
            np.append(uses[later], [1.0, 1.0]),
        )

    def tables(self, order: int) -> list[Table]:
        beginnings, endings = self._edge_strings(order - 1)
        tables: list[Table] = [(self.words, self.word_counts.astype(np.float64))]
        before = [(each.probability.transposed().times(self.seams), each.words) for each in endings]
        for length in range(2, order + 1):
            shares = []
            for cut in range(1, length):
                (ending, first_words), (beginning, last_words) = before[cut - 1], beginnings[length - cut - 1]
                counts = ending.times(beginning)
                shares.append((np.hstack([first_words[counts.row], last_words[counts.column]]), counts.value))
                if sum(len(values) for _, values in shares) > MAX_ENTRIES:
                    raise TooManyEntriesError
            ngrams, values = (np.concatenate(column) for column in zip(*shares, strict=True))
            tables.append((ngrams, values) if values.all() else (ngrams[values > 0], values[values > 0]))
        return tables

    def _edge_strings(self, longest: int) -> tuple[list[_Strings], list[_Strings]]:
        """By length: what the symbols after seams begin with, and what those before seams end with."""
        is_left, is_right = (
            np.diff(self.seams.first) > 0,
            np.bincount(self.seams.column, minlength=self.size) > 0,
        )
        left_gone, right_gone = self.empty[self.left], self.empty[self.right]
        to_whole = self._inheritance(is_left | is_right, right_gone, left_gone)
        to_beginning = self._inheritance(is_right, 1.0, left_gone)
        to_ending = self._inheritance(is_left, right_gone, 1.0)
        whole: list[_Strings] = []
        beginnings: list[_Strings] = []
        endings: list[_Strings] = []
        for length in range(1, longest + 1):
            beginnings.append(self._strings(length, to_beginning, whole, beginnings))
            endings.append(self._strings(length, to_ending, endings, whole))
            if length < longest:
                whole.append(self._strings(length, to_whole, whole, whole))
        return beginnings, endings

    def _square(self, row: Longs, column: Longs, value: Doubles) -> Matrix:
        return Matrix.from_entries(self.size, self.size, row, column, value)

    def _inheritance(self, wanted: Bools, from_left: Doubles | float, from_right: Doubles | float) -> Matrix:
        """How much of each symbol's strings the wanted symbols take over unchanged, over all depths."""
        child = np.concatenate([self.left, self.right])
        share = np.concatenate([self.probability * from_left, self.probability * from_right])
        step = self._square(np.tile(self.head, 2), child, share * (child != self.padding))
        return Matrix.diagonal(wanted).times_star(step)

    def _strings(
        self, length: int, inheritance: Matrix, lefts: list[_Strings], rights: list[_Strings]
    ) -> _Strings:
        """The strings that pairs make from one of `lefts` and one of `rights`, passed up to their heirs."""
        if length == 1:
            count = len(self.terminals)
            own = Matrix.from_entries(self.size, count, self.terminals, np.arange(count), np.ones(count))
            return _Strings(inheritance.times(own), self.words)
        pairs = np.flatnonzero(np.bincount(inheritance.column, minlength=self.size)[self.head])
        parts = [self._joined(pairs, lefts[cut - 1], rights[length - cut - 1]) for cut in range(1, length)]
        head, words, probability = (np.concatenate(column) for column in zip(*parts, strict=True))
        distinct, which = _distinct_rows(words, self.base)
        own = Matrix.from_entries(self.size, len(distinct), head, which, probability)
        return _Strings(inheritance.times(own), distinct)

    def _joined(self, pairs: Longs, lefts: _Strings, rights: _Strings) -> tuple[Longs, Ints, Doubles]:
        """For each pair, every string of its left child followed by every string of its right child."""
        one, other = lefts.probability, rights.probability
        left_sizes, right_sizes = (
            np.diff(one.first)[self.left[pairs]],
            np.diff(other.first)[self.right[pairs]],
        )
        if (left_sizes * right_sizes).sum() > MAX_ENTRIES:
            raise TooManyEntriesError
        left_sizes = left_sizes * (right_sizes > 0)
        left = graphs.ranges(one.first[self.left[pairs]], left_sizes)
        pair, repeats = np.repeat(pairs, left_sizes), np.repeat(right_sizes, left_sizes)
        right = graphs.ranges(other.first[self.right[pair]], repeats)
        words = np.hstack(
            [lefts.words[one.column[left]].repeat(repeats, 0), rights.words[other.column[right]]]
        )
        probability = (self.probability[pair] * one.value[left]).repeat(repeats) * other.value[right]
        return self.head[pair].repeat(repeats), words, probability


def _distinct_rows(rows: Ints, base: int) -> tuple[Ints, Longs]:
    """Like `np.unique(rows, axis=0, return_inverse=True)`, but on one integer for each row."""
    key = np.zeros(len(rows), np.int64)
    for column in rows.T:
        if key.max(initial=0) >= (1 << 62) // base:
            key = np.unique(key, return_inverse=True)[1]
        key = key * base + column
    keys, which = np.unique(key, return_inverse=True)
    example = np.empty(len(keys), np.int64)
    example[which] = np.arange(len(rows))
    return rows[example], which
