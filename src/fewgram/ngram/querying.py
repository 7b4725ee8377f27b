"""Kernels that score text with an n-gram model."""

from typing import NamedTuple

import numpy as np

from fewgram.arrays import Doubles, Floats, Ints
from fewgram.automaton import Automaton, arc_target, find_arcs
from fewgram.jit import kernel, subkernel
from fewgram.machine import prefetch
from fewgram.ngram.finding import ABSENT, BATCH, Finder, find_batch
from fewgram.text.scanning import SPAN, WordTable, look_up, split_sentences
from fewgram.text.vocabulary import END, START, UNKNOWN


class Scorer(NamedTuple):
    finder: Finder
    logprob: Floats
    backoff: Floats
    order: int


@kernel
def take_arc(automaton: Automaton, state: int, word: int) -> tuple[float, int]:
    first, last, weight = find_arcs(automaton, state, word)
    if first == last:
        return -np.inf, 0
    return weight + automaton.logprob[first], arc_target(automaton, first)


@subkernel
def _score_batch(
    scorer: Scorer,
    words: Ints,
    start: int,
    stop: int,
    scores: Doubles,
    lengths: Ints,
    scratch: tuple[Ints, Ints, Ints, Ints, Ints, Ints],
) -> None:
    """Score `words[start:stop]` one order at a time, as if they followed only `words[start - 1]`.

    A token stays in play while the n-gram that ends just before it is known. It looks for a longer
    n-gram if its own last look-up succeeded, and backs off otherwise.
    """
    finder, logprob, backoff, order = scorer
    longest, playing, asking, states, asked, found = scratch
    in_play = stop - start
    for token in range(in_play):
        word = words[start + token]
        longest[token], lengths[start + token], scores[start + token] = 1 + word, 1, 0.0
        before = words[start + token - 1] if start + token else END
        playing[token], states[token] = token, 1 + (START if before == END else before)
        prefetch(finder.first_arc, states[token])
    for length in range(1, order):
        queries = 0
        for index in range(in_play):
            token, state = playing[index], states[index]
            if lengths[start + token] == length:
                asking[queries], states[queries], asked[queries] = token, state, words[start + token]
                queries += 1
            else:
                scores[start + token] += backoff[state]
        find_batch(finder, states, asked, queries, found)
        in_play = 0
        for query in range(queries):
            token, arc = asking[query], found[query]
            if arc == ABSENT:
                scores[start + token] += backoff[states[query]]
                continue
            longest[token], lengths[start + token] = arc, length + 1
            prefetch(logprob, arc)
            if arc < len(backoff) and asked[query] != END and start + token + 1 < stop:
                prefetch(finder.first_arc, arc)
                prefetch(backoff, arc)
                playing[in_play], states[in_play] = token + 1, arc
                in_play += 1
    for token in range(stop - start):
        scores[start + token] += logprob[longest[token]]


@kernel
def score_words(scorer: Scorer, words: Ints, scores: Doubles, lengths: Ints) -> None:
    """The log probability of each word, and the length of the n-gram that gave it."""
    rows = np.empty((6, min(BATCH, len(words))), np.int32)
    scratch = (rows[0], rows[1], rows[2], rows[3], rows[4], rows[5])
    # Batches overlap, and run backwards so that each puts right the tokens that lacked their history.
    stop = len(words)
    while stop:
        start = max(stop - BATCH, 0)
        _score_batch(scorer, words, start, stop, scores, lengths, scratch)
        stop = start + scorer.order if start else 0


@kernel
def score_sentence(scorer: Scorer, table: WordTable, text: bytes) -> float:
    spans = np.empty(len(text) + 1, SPAN)
    count = split_sentences(text, True, spans)
    words, lengths, scores = np.empty(count, np.int32), np.empty(count, np.int32), np.empty(count)
    look_up(table, text, spans[:count], UNKNOWN, words)
    score_words(scorer, words, scores, lengths)
    total = 0.0
    for score in scores:
        total += score
    return total
