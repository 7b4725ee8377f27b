"""Exponentials and logs of whole arrays, in loops that the compiler turns into vector instructions.

The C library's take one number at a time, as do NumPy's for doubles on most processors.
"""

import math
from typing import Any, cast

import numpy as np

from fewgram.arrays import Doubles
from fewgram.jit import Function, subkernel

_UNDERFLOW = -708.0
"""The exponential of anything less is taken as zero."""

_EXP_SERIES = np.array([1 / math.factorial(power) for power in reversed(range(13))])
_ATANH_SERIES = np.array([1 / power for power in reversed(range(1, 20, 2))])
# The first part has few bits, so its multiples are exact.
_LN2, _LN2_HIGH, _LN2_LOW = math.log(2), 0.693145751953125, 1.4286068203094173e-06
_FRACTION_BITS, _BIAS = 52, 1023
# A small whole number that is added to this stands in the low bits of the sum.
_ROUNDER = 1.5 * 2**_FRACTION_BITS
_ROUNDER_BITS, _ONE_BITS, _ROOT_HALF_BITS = np.array([_ROUNDER, 1, 0.5**0.5]).view(np.int64).tolist()


def _fused(step: Function) -> Function:
    """Let a `subkernel` multiply and add in one instruction."""
    cast(Any, step).targetoptions["fastmath"] = {"contract"}
    return step


@_fused
@subkernel
def exp_in_place(values: Doubles) -> None:
    """For values up to 709. NaN, the gap between two impossible scores, gives zero."""
    for index in range(len(values)):
        value = values[index]
        rounded = value * (1 / _LN2) + _ROUNDER
        exponent = rounded - _ROUNDER
        rest = value - exponent * _LN2_HIGH - exponent * _LN2_LOW
        series = _EXP_SERIES[0]
        for term in range(1, len(_EXP_SERIES)):
            series = series * rest + _EXP_SERIES[term]
        power_of_two = np.int64((np.float64(rounded).view(np.int64) + _BIAS) << _FRACTION_BITS).view(
            np.float64
        )
        values[index] = series * power_of_two if value > _UNDERFLOW else 0.0


@_fused
@subkernel
def log_in_place(values: Doubles) -> None:
    """For zero, and finite values from 1e-307."""
    for index in range(len(values)):
        value = values[index]
        # The value is a power of two times a number between the roots of a half and of two.
        bits = np.float64(value).view(np.int64) + (_ONE_BITS - _ROOT_HALF_BITS)
        biased = np.int64(np.uint64(bits) >> np.uint64(_FRACTION_BITS))
        exponent = np.int64(biased + _ROUNDER_BITS).view(np.float64) - (_ROUNDER + _BIAS)
        rest = np.int64((bits & (2**_FRACTION_BITS - 1)) + _ROOT_HALF_BITS).view(np.float64)
        ratio = (rest - 1) / (rest + 1)
        series = _ATANH_SERIES[0]
        for term in range(1, len(_ATANH_SERIES)):
            series = series * (ratio * ratio) + _ATANH_SERIES[term]
        values[index] = exponent * _LN2 + 2 * ratio * series if value > 0 else -math.inf
