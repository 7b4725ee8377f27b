"""Latent Dirichlet allocation by collapsed Gibbs sampling (Griffiths and Steyvers 2004).

A token's topic `k` is drawn in proportion to `weight[k] * (count of the word in k + WORD_PRIOR)`, with
`weight[k] = (count of k in the document + prior[k]) / (size of k + WORD_PRIOR * words)`. Most words
are in few topics, so only those are listed and visited (Yao, Mimno and McCallum 2009).
"""

from typing import Any, NamedTuple

import numpy as np

from fewgram.arrays import Doubles, Ints, Longs
from fewgram.jit import kernel, subkernel
from fewgram.machine import inline
from fewgram.progress import track
from fewgram.topics.documents import Documents, pair_counts
from fewgram.topics.priors import FIRST_TOPIC_PRIOR, SWEEPS_BETWEEN_REFITS, WORD_PRIOR, refit_topic_prior

# Indices of an unsigned type are not tested for being negative.
_index: Any = np.uint64


class _Listings(NamedTuple):
    """Word `w` is in `topic[i]` as often as `times[i]`, for `i` in `range(*span[w])`."""

    span: np.ndarray
    topic: np.ndarray
    times: Ints


class LdaSampler:
    def __init__(self, documents: Documents, topics: int, random: np.random.Generator) -> None:
        self.documents = documents.without_ends()
        self.prior = np.full(topics, FIRST_TOPIC_PRIOR)
        self.assignments = random.integers(topics, size=len(self.documents.words), dtype=np.uint32)
        self._random = random
        shape = (len(self.documents.offsets) - 1, topics)
        self.document_topics = pair_counts(self.documents.owners(), self.assignments, shape)
        self._sizes = self.document_topics.sum(0, dtype=np.float64) + WORD_PRIOR * len(documents.vocabulary)
        self._listings = _list_topics(self.word_topics())

    def word_topics(self) -> Ints:
        shape = (len(self.documents.vocabulary), len(self.prior))
        return pair_counts(self.documents.words, self.assignments, shape)

    def run(self, sweeps: int) -> None:
        words, offsets = self.documents.words.view(np.uint32), self.documents.offsets
        draws = np.empty(len(words))
        for sweep in track(range(1, sweeps + 1), "Sampling topics"):
            self._random.random(out=draws)
            _sweep(
                words,
                offsets,
                self.assignments,
                self.document_topics,
                self._listings,
                self._sizes,
                self.prior,
                draws,
            )
            if sweep % SWEEPS_BETWEEN_REFITS == 0:
                self.prior = refit_topic_prior(self.prior, self.document_topics)


def _list_topics(word_topics: Ints) -> _Listings:
    """Each word gets room for as many topics as it can be in, and one more for a token on the move."""
    room = np.minimum(word_topics.sum(1) + 1, word_topics.shape[1])
    listed = np.count_nonzero(word_topics, 1)
    first = np.cumsum(room) - room
    words, topics = np.nonzero(word_topics)
    places = np.arange(len(words)) + (first - (np.cumsum(listed) - listed))[words]
    span = np.stack([first, first + listed], 1).astype(np.uint32)
    listings = _Listings(span, np.zeros(room.sum(), np.uint16), np.zeros(room.sum(), np.int32))
    listings.topic[places], listings.times[places] = topics, word_topics[words, topics]
    return listings


@kernel
def _sweep(
    words: np.ndarray,
    offsets: Longs,
    assignments: np.ndarray,
    document_topics: Ints,
    listings: _Listings,
    sizes: Doubles,
    prior: Doubles,
    draws: Doubles,
) -> None:
    weights, cumulative = np.empty(len(prior)), np.empty(len(prior))
    for document in range(len(offsets) - 1):
        here = document_topics[document]
        weight_sum = 0.0
        for topic in range(len(prior)):
            weights[topic] = (here[topic] + prior[topic]) / sizes[topic]
            weight_sum += weights[topic]
        for token in range(_index(offsets[document]), _index(offsets[document + 1])):
            word, old = words[token], assignments[token]
            with_token = weights[old]
            weights[old] = (here[old] - 1 + prior[old]) / (sizes[old] - 1)
            without = weight_sum + weights[old] - with_token
            new, old_place, new_place = _draw(listings, word, old, weights, without, cumulative, draws[token])
            if new == old:
                weights[old] = with_token
                continue
            _move(listings, word, new, old_place, new_place)
            assignments[token] = new
            here[old] -= 1
            sizes[old] -= 1
            here[new] += 1
            sizes[new] += 1
            weight = (here[new] + prior[new]) / sizes[new]
            weight_sum = without + weight - weights[new]
            weights[new] = weight


@inline
@subkernel
def _draw(
    listings: _Listings,
    word: int,
    old: int,
    weights: Doubles,
    weight_sum: float,
    cumulative: Doubles,
    draw: float,
) -> tuple[int, int, int]:
    """A new topic, and where the old and the new one are listed; past the listing's end if not at all."""
    first, end = _index(listings.span[word, 0]), _index(listings.span[word, 1])
    listed_mass, old_place = 0.0, first
    for place in range(first, end):
        topic = listings.topic[place]
        is_old = topic == old
        old_place = place if is_old else old_place
        listed_mass += weights[topic] * (listings.times[place] - is_old)
        cumulative[place - first] = listed_mass
    point = draw * (listed_mass + WORD_PRIOR * weight_sum)
    place = first
    if point < listed_mass:
        while cumulative[place - first] <= point:
            place += _index(1)
        return _index(listings.topic[place]), old_place, place
    point = (point - listed_mass) / WORD_PRIOR - weights[0]
    new = _index(0)
    while point > 0 and new < len(weights) - 1:
        new += _index(1)
        point -= weights[new]
    while place < end and listings.topic[place] != new:
        place += _index(1)
    return new, old_place, place


@inline
@subkernel
def _move(listings: _Listings, word: int, new: int, old_place: int, new_place: int) -> None:
    span, topic, count = listings
    if new_place == span[word, 1]:
        topic[new_place], count[new_place] = new, 0
        span[word, 1] += 1
    count[new_place] += 1
    count[old_place] -= 1
    if count[old_place] == 0:
        span[word, 1] -= 1
        last = span[word, 1]
        topic[old_place], count[old_place] = topic[last], count[last]
