"""HMM-LDA by collapsed Gibbs sampling (Griffiths, Steyvers, Blei and Tenenbaum 2004).

A hidden Markov model runs over each sentence. One state takes its words from the document's topics;
each other state is a class with words of its own. A token's *source* is its topic or its class, and
state and topic are drawn together.
"""

from typing import NamedTuple

import numpy as np

from fewgram.arrays import Bools, Doubles, Floats, Ints, Longs
from fewgram.jit import kernel, subkernel
from fewgram.machine import inline, prefetch
from fewgram.progress import track
from fewgram.text.vocabulary import END
from fewgram.topics.documents import Documents, pair_counts
from fewgram.topics.drawing import TOKENS_AHEAD, Unsigned, draw, in_blocks, ranked
from fewgram.topics.lanes import LANES, load, spread, store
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
    """Each row has a block to spare, so that lanes can be loaded from any column."""

    word_sources: Ints
    document_sources: Ints
    sizes: Ints
    transitions: Ints
    arrivals: Ints
    """The transpose of `transitions`."""


class _Layout(NamedTuple):
    """Choices are weighed in blocks of topics, and then in blocks of classes."""

    topics: int
    states: Longs
    is_choice: Floats
    """Zero for the lanes that only fill a block."""
    by_rank: Unsigned
    marks: Ints
    """Zeros around a single one, at the number of states. Lanes loaded from it mark any one state."""


def source_states(topics: int, classes: int) -> Longs:
    """The state of each source: the topics, the classes, then the boundary."""
    return np.concatenate([np.full(topics, TOPICAL), np.arange(1, classes + 2)])


def count_transitions(states: Longs, boundary: int) -> Ints:
    return pair_counts(np.append(boundary, states[:-1]), states, (boundary + 1, boundary + 1))


class HmmLdaSampler:
    def __init__(self, documents: Documents, topics: int, classes: int, random: np.random.Generator) -> None:
        self.documents, self._random = documents, random
        self.prior = np.full(topics, FIRST_TOPIC_PRIOR)
        self.sources = _first_sources(documents, topics, classes, random)
        states, parts = source_states(topics, classes), (np.arange(topics), topics + np.arange(classes))
        self._layout = _Layout(
            topics,
            states,
            np.concatenate([in_blocks(np.ones(len(part)), np.float32) for part in parts]),
            ranked(np.concatenate([in_blocks(part) for part in parts])),
            (np.arange(2 * (classes + 2) + LANES) == classes + 2).astype(np.int32),
        )
        width = len(states) + LANES
        by_word = pair_counts(documents.words, self.sources, (len(documents.vocabulary), width))
        by_document = pair_counts(documents.owners(), self.sources, (len(documents.offsets) - 1, width))
        transitions = count_transitions(states[self.sources], classes + 1)
        both_ways = (in_blocks(table, spare=LANES) for table in (transitions, transitions.T))
        self._tallies = _Tallies(by_word, by_document, by_document.sum(0, dtype=np.int32), *both_ways)
        self._word_sources, self._document_topics = by_word[:, : topics + classes], by_document[:, :topics]
        self._transitions = self._tallies.transitions[:, : len(transitions)]

    def sweep(self) -> None:
        _, words, offsets = self.documents
        prior, chances = in_blocks(self.prior, np.float32), self._random.random(len(words), np.float32)
        _sweep(words, offsets, self.sources, self._tallies, self._layout, prior, chances)

    def log_likelihood(self) -> float:
        """Of the words together with their present sources."""
        return (
            log_evidence(self._word_sources.T, WORD_PRIOR)
            + log_evidence(self._document_topics, self.prior)
            + log_evidence(self._transitions, TRANSITION_PRIOR)
        )

    def run(self, sweeps: int) -> tuple[Floats, Doubles]:
        """Each word's count in each topic and class, and the transitions, averaged over the last tenth."""
        kept = max(1, sweeps // 10)
        word_sources, transitions = (
            np.zeros(self._word_sources.shape, np.float32),
            np.zeros(self._transitions.shape),
        )
        for sweep in track(range(1, sweeps + 1), "Sampling topics and classes"):
            self.sweep()
            # A prior that is fitted to unformed topics would keep them so.
            if sweep % SWEEPS_BETWEEN_REFITS == 0 and sweep > sweeps // 2:
                self.prior = refit_topic_prior(self.prior, self._document_topics)
            if sweep > sweeps - kept:
                word_sources += self._word_sources
                transitions += self._transitions
        word_sources /= kept
        return word_sources, transitions / kept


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
    tallies: _Tallies,
    layout: _Layout,
    prior: Floats,
    chances: Floats,
) -> None:
    word_sources, document_sources, sizes, transitions, arrivals = tallies
    topics, states, is_choice, by_rank, marks = layout
    width, state_count, state_width = len(sizes), len(transitions), transitions.shape[1]
    size_prior, state_prior = WORD_PRIOR * len(word_sources), TRANSITION_PRIOR * state_count
    masses = np.empty(len(is_choice), np.float32)
    all_topical, prior_sum = 0, 0.0
    for topic in range(topics):
        all_topical += sizes[topic]
        prior_sum += prior[topic]
    for document in range(len(offsets) - 1):
        topical, before = prior_sum, state_count - 1
        for topic in range(topics):
            topical += document_sources[document, topic]
        for token in range(offsets[document], offsets[document + 1]):
            word, source = words[token], sources[token]
            if word == END:
                before = states[source]
                continue
            after, coming = states[sources[token + 1]], words[min(token + TOKENS_AHEAD, len(words) - 1)]
            _count(tallies, document, word, source, before, states[source], after, -1)
            topical, all_topical = topical - (source < topics), all_topical - (source < topics)
            # The way into a state counts before the way out, which matters if both are one loop.
            loops = before == after
            way_out = transitions[TOPICAL, after] + TRANSITION_PRIOR + (loops and before == TOPICAL)
            passage = (transitions[before, TOPICAL] + TRANSITION_PRIOR) * way_out
            into_topics = spread(passage / ((all_topical + state_prior) * topical))
            mass = spread(0)
            for block in range(0, len(masses), LANES):
                if block < len(prior):
                    first = block
                    here = load(document_sources, document * width + first) + load(prior, first)
                    weight = here * into_topics
                else:
                    first, state = topics + block - len(prior), 1 + block - len(prior)
                    ways_in = load(transitions, before * state_width + state) + TRANSITION_PRIOR
                    ways_out = load(arrivals, after * state_width + state) + TRANSITION_PRIOR
                    ways_out = ways_out + load(marks, state_count + state - before) * loops
                    weight = ways_in * ways_out / (load(sizes, first) + state_prior)
                prefetch(word_sources, coming * width + first)
                of_word = load(word_sources, word * width + first) + WORD_PRIOR
                mass = mass + of_word / (load(sizes, first) + size_prior) * load(is_choice, block) * weight
                store(masses, block, mass)
            sources[token] = source = draw(masses, mass, by_rank, chances[token])
            _count(tallies, document, word, source, before, states[source], after, 1)
            topical, all_topical = topical + (source < topics), all_topical + (source < topics)
            before = states[source]


@inline
@subkernel
def _count(
    tallies: _Tallies, document: int, word: int, source: int, before: int, state: int, after: int, change: int
) -> None:
    tallies.word_sources[word, source] += change
    tallies.document_sources[document, source] += change
    tallies.sizes[source] += change
    tallies.transitions[before, state] += change
    tallies.transitions[state, after] += change
    tallies.arrivals[state, before] += change
    tallies.arrivals[after, state] += change
