"""How far each source is trusted: the usual weights, and those that held-out sentences prefer."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal

import numpy as np

from fewgram.arrays import Doubles
from fewgram.ngram.voting import HeldOut

Role = Literal["grammar", "text", "generalized", "background"]

# For the empty context and for the longer ones: the weights of a source's votes for its own n-grams and
# for the shorter context, on each of `Evidence.features`.
_USUAL = {
    "grammar": [[(-0.8, 0, 0), (-1, 0, 0)], [(-0.3, 0.1, 0.45), (0.3, -0.15, 0.3)]],
    "text": [[(-0.6, 0.9, 0), (-1, 0, 0)], [(-0.3, 1.1, 0.5), (-0.6, 0, 0.35)]],
    "generalized": [[(-1.7, 0.3, 0), (-2, 0, 0)], [(-0.7, 0.6, 0.1), (-0.7, -0.35, 0.15)]],
    "background": [[(-1.9, 0, 0), (-2, 0, 0)], [(-1.9, 0.35, 0.4), (-0.6, -0.5, 0.2)]],
}
_SPREAD = np.array([0.5, 0.15, 0.15])
"""How far the weight of each feature is expected to lie from the usual one."""
_MOST_STEPS = 25

_FOLDS = 5
_WORDS_IN_A_FOLD = 3000


def usual_weights(roles: Sequence[Role], order: int) -> Doubles:
    """The weights that `merge` takes. Sources of one role share the votes of one."""
    weights = np.zeros((len(roles), order, 2, len(_SPREAD)))
    for weight, role in zip(weights, roles, strict=True):
        weight[0], weight[1:] = _USUAL[role]
        weight[:, :, 0] -= np.log(roles.count(role))
    return weights


def folds(sentences: list[str], dev: list[str] | None) -> Iterator[tuple[list[str], list[str]]]:
    """Pairs of sentences to learn from and sentences to hold out.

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
        return usual + (steps[:, :1] + steps[:, 1:] / 2) * _SPREAD

    def cost(point: Doubles) -> tuple[float, Doubles]:
        likelihoods, gradients = zip(*(fold.likelihood(weights_at(point)) for fold in held_out), strict=True)
        gradient = np.sum(gradients, axis=0) * _SPREAD
        slope = np.concatenate([gradient.sum(axis=1, keepdims=True), gradient / 2], axis=1)
        return point @ point / 2 - sum(likelihoods), point - slope.ravel()

    start = np.zeros(usual.size // order * (1 + order))
    return weights_at(minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxiter": _MOST_STEPS}).x)
