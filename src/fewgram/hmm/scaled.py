"""Forward and backward on scaled probabilities (Rabiner 1989), which needs no log or exponential for an arc.

Probabilities can underflow where their logs cannot. Wherever that could matter, these give up.
"""

from math import inf, log, nan
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Doubles, Ints
from fewgram.hmm.chain import MarkovChain
from fewgram.hmm.kernels import Indices, Trellis, larger
from fewgram.hmm.lanes import LANES, sum_of_products
from fewgram.hmm.vectormath import exp_in_place
from fewgram.jit import kernel, subkernel

_RESCALE_BELOW, _RESCALE_ABOVE = 1e-20, 1e3
# Underflow loses less than 1e-304, which even divided by the least safe total is nothing in a safe arrival.
_SAFE_TOTAL, _SAFE_ARRIVAL = 1e-100, 1e-180


class Filtered(NamedTuple):
    """The forward pass. Its matrices are those of the last block, frames by states."""

    logprob: float
    arrivals: Doubles
    """What the arcs bring to each state."""
    factors: Doubles
    """The likelihoods, scaled so that their products with the arrivals stay in range."""
    ending: Doubles
    """Each state's probability of ending, over that of all the frames."""


def filtered(chain: MarkovChain, scores: Doubles, columns: Ints, block: int) -> Filtered | None:
    if not len(chain.trellis.probabilities):
        return None
    arriving, logprob = _padded(np.exp(chain.log_start)), 0.0
    for first in range(0, len(scores), block):
        factors, shift = _likelihoods(scores[first : first + block], columns)
        arrivals = np.empty_like(factors)
        logprob += shift + _propagate(chain.trellis, arriving, factors, arrivals, first, False)
        if np.isnan(logprob):
            return None
    end = np.exp(chain.log_end)
    total = (arrivals[-1] * factors[-1]) @ end
    return Filtered(logprob + log(total), arrivals, factors, end / total) if total > _SAFE_ARRIVAL else None


def smoothed(chain: MarkovChain, whole: Filtered) -> tuple[Doubles, Doubles]:
    """The posteriors, and each arc's expected uses. This overwrites `whole`, which must be one block."""
    _, past, future, ending = whole
    posteriors = np.empty_like(past)
    _propagate(chain.reverse.trellis, _padded(ending), future, posteriors, 0, True)
    past *= future
    future *= posteriors
    posteriors *= past
    if len(chain.trellis.probability_strips):
        pairs = (past[:-1].T @ future[1:])[chain.sources, chain.targets]
    else:
        pairs = _sum_pairs(past, future, chain.trellis.sources, chain.targets.view(np.uint32))
    return posteriors, pairs * chain.trellis.probabilities


def _padded(row: Doubles) -> Doubles:
    return np.concatenate([row, np.zeros(LANES)])


@kernel
def _likelihoods(scores: Doubles, columns: Ints) -> tuple[Doubles, float]:
    """Relative to each frame's best, and the sum of the best scores."""
    factors, shift = np.empty((len(scores), len(columns))), 0.0
    for frame in range(len(scores)):
        peak = -inf
        for state in range(len(columns)):
            peak = larger(scores[frame, np.uint32(columns[state])], peak)
        for state in range(len(columns)):
            factors[frame, state] = scores[frame, np.uint32(columns[state])] - peak
        shift += peak
    exp_in_place(factors.reshape(-1))
    return factors, shift


@kernel
def _propagate(
    trellis: Trellis, arriving: Doubles, factors: Doubles, arrivals: Doubles, done: int, backwards: bool
) -> float:
    """Go through the frames, after `done` others. Returns the log of all that `factors` were divided by.

    The forward pass's factors keep the backward pass in range too. NaN means that underflow could matter.
    """
    leaving, divided = np.empty(factors.shape[1]), 0.0
    for step in range(len(factors)):
        frame, total, least = np.uint64(len(factors) - 1 - step if backwards else step), 0.0, inf
        for state in range(len(leaving)):
            arrivals[frame, state] = arrived = arriving[state]
            leaving[state] = left = arrived * factors[frame, state]
            total, least = total + left, arrived if arrived < least else least
        if not backwards:
            if total < _SAFE_TOTAL or (least < _SAFE_ARRIVAL and done + step > 0):
                return nan
            if not _RESCALE_BELOW < total < _RESCALE_ABOVE:
                divided += log(total)
                for state in range(len(leaving)):
                    leaving[state] /= total
                    factors[frame, state] /= total
        for strip in range(len(trellis.probability_strips)):
            sum_of_products(leaving, trellis.probability_strips, strip, arriving)
        if not len(trellis.probability_strips):
            _spread_by_arcs(trellis, leaving, arriving)
    return divided


@subkernel
def _spread_by_arcs(trellis: Trellis, leaving: Doubles, arriving: Doubles) -> None:
    for target in range(len(leaving)):
        total = 0.0
        for arc in range(trellis.first[target], trellis.first[target + 1]):
            total += leaving[trellis.sources[arc]] * trellis.probabilities[arc]
        arriving[target] = total


@kernel
def _sum_pairs(past: Doubles, future: Doubles, sources: Indices, targets: Indices) -> Doubles:
    pairs = np.zeros(len(sources))
    for frame in range(len(past) - 1):
        for arc in range(len(pairs)):
            pairs[arc] += past[frame, sources[arc]] * future[frame + 1, targets[arc]]
    return pairs
