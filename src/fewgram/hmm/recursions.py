"""Evaluation, posteriors and decoding. They take log scores, frames by states, and know no emissions.

States that share a column of scores are given by `columns`, which has one entry for each state.
"""

from math import isqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fewgram.arrays import Doubles, Ints, Longs
from fewgram.errors import InputError
from fewgram.hmm.chain import MarkovChain
from fewgram.hmm.kernels import GLUE, Indices, advance, begin, count_arcs, occupy, trace_back
from fewgram.hmm.scaled import filtered, smoothed

_FORWARD_CELLS = 1 << 15
_VITERBI_CELLS = 1 << 24


class Path(NamedTuple):
    logprob: float
    """It is -inf if no path explains the frames. The path is then empty."""
    states: Ints
    """One for each frame, so glue states are not among them."""
    arcs: Ints
    """The chain's arc that led to each frame's state; -1 for the start."""
    counts: Longs
    """How often the path uses each arc, then each start, then each end."""


class Expectation(NamedTuple):
    logprob: float
    posteriors: Doubles
    counts: Doubles
    """The expected uses of each arc, then each start, then each end."""


def forward(chain: MarkovChain, scores: ArrayLike, columns: ArrayLike | None = None) -> float:
    """The log probability of the frames, summed over all paths."""
    scores, columns = _checked(chain, scores, columns)
    block = 1 + _FORWARD_CELLS // len(chain)
    if scaled := filtered(chain, scores, columns, block):
        return scaled.logprob
    rows, last = _rows(scores), None
    for first in range(0, len(scores), block):
        last = _lattice(chain, scores, columns, rows[first : first + block], last)[-1]
    assert last is not None
    return float(np.logaddexp.reduce(last + chain.log_end))


def viterbi(
    chain: MarkovChain, scores: ArrayLike, columns: ArrayLike | None = None, rows: ArrayLike | None = None
) -> Path:
    """The likeliest path. Frames that share a row of scores are given by `rows`, one entry for each frame.

    A long lattice is kept only at checkpoints, and filled in again between them.
    """
    scores, columns = _checked(chain, scores, columns)
    rows = _rows(scores, rows)
    size = max(isqrt(len(rows)), _VITERBI_CELLS // len(chain))
    blocks = [slice(first, first + size) for first in range(0, len(rows), size)]
    checkpoints: list[Doubles | None] = [None]
    for block in blocks:
        lattice = _lattice(chain, scores, columns, rows[block], checkpoints[-1], best_only=True)
        checkpoints.append(lattice[-1].copy())
    final = lattice[-1] + chain.log_end
    state = int(final.argmax())
    frames = len(rows) if final[state] > -np.inf else 0
    counts = np.zeros(len(chain.sources) + 2 * len(chain), np.int64)
    path = Path(float(final[state]), np.empty(frames, np.int32), np.empty(frames, np.int32), counts)
    if frames:
        counts[state - len(chain)] = 1
        for block, before in reversed(list(zip(blocks, checkpoints, strict=False))):
            if block is not blocks[-1]:
                lattice = _lattice(chain, scores, columns, rows[block], before, best_only=True)
            states, arcs = path.states[block], path.arcs[block]
            state = trace_back(chain.trellis, columns, lattice, state, before is None, states, arcs, counts)
        counts[len(chain.sources) + state] = 1
    return path


def posteriors(chain: MarkovChain, scores: ArrayLike, columns: ArrayLike | None = None) -> Doubles:
    """The probability of each state at each frame, given all the frames."""
    expected = expectation(chain, scores, columns)
    if expected.logprob == -np.inf:
        raise InputError("no path through the chain explains these frames")
    return expected.posteriors


def expectation(chain: MarkovChain, scores: ArrayLike, columns: ArrayLike | None = None) -> Expectation:
    """The forward-backward algorithm. Impossible frames give -inf and zeros."""
    scores, columns = _checked(chain, scores, columns)
    if scaled := filtered(chain, scores, columns, len(scores)):
        occupancy, uses = smoothed(chain, scaled)
        return Expectation(scaled.logprob, occupancy, np.concatenate([uses, occupancy[0], occupancy[-1]]))
    rows = _rows(scores)
    ahead = _lattice(chain, scores, columns, rows)
    total = float(np.logaddexp.reduce(ahead[-1] + chain.log_end))
    occupancy = np.zeros((len(scores), len(chain)))
    if total == -np.inf:
        return Expectation(total, occupancy, np.zeros(len(chain.sources) + 2 * len(chain)))
    behind = _lattice(chain.reverse, scores, columns, rows[::-1].copy())
    occupy(columns, scores, ahead, behind, total, occupancy.ravel())
    starts, ends = np.exp(chain.log_start + behind[-1] - total), np.exp(ahead[-1] + chain.log_end - total)
    uses = count_arcs(chain.trellis, chain.targets.view(np.uint32), ahead, behind, total)
    return Expectation(total, occupancy, np.concatenate([uses, starts, ends]))


def _lattice(
    chain: MarkovChain,
    scores: Doubles,
    columns: Ints,
    rows: Indices,
    before: Doubles | None = None,
    best_only: bool = False,
) -> Doubles:
    """The lattice that follows the row `before`, or the chain's start."""
    lattice = np.empty((len(rows) + 1, len(chain)))
    if before is None:
        begin(chain.trellis, columns, scores[rows[0]], lattice, best_only)
        advance(chain.trellis, columns, scores, rows[1:], lattice[1:], best_only)
    else:
        lattice[0] = before
        advance(chain.trellis, columns, scores, rows, lattice, best_only)
    return lattice


def _rows(scores: Doubles, rows: ArrayLike | None = None) -> Indices:
    if rows is None:
        return np.arange(len(scores), dtype=np.uint32)
    chosen = np.asarray(rows)
    is_list = chosen.ndim == 1 and len(chosen) and chosen.dtype.kind in "iu"
    if not (is_list and 0 <= chosen.min() <= chosen.max() < len(scores)):
        raise InputError(
            f"there must be at least one frame, and each needs a row from 0 to {len(scores) - 1}"
        )
    return chosen.astype(np.uint32)


def _checked(chain: MarkovChain, scores: ArrayLike, columns: ArrayLike | None) -> tuple[Doubles, Ints]:
    scores = np.require(scores, np.float64, ["C", "W"])
    if scores.ndim != 2 or not scores.size or not scores.max() < np.inf:
        raise InputError(
            "scores must be a matrix, frames by states, with at least one frame and no NaN or +inf"
        )
    emitting = len(chain) - len(chain.glue)
    if columns is None:
        if scores.shape[1] != emitting:
            raise InputError(f"the scores have {scores.shape[1]} columns, but {emitting} states emit")
        return scores, chain.columns
    chosen, emits = np.asarray(columns, np.int32), chain.columns != GLUE
    if chosen.shape != emits.shape or not 0 <= chosen[emits].min() <= chosen[emits].max() < scores.shape[1]:
        raise InputError(f"each state that emits needs a column from 0 to {scores.shape[1] - 1}")
    return scores, np.where(emits, chosen, GLUE)
