"""The ways of adding up derivations. The chart parser is written once for all of them."""

import math
from typing import NamedTuple

from fewgram.jit import subkernel

_LOG_SUM, _LOG_MAX, _SUM, _MODULAR_SUM = range(4)


class Semiring(NamedTuple):
    kind: int
    zero: float
    one: float
    modulus: float = 0.0


TOTAL = Semiring(_LOG_SUM, -math.inf, 0.0)
"""The log of the summed weights of all derivations."""
BEST = Semiring(_LOG_MAX, -math.inf, 0.0)
COUNT = Semiring(_SUM, 0.0, 1.0)
"""Exact below 2**53."""

MAX_MODULUS = 1 << 26
"""Products of two residues are exact in a double."""


def residues(modulus: int) -> Semiring:
    return Semiring(_MODULAR_SUM, 0.0, 1.0, float(modulus))


@subkernel
def plus(semiring: Semiring, one: float, other: float) -> float:
    if semiring.kind == _SUM:
        return one + other
    if semiring.kind == _MODULAR_SUM:
        return one + other - (semiring.modulus if one + other >= semiring.modulus else 0.0)
    high, low = (one, other) if one > other else (other, one)
    if semiring.kind == _LOG_MAX or low == -math.inf or high == math.inf:
        return high
    return high + math.log1p(math.exp(low - high))


@subkernel
def times(semiring: Semiring, one: float, other: float) -> float:
    if one == semiring.zero or other == semiring.zero:  # Even against an infinity.
        return semiring.zero
    if semiring.kind == _SUM:
        return one * other
    if semiring.kind == _MODULAR_SUM:
        return float(int(one * other) % int(semiring.modulus))
    return one + other
