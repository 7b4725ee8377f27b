"""What a hidden Markov model needs from the model of its observations."""

from collections.abc import Sequence
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fewgram.arrays import Doubles, Ints
from fewgram.errors import InputError
from fewgram.hmm.probabilities import Seed
from fewgram.modelfile import Stored
from fewgram.threads import in_threads

Observations = NDArray[Any]
"""A sequence, whose first axis is time."""


class Emissions(Protocol):
    def __len__(self) -> int:
        """The number of states."""

    def scores(self, observations: ArrayLike) -> Doubles:
        """Log likelihoods, frames by states."""

    def to_stored(self) -> Stored: ...


class GenerativeEmissions(Emissions, Protocol):
    """Emissions that can be sampled, and trained by expectation maximisation."""

    def select(self, states: Sequence[int] | Ints) -> Self:
        """The emissions of these states alone. A state may be repeated."""

    def statistics(self, observations: ArrayLike, posteriors: Doubles) -> Doubles:
        """Sums over the frames, which add up across sequences. Rows are in the order of the states."""

    def reestimated(self, statistics: Doubles) -> Self:
        """The likeliest emissions for `statistics`. States without frames stay as they are."""

    def sample(self, states: Ints, seed: Seed = None) -> Observations: ...


def path_statistics(emissions: GenerativeEmissions, observations: Observations, states: Ints) -> Doubles:
    """The statistics of frames that each belong to one state."""
    bounds = np.cumsum(np.bincount(states, minlength=len(emissions)))[:-1]
    groups = np.split(np.argsort(states, kind="stable"), bounds)

    def of_state(state: int) -> Doubles:
        frames = observations[groups[state]]
        return emissions.select([state]).statistics(frames, np.ones((len(frames), 1)))

    return np.concatenate(list(in_threads(of_state, range(len(emissions)))))


def as_frames(observations: ArrayLike, features: int | None = None) -> Observations:
    """`observations` as frames by features. A plain sequence of numbers has one feature."""
    frames = np.asarray(observations)
    frames = frames[:, None] if frames.ndim == 1 else frames
    if frames.ndim != 2 or features not in (None, frames.shape[1]):
        raise InputError(
            f"observations must be frames by {features or 'any number of'} features, not {frames.shape}"
        )
    return frames


def check_finite(values: Observations) -> None:
    if not np.isfinite(values).all():
        raise InputError("the observations hold a NaN or an infinite number")
