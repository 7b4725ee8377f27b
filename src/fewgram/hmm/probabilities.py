"""What chains and emissions share about probabilities."""

import numpy as np
from numpy.typing import ArrayLike

from fewgram.arrays import Doubles
from fewgram.errors import InputError

Seed = int | np.random.Generator | None

_TOLERANCE = 1e-5


def log(probabilities: ArrayLike) -> Doubles:
    """The natural log, with exactly -inf for zero."""
    with np.errstate(divide="ignore"):
        logs: Doubles = np.log(np.asarray(probabilities, np.float64))
    return logs


def check_distributions(probabilities: ArrayLike, name: str) -> Doubles:
    """A copy of `probabilities`, which must sum to one: all of them, or those of each state's row."""
    values = np.array(probabilities, np.float64, ndmin=1)
    if (values < 0).any():
        raise InputError(f"one of {name} is negative")
    sums = np.atleast_1d(values.sum(axis=-1))
    for state in np.flatnonzero(~(abs(sums - 1) < _TOLERANCE)):
        whose = f" of state {state}" if values.ndim > 1 else ""
        raise InputError(f"{name}{whose} sum to {sums.flat[state]:g}, not to 1")
    return values
