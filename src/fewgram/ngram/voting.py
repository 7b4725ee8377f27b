"""What `merging` would make of held-out sentences, found without making the merged model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Doubles, Longs
from fewgram.ngram.finding import ABSENT
from fewgram.ngram.lattice import Lattice
from fewgram.ngram.merging import Evidence, base_probabilities
from fewgram.ngram.model import NgramModel


class _Ballots(NamedTuple):
    """The arcs of a lattice whose context of one length one source knows."""

    arc: Longs
    features: Doubles
    share: Doubles


class HeldOut:
    """The likelihood of some sentences under the merged model, as a function of its weights."""

    def __init__(self, lattice: Lattice, sources: Sequence[Evidence], base: NgramModel) -> None:
        self.lattice = lattice
        self._base = base_probabilities(base, lattice.vocabulary)[lattice.ngrams[:, -1]]
        self._ballots = list(zip(*(_ballots(lattice, source) for source in sources), strict=True))

    def likelihood(self, weights: Doubles) -> tuple[float, Doubles]:
        """The log likelihood and its gradient."""
        arcs = len(self.lattice.ngrams)
        probability = [self._base]
        counted = []
        for length, sources in enumerate(self._ballots):
            own, total, shorter = np.zeros((3, arcs))
            votes = [np.exp(weights[s, length] @ each.features.T) for s, each in enumerate(sources)]
            for each, (for_own, for_shorter) in zip(sources, votes, strict=True):
                own[each.arc] += for_own * each.share
                total[each.arc] += for_own + for_shorter
                shorter[each.arc] += for_shorter
            unknown = total == 0
            shorter[unknown] = total[unknown] = 1
            probability.append((own + shorter * probability[-1]) / total)
            counted.append((votes, total, shorter))
        likelihood, posterior = self.lattice.posteriors(np.log(probability[-1]))

        slope, gradient = posterior / probability[-1], np.zeros_like(weights)
        for length, (votes, total, shorter) in reversed(list(enumerate(counted))):
            slope /= total
            for source, each in enumerate(self._ballots[length]):
                lower, mean = probability[length][each.arc], probability[length + 1][each.arc]
                gain = np.array([each.share - mean, lower - mean]) * slope[each.arc]
                gradient[source, length] = (votes[source] * gain) @ each.features
            slope *= shorter
        return likelihood, gradient


def _ballots(lattice: Lattice, source: Evidence) -> list[_Ballots]:
    """For each length of context."""
    trie, ids = source.model.trie, source.model.vocabulary.ids
    rows = np.array([ids.get(token, ABSENT) for token in lattice.vocabulary.words], np.int32)[lattice.ngrams]
    result = []
    for length in range(rows.shape[1]):
        arc = np.flatnonzero((rows[:, -1 - length : -1] != ABSENT).all(axis=1))
        state = trie.walk(rows[arc, -1 - length : -1])
        is_known = (state != ABSENT) & (state < len(source.mass))
        is_known[is_known] = source.mass[state[is_known]] > 0
        arc, state = arc[is_known], state[is_known]
        word, share = rows[arc, -1], np.zeros(len(arc))
        found = trie.find(state[word != ABSENT], word[word != ABSENT])
        share[word != ABSENT] = np.where(found == ABSENT, 0, source.share[found])
        result.append(_Ballots(arc, source.features(state), share))
    return result
