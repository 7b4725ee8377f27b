"""Mixing class bigrams into the back-off of a word model, so that the result is still a plain n-gram model.

Where the word model falls back to P(word), it now takes P(word) x lift(previous word, word). The lift
says how much likelier the word's classes are after those of the previous word, and averages 1.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from fewgram.arrays import Doubles, Floats, Ints
from fewgram.ngram.finding import ABSENT
from fewgram.ngram.model import NgramModel
from fewgram.text.vocabulary import END, START

MAX_ADDED_BIGRAMS = 1_000_000

_RAREST_PAIR = 1e-9
"""A pair of words whose back-off probabilities multiply to less is not even looked at."""
_LEAST_WORTH = 1e-8
_PAIRS_AT_ONCE = 1 << 20
_LEAST_KEPT = 0.1
"""The share of its probability that a listed n-gram keeps, whatever its lift."""


class Lifts(NamedTuple):
    membership: Any
    """A sparse matrix of P(class | word)."""
    between: Floats
    """The lift of each class after each class."""

    def of_pairs(self, pairs: Ints) -> Floats:
        blocks = np.array_split(pairs, 1 + len(pairs) * len(self.between) // _PAIRS_AT_ONCE)
        return np.concatenate([
            self.membership[block[:, 1]].multiply(self.membership[block[:, 0]] @ self.between).sum(axis=1)
            for block in blocks
        ])  # fmt: skip


def lift(model: NgramModel, lifts: Lifts) -> NgramModel:
    """`model` with its own n-grams lifted, and with the new bigrams that matter most."""
    trie, tables = model.trie, model.tables()
    unigram, backoff = np.exp(model.next_logprobs(0)), np.exp(model.automaton.backoff, dtype=np.float64)
    word_backoff, bigrams = backoff[trie.levels[1]], tables[1][0]
    change = np.zeros(len(trie))
    change[trie.levels[2]] = (
        word_backoff[bigrams[:, 0]] * unigram[bigrams[:, 1]] * (lifts.of_pairs(bigrams) - 1)
    )
    for contexts, level in pairwise(trie.levels[2:]):
        change[level] = backoff[trie.parents(contexts)] * change[trie.link[level]]
    for (_, logprob), level in zip(tables[1:], trie.levels[2:], strict=True):
        before = np.exp(logprob)
        logprob[:] = np.log(np.maximum(before + change[level], _LEAST_KEPT * before))

    pairs, lifted = _worthiest_pairs(unigram, word_backoff, lifts)
    new = trie.walk(pairs) == ABSENT
    logprob = np.log(word_backoff[pairs[new, 0]] * unigram[pairs[new, 1]] * lifted[new])
    tables[1] = np.concatenate([bigrams, pairs[new]]), np.concatenate([tables[1][1], logprob])
    return NgramModel.from_ngrams(model.vocabulary, tables, model.language)


def _worthiest_pairs(unigram: Doubles, backoff: Doubles, lifts: Lifts) -> tuple[Ints, Floats]:
    """The pairs of words that would cost most relative entropy if left unlifted, and their lifts."""
    backing_off = unigram * backoff
    backing_off[[START, END]] = unigram[END] * backoff[START], 0
    firsts, seconds = np.argsort(-backing_off).astype(np.int32), np.argsort(-unigram).astype(np.int32)
    widths = np.searchsorted(-unigram[seconds], -_RAREST_PAIR / np.maximum(backing_off[firsts], 1e-300))
    ranked, found, done = lifts.membership[seconds], [], 0
    while done < len(firsts) and (width := widths[done]):
        block = firsts[done : done + 1 + _PAIRS_AT_ONCE // max(width, len(lifts.between))]
        lifted = ranked[:width] @ (lifts.membership[block] @ lifts.between).T
        frequency = np.outer(
            unigram[seconds[:width]].astype(np.float32), backing_off[block].astype(np.float32)
        )
        worth = frequency * (lifted * np.log(lifted) - lifted + 1)
        second, first = kept = np.nonzero(worth > _LEAST_WORTH)
        found.append((np.column_stack([block[first], seconds[second]]), lifted[kept], worth[kept]))
        done += len(block)
    pairs, lifted, worth = map(np.concatenate, zip(*found, strict=True))
    best = np.argsort(-worth)[:MAX_ADDED_BIGRAMS]
    return pairs[best], lifted[best]
