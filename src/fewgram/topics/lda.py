"""Latent Dirichlet allocation by collapsed Gibbs sampling (Griffiths and Steyvers 2004).

A token's topic `k` is drawn in proportion to `(count of k in the document + prior[k])`, times
`(count of the word in k + WORD_PRIOR) / (size of k + WORD_PRIOR * words)`, all without that token.

Each draw would wait for the one before, so a token from each half of the text is drawn at once. The two
are almost independent, and a Metropolis-Hastings test, which seldom fails, keeps the sampler exact.
"""

from typing import Any, NamedTuple

import numpy as np

from fewgram.arrays import Floats, Ints, Longs
from fewgram.jit import kernel, subkernel
from fewgram.machine import inline, prefetch
from fewgram.progress import track
from fewgram.topics.documents import Documents, pair_counts
from fewgram.topics.drawing import TOKENS_AHEAD, Unsigned, draw, in_blocks, ranked
from fewgram.topics.lanes import LANES, load, spread, store
from fewgram.topics.priors import FIRST_TOPIC_PRIOR, SWEEPS_BETWEEN_REFITS, WORD_PRIOR, refit_topic_prior

_CHANCE_BITS = 21
"""One random number of 64 bits serves a pair's two draws and its test."""


class _Tallies(NamedTuple):
    """The tables are flat, and a token holds where its rows begin, which spares the kernel arithmetic."""

    word_topics: Ints
    document_topics: Ints
    sizes: Ints
    size_prior: float


class _Token(NamedTuple):
    word: int
    document: int
    topic: int


class LdaSampler:
    def __init__(self, documents: Documents, topics: int, random: np.random.Generator) -> None:
        self.documents = documents.without_ends()
        vocabulary, words, offsets = self.documents
        self.prior, self._random = np.full(topics, FIRST_TOPIC_PRIOR), random
        choices, owners = in_blocks(np.arange(topics)), self.documents.owners()
        width, self._by_rank = len(choices), ranked(choices)
        # The spare tokens at the end are only looked ahead to.
        self._tokens = np.zeros((len(words) + TOKENS_AHEAD, 3), np.uint32)
        tokens = self._tokens[: len(words)]
        tokens.T[:] = words * width, owners * width, random.integers(topics, size=len(words))
        self.assignments = tokens[:, 2]
        by_word = pair_counts(words, self.assignments, (len(vocabulary), width))
        by_document = pair_counts(owners, self.assignments, (len(offsets) - 1, width))
        sizes = by_document.sum(0, dtype=np.int32)
        self._tallies = _Tallies(by_word.ravel(), by_document.ravel(), sizes, WORD_PRIOR * len(vocabulary))
        self.word_topics, self.document_topics = by_word[:, :topics], by_document[:, :topics]

    def run(self, sweeps: int) -> None:
        half = len(self.assignments) // 2
        for sweep in track(range(1, sweeps + 1 if half else 0), "Sampling topics"):
            bits = self._random.bit_generator.random_raw(len(self.assignments) - half)
            prior, shift = in_blocks(self.prior, np.float32), int(self._random.integers(half))
            _sweep(
                self._tokens.ravel(), half, shift, self._tallies, prior, self._by_rank, bits.view(np.int64)
            )
            if sweep % SWEEPS_BETWEEN_REFITS == 0:
                self.prior = refit_topic_prior(self.prior, self.document_topics)


@kernel
def _sweep(
    tokens: Unsigned, half: int, shift: int, tallies: _Tallies, prior: Floats, by_rank: Unsigned, bits: Longs
) -> None:
    """The first half begins at `shift`, so that no two tokens stay a pair."""
    word_topics, _, sizes, size_prior = tallies
    early_masses, late_masses = np.empty(len(prior), np.float32), np.empty(len(prior), np.float32)
    early_at = shift
    for pair in range(len(bits)):
        early_at, late_at = early_at + 1 if early_at + 1 < half else 0, half + pair
        early, late = _token(tokens, early_at), _token(tokens, late_at)
        coming = _token(tokens, early_at + TOKENS_AHEAD).word, _token(tokens, late_at + TOKENS_AHEAD).word
        _count(tallies, early, early.topic, -1)
        _count(tallies, late, late.topic, -1)
        early_mass = late_mass = spread(0)
        for first in range(0, len(early_masses), LANES):
            prefetch(word_topics, coming[0] + first)
            prefetch(word_topics, coming[1] + first)
            per_token, priors = spread(1) / (load(sizes, first) + size_prior), load(prior, first)
            early_mass = early_mass + per_token * _affinity(tallies, early, first, priors)
            late_mass = late_mass + per_token * _affinity(tallies, late, first, priors)
            store(early_masses, first, early_mass)
            store(late_masses, first, late_mass)
        early_topic = draw(early_masses, early_mass, by_rank, _chance(bits[pair], 0))
        late_topic = draw(late_masses, late_mass, by_rank, _chance(bits[pair], 1))
        # Tokens that share nothing but a topic's size can only fail the test with a chance of one in that.
        chance, share_a_row = (
            _chance(bits[pair], 2),
            early.word == late.word or early.document == late.document,
        )
        if share_a_row or (1 - chance) * sizes[early_topic] < 1:
            present = _coupling(tallies, prior, early, late, early.topic, late.topic)
            if chance * present > _coupling(tallies, prior, early, late, early_topic, late_topic):
                early_topic, late_topic = early.topic, late.topic
        _count(tallies, early, early_topic, 1)
        _count(tallies, late, late_topic, 1)
        tokens[np.uint64(3 * early_at + 2)], tokens[np.uint64(3 * late_at + 2)] = early_topic, late_topic


@inline
@subkernel
def _token(tokens: Unsigned, at: int) -> _Token:
    return _Token(tokens[np.uint64(3 * at)], tokens[np.uint64(3 * at + 1)], tokens[np.uint64(3 * at + 2)])


@inline
@subkernel
def _chance(bits: int, part: int) -> Any:
    steps = 1 << _CHANCE_BITS
    return np.float32((bits >> part * _CHANCE_BITS) & (steps - 1)) * np.float32(1 / steps)


@inline
@subkernel
def _count(tallies: _Tallies, token: _Token, topic: int, change: int) -> None:
    tallies.word_topics[token.word + topic] += change
    tallies.document_topics[token.document + topic] += change
    tallies.sizes[topic] += change


@inline
@subkernel
def _affinity(tallies: _Tallies, token: _Token, first: int, priors: Any) -> Any:
    in_document = load(tallies.document_topics, token.document + first) + priors
    return in_document * (load(tallies.word_topics, token.word + first) + WORD_PRIOR)


@inline
@subkernel
def _coupling(tallies: _Tallies, prior: Floats, early: _Token, late: _Token, topic: int, other: int) -> float:
    """By what factor two tokens' joint chance of these topics differs from the product of their own."""
    if topic != other:
        return 1.0
    factor = 1 - 1 / (tallies.sizes[topic] + tallies.size_prior + 1)
    if early.word == late.word:
        factor *= 1 + 1 / (tallies.word_topics[early.word + topic] + WORD_PRIOR)
    if early.document == late.document:
        factor *= 1 + 1 / (tallies.document_topics[early.document + topic] + prior[topic])
    return float(factor)
