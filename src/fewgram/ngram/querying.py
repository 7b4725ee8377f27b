"""Kernels that score text with an n-gram model."""

from typing import Any, NamedTuple

import numpy as np

from fewgram.arrays import Doubles, Floats, Ints
from fewgram.automaton import arc_target, find_arcs
from fewgram.errors import InputError
from fewgram.jit import kernel, subkernel
from fewgram.machine import choose, prefetch
from fewgram.ngram.finding import ABSENT, BATCH, SCRATCH_ROWS, Finder, find_batch, find_one
from fewgram.text.scanning import SPAN, Records, WordTable, look_up_words, split_words
from fewgram.text.vocabulary import END, UNKNOWN

_OWN_ROWS = 8
_MOST_BYTES = 2**31 - 2


class Scorer(NamedTuple):
    table: WordTable
    finder: Finder
    logprob: Floats
    link: Ints
    backoff: Floats
    words: int
    start: int
    order: int


class Matches(NamedTuple):
    words: Ints
    """Those of each line, and its `</s>`."""
    arcs: Ints
    """The n-gram that gives each its score."""
    scores: Doubles
    totals: Doubles
    """One for each line."""


@subkernel
def _take_arc(pointer: Any, state: int, word: int) -> tuple[float, int]:
    automaton = pointer[0]
    first, last, weight = find_arcs(automaton, state, word)
    if first == last:
        return -np.inf, 0
    return weight + automaton.logprob[first], arc_target(automaton, first)


@kernel
def take_arc(pointer: Any, state: int, word: int) -> tuple[float, int]:
    """To `bind` to an automaton."""
    return _take_arc(pointer, state, word)


@subkernel
def _shorter(scorer: Scorer, ngram: int) -> int:
    """The state that an n-gram backs off to; the empty context if its link is damaged."""
    link = scorer.link[np.uint32(ngram)]
    return choose(np.uint32(link) < len(scorer.backoff), link, 0)  # type: ignore[no-any-return]


@subkernel
def _divide_into_lanes(words: Ints, position: Ints, stop: Ints) -> int:
    lanes = end = 0
    while end < len(words):
        position[lanes], end = end, min(end + len(words) // len(stop) + 1, len(words))
        while words[end - 1] != END:
            end += 1
        stop[lanes] = end
        lanes += 1
    return lanes


@subkernel
def _follow_lanes(scorer: Scorer, words: Ints, arcs: Ints, scores: Doubles, scratch: Ints) -> None:
    """Find each word's n-gram, and score what backing off to it costs.

    Each lane goes through some sentences as `_follow` does. In a round, all lanes look for one arc, so
    they wait for memory together. Lists are kept without branches: an item is always written, and
    counted only if it belongs.
    """
    position, stop, states, asked, found = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    moving, moved_at, moved_from = scratch[5], scratch[6], scratch[7]
    lanes = _divide_into_lanes(words, position, stop)
    for lane in range(lanes):
        states[lane], asked[lane] = scorer.start, words[position[lane]]
    # No word backs off more often than words came before it, unless the file is damaged.
    for _ in range(2 * len(words)):
        if not lanes:
            break
        find_batch(scorer.finder, states, asked, lanes, found, scratch[_OWN_ROWS:])
        going = moves = np.uint32(0)
        for lane in range(lanes):
            at, state, word, arc = np.uint32(position[lane]), states[lane], asked[lane], found[lane]
            missed = arc == ABSENT
            to_unigram = missed & (state <= scorer.words)
            scores[at] += scorer.backoff[np.uint32(choose(to_unigram, state, 0))]
            arc = arcs[at] = choose(to_unigram, 1 + word, arc)
            is_done = arc != ABSENT
            reached = choose(is_done, choose(word == END, scorer.start, arc), state)
            moving[moves], moved_at[moves], moved_from[moves] = going, at, reached
            must_move = (not is_done) | (reached >= len(scorer.backoff))
            moves = np.uint32(moves + must_move)
            prefetch(scorer.finder.first_arc, choose(must_move, 0, reached))
            prefetch(scorer.link, choose(must_move, reached, 0))
            prefetch(scorer.backoff, choose(is_done, 0, reached))
            prefetch(scorer.logprob, choose(is_done, arc, 0))
            at, end = np.uint32(at + is_done), stop[lane]
            position[going], stop[going], states[going] = at, end, reached
            asked[going] = words[np.uint32(min(at, end - 1))]
            going = np.uint32(going + (at < end))
        for move in range(moves):
            ngram = np.uint32(moved_from[move])
            scores[np.uint32(moved_at[move])] += scorer.backoff[choose(ngram < len(scorer.backoff), ngram, 0)]
            state = states[np.uint32(moving[move])] = _shorter(scorer, moved_from[move])
            prefetch(scorer.finder.first_arc, state)
        lanes = int(going)


@kernel
def match_text(scorer: Scorer, text: bytes) -> Matches:
    spans = np.empty(len(text) + 1, SPAN)
    count = split_words(text, True, spans)
    words, arcs = np.empty(count, np.int32), np.empty(count, np.int32)
    scores, totals = np.empty(count), np.empty(count)
    look_up_words(scorer.table, text, spans[:count], UNKNOWN, words)
    for token in range(count):
        arcs[token], scores[token] = ABSENT, 0.0
    _follow_lanes(scorer, words, arcs, scores, np.empty((_OWN_ROWS + SCRATCH_ROWS, BATCH), np.int32))
    for token in range(count):
        scores[token] += scorer.logprob[arcs[token]]
    lines, total = 0, 0.0
    for token in range(count):
        total += scores[token]
        if words[token] == END:
            totals[lines], lines, total = total, lines + 1, 0.0
    return Matches(words, arcs, scores, totals[:lines])


@subkernel
def _follow(pointer: Any, text: bytes, spans: Records, words: Ints, begins: bool, ends: bool) -> float:
    scorer: Scorer = pointer[0]
    count = split_words(text, True, spans)
    look_up_words(scorer.table, text, spans[:count], UNKNOWN, words)
    total, state = 0.0, scorer.start if begins else 0
    for index in range(count):
        word = words[index]
        # A line feed inside the sentence is only a space.
        if word == END and not (ends and index == count - 1):
            continue
        arc = 1 + word
        for _ in range(scorer.order):
            if not state:
                break
            prefetch(scorer.link, state)
            prefetch(scorer.backoff, state)
            found = find_one(scorer.finder, state, word)
            if found != ABSENT:
                arc = found
                break
            total, state = total + scorer.backoff[state], _shorter(scorer, state)
        total += scorer.logprob[arc]
        state = arc if arc < len(scorer.backoff) else _shorter(scorer, arc)
    return total


@kernel
def score_sentence(pointer: Any, text: bytes, begins: bool, ends: bool) -> float:
    """To `bind` to a scorer. The flags tell whether `<s>` stands before the text, and `</s>` after it."""
    if len(text) > _MOST_BYTES:
        raise InputError("a sentence cannot have over 2 GB")
    spans, words = np.empty(len(text) + 1, SPAN), np.empty(len(text) + 1, np.int32)
    return _follow(pointer, text, spans, words, begins, ends)
