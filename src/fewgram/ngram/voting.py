"""Fitting the weights of `merging` to held-out sentences, without making the merged model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Doubles, Ints, Longs
from fewgram.ngram.classes import LANGUAGE_SIZE
from fewgram.ngram.finding import ABSENT
from fewgram.ngram.merging import FEATURES, Evidence


class Reading(NamedTuple):
    """One way to take a sentence as words and class tokens."""

    tokens: list[str]
    logprob: float = 0.0
    """Of its phrases, given their lists."""


class Fold(NamedTuple):
    """Sentences, each with its readings, and sources that have not seen them."""

    sources: Sequence[Evidence]
    sentences: Sequence[Sequence[Reading]]


class _Ballots(NamedTuple):
    """The tokens whose context of one length one source knows."""

    token: Longs
    features: Doubles
    share: Doubles


class HeldOut:
    """The likelihood of held-out sentences under the merged model, as a function of its weights."""

    def __init__(self, folds: Sequence[Fold], order: int) -> None:
        sentences = [sentence for fold in folds for sentence in fold.sentences]
        readings = [reading for sentence in sentences for reading in sentence]
        self.words = sum(len(sentence[0].tokens) + 1 for sentence in sentences)
        """With sentence ends, by each sentence's first reading."""
        self._phrases = np.array([reading.logprob for reading in readings])
        self._sentence = np.repeat(np.arange(len(sentences)), list(map(len, sentences)))
        self._reading = np.repeat(np.arange(len(readings)), [len(each.tokens) + 1 for each in readings])
        by_fold, offset = [], 0
        for fold in folds:
            marked = [("<s>", *each.tokens, "</s>") for sentence in fold.sentences for each in sentence]
            tokens = [token for reading in marked for token in reading]
            by_fold.append([_ballots(source, tokens, order, offset) for source in fold.sources])
            offset += len(tokens) - len(marked)
        self._ballots = [
            [
                _Ballots(*map(np.concatenate, zip(*(fold[length] for fold in source), strict=True)))
                for source in zip(*by_fold, strict=True)
            ]
            for length in range(order)
        ]

    def perplexity(self, weights: Doubles) -> float:
        return float(np.exp(-self.likelihood(weights)[0] / self.words))

    def likelihood(self, weights: Doubles) -> tuple[float, Doubles]:
        """The log likelihood and its gradient."""
        probability = [np.full(len(self._reading), 1 / LANGUAGE_SIZE)]
        counted = []
        for length, sources in enumerate(self._ballots):
            own, total, shorter = np.zeros((3, len(self._reading)))
            votes = [np.exp(weights[s, length] @ each.features.T) for s, each in enumerate(sources)]
            for each, (for_own, for_shorter) in zip(sources, votes, strict=True):
                own[each.token] += for_own * each.share
                total[each.token] += for_own + for_shorter
                shorter[each.token] += for_shorter
            shorter[total == 0] = total[total == 0] = 1
            probability.append((own + shorter * probability[-1]) / total)
            counted.append((votes, total, shorter))
        of_reading = self._phrases + np.bincount(self._reading, np.log(probability[-1]))
        of_sentence = np.logaddexp.reduceat(of_reading, np.flatnonzero(np.diff(self._sentence, prepend=-1)))

        slope = np.exp(of_reading - of_sentence[self._sentence])[self._reading] / probability[-1]
        gradient = np.zeros_like(weights)
        for length, (votes, total, shorter) in reversed(list(enumerate(counted))):
            slope /= total
            for source, each in enumerate(self._ballots[length]):
                lower, mean = probability[length][each.token], probability[length + 1][each.token]
                gain = np.array([each.share - mean, lower - mean]) * slope[each.token]
                gradient[source, length] = (votes[source] * gain) @ each.features
            slope *= shorter
        return float(of_sentence.sum()), gradient


def _ballots(source: Evidence, tokens: list[str], order: int, offset: int) -> list[_Ballots]:
    """For each length of context. Tokens are numbered from `offset`, without the `<s>`s."""
    trie, ids = source.model.trie, source.model.vocabulary.ids
    words = np.array([ids.get(token, ABSENT) for token in tokens], np.int32)
    predicted, known = np.flatnonzero(words != ids["<s>"]), np.flatnonzero(words != ABSENT)
    context: Ints = np.zeros(len(words), np.int32)
    result = []
    for _ in range(order):
        arc = np.full(len(words), ABSENT, np.int32)
        arc[known] = trie.find(context[known], words[known])
        state = context[predicted]
        token = np.flatnonzero((state != ABSENT) & (state < len(source.mass)))
        token = token[source.mass[state[token]] > 0]
        found = arc[predicted[token]]
        share = np.where(found == ABSENT, 0, source.share[found])
        result.append(_Ballots(offset + token, source.features(state[token]), share))
        context = np.roll(arc, 1)
    return result


def fit(held_out: HeldOut, usual: Doubles) -> Doubles:
    """The likeliest weights, under a normal prior around the `usual` ones."""
    from scipy.optimize import minimize

    def cost(steps: Doubles) -> tuple[float, Doubles]:
        likelihood, gradient = held_out.likelihood(usual + steps.reshape(usual.shape) * spread)
        return steps @ steps / 2 - likelihood, steps - (gradient * spread).ravel()

    spread = np.array([0.5, 0.1, 0.1, 0.03])[:FEATURES]
    best = minimize(cost, np.zeros(usual.size), jac=True, method="L-BFGS-B", options={"maxiter": 40})
    return usual + best.x.reshape(usual.shape) * spread
