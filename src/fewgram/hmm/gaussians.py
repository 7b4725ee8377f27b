"""Mixtures of Gaussians with diagonal covariances."""

import logging
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from math import inf
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fewgram.arrays import Doubles, Ints, Longs
from fewgram.errors import InputError
from fewgram.hmm.emissions import as_frames, check_finite
from fewgram.hmm.kernels import larger
from fewgram.hmm.probabilities import Seed, check_distributions, log
from fewgram.hmm.vectormath import exp_in_place, log_in_place
from fewgram.jit import kernel, subkernel
from fewgram.modelfile import Stored

_BLOCK_CELLS, _FEWEST_BLOCK_FRAMES = 1 << 15, 128
_SPLIT_DEVIATIONS = 0.2
_DEFAULT_FLOOR = 1e-6
_FEWEST_FRAMES = 1e-250


class GaussianMixtures:
    """A mixture for each state. `means`, `variances` and `weights` have a row for each component."""

    def __init__(
        self,
        means: ArrayLike,
        variances: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        floor: ArrayLike | None = None,
        sizes: ArrayLike | None = None,
    ) -> None:
        """`means` is states by features, or states by components by features.

        Mixtures of unequal `sizes` list all their components in one matrix. Training keeps
        variances above `floor`, by default a millionth of each feature's smallest variance.
        """
        means = np.array(means, np.float64)
        if means.ndim not in (2, 3) or not means.size or not np.isfinite(means).all():
            raise InputError("means must be finite: states by features, or states by components by features")
        self.means: Doubles = means.reshape(-1, means.shape[-1])
        self.variances: Doubles = _stretched(variances, means.shape, "variances").reshape(self.means.shape)
        floor = _DEFAULT_FLOOR * self.variances.min(axis=0) if floor is None else floor
        self.floor: Doubles = _stretched(floor, means.shape[-1:], "floor")
        if not (np.isfinite(self.variances).all() and (self.variances > 0).all() and (self.floor > 0).all()):
            raise InputError("variances and their floor must be finite and above zero")
        self.sizes: Longs = np.array(
            [len(self.means) // len(means)] * len(means) if sizes is None else sizes, np.int64
        ).ravel()
        if not 1 <= self.sizes.min() <= self.sizes.max() <= self.sizes.sum() == len(self.means):
            raise InputError("the sizes of the mixtures must add up to the number of components")
        self.weights: Doubles = np.array(
            1 / self._spread(self.sizes) if weights is None else weights, np.float64
        ).ravel()
        if len(self.weights) != len(self.means) or (self.weights < 0).any():
            raise InputError("each component needs a weight, which may not be negative")
        check_distributions(self._by_state(self.weights)[:, None], "the weights")

    @classmethod
    def flat(cls, observations: ArrayLike, states: int, *, floor: float = 0.01) -> Self:
        """One Gaussian of all the frames for each state. `floor` is a share of their variance."""
        frames = as_frames(observations)
        check_finite(frames)
        variances = frames.var(axis=0, dtype=np.float64)
        constant = np.flatnonzero(frames.min(axis=0) == frames.max(axis=0))
        if len(constant):
            logging.getLogger(__name__).warning(f"These features are constant: {constant.tolist()}")
            variances[constant] = 1
        return cls(
            np.tile(frames.mean(axis=0, dtype=np.float64), (states, 1)), variances, floor=floor * variances
        )

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def _first(self) -> Longs:
        return np.concatenate([[0], np.cumsum(self.sizes)])

    def _by_state(self, values: Doubles) -> Doubles:
        return np.add.reduceat(values, self._first[:-1])

    def _spread(self, values: ArrayLike) -> Doubles:
        return np.repeat(np.asarray(values, np.float64), self.sizes)

    @cached_property
    def _centre(self) -> Doubles:
        """Frames are measured from here, so that squares of large values do not swamp variances."""
        centre: Doubles = self.weights @ self.means / len(self)
        return centre

    @cached_property
    def _coefficients(self) -> Doubles:
        """Each component's weighted log density is linear in 1, a frame, and its square."""
        means = self.means - self._centre
        constant = (
            log(self.weights)
            - (np.log(2 * np.pi * self.variances) + means**2 / self.variances).sum(axis=1) / 2
        )
        return np.column_stack([constant, means / self.variances, -0.5 / self.variances])

    def _powers(self, observations: ArrayLike) -> Iterator[tuple[slice, Doubles]]:
        """Blocks of frames that fit the cache, each frame as 1, its features and their squares."""
        frames = as_frames(observations, self.means.shape[1])
        size = max(_FEWEST_BLOCK_FRAMES, _BLOCK_CELLS // sum(self._coefficients.shape))
        for first in range(0, len(frames), size):
            block = np.require(frames[first : first + size], np.float64, ["C", "W"])
            powers = np.empty((len(block), self._coefficients.shape[1]))
            if not _raise_to_powers(block, self._centre, powers):
                raise InputError("the observations hold a NaN, or a number too large to square")
            yield slice(first, first + size), powers

    # A weight of zero puts -inf into the product, at which BLAS raises a false alarm.
    @np.errstate(invalid="ignore")
    def scores(self, observations: ArrayLike) -> Doubles:
        frames = np.asarray(observations)
        scores, first = np.empty((len(frames), len(self))), self._first
        for block, powers in self._powers(frames):
            if len(self.means) == len(self):
                np.matmul(powers, self._coefficients.T, out=scores[block])
            else:
                _sum_components(self._coefficients @ powers.T, first, scores[block])
        return scores

    def select(self, states: Sequence[int] | Ints) -> Self:
        chosen = copy(self)
        chosen.sizes = self.sizes[states]
        chosen._first = first = np.append(0, chosen.sizes.cumsum())
        components = np.repeat(self._first[states] - first[:-1], chosen.sizes) + np.arange(first[-1])
        chosen.means, chosen.variances = self.means[components], self.variances[components]
        chosen.weights = self.weights[components]
        chosen._centre, chosen._coefficients = self._centre, self._coefficients[components]
        return chosen

    @np.errstate(invalid="ignore")
    def statistics(self, observations: ArrayLike, posteriors: Doubles) -> Doubles:
        """For each component: its frames, their sum, and the sum of their squares."""
        frames, sums, first = np.asarray(observations), np.zeros_like(self._coefficients), self._first
        if posteriors.shape != (len(frames), len(self)):
            raise InputError("posteriors must be frames by states")
        for block, powers in self._powers(frames):
            if len(self.means) == len(self):
                shares = posteriors[block].T
            else:
                shares = self._coefficients @ powers.T
                _share_out(shares, first, np.ascontiguousarray(posteriors[block]))
            sums += shares @ powers
        return sums

    def reestimated(self, statistics: Doubles) -> Self:
        frames = statistics[:, :1]
        used = frames > _FEWEST_FRAMES
        means, squares = np.hsplit(statistics[:, 1:] / np.where(used, frames, 1), 2)
        variances = np.where(used, np.maximum(squares - means**2, self.floor), self.variances)
        totals = self._spread(self._by_state(frames[:, 0]))
        weights = np.divide(frames[:, 0], totals, out=self.weights.copy(), where=totals > _FEWEST_FRAMES)
        means = np.where(used, means + self._centre, self.means)
        return type(self)(means, variances, weights, floor=self.floor, sizes=self.sizes)

    def split(self, sizes: ArrayLike | None = None) -> Self:
        """Grow the mixtures to `sizes`, or to double, by halving the heaviest component again and again."""
        wanted = 2 * self.sizes if sizes is None else np.maximum(self.sizes, sizes)
        components = []
        for first, size, goal in zip(self._first, self.sizes, wanted, strict=False):
            own = [(self.weights[k], self.means[k], self.variances[k]) for k in range(first, first + size)]
            while len(own) < goal:
                own.sort(key=lambda component: component[0])
                weight, mean, variance = own.pop()
                step = _SPLIT_DEVIATIONS * np.sqrt(variance)
                own += [(weight / 2, mean - step, variance), (weight / 2, mean + step, variance)]
            components += own
        weights, means, variances = map(np.array, zip(*components, strict=True))
        return type(self)(means, variances, weights, floor=self.floor, sizes=wanted)

    def sample(self, states: Ints, seed: Seed = None) -> Doubles:
        random, first = np.random.default_rng(seed), self._first
        # Each state's weights sum to one, so those of state s cover the interval from s to s + 1.
        components = np.searchsorted(np.cumsum(self.weights), states + random.random(len(states)), "right")
        components = components.clip(first[states], first[states + 1] - 1)
        return random.normal(self.means[components], np.sqrt(self.variances[components]))

    def to_stored(self) -> Stored:
        names = ("means", "variances", "weights", "floor", "sizes")
        return Stored("gaussian-mixtures", arrays={name: getattr(self, name) for name in names})

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        return cls(**stored.arrays)


def _stretched(values: ArrayLike, shape: tuple[int, ...], name: str) -> Doubles:
    try:
        return np.broadcast_to(values, shape).astype(np.float64, order="C")
    except ValueError as error:
        raise InputError(f"the {name} must be one number, or fit the shape {shape} of the means") from error


@kernel
def _raise_to_powers(frames: Doubles, centre: Doubles, powers: Doubles) -> bool:
    """Returns whether all of them are finite."""
    features, finite = np.uint64(len(centre)), True
    for frame in range(len(frames)):
        powers[frame, 0] = 1.0
        for feature in range(features):
            value, column = frames[frame, feature] - centre[feature], feature + np.uint64(1)
            powers[frame, column], powers[frame, column + features] = value, value * value
            finite &= value * value < inf
    return finite


@subkernel
def _exponentiate(densities: Doubles, peaks: Doubles, totals: Doubles) -> None:
    """Turn one state's log densities, components by frames, into shares of each frame's peak."""
    for frame in range(len(peaks)):
        peaks[frame], totals[frame] = -inf, 0.0
    for component in range(len(densities)):
        for frame in range(len(peaks)):
            peaks[frame] = larger(densities[component, frame], peaks[frame])
    for component in range(len(densities)):
        for frame in range(len(peaks)):
            densities[component, frame] -= peaks[frame]
        exp_in_place(densities[component])
        for frame in range(len(peaks)):
            totals[frame] += densities[component, frame]


@kernel
def _sum_components(densities: Doubles, first: Longs, scores: Doubles) -> None:
    peaks, totals = np.empty(len(scores)), np.empty(len(scores))
    for state in range(len(first) - 1):
        _exponentiate(densities[first[state] : first[state + 1]], peaks, totals)
        log_in_place(totals)
        for frame in range(len(scores)):
            scores[frame, state] = peaks[frame] + totals[frame]


@kernel
def _share_out(densities: Doubles, first: Longs, posteriors: Doubles) -> None:
    """Replace each component's log density by its part of its state's posterior."""
    peaks, totals = np.empty(len(posteriors)), np.empty(len(posteriors))
    for state in range(len(first) - 1):
        own = densities[first[state] : first[state + 1]]
        _exponentiate(own, peaks, totals)
        for frame in range(len(posteriors)):
            totals[frame] = posteriors[frame, state] / larger(totals[frame], 1.0)
        for component in range(len(own)):
            for frame in range(len(posteriors)):
                own[component, frame] *= totals[frame]
