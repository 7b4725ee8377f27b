"""The smoothers. Each only says how much of a count an n-gram keeps."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from fewgram.arrays import Doubles, Floats
from fewgram.errors import InputError

DEFAULT_SMOOTHER = "modified-kneser-ney"
COUNTS_OF_COUNTS = 10
"""How many of t_1, t_2, ... are gathered, where t_k is the number of n-grams with the count k."""

_FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)
_KATZ_RELIABLE_ABOVE = 5


@dataclass(frozen=True)
class Rule:
    """The parameters of one order."""

    discounts: tuple[float, ...] = ()
    """What counts of 1, 2, ... give up. The last holds for all higher counts."""
    weight: float = 1.0
    """The share of the rest that is kept."""
    per_type: float = 0.0
    """What a context reserves for each distinct word after it."""
    prior: float = 0.0
    """What it reserves in any case."""
    tilt: tuple[float, ...] = ()
    """Weights by which what is kept and freed also depends on the context: see `tilting`."""

    def divide(self, counts: Floats, expected: bool) -> tuple[Floats, Floats]:
        """What each count keeps, and what it frees for the shorter context."""
        freed = _mean_of(self.discounts or (0.0,), counts, expected)
        kept = counts - freed
        if expected:
            kept.clip(0, None, out=kept)
        if self.weight != 1:
            freed += np.float32(1 - self.weight) * kept
            kept *= np.float32(self.weight)
        if self.per_type:
            freed += np.float32(self.per_type) * presence(counts, expected)
        return kept, freed

    def shifted(self, parameter: str | None, shifts: Doubles) -> "Rule":
        """This rule with one parameter moved by `shifts`. However large they are, it stays in range."""
        factors = np.exp(shifts.clip(-20, 20)).tolist()

        def within(value: float, limit: float, factor: float) -> float:
            value = min(value, 0.99 * limit)
            return limit * value * factor / (limit - value + value * factor)

        match parameter:
            case "discounts":
                moves = enumerate(zip(self.discounts, factors, strict=False), 1)
                return replace(self, discounts=tuple(within(d, count, by) for count, (d, by) in moves))
            case "weight":
                return replace(self, weight=within(self.weight, 1, factors[0]))
            case "tilt":
                return replace(self, tilt=tuple(shifts.tolist()))
            case "per_type" | "prior":
                return replace(self, **{parameter: getattr(self, parameter) * factors[0]})
        return self


def presence(counts: Floats, expected: bool) -> Floats:
    """The probability that each n-gram occurs at all."""
    return -np.expm1(-counts) if expected else np.sign(counts)


def _poisson(means: Floats, most: int) -> list[Doubles]:
    """The probabilities of the counts from 1 to `most`."""
    chances = [np.exp(-means, dtype=np.float64)]
    for count in range(1, most + 1):
        chances.append(chances[-1] * means / count)
    return chances[1:]


def _mean_of(table: tuple[float, ...], counts: Floats, expected: bool) -> Floats:
    """`table[count - 1]`, or its mean over an expected count (Zhang and Chiang 2014)."""
    if not expected:
        return np.array([0, *table], np.float32).take(counts.astype(np.intp), mode="clip")
    mean = table[-1] * presence(counts, expected).astype(np.float64)
    for value, chance in zip(table[:-1], _poisson(counts, len(table) - 1), strict=True):
        mean += (value - table[-1]) * chance
    return mean.astype(np.float32)


def counts_of_counts(counts: Floats, expected: bool) -> Doubles:
    """t_k at index k."""
    if expected:
        return np.array([0, *(chance.sum() for chance in _poisson(counts, COUNTS_OF_COUNTS))])
    return np.array([0, *(np.count_nonzero(counts == k) for k in range(1, COUNTS_OF_COUNTS + 1))], float)


def _one_discount(t: Doubles) -> Rule:
    """Ney, Essen and Kneser 1994, from leaving one out: D = t_1 / (t_1 + 2 t_2)."""
    return Rule((t[1] / (t[1] + 2 * t[2]),) if t[1] > 0 and t[2] > 0 else _FALLBACK_DISCOUNTS[:1])


def _three_discounts(t: Doubles) -> Rule:
    """Chen and Goodman 1998, equation 26."""
    if t[1:4].all():
        y = t[1] / (t[1] + 2 * t[2])
        discounts = tuple(k - (k + 1) * y * t[k + 1] / t[k] for k in (1, 2, 3))
        if min(discounts) > 0:
            return Rule(discounts)
    return Rule(_FALLBACK_DISCOUNTS)


def _katz(t: Doubles) -> Rule:
    """Katz 1987. Where a small text makes a discount fall outside its count, fewer are discounted."""
    for most in range(_KATZ_RELIABLE_ABOVE, 1, -1):
        if t[1 : most + 1].all() and (reliable := (most + 1) * t[most + 1] / t[1]) < 1:
            k = np.arange(1, most + 1)
            share_kept = ((k + 1) * t[k + 1] / (k * t[k]) - reliable) / (1 - reliable)
            if ((share_kept > 0) & (share_kept < 1)).all():
                return Rule((*(k * (1 - share_kept)), 0.0))
    return _one_discount(t)


def _good_turing(t: Doubles) -> Rule:
    """c* = (c + 1) t_(c+1) / t_c, from a power law fitted to t once t is too noisy to differ from it.

    The switch is that of Gale and Sampson 1995.
    """
    seen = np.flatnonzero(t)
    slope = np.polyfit(np.log(seen), np.log(t[seen]), 1)[0] if len(seen) > 1 else 0.0
    if slope >= -1:
        return _one_discount(t)
    discounts, noisy = [], False
    for count in range(1, COUNTS_OF_COUNTS):
        estimate = (count + 1) * (1 + 1 / count) ** slope
        if not noisy and t[count] and t[count + 1]:
            turing = (count + 1) * t[count + 1] / t[count]
            deviation = turing * math.sqrt(1 / t[count] + 1 / t[count + 1])
            noisy = abs(turing - estimate) <= 1.96 * deviation or turing >= count
            estimate = estimate if noisy else turing
        else:
            noisy = True
        discounts.append(count - estimate)
    return Rule(tuple(discounts))


class Smoother(NamedTuple):
    rule: Callable[[Doubles], Rule]
    """An order's parameters from its counts of counts."""
    parameter: str | None = None
    """The field of `Rule` that can be given or fitted."""
    lower_counts: Literal["raw", "continuation", "none"] = "raw"
    """What the lower orders count, but for the n-grams that begin a sentence."""
    form: Literal["interpolated", "backoff"] = "interpolated"
    fitted: bool = False
    """Whether `rule` is only a start, which `train` improves on unless the parameter is given."""

    def prior_of(self, rule: Rule, words: int) -> float:
        """With no lower order to share it by, a prior is what each word gets."""
        return float(rule.prior * (words - 1 if self.lower_counts == "none" else 1))


SMOOTHERS = {
    "mle": Smoother(lambda _: Rule()),
    "add-one": Smoother(lambda _: Rule(prior=1), lower_counts="none"),
    "add-k": Smoother(lambda _: Rule(prior=0.01), "prior", "none", fitted=True),
    "dirichlet": Smoother(lambda _: Rule(prior=10), "prior", fitted=True),
    "good-turing": Smoother(_good_turing, "discounts", form="backoff"),
    "katz": Smoother(_katz, "discounts", form="backoff"),
    "witten-bell": Smoother(lambda _: Rule(per_type=1), "per_type"),
    "absolute": Smoother(_one_discount, "discounts"),
    "jelinek-mercer": Smoother(lambda _: Rule(weight=0.5), "weight", fitted=True),
    "kneser-ney": Smoother(_one_discount, "discounts", "continuation"),
    "modified-kneser-ney": Smoother(_three_discounts, "discounts", "continuation"),
    "tuned": Smoother(_three_discounts, "tilt", "continuation", fitted=True),
}


def smoother_named(name: str) -> Smoother:
    if name not in SMOOTHERS:
        raise InputError(f"there is no smoothing called '{name}'. Choose from: {', '.join(SMOOTHERS)}")
    return SMOOTHERS[name]
