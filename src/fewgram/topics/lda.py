"""Latent Dirichlet allocation by collapsed Gibbs sampling (Griffiths and Steyvers 2004).

A token's topic `k` is drawn in proportion to `(count of k in the document + prior[k])`, times
`(count of the word in k + WORD_PRIOR) / (size of k + WORD_PRIOR * words)`, all without that token.

Each draw would wait for the one before, so a token from each half of the text is drawn at once. The two
are almost independent, and a Metropolis-Hastings test, which seldom fails, keeps the sampler exact.
"""

from typing import Any, NamedTuple

import numpy as np

from fewgram.arrays import Floats, Ints
from fewgram.jit import kernel, subkernel
from fewgram.machine import inline, prefetch
from fewgram.progress import track
from fewgram.topics.documents import Documents, pair_counts
from fewgram.topics.drawing import TOKENS_AHEAD, Unsigned, draw, in_blocks, ranked
from fewgram.topics.lanes import LANES, load, spread, store
from fewgram.topics.priors import FIRST_TOPIC_PRIOR, SWEEPS_BETWEEN_REFITS, WORD_PRIOR, refit_topic_prior


class _Tallies(NamedTuple):
    word_topics: Ints
    document_topics: Ints
    sizes: Ints


class _Token(NamedTuple):
    word: int
    document: int
    topic: int


class LdaSampler:
    def __init__(self, documents: Documents, topics: int, random: np.random.Generator) -> None:
        self.documents = documents.without_ends()
        vocabulary, words, offsets = self.documents
        self.prior, self._random = np.full(topics, FIRST_TOPIC_PRIOR), random
        columns = words, self.documents.owners(), random.integers(topics, size=len(words))
        self._tokens = np.stack(columns, 1, dtype=np.uint32, casting="unsafe")
        self.assignments, choices = self._tokens[:, 2], in_blocks(np.arange(topics))
        by_word = pair_counts(words, self.assignments, (len(vocabulary), len(choices)))
        by_document = pair_counts(self._tokens[:, 1], self.assignments, (len(offsets) - 1, len(choices)))
        self._tallies = _Tallies(by_word, by_document, by_document.sum(0, dtype=np.int32))
        self._by_rank = ranked(choices)
        self.word_topics, self.document_topics = by_word[:, :topics], by_document[:, :topics]

    def run(self, sweeps: int) -> None:
        half = len(self._tokens) // 2
        chances = np.empty((len(self._tokens) - half, 3), np.float32)
        for sweep in track(range(1, sweeps + 1 if half else 0), "Sampling topics"):
            self._random.random(out=chances, dtype=np.float32)
            prior, shift = in_blocks(self.prior, np.float32), int(self._random.integers(half))
            _sweep(self._tokens, shift, self._tallies, prior, self._by_rank, chances)
            if sweep % SWEEPS_BETWEEN_REFITS == 0:
                self.prior = refit_topic_prior(self.prior, self.document_topics)


@kernel
def _sweep(
    tokens: Unsigned, shift: int, tallies: _Tallies, prior: Floats, by_rank: Unsigned, chances: Floats
) -> None:
    """The first half begins at `shift`, so that no two tokens stay a pair."""
    word_topics, _, sizes = tallies
    width, half, size_prior = len(prior), len(tokens) // 2, WORD_PRIOR * len(word_topics)
    early_masses, late_masses = np.empty(width, np.float32), np.empty(width, np.float32)
    early_at = shift
    for pair in range(len(chances)):
        early_at, late_at = early_at + 1 if early_at + 1 < half else 0, half + pair
        early, late = _token(tokens, early_at), _token(tokens, late_at)
        coming = _token(tokens, early_at + TOKENS_AHEAD).word, _token(tokens, late_at + TOKENS_AHEAD).word
        _count(tallies, early, early.topic, -1)
        _count(tallies, late, late.topic, -1)
        early_mass = late_mass = spread(0)
        for first in range(0, width, LANES):
            prefetch(word_topics, coming[0] * width + first)
            prefetch(word_topics, coming[1] * width + first)
            per_token, priors = spread(1) / (load(sizes, first) + size_prior), load(prior, first)
            early_mass = early_mass + per_token * _affinity(tallies, early, first, priors)
            late_mass = late_mass + per_token * _affinity(tallies, late, first, priors)
            store(early_masses, first, early_mass)
            store(late_masses, first, late_mass)
        early_topic = draw(early_masses, early_mass, by_rank, chances[pair, 0])
        late_topic = draw(late_masses, late_mass, by_rank, chances[pair, 1])
        # Tokens that share nothing but a topic's size can only fail the test with a chance of one in that.
        chance = chances[pair, 2]
        if (
            early.word == late.word
            or early.document == late.document
            or (1 - chance) * sizes[early_topic] < 1
        ):
            present = _coupling(tallies, prior, early, late, early.topic, late.topic)
            if chance * present > _coupling(tallies, prior, early, late, early_topic, late_topic):
                early_topic, late_topic = early.topic, late.topic
        _count(tallies, early, early_topic, 1)
        _count(tallies, late, late_topic, 1)
        tokens[early_at, 2], tokens[late_at, 2] = early_topic, late_topic


@inline
@subkernel
def _token(tokens: Unsigned, at: int) -> _Token:
    row = np.uint64(min(at, len(tokens) - 1))
    return _Token(tokens[row, 0], tokens[row, 1], tokens[row, 2])


@inline
@subkernel
def _count(tallies: _Tallies, token: _Token, topic: int, change: int) -> None:
    tallies.word_topics[token.word, topic] += change
    tallies.document_topics[token.document, topic] += change
    tallies.sizes[topic] += change


@inline
@subkernel
def _affinity(tallies: _Tallies, token: _Token, first: int, priors: Any) -> Any:
    width = len(tallies.sizes)
    in_document = load(tallies.document_topics, token.document * width + first) + priors
    return in_document * (load(tallies.word_topics, token.word * width + first) + WORD_PRIOR)


@inline
@subkernel
def _coupling(tallies: _Tallies, prior: Floats, early: _Token, late: _Token, topic: int, other: int) -> float:
    """By what factor two tokens' joint chance of these topics differs from the product of their own."""
    if topic != other:
        return 1.0
    factor = 1 - 1 / (tallies.sizes[topic] + WORD_PRIOR * len(tallies.word_topics) + 1)
    if early.word == late.word:
        factor *= 1 + 1 / (tallies.word_topics[early.word, topic] + WORD_PRIOR)
    if early.document == late.document:
        factor *= 1 + 1 / (tallies.document_topics[early.document, topic] + prior[topic])
    return float(factor)
