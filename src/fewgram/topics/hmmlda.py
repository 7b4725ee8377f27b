"""HMM-LDA by collapsed Gibbs sampling (Griffiths, Steyvers, Blei and Tenenbaum 2004).

A hidden Markov model runs over each sentence. One state takes its words from the document's topics;
each other state is a class with words of its own. A token's *source* is its topic or its class, and
state and topic are drawn together.
"""

from typing import NamedTuple

import numpy as np

from fewgram.arrays import Bools, Doubles, Ints, Longs
from fewgram.jit import kernel, subkernel
from fewgram.machine import inline
from fewgram.progress import track
from fewgram.text.vocabulary import END
from fewgram.topics.documents import Documents, pair_counts
from fewgram.topics.priors import (
    FIRST_TOPIC_PRIOR,
    SWEEPS_BETWEEN_REFITS,
    TRANSITION_PRIOR,
    WORD_PRIOR,
    log_evidence,
    refit_topic_prior,
)

TOPICAL = 0
"""The state that draws on topics. The classes follow it, and the last state is the sentence boundary."""

_STARTS = 4


class _Tallies(NamedTuple):
    word_sources: Ints
    document_sources: Ints
    transitions: Ints
    source_sizes: Doubles
    """Tokens of each source, with the prior's."""
    state_sizes: Doubles


def source_states(topics: int, classes: int) -> Longs:
    """The state of each source: the topics, the classes, then the boundary."""
    return np.concatenate([np.full(topics, TOPICAL), np.arange(1, classes + 2)])


def count_transitions(states: Longs, boundary: int) -> Ints:
    return pair_counts(np.append(boundary, states[:-1]), states, (boundary + 1, boundary + 1))


class HmmLdaSampler:
    def __init__(self, documents: Documents, topics: int, classes: int, random: np.random.Generator) -> None:
        self.documents, self._random = documents, random
        self.prior = np.full(topics, FIRST_TOPIC_PRIOR)
        self._states = source_states(topics, classes)
        self.sources = _first_sources(documents, topics, classes, random)
        words, width = len(documents.vocabulary), len(self._states)
        word_sources = pair_counts(documents.words, self.sources, (words, width))
        transitions = count_transitions(self._states[self.sources], classes + 1)
        self._tallies = _Tallies(
            word_sources,
            pair_counts(documents.owners(), self.sources, (len(documents.offsets) - 1, width)),
            transitions,
            source_sizes=word_sources.sum(0) + WORD_PRIOR * words,
            state_sizes=transitions.sum(1) + TRANSITION_PRIOR * len(transitions),
        )

    def sweep(self) -> None:
        _, words, offsets = self.documents
        _sweep(
            words,
            offsets,
            self.sources,
            self._states,
            self._tallies,
            self.prior,
            self._random.random(len(words)),
        )

    def log_likelihood(self) -> float:
        """Of the words together with their present sources."""
        tallies = self._tallies
        return (
            log_evidence(tallies.word_sources.T, WORD_PRIOR)
            + log_evidence(tallies.document_sources[:, : len(self.prior)], self.prior)
            + log_evidence(tallies.transitions, TRANSITION_PRIOR)
        )

    def run(self, sweeps: int) -> tuple[Doubles, Doubles]:
        """Each word's count in each topic and class, and the transitions, averaged over the last tenth."""
        tallies, kept = self._tallies, max(1, sweeps // 10)
        word_sources, transitions = np.zeros(tallies.word_sources.shape), np.zeros(tallies.transitions.shape)
        for sweep in track(range(1, sweeps + 1), "Sampling topics and classes"):
            self.sweep()
            # A prior that is fitted to unformed topics would keep them so.
            if sweep % SWEEPS_BETWEEN_REFITS == 0 and sweep > sweeps // 2:
                self.prior = refit_topic_prior(self.prior, tallies.document_sources[:, : len(self.prior)])
            if sweep > sweeps - kept:
                word_sources += tallies.word_sources
                transitions += tallies.transitions
        return word_sources[:, :-1] / kept, transitions / kept


def best_start(
    documents: Documents, topics: int, classes: int, sweeps: int, random: np.random.Generator
) -> HmmLdaSampler:
    """The likeliest of some short runs. Two topics or classes that merge early seldom part again."""

    def attempt() -> HmmLdaSampler:
        sampler = HmmLdaSampler(documents, topics, classes, random)
        for _ in range(sweeps):
            sampler.sweep()
        return sampler

    return max((attempt() for _ in track(range(_STARTS), "Trying starts")), key=HmmLdaSampler.log_likelihood)


def _first_sources(documents: Documents, topics: int, classes: int, random: np.random.Generator) -> Longs:
    """Common words that are spread evenly over the documents begin in classes, and the rest in topics.

    From a blind start, a class often takes the content words and never gives them up.
    """
    words = documents.words
    sources = np.where(
        _is_steady(documents)[words],
        topics + random.integers(classes, size=len(words)),
        random.integers(topics, size=len(words)),
    )
    return np.where(words == END, topics + classes, sources)


def _is_steady(documents: Documents) -> Bools:
    """Which words are common, and repeat within documents hardly more than chance would have them."""
    words, size = documents.words, len(documents.vocabulary)
    counts = np.bincount(words, minlength=size)
    cells, in_cell = np.unique(documents.owners() * size + words, return_counts=True)
    pairs = in_cell * (in_cell - 1) / np.diff(documents.offsets)[cells // size]
    by_chance = counts**2 / len(words)
    return (np.bincount(cells % size, pairs, size) < 1.4 * by_chance) & (counts > len(words) / 2000)


@kernel
def _sweep(
    words: Ints,
    offsets: Longs,
    sources: Longs,
    states: Longs,
    tallies: _Tallies,
    prior: Doubles,
    draws: Doubles,
) -> None:
    topics, boundary = len(prior), states[-1]
    cumulative = np.empty(len(states) - 1)
    for document in range(len(offsets) - 1):
        here = tallies.document_sources[document]
        topical = 0.0
        for topic in range(topics):
            topical += here[topic] + prior[topic]
        before = boundary
        for token in range(offsets[document], offsets[document + 1]):
            word, source = words[token], sources[token]
            if word != END:
                after = states[sources[token + 1]]
                _count(tallies, document, word, source, before, states[source], after, -1)
                topical -= source < topics
                total, into_topic = 0.0, _passage(tallies, before, TOPICAL, after) / topical
                for source in range(len(cumulative)):
                    if source < topics:
                        weight = into_topic * (here[source] + prior[source])
                    else:
                        weight = _passage(tallies, before, states[source], after)
                    total += (
                        weight
                        * (tallies.word_sources[word, source] + WORD_PRIOR)
                        / tallies.source_sizes[source]
                    )
                    cumulative[source] = total
                source = 0
                while cumulative[source] < draws[token] * total:
                    source += 1
                _count(tallies, document, word, source, before, states[source], after, 1)
                topical += source < topics
                sources[token] = source
            before = states[source]


@inline
@subkernel
def _passage(tallies: _Tallies, before: int, state: int, after: int) -> float:
    """In proportion to the chance of going through `state`. The way in counts before the way out."""
    looped = before == state
    way_in = tallies.transitions[before, state] + TRANSITION_PRIOR
    way_out = tallies.transitions[state, after] + TRANSITION_PRIOR + (looped and state == after)
    return float(way_in * way_out / (tallies.state_sizes[state] + looped))


@inline
@subkernel
def _count(
    tallies: _Tallies, document: int, word: int, source: int, before: int, state: int, after: int, change: int
) -> None:
    tallies.word_sources[word, source] += change
    tallies.document_sources[document, source] += change
    tallies.source_sizes[source] += change
    tallies.transitions[before, state] += change
    tallies.transitions[state, after] += change
    tallies.state_sizes[before] += change
    tallies.state_sizes[state] += change
