"""Several n-gram models as one, by pooling what each knows of each context.

A model divides a context's probability between its own n-grams and the shorter context. Here it casts
votes for both, and the merged model divides by the summed votes:

    P(w | h) = (sum of own_s(h) * F_s(w | h) + sum of shorter_s(h) * P(w | shorter h)) / all votes

F_s is the distribution over the words that source s lists after h. Its votes grow with its evidence for
h, so a source counts where it knows much and keeps out of the way elsewhere. The shorter context is the
merged one, and thus the result is exactly a back-off model.
"""

import copy
from collections.abc import Sequence
from typing import Self

import numpy as np

from fewgram.arrays import Doubles, Ints
from fewgram.ngram.classes import LANGUAGE_SIZE
from fewgram.ngram.mixing import unite
from fewgram.ngram.model import NgramModel
from fewgram.ngram.pruning import frequencies
from fewgram.ngram.recursion import Form, Shares, recurse
from fewgram.ngram.trie import Trie
from fewgram.text.vocabulary import END, START, UNKNOWN, Vocabulary

_GREATEST_ODDS = 1e4
_TINY = 1e-300


class Evidence:
    """What one model says, and how well it knows each context. It needs no counts, so ARPA will do."""

    def __init__(self, model: NgramModel) -> None:
        self.model, trie = model, model.trie
        self.parent = _parents(trie)
        probability = np.exp(model.automaton.logprob, dtype=np.float64)
        lower = probability[trie.link] * np.exp(model.automaton.backoff)[self.parent]
        # Interpolated unigrams all get what <unk> does. If some get less, <unk> was counted in a text.
        unknown, least = probability[1 + UNKNOWN], probability[1 + END : trie.levels[1].stop].min()
        lower[trie.levels[1]] = unknown if unknown <= least else 0
        own = np.maximum(probability - lower, 0)
        # Some tools' models predict <s>, after </s>.
        own[[0, 1 + UNKNOWN]] = own[trie.word == START] = 0
        self.mass = np.bincount(self.parent, own, len(model.automaton.backoff))
        """For each context, the probability that does not come from backing off."""
        self.share = own / np.maximum(self.mass, _TINY)[self.parent]
        """For each n-gram, its part of that."""
        self._repeat = np.bincount(self.parent, self.share**2, len(self.mass))

    def features(self, states: Ints) -> Doubles:
        """A row for each context: 1, the log odds against backing off, and the entropy of its words."""
        mass = self.mass[states]
        odds = (mass / np.maximum(1 - mass, _TINY)).clip(1 / _GREATEST_ODDS, _GREATEST_ODDS)
        return np.column_stack([np.ones(len(states)), np.log(odds), -np.log(self._repeat[states])])

    def leaning_to(self, others: Sequence["Evidence"]) -> Self:
        """A copy that, in every context, prefers the words that are commoner in `others` than in it.

        This is unigram rescaling (Kneser, Peters and Klakow 1997), which only ever raises a word.
        """
        vocabulary = self.model.vocabulary
        theirs = np.zeros(len(vocabulary))
        for other in others:
            words = vocabulary.encode(other.model.vocabulary.words)
            theirs += np.bincount(words, other.share[other.model.trie.levels[1]], len(theirs)) / len(others)
        ours = np.exp(self.model.automaton.logprob[self.model.trie.levels[1]], dtype=np.float64)
        factor = np.sqrt(1 + theirs / np.maximum(ours, 1 / LANGUAGE_SIZE))
        # An end of sentence counts as just as common in both.
        factor[UNKNOWN], factor[END] = 1, np.sqrt(2)
        share, leaning = self.share * factor[self.model.trie.word], copy.copy(self)
        leaning.share = share / np.maximum(np.bincount(self.parent, share), _TINY)[self.parent]
        return leaning


def merge(
    sources: Sequence[Evidence], base: NgramModel, weights: Doubles, language: str | None
) -> tuple[NgramModel, Doubles]:
    """The merged model, and about what share of its predictions each source and then `base` makes.

    `weights[source, length of context]` turns features into the logs of the two votes. The unigrams of
    `base` lie below the merged ones.
    """
    vocabulary, trie, numbers = unite([*(source.model for source in sources), base])
    parent, states = _parents(trie), len(trie.first_arc) - 1
    kept, shorter_votes, own_votes = np.zeros(len(trie), np.float32), np.zeros(states), []
    for source, weight, number in zip(sources, weights, numbers, strict=False):
        own, shorter = _votes(source, weight)
        kept[number] += own[source.parent] * source.share
        shorter_votes[number[: len(own)]] += shorter
        own_votes.append((own, number[: len(own)]))
    # The recursion sums what a context's n-grams free, so the first of them may as well free it all.
    freed, voted = np.zeros_like(kept), shorter_votes > 0
    freed[trie.first_arc[:-1][voted]] = shorter_votes[voted]

    def shares_of(_length: int, arcs: slice) -> Shares:
        return Shares(kept[arcs], freed[arcs], rescue=1.0)

    lowest = base_probabilities(base, vocabulary)
    lowest[UNKNOWN] += 1 - lowest.sum()
    logprob = np.zeros_like(kept)
    backoff = recurse(trie, logprob, shares_of, Form.INTERPOLATED, lowest.astype(np.float32))
    model = NgramModel(vocabulary, trie, logprob, backoff, language)
    per_vote = _consulted(model) / np.maximum(shorter_votes + np.bincount(parent, kept, states), 1e-30)
    used = [own @ per_vote[number] for own, number in own_votes]
    used.append(shorter_votes[0] * per_vote[0] if sources else 1)
    return model, np.array(used) / sum(used)


def base_probabilities(base: NgramModel, vocabulary: Vocabulary) -> Doubles:
    """What `base` gives each word of `vocabulary`, once its `<unk>` is spread over the whole language."""
    probability = np.exp(base.automaton.logprob[base.trie.levels[1]], dtype=np.float64)
    to_each = probability[UNKNOWN] / max(LANGUAGE_SIZE, 2 * len(vocabulary))
    probability[UNKNOWN] = 0
    result: Doubles = to_each + probability[base.vocabulary.encode(vocabulary.words)]
    result[START] = 0
    return result


def _parents(trie: Trie) -> Ints:
    return np.append(np.int32(0), trie.parents(slice(0, len(trie.first_arc) - 1)))


def _votes(source: Evidence, weights: Doubles) -> Doubles:
    """For each of the source's contexts, the votes for its own n-grams and for the shorter context."""
    votes = np.zeros((2, len(source.mass)))
    for level, weight in zip(source.model.trie.levels[:-1], weights, strict=False):
        states = level.start + np.flatnonzero(source.mass[level]).astype(np.int32)
        votes[:, states] = np.exp(weight @ source.features(states).T)
    return votes


def _consulted(model: NgramModel) -> Doubles:
    """Roughly how often a prediction gets as far as each context, by starting or backing off there."""
    trie, backoff = model.trie, np.exp(model.automaton.backoff)
    frequency = frequencies(trie, np.exp(model.automaton.logprob, dtype=np.float64))[: len(backoff)]
    reached = frequency.copy()
    for level in reversed(trie.levels[1:-1]):
        answered = frequency[level] - reached[level] * backoff[level]
        reached = np.maximum(reached - np.bincount(trie.link[level], answered, len(reached)), 0)
    return reached
