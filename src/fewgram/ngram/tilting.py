"""What `tuned` smoothing adds to modified Kneser-Ney.

What an n-gram keeps, and what it frees, are each multiplied by exp(weights . features). So a discount
depends on the count, and also on how much the context has been seen and on what the shorter one says.
"""

from typing import NamedTuple

import numpy as np

from fewgram.arrays import Floats

FEATURES = 14


class Circumstances(NamedTuple):
    """Of some n-grams of one length."""

    count_adjusted: Floats
    count_raw: Floats
    context_total: Floats
    lower_probability: Floats


def features(circumstances: Circumstances, length: int) -> Floats:
    """`[feature, n-gram]`, each scaled to vary by about one."""
    count, raw, total, lower = (np.maximum(column, np.float32(1e-12)) for column in circumstances)
    once = count == 1
    # All unigrams have the same context, and what is learned about its size would not carry over.
    has_context = np.float32(length > 1)
    size, expectedness = has_context * np.log(total) / 2, has_context * np.log(lower) / 4
    surprise = has_context * np.tanh(np.log(count / (total * lower)) / 3)
    repetition = np.log(raw / count)
    return np.array(
        [
            *(np.ones_like(count), once, count == 2, np.log(count)),
            *(size, size * once, size**2 / 2, total == count),
            *(expectedness, expectedness * once, expectedness**2, surprise),
            *(repetition, repetition * once),
        ],
        np.float32,
    )


def tilted(kept: Floats, freed: Floats, weights: tuple[float, ...], rows: Floats) -> tuple[Floats, Floats]:
    # Unlike a matrix product, this rounds the same way however the n-grams are divided into blocks.
    exponents = np.zeros((2, len(kept)), np.float32)
    for pair, row in zip(np.array(weights, np.float32).reshape(2, -1).T, rows, strict=True):
        exponents += pair[:, None] * row
    factors = np.exp(exponents.clip(-8, 8))
    return kept * factors[0], freed * factors[1]
