"""Several n-gram models as one, by pooling what each knows of each context.

A model divides a context's probability between its own n-grams and the shorter context. Here it casts
votes for both, and the merged model divides by the summed votes:

    P(w | h) = (sum of own_s(h) * F_s(w | h) + sum of shorter_s(h) * P(w | shorter h)) / all votes

F_s is the distribution over the words that source s lists after h. Its votes grow with its evidence for
h, so a source counts where it knows much and keeps out of the way elsewhere. The shorter context is the
merged one, and thus the result is exactly a back-off model.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from fewgram.arrays import Doubles, Floats, Ints
from fewgram.ngram.classes import LANGUAGE_SIZE
from fewgram.ngram.model import NgramModel
from fewgram.ngram.recursion import Form, Shares, recurse
from fewgram.ngram.trie import Trie, build_trie
from fewgram.ngram.workspace import MEMORY
from fewgram.text.vocabulary import END, START, UNKNOWN, Vocabulary

FEATURES = 4
_LEAST = 1e-4


class Evidence:
    """What one model says, and how well it knows each context. It needs no counts, so ARPA will do."""

    def __init__(self, model: NgramModel) -> None:
        self.model, trie = model, model.trie
        states = len(trie.first_arc) - 1
        parent = np.append(0, trie.parents(slice(0, states)))
        probability = np.exp(model.automaton.logprob, dtype=np.float64)
        lower = probability[trie.link] * np.exp(model.automaton.backoff)[parent]
        lower[trie.levels[1]] = np.delete(probability[trie.levels[1]], START).min()
        own = np.maximum(probability - lower, 0)
        own[0] = own[1 + START] = 0
        self.mass = np.bincount(parent, own, states)
        """For each context, the probability that does not come from backing off."""
        self.share = own / np.maximum(self.mass, 1e-300)[parent]
        """For each n-gram, its part of that."""
        self._collision = np.bincount(parent, self.share**2, states)
        self._frequency = frequencies(trie, probability)

    def features(self, states: Ints) -> Doubles:
        """A row for each context: 1, the log odds against backing off, its variety, and its frequency."""
        mass = self.mass[states].clip(_LEAST, 1 - _LEAST)
        variety = -np.log(np.maximum(self._collision[states], 1e-9))
        frequency = np.log(np.maximum(self._frequency[states], 1e-15))
        return np.column_stack([np.ones(len(states)), np.log(mass / (1 - mass)), variety, frequency])


def frequencies(trie: Trie, probability: Doubles) -> Doubles:
    """How often each n-gram occurs per word of speech, by the chain rule."""
    frequency = probability.copy()
    frequency[0], frequency[1 + START] = 1, probability[1 + END]
    for states, arcs in pairwise(trie.levels[1:]):
        frequency[arcs] *= frequency[trie.parents(states)]
    return frequency


def merge(sources: Sequence[Evidence], weights: Doubles, language: str | None) -> tuple[NgramModel, Doubles]:
    """The merged model, and the share of its predictions that each source makes.

    `weights[source, length of context]` turns features into the logs of the two votes.
    """
    vocabulary, trie, numbers = _union([source.model for source in sources])
    states = len(trie.first_arc) - 1
    kept, own_votes, shorter_votes = np.zeros(len(trie), np.float32), [], np.zeros(states)
    for source, weight, number in zip(sources, weights, numbers, strict=True):
        own, shorter = _votes(source, weight)
        kept[number[1:]] += own[source.model.trie.parents(slice(0, len(own)))] * source.share[1:]
        shorter_votes[number[: len(own)]] += shorter
        own_votes.append(own)
    all_votes = shorter_votes + np.bincount(trie.parents(slice(0, states)), kept[1:], states)
    # The recursion sums what a context's n-grams free, so the first of them may as well free it all.
    freed, voted = np.zeros_like(kept), shorter_votes > 0
    freed[trie.first_arc[:-1][voted]] = shorter_votes[voted]

    def shares_of(_length: int, arcs: slice) -> Shares:
        return Shares(kept[arcs], freed[arcs], rescue=_LEAST)

    logprob = np.zeros_like(kept)
    backoff = recurse(trie, logprob, shares_of, Form.INTERPOLATED, _any_word(len(vocabulary)), MEMORY)
    model = NgramModel(vocabulary, trie, logprob, backoff, language)
    per_vote = _consulted(model) / np.maximum(all_votes, 1e-300)
    used = np.array(
        [own @ per_vote[number[: len(own)]] for own, number in zip(own_votes, numbers, strict=True)]
    )
    return model, used / used.sum()


def _union(models: Sequence[NgramModel]) -> tuple[Vocabulary, Trie, list[Ints]]:
    vocabulary = Vocabulary.from_words(word for model in models for word in model.vocabulary.words)
    tables: list[list[Ints]] = [[] for _ in range(max(model.order for model in models))]
    for model in models:
        renumber = vocabulary.encode(model.vocabulary.words)
        for table, ngrams in zip(tables, model.trie.ngrams(), strict=False):
            table.append(renumber[ngrams])
    trie, numbers = build_trie(len(vocabulary), [np.concatenate(table) for table in tables])
    result = []
    for model in models:
        own = [np.zeros(1, np.int32)]
        for index, size in enumerate(model.sizes):
            own.append(numbers[index][:size])
            numbers[index] = numbers[index][size:]
        result.append(np.concatenate(own))
    return vocabulary, trie, result


def _votes(source: Evidence, weights: Doubles) -> Doubles:
    """For each of the source's contexts, the votes for its own n-grams and for the shorter context."""
    votes = np.zeros((2, len(source.mass)))
    for level, weight in zip(source.model.trie.levels[:-1], weights, strict=False):
        states = level.start + np.flatnonzero(source.mass[level]).astype(np.int32)
        votes[:, states] = np.exp(weight @ source.features(states).T)
    return votes


def _any_word(words: int) -> Floats:
    """Below the unigrams, each word of the language is equally likely, and `<unk>` has all unlisted ones."""
    base = np.full(words, 1 / max(LANGUAGE_SIZE, 2 * words))
    base[START] = 0
    base[UNKNOWN] += 1 - base.sum()
    return base.astype(np.float32)


def _consulted(model: NgramModel) -> Doubles:
    """Roughly how often a prediction gets as far as each context, by starting or backing off there."""
    trie, backoff = model.trie, np.exp(model.automaton.backoff)
    frequency = frequencies(trie, np.exp(model.automaton.logprob, dtype=np.float64))[: len(backoff)]
    reached = frequency.copy()
    for level in reversed(trie.levels[1:-1]):
        answered = frequency[level] - reached[level] * backoff[level]
        reached = np.maximum(reached - np.bincount(trie.link[level], answered, len(reached)), 0)
    return reached
