"""Exact expected n-gram counts, from the grammar's structure (Stolcke and Segal 1994).

A seam is the point between two neighbouring symbols of a body. Each occurrence of an n-gram belongs
to one seam: the last that it crosses in the lowest body that holds all of it. So its count is a sum
over seams: how often the seam occurs, times the chance that the body so far ends with the n-gram's
first words, times the chance that the next symbol begins with the rest. Those chances obey linear
equations, one set for each length of string.
"""

import logging
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Bools, Doubles, Ints, Longs
from fewgram.grammar import graphs
from fewgram.grammar.binary import binarize
from fewgram.grammar.rules import ROOT, Grammar, TooLargeError
from fewgram.grammar.sparse import MAX_ENTRIES, Matrix, TooManyEntriesError
from fewgram.grammar.weights import expected_uses
from fewgram.ngram.counts import Counts, Table
from fewgram.text.vocabulary import END, START, Vocabulary

MAX_STRINGS = 8_000_000
"""The beginnings or endings of one length, over all symbols."""


def expected_counts(grammar: Grammar, order: int, most: int = MAX_ENTRIES) -> Counts:
    """How often each n-gram occurs in a sentence, on average. A list counts as its class token.

    Beside the words, only the `most` commonest are kept. If there are too many to count, the order is lower.
    """
    vocabulary = Vocabulary.from_words(grammar.terminals)
    counter = _Counter(grammar, vocabulary)
    kept: list[tuple[int, Table]] = []
    floor, reached = 0.0, 1
    try:
        for length, shares in zip(range(2, order + 1), counter.shares(), strict=False):
            longer, higher = kept, floor
            for share in shares:
                higher = _floor([share.counts.value, *(counts for _, (_, counts) in longer)], most, higher)
                longer = [(size, _above(table, higher)) for size, table in longer]
                longer.append((length, share.above(higher)))
            kept, floor, reached = longer, higher, length
    except TooManyEntriesError:
        if reached == 1:
            raise TooLargeError(
                "the grammar has too many pairs of words or rules to count. Move its long choices to lists",
                grammar.rules[ROOT].place,
            ) from None
        logging.getLogger(__name__).info(
            "The grammar has too many %d-grams to count, so it gives shorter ones only.", reached + 1
        )
    tables: list[Table] = [(counter.words, counter.word_counts.astype(np.float64))]
    for length in range(2, reached + 1):
        ngrams, counts = zip(*(table for size, table in kept if size == length), strict=True)
        tables.append((np.concatenate(ngrams), np.concatenate(counts)))
    return Counts.from_ngrams(vocabulary, tables)


def _floor(counts: list[Doubles], most: int, floor: float) -> float:
    """The count that no more than `most` exceed, if that is above `floor`."""
    above = np.concatenate([each[each > floor] for each in counts])
    if len(above) <= most:
        return floor
    above.partition(-most - 1)
    return float(above[-most - 1])


def _above(table: Table, floor: float) -> Table:
    ngrams, counts = table
    return table if counts.min(initial=np.inf) > floor else (ngrams[counts > floor], counts[counts > floor])


class _Share(NamedTuple):
    """What the seams at one cut add to the counts of n-grams: first words (rows) by last words."""

    counts: Matrix
    first_words: Ints
    last_words: Ints

    def above(self, floor: float) -> Table:
        chosen = np.flatnonzero(self.counts.value > floor)
        row = np.searchsorted(self.counts.first, chosen, "right") - 1
        ngrams = np.hstack([self.first_words[row], self.last_words[self.counts.column[chosen]]])
        return ngrams, self.counts.value[chosen]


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
            np.bincount(productions.body, uses, grammar.symbols)[len(grammar.rules) :], [1.0, 1.0]
        )
        later = np.flatnonzero(np.diff(productions.owner) == 0) + 1
        self.seams = self._square(
            np.append(form.prefix[later - 1], [start, opened]),
            np.append(form.number[productions.body[later]], [root, end]),
            np.append(uses[later], [1.0, 1.0]),
        )

    def shares(self) -> Iterator[Iterator[_Share]]:
        """Those of bigrams, then of trigrams, and so on. Each is worked out only when it is asked for."""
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
        before: list[tuple[Matrix, Ints]] = []
        while True:
            # Beginnings are those of the symbols after seams, and endings those of the symbols before them.
            length = len(beginnings) + 1
            if length > 1:
                whole.append(self._strings(length - 1, to_whole, whole, whole))
            endings.append(self._strings(length, to_ending, endings, whole))
            beginnings.append(self._strings(length, to_beginning, whole, beginnings))
            before.append((endings[-1].probability.transposed().times(self.seams), endings[-1].words))
            yield (
                _Share(ending.times(beginning), first_words, last_words)
                for (ending, first_words), (beginning, last_words) in zip(
                    before, beginnings[::-1], strict=True
                )
            )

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
        cuts = [(lefts[cut - 1], rights[length - cut - 1]) for cut in range(1, length)]
        if sum(np.dot(*self._sizes(pairs, *cut)) for cut in cuts) > MAX_STRINGS:
            raise TooManyEntriesError
        parts = [self._joined(pairs, *cut) for cut in cuts]
        head, words, probability = (np.concatenate(column) for column in zip(*parts, strict=True))
        distinct, which = _distinct_rows(words, self.base)
        own = Matrix.from_entries(self.size, len(distinct), head, which, probability)
        return _Strings(inheritance.times(own, MAX_STRINGS), distinct)

    def _sizes(self, pairs: Longs, lefts: _Strings, rights: _Strings) -> tuple[Longs, Longs]:
        """How many strings each pair's two children have."""
        one, other = np.diff(lefts.probability.first), np.diff(rights.probability.first)
        return one[self.left[pairs]], other[self.right[pairs]]

    def _joined(self, pairs: Longs, lefts: _Strings, rights: _Strings) -> tuple[Longs, Ints, Doubles]:
        """For each pair, every string of its left child followed by every string of its right child."""
        one, other = lefts.probability, rights.probability
        left_sizes, right_sizes = self._sizes(pairs, lefts, rights)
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
