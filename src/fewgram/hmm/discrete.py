"""Emissions of symbols, and the vector quantiser that turns frames into symbols."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.cluster.vq import vq

from fewgram.arrays import Doubles, Ints, Longs
from fewgram.errors import InputError
from fewgram.hmm.emissions import as_frames, check_finite
from fewgram.hmm.probabilities import Seed, check_distributions, log
from fewgram.jit import kernel
from fewgram.modelfile import Stored

_FRAMES_PER_CODE, _ROUNDS = 60, 8
_BLOCK_CELLS = 1 << 19


class Discrete:
    def __init__(self, probabilities: ArrayLike, *, pseudocount: float = 0.0) -> None:
        """`probabilities` is states by symbols. Training adds `pseudocount` to each count."""
        self.probabilities = check_distributions(probabilities, "the emission probabilities")
        self.pseudocount = float(pseudocount)
        if self.probabilities.ndim != 2 or not 0 <= pseudocount < np.inf:
            raise InputError("emission probabilities are states by symbols, and a pseudocount is at least 0")

    def __len__(self) -> int:
        return len(self.probabilities)

    @cached_property
    def scores_by_symbol(self) -> Doubles:
        return log(self.probabilities.T.copy())

    def symbols(self, observations: ArrayLike) -> Longs:
        symbols, count = as_frames(observations, 1)[:, 0], self.probabilities.shape[1]
        if symbols.size and not (symbols.dtype.kind in "iu" and 0 <= symbols.min() <= symbols.max() < count):
            raise InputError(f"symbols are whole numbers from 0 to {count - 1}")
        return np.require(symbols, np.int64, ["C", "W"])

    def scores(self, observations: ArrayLike) -> Doubles:
        return self.scores_by_symbol.take(self.symbols(observations), axis=0)

    def select(self, states: Sequence[int] | Ints) -> Self:
        return type(self)(self.probabilities[states], pseudocount=self.pseudocount)

    def statistics(self, observations: ArrayLike, posteriors: Doubles) -> Doubles:
        symbols, counts = self.symbols(observations), np.zeros(self.probabilities.shape[::-1])
        if posteriors.shape != (len(symbols), len(self)):
            raise InputError("posteriors must be frames by states")
        _count_symbols(symbols, np.ascontiguousarray(posteriors), counts)
        return counts.T

    def reestimated(self, statistics: Doubles) -> Self:
        counts = np.where(
            statistics.any(axis=1, keepdims=True), statistics + self.pseudocount, self.probabilities
        )
        return type(self)(counts / counts.sum(axis=1, keepdims=True), pseudocount=self.pseudocount)

    def sample(self, states: Ints, seed: Seed = None) -> Ints:
        random, symbols = np.random.default_rng(seed), np.empty(len(states), np.int32)
        for state, row in enumerate(self.probabilities):
            symbols[states == state] = random.choice(len(row), np.sum(states == state), p=row / row.sum())
        return symbols

    def to_stored(self) -> Stored:
        return Stored("discrete", {"pseudocount": self.pseudocount}, {"probabilities": self.probabilities})

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        return cls(stored.arrays["probabilities"], pseudocount=stored.settings["pseudocount"])


@kernel
def _count_symbols(symbols: Longs, posteriors: Doubles, counts: Doubles) -> None:
    for frame, symbol in enumerate(symbols):
        for state in range(counts.shape[1]):
            counts[symbol, state] += posteriors[frame, state]


@dataclass(frozen=True)
class VectorQuantizer:
    """Maps a frame to its nearest code, with each feature measured in its own `scale`."""

    codes: Doubles
    scale: Doubles

    @classmethod
    def train(cls, observations: ArrayLike, size: int, seed: Seed = 0) -> Self:
        """Find at most `size` codes by k-means, on a sample of the frames."""
        frames, random = as_frames(observations), np.random.default_rng(seed)
        check_finite(frames)
        sample = frames[random.permutation(len(frames))[: size * _FRAMES_PER_CODE]].astype(np.float64)
        scale = np.where(np.ptp(sample, axis=0) > 0, sample.std(axis=0), 1)
        quantizer = cls(random.permutation(np.unique(sample, axis=0))[:size], scale)
        # SciPy's k-means would hold the distance from every frame to every code at once.
        for _ in range(_ROUNDS):
            symbols, sums = quantizer.encode(sample), np.zeros_like(quantizer.codes)
            np.add.at(sums, symbols, sample)
            counts = np.bincount(symbols, minlength=len(sums))[:, None]
            quantizer = cls(np.where(counts, sums / np.maximum(counts, 1), quantizer.codes), scale)
        return quantizer

    def encode(self, observations: ArrayLike) -> Ints:
        frames = as_frames(observations, len(self.scale))
        check_finite(frames)
        blocks = np.array_split(frames, 1 + len(frames) * len(self.codes) // _BLOCK_CELLS)
        codes = self.codes / self.scale
        return np.concatenate([vq(block / self.scale, codes)[0] for block in blocks])
