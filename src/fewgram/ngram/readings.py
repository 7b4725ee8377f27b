"""The forward algorithm of a class model: every way to read words as plain words and list phrases."""

import math
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Doubles, Ints, Longs
from fewgram.automaton import Automaton, arc_target, find_arcs
from fewgram.jit import kernel, subkernel
from fewgram.ngram.phrases import OUTSIDE, Phrases
from fewgram.ngram.workspace import divide
from fewgram.text.vocabulary import END
from fewgram.threads import in_threads

MAX_READINGS = 64
"""A history keeps its likeliest readings. They are normalised, so the model still sums to one."""

_WORDS_AT_ONCE = 8192


class Readings(NamedTuple):
    """What a batch of word histories may have meant. Those of history `i` are `first[i]:first[i + 1]`."""

    first: Longs
    state: Ints
    """The n-gram state, which within a phrase has already taken the phrase's class token."""
    prefix: Ints
    """The state in `Phrases.tree` of a phrase that goes on, or `OUTSIDE`."""
    share: Doubles
    """The probability of the reading, given its history."""

    @classmethod
    def certain(cls, state: int) -> "Readings":
        """One history, which can only be in `state`."""
        return cls(np.array([0, 1]), np.array([state], np.int32), np.array([OUTSIDE], np.int32), np.ones(1))


class Reader(NamedTuple):
    """A class model as arrays."""

    ngrams: Automaton
    phrases: Phrases
    plain_token: Ints
    """For each word, the n-gram token that gives it outside any list."""
    plain_share: Doubles
    """For each word, its part of that token's probability."""


def advance(
    reader: Reader, before: Readings, history: Longs, word: Ints, threads: int = 1
) -> tuple[Doubles, Readings]:
    """P(word[i] | history[i]) for each `i`, and the readings of the histories so extended."""
    if len(word) <= _WORDS_AT_ONCE:
        return _advance_block(reader, before, history, word)
    blocks = divide(slice(0, len(word)), _WORDS_AT_ONCE)
    done = in_threads(
        lambda block: _advance_block(reader, before, history[block], word[block]), blocks, threads
    )
    probabilities, parts = zip(*done, strict=True)
    first = np.concatenate([[0], *(np.diff(part.first) for part in parts)]).cumsum()
    columns = (np.concatenate(column) for column in zip(*(part[1:] for part in parts), strict=True))
    return np.concatenate(probabilities), Readings(first, *columns)


def _advance_block(reader: Reader, before: Readings, history: Longs, word: Ints) -> tuple[Doubles, Readings]:
    probability = np.empty(len(word))
    size = 4 * len(word) + MAX_READINGS
    while True:
        first = np.zeros(len(word) + 1, np.int64)
        after = Readings(first, np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size))
        if _advance_all(reader, before, history, word, probability, after):
            used = first[-1]
            return probability, Readings(first, after.state[:used], after.prefix[:used], after.share[:used])
        size *= 2


@kernel
def _advance_all(
    reader: Reader, before: Readings, history: Longs, word: Ints, probability: Doubles, after: Readings
) -> bool:
    """False if `after` is too small."""
    for index in range(len(word)):
        low = after.first[index + 1] = after.first[index]
        if low + MAX_READINGS > len(after.share):
            return False
        total = 0.0
        for reading in range(before.first[history[index]], before.first[history[index] + 1]):
            state, prefix, share = before.state[reading], before.prefix[reading], before.share[reading]
            total += _extend(reader, state, prefix, share, word[index], after, index)
        probability[index] = total
        if total == 0:
            # An impossible word must not make the rest of its sentence impossible too.
            after.state[low], after.prefix[low], after.share[low] = 0, OUTSIDE, 1.0
            after.first[index + 1] = low + 1
        kept = 0.0
        for reading in range(low, after.first[index + 1]):
            kept += after.share[reading]
        for reading in range(low, after.first[index + 1]):
            after.share[reading] /= kept
    return True


@subkernel
def _extend(
    reader: Reader, state: int, prefix: int, share: float, word: int, after: Readings, index: int
) -> float:
    """Add to history `index` what one reading becomes by `word`, and return the probability of that."""
    tree = reader.phrases.tree
    total = 0.0
    if prefix == OUTSIDE:
        probability, target = _take(reader.ngrams, state, reader.plain_token[word])
        total = share * probability * reader.plain_share[word]
        _add(after, index, target, OUTSIDE, total)
    else:
        share /= 1 - _ending(tree, prefix)
    if word == END:
        return total
    first, last, _ = find_arcs(tree, prefix, word)
    for arc in range(first, last):
        longer = tree.link[arc]
        probability, target = 1.0, state
        if prefix == OUTSIDE:
            probability, target = _take(reader.ngrams, state, reader.phrases.token[longer])
        probability *= share * math.exp(tree.logprob[arc])
        ending = _ending(tree, longer)
        _add(after, index, target, OUTSIDE, probability * ending)
        _add(after, index, target, longer, probability * (1 - ending))
        total += probability
    return total


@subkernel
def _take(ngrams: Automaton, state: int, token: int) -> tuple[float, int]:
    first, last, backoff = find_arcs(ngrams, state, token)
    if first == last:
        return 0.0, state
    return math.exp(backoff + ngrams.logprob[first]), arc_target(ngrams, first)


@subkernel
def _ending(tree: Automaton, prefix: int) -> float:
    """The probability that a phrase ends at `prefix`. Every prefix has arcs, and `</s>` sorts first."""
    arc = tree.first_arc[prefix]
    return math.exp(np.float64(tree.logprob[arc])) if tree.word[arc] == END else 0.0


@subkernel
def _add(after: Readings, index: int, state: int, prefix: int, share: float) -> None:
    if not share > 0:
        return
    low, high = after.first[index], after.first[index + 1]
    slot = low
    for reading in range(low, high):
        if after.state[reading] == state and after.prefix[reading] == prefix:
            after.share[reading] += share
            return
        if after.share[reading] < after.share[slot]:
            slot = reading
    if high - low < MAX_READINGS:
        slot = high
        after.first[index + 1] = high + 1
    elif after.share[slot] >= share:
        return
    after.state[slot], after.prefix[slot], after.share[slot] = state, prefix, share
