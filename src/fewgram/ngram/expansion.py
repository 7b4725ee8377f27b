"""A class model as a plain n-gram model of bounded size, which is what ARPA can hold.

Order by order, each listed history carries its readings. They name the words worth listing after it
and give those words' exact probabilities. Back-off takes the rest.
"""

from typing import NamedTuple

import numpy as np

from fewgram.arrays import Bools, Doubles, Ints, Longs
from fewgram.automaton import NO_STATE, Automaton
from fewgram.ngram.model import NgramModel
from fewgram.ngram.phrases import OUTSIDE, Phrases
from fewgram.ngram.readings import Reader, Readings, advance
from fewgram.text.vocabulary import END, START, Vocabulary

MAX_ADDED_NGRAMS = 1_000_000
_RAREST_LISTED = 1e-9
"""An n-gram expected less often than this, per word of speech, is not listed even if there is room."""


class _Histories(NamedTuple):
    words: Ints
    frequency: Doubles
    own_state: Longs
    """The state of the same words in the class model's n-grams, or `NO_STATE`."""
    readings: Readings


def expand(
    ngram: NgramModel, vocabulary: Vocabulary, reader: Reader, midway: Phrases, max_added: int
) -> NgramModel:
    """Keep every n-gram without a class, and add at most `max_added` of the likeliest that classes give."""
    is_word = np.ones(len(vocabulary), bool)
    is_word[reader.phrases.token[1:]] = False
    successors = _Successors(reader, is_word)
    histories = _single_words(ngram, reader._replace(phrases=midway), np.flatnonzero(is_word))
    tables = [(histories.words, histories.frequency.copy())]
    # A sentence begins as often as one ends.
    histories.frequency[START] = histories.frequency[END]
    for orders_left in range(ngram.order - 1, 0, -1):
        history, word, own_state = successors.choose(histories, max_added // orders_left)
        max_added -= np.count_nonzero(own_state == NO_STATE)
        probability, readings = advance(reader, histories.readings, history, word)
        words = np.column_stack([histories.words[history], word])
        tables.append((words, probability))
        frequency = np.where(word == END, 0, histories.frequency[history] * probability)
        histories = _Histories(words, frequency, own_state, readings)
    renumbered = np.cumsum(is_word, dtype=np.int32) - 1
    plain = Vocabulary.from_words(word for word, kept in zip(vocabulary.words, is_word, strict=True) if kept)
    with np.errstate(divide="ignore"):
        listed = [(renumbered[words], np.log(probability)) for words, probability in tables]
    return NgramModel.from_ngrams(plain, listed, ngram.language)


def _single_words(ngram: NgramModel, reader: Reader, ids: Longs) -> _Histories:
    words = ids.astype(np.int32)
    expected, readings = advance(reader, Readings.certain(0), np.zeros_like(ids), words)
    readings.state[readings.first[START]] = ngram.start()
    own_state = np.where(ids < len(ngram.vocabulary), ids + 1, NO_STATE)
    return _Histories(words[:, None], expected / expected.sum(), own_state, readings)


def _ranges(low: Longs, high: Longs) -> tuple[Longs, Longs]:
    """Each index of each range `low[i]:high[i]`, as (i, index)."""
    lengths = high - low
    owner = np.repeat(np.arange(len(low)), lengths)
    return owner, np.arange(len(owner)) + (high - np.cumsum(lengths))[owner]


class _RankedArcs:
    """Some of an automaton's arcs, likeliest first within each group."""

    _SPAN = 1000
    """Above any cost, so that one sorted key orders by group and then by cost."""

    def __init__(self, automaton: Automaton, arcs: Longs, group: Longs) -> None:
        keys = group * self._SPAN + np.clip(-automaton.logprob[arcs].astype(float), 0, self._SPAN / 2)
        order = np.argsort(keys)
        self._keys = keys[order]
        self.word = automaton.word[arcs[order]]
        self.probability = np.exp(automaton.logprob[arcs[order]].astype(float))

    def above(self, group: Ints, frequency: Doubles, floor: float) -> tuple[Longs, Longs]:
        """For each group, the range of arcs whose probability times `frequency` reaches `floor`."""
        start = group.astype(float) * self._SPAN
        most_cost = np.log(np.maximum(frequency / floor, 0.5))
        low, high = np.searchsorted(self._keys, [start, start + most_cost])
        return low, np.maximum(low, high)


class _Successors:
    """Chooses the words to list after each history."""

    def __init__(self, reader: Reader, is_word: Bools) -> None:
        self._ngrams, self._is_word = reader.ngrams, is_word
        state, arcs = _arcs(reader.ngrams)
        # The empty context is what back-off ends in, so its arcs need no listing.
        words, classes = ((state > 0) & (is_word[reader.ngrams.word[arcs]] == kind) for kind in (True, False))
        self._words = _RankedArcs(reader.ngrams, arcs[words], state[words])
        self._classes = _RankedArcs(reader.ngrams, arcs[classes], state[classes])
        tree, token = reader.phrases
        prefix, arcs = _arcs(tree)
        first, further = prefix == OUTSIDE, (prefix != OUTSIDE) & (tree.word[arcs] != END)
        self._first_words = _RankedArcs(tree, arcs[first], token[tree.link[arcs[first]]].astype(np.int64))
        self._further_words = _RankedArcs(tree, arcs[further], prefix[further])

    def choose(self, histories: _Histories, room: int) -> tuple[Longs, Ints, Longs]:
        """Pairs of a history and a word, each with its own state. At most `room` of them have none."""
        floor = _RAREST_LISTED
        while (added := self._likely(histories, floor, room)) is None:
            floor *= 2
        known = np.flatnonzero(histories.own_state != NO_STATE)
        first_arc, own = self._ngrams.first_arc.astype(np.int64), histories.own_state[known]
        owner, arcs = _ranges(first_arc[own], first_arc[own + 1])
        plain = self._is_word[self._ngrams.word[arcs]]
        kept = self._keys(known[owner[plain]], self._ngrams.word[arcs[plain]])
        keys, source = np.unique(np.concatenate([kept, added]), return_index=True)
        own_state = np.concatenate([arcs[plain], np.full(len(added), NO_STATE)])[source]
        history, word = np.divmod(keys, len(self._is_word))
        return history, word.astype(np.int32), own_state

    def _likely(self, histories: _Histories, floor: float, room: int) -> Longs | None:
        """The pairs that classes give at least `floor` times a word, or None if they overflow `room`."""
        readings = histories.readings
        history = np.repeat(np.arange(len(histories.words)), np.diff(readings.first))
        frequency = histories.frequency[history] * readings.share
        between, within = (
            np.flatnonzero((frequency >= floor) & ((readings.prefix == OUTSIDE) == kind))
            for kind in (True, False)
        )
        low, high = self._classes.above(readings.state[between], frequency[between], floor)
        if (high - low).sum() > room:
            return None
        owner, calls = _ranges(low, high)
        caller = between[owner]
        after_class = between[readings.state[between] != histories.own_state[history[between]]]
        ways = [
            (self._first_words, caller, self._classes.word[calls], self._classes.probability[calls]),
            (self._further_words, within, readings.prefix[within], 1),
            (self._words, after_class, readings.state[after_class], 1),
        ]
        keys = []
        for arcs, reading, group, scale in ways:
            low, high = arcs.above(group, frequency[reading] * scale, floor)
            room -= (high - low).sum()
            if room < 0:
                return None
            owner, chosen = _ranges(low, high)
            keys.append(self._keys(history[reading[owner]], arcs.word[chosen]))
        return np.concatenate(keys)

    def _keys(self, history: Longs, word: Ints) -> Longs:
        return history * len(self._is_word) + word


def _arcs(automaton: Automaton) -> tuple[Longs, Longs]:
    """Every arc, as (its state, its number)."""
    first_arc = automaton.first_arc.astype(np.int64)
    return _ranges(first_arc[:-1], first_arc[1:])
