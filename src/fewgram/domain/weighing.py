"""How far each source is trusted: the usual weights, and those that held-out sentences prefer."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal

import numpy as np

from fewgram.arrays import Doubles
from fewgram.ngram.voting import HeldOut

Role = Literal["grammar", "text", "generalized", "background", "sampled"]
Fold = tuple[list[str], list[str]]
"""Sentences to learn from, and sentences to hold out."""

# For the empty context and for the longer ones: the weights of a source's votes for its own n-grams and
# for the shorter context, on each of `Evidence.features`. benchmarks/usual_weights.py fits them.
_USUAL = {
    "grammar": [[(0.0, 0, 0), (0.73, 0, 0)], [(0.06, 0.11, 0.41), (0.76, -0.12, 0.24)]],
    "text": [[(0.19, 0.92, 0), (0.67, 0, 0)], [(0.29, 1.07, 0.53), (0.56, 0.33, 0.22)]],
    "generalized": [[(0.45, 0.4, 0), (-0.47, 0, 0)], [(-0.19, 0.61, 0.25), (0.0, -0.16, 0.26)]],
    "background": [[(-1.04, 0, 0), (-0.54, 0, 0)], [(-1.38, 0.34, 0.44), (-0.11, -0.53, 0.21)]],
    "sampled": [[(1.13, 0.09, 0), (-0.83, 0, 0)], [(-0.11, 0.59, 0.34), (0.55, -0.56, 0.18)]],
}
_SPREAD = np.array([0.5, 0.15, 0.15])
"""How far the weight of each feature is expected to lie from the usual one."""
_MOST_STEPS = 25

_FOLDS = 5
_WORDS_IN_A_FOLD = 3000
_FLATTERY = 0.5
"""By how much, as a log, cross-validation overrates real sentences for use in new conversations."""


def usual_weights(roles: Sequence[Role], order: int, *, common_words: bool = True) -> Doubles:
    """The weights that `merge` takes. Sources of one role share the votes of one."""
    weights = np.zeros((len(roles), order, 2, len(_SPREAD)))
    for weight, role in zip(weights, roles, strict=True):
        weight[0], weight[1:] = np.array(_USUAL[role])
        weight[:, :, 0] -= np.log(roles.count(role))
    if not common_words and "background" in roles:
        # The background's unigrams take over most of the votes that would go to the common words.
        weights[:, 0, 1, 0] -= 2
        weights[np.isin(roles, "background"), 0, 0, 0] += 2
    return weights


def for_new_talk(weights: Doubles, roles: Sequence[Role]) -> Doubles:
    """Correct cross-validated weights. Sentences held out share speakers and topics with the rest."""
    corrected = weights.copy()
    corrected[np.isin(roles, ("text", "generalized")), :, 0, 0] -= _FLATTERY
    return corrected


def folds(sentences: list[str], dev: list[str] | None) -> Iterator[Fold]:
    """One fold that holds out `dev`, or else those of cross-validation.

    Neighbours are held out together, since those of one conversation are more alike than new ones will be.
    """
    if dev is not None:
        yield sentences, _first_words(dev, _FOLDS * _WORDS_IN_A_FOLD)
    elif len(sentences) > 1:
        bounds = sorted({len(sentences) * fold // _FOLDS for fold in range(_FOLDS + 1)})
        for start, stop in pairwise(bounds):
            held_out = _first_words(sentences[start:stop], _WORDS_IN_A_FOLD)
            yield sentences[:start] + sentences[start + len(held_out) :], held_out


def _first_words(sentences: list[str], most: int) -> list[str]:
    taken = []
    for sentence in sentences:
        words = sentence.split()[:most]
        taken.append(" ".join(words))
        most -= len(words)
        if not most:
            break
    return taken


def perplexity(held_out: Sequence[HeldOut], weights: Doubles) -> float:
    likelihood = sum(fold.likelihood(weights)[0] for fold in held_out)
    return float(np.exp(-likelihood / sum(fold.lattice.words for fold in held_out)))


def fit(held_out: Sequence[HeldOut], usual: Doubles) -> Doubles:
    """The likeliest weights under a normal prior around the `usual` ones, so few sentences change little.

    Beside its own step, each length of context takes one that it shares with the others.
    """
    from scipy.optimize import minimize

    sources, order, *votes_and_features = usual.shape

    def weights_at(point: Doubles) -> Doubles:
        steps = point.reshape(sources, 1 + order, *votes_and_features)
        weights: Doubles = usual + (steps[:, :1] + steps[:, 1:] / 2) * _SPREAD
        return weights

    def cost(point: Doubles) -> tuple[float, Doubles]:
        likelihoods, gradients = zip(*(fold.likelihood(weights_at(point)) for fold in held_out), strict=True)
        gradient = np.sum(gradients, axis=0) * _SPREAD
        slope = np.concatenate([gradient.sum(axis=1, keepdims=True), gradient / 2], axis=1)
        return float(point @ point / 2 - sum(likelihoods)), point - slope.ravel()

    start = np.zeros(usual.size // order * (1 + order))
    return weights_at(minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxiter": _MOST_STEPS}).x)
