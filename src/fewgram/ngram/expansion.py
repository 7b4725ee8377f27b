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
from fewgram.threads import THREADS

_RAREST_LISTED = 1e-9
"""An n-gram expected less often than this, per word of speech, is not listed even if there is room."""


class _Histories(NamedTuple):
    words: Ints
    frequency: Doubles
    own_arc: Longs
    """The number of the same words in the class model's n-grams, or `NO_STATE`."""
    readings: Readings


def expand(
    ngram: NgramModel, vocabulary: Vocabulary, reader: Reader, order: int, max_added: int
) -> NgramModel:
    """Keep every n-gram without a class, and add at most `max_added` of the likeliest that classes give."""
    is_word = np.ones(len(vocabulary), bool)
    is_word[reader.phrases.token[1:]] = False
    successors = _Successors(ngram, reader.phrases, is_word)
    midway = reader._replace(phrases=reader.phrases.entered_midway())
    histories = _single_words(ngram, midway, np.flatnonzero(is_word))
    tables = [(histories.words, histories.frequency.copy())]
    # A sentence begins as often as one ends, and nothing follows its end.
    histories.frequency[[START, END]] = histories.frequency[END], 0
    for orders_left in range(order - 1, 0, -1):
        history, word, own_arc = successors.choose(histories, max_added // orders_left)
        max_added -= int(np.count_nonzero(own_arc == NO_STATE))
        probability, readings = advance(reader, histories.readings, history, word, THREADS)
        words = np.column_stack([histories.words[history], word])
        tables.append((words, probability))
        frequency = np.where(word == END, 0, histories.frequency[history] * probability)
        histories = _Histories(words, frequency, own_arc, readings)
    renumbered = np.cumsum(is_word, dtype=np.int32) - 1
    with np.errstate(divide="ignore"):
        listed = [(renumbered[words], np.log(probability)) for words, probability in tables]
    return NgramModel.from_ngrams(vocabulary.select(is_word), listed, ngram.language)


def _single_words(ngram: NgramModel, reader: Reader, ids: Longs) -> _Histories:
    words = ids.astype(np.int32)
    expected, readings = advance(reader, Readings.certain(0), np.zeros_like(ids), words)
    readings.state[readings.first[START]] = ngram.start()
    own_arc = np.where(ids < len(ngram.vocabulary), ids + 1, NO_STATE)
    return _Histories(words[:, None], expected / expected.sum(), own_arc, readings)


def _ranges(low: Longs, high: Longs) -> tuple[Longs, Longs]:
    """Each index of each range `low[i]:high[i]`, as (i, index)."""
    lengths = high - low
    owner = np.repeat(np.arange(len(low)), lengths)
    return owner, np.arange(len(owner)) + (high - np.cumsum(lengths))[owner]


def _arcs(automaton: Automaton) -> tuple[Longs, Longs]:
    """Every arc, as (its state, its number)."""
    first_arc = automaton.first_arc.astype(np.int64)
    return _ranges(first_arc[:-1], first_arc[1:])


class _RankedArcs:
    """Some of an automaton's arcs, likeliest first within each group."""

    _SPAN = 1000.0
    """Above any cost, so that one sorted key orders by group and then by cost."""

    def __init__(self, automaton: Automaton, arcs: Longs, group: Longs | Ints, groups: int) -> None:
        keys = group * self._SPAN + np.clip(-automaton.logprob[arcs].astype(float), 0, self._SPAN / 2)
        order = np.argsort(keys)
        self._keys = keys[order]
        self._first = np.append(0, np.bincount(group, minlength=groups).cumsum())
        self.word = automaton.word[arcs[order]]
        self.probability = np.exp(automaton.logprob[arcs[order]].astype(float))
        self._best = np.append(self.probability, 0)[self._first[:-1]] * (np.diff(self._first) > 0)

    def above(self, group: Ints, least: Doubles, most: int) -> tuple[Longs, Longs] | None:
        """Each (i, arc of `group[i]` that is likelier than `least[i]`), or None if there are over `most`."""
        asked = np.flatnonzero(self._best[group] > least)
        if len(asked) > most:
            return None
        low = self._first[group[asked]]
        high = np.searchsorted(self._keys, group[asked] * self._SPAN - np.log(least[asked])).clip(low)
        if (high - low).sum() > most:
            return None
        owner, arcs = _ranges(low, high)
        return asked[owner], arcs


class _Successors:
    """Chooses the words to list after each history."""

    def __init__(self, ngram: NgramModel, phrases: Phrases, is_word: Bools) -> None:
        self._trie, self._is_word, self._floor = ngram.trie, is_word, _RAREST_LISTED
        ngrams, (tree, token) = ngram.automaton, phrases
        state, arcs = _arcs(ngrams)
        # The empty context is what back-off ends in, so its arcs need no listing.
        plain = is_word[ngrams.word[arcs]]
        words, classes = (state > 0) & plain, (state > 0) & ~plain
        self._words = _RankedArcs(ngrams, arcs[words], state[words], len(ngrams.backoff))
        self._classes = _RankedArcs(ngrams, arcs[classes], state[classes], len(ngrams.backoff))
        prefix, arcs = _arcs(tree)
        first, further = prefix == OUTSIDE, (prefix != OUTSIDE) & (tree.word[arcs] != END)
        self._first_words = _RankedArcs(tree, arcs[first], token[tree.link[arcs[first]]], len(is_word))
        self._further_words = _RankedArcs(tree, arcs[further], prefix[further], len(token))

    def choose(self, histories: _Histories, room: int) -> tuple[Longs, Ints, Longs]:
        """Pairs of a history and a word, each with its own arc. At most `room` of them have none."""
        history = np.repeat(np.arange(len(histories.words)), np.diff(histories.readings.first))
        frequency = histories.frequency[history] * histories.readings.share
        # The floor never falls again, so an n-gram that is listed has, as a rule, its suffix listed too.
        while (added := self._likely(histories, history, frequency, room)) is None:
            self._floor *= 1.5
        first_arc = self._trie.first_arc.astype(np.int64)
        known = np.flatnonzero((histories.own_arc != NO_STATE) & (histories.own_arc < len(first_arc) - 1))
        owner, arcs = _ranges(first_arc[histories.own_arc[known]], first_arc[histories.own_arc[known] + 1])
        plain = self._is_word[self._trie.word[arcs]]
        kept = known[owner[plain]] * len(self._is_word) + self._trie.word[arcs[plain]]
        keys, source = np.unique(np.concatenate([kept, added]), return_index=True)
        own_arc = np.concatenate([arcs[plain], np.full(len(added), NO_STATE)])[source]
        history, word = np.divmod(keys, len(self._is_word))
        return history, word.astype(np.int32), own_arc

    def _likely(self, histories: _Histories, history: Longs, frequency: Doubles, room: int) -> Longs | None:
        """The pairs that classes give more often than the floor, or None if they overflow `room`.

        `history` and `frequency` are those of each reading.
        """
        _, state, prefix, _ = histories.readings
        alive = np.flatnonzero(frequency > self._floor)
        between, within = alive[prefix[alive] == OUTSIDE], alive[prefix[alive] != OUTSIDE]
        after_class = between[state[between] != histories.own_arc[history[between]]]
        calls = self._classes.above(state[between], self._floor / frequency[between], room)
        if calls is None:
            return None
        caller, call = calls
        ways = [
            (self._first_words, between[caller], self._classes.word[call], self._classes.probability[call]),
            (self._further_words, within, prefix[within], 1),
            (self._words, after_class, state[after_class], 1),
        ]
        keys = []
        for arcs, reading, group, scale in ways:
            found = arcs.above(group, self._floor / (frequency[reading] * scale), room)
            if found is None:
                return None
            owner, chosen = found
            room -= len(chosen)
            keys.append(history[reading[owner]] * len(self._is_word) + arcs.word[chosen])
        return np.concatenate(keys)
