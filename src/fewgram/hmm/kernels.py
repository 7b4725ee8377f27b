"""The compiled recursions over a lattice.

Row t of a lattice holds each state's log score once t frames have been emitted. A glue state
takes its score from its own row, and an emitting state from the row before.
"""

from math import exp, inf, log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewgram.arrays import Doubles, Ints, Longs
from fewgram.jit import kernel, subkernel

Indices = NDArray[np.uint32]
"""Unsigned, which spares each array access the test for a negative index."""

GLUE = -1
NEGLIGIBLE = -37.0
"""The log of a term too small to change a double of about 1."""
_UNDERFLOW = -700.0
_SAFE_SUM = 1e-250


class Trellis(NamedTuple):
    """A chain's arcs, grouped by the state that they lead to."""

    first: Indices
    sources: Indices
    logprobs: Doubles
    start: Doubles
    glue: Indices
    """The glue states, each after those that lead to it."""
    probability_matrix: Doubles
    """Sources by targets, like `logprob_matrix`. Both are empty where they would not pay."""
    logprob_matrix: Doubles


@subkernel
def _best_into(trellis: Trellis, state: int, row: Doubles, best: float) -> float:
    for arc in range(trellis.first[state], trellis.first[state + 1]):
        best = max(best, row[trellis.sources[arc]] + trellis.logprobs[arc])
    return best


@subkernel
def _sum_into(trellis: Trellis, state: int, row: Doubles, initial: float) -> float:
    peak, total = initial, 1.0
    for arc in range(trellis.first[state], trellis.first[state + 1]):
        term = row[trellis.sources[arc]] + trellis.logprobs[arc]
        # Between two impossible terms the gap is NaN, which passes neither test.
        gap = term - peak
        if gap > 0:
            peak, total = term, 1.0 + total * exp(-gap) if -gap > NEGLIGIBLE else 1.0
        elif gap > NEGLIGIBLE:
            total += exp(gap)
    return peak + log(total) if total > 1.0 else peak


@subkernel
def _into(trellis: Trellis, state: int, row: Doubles, initial: float, best_only: bool) -> float:
    return _best_into(trellis, state, row, initial) if best_only else _sum_into(trellis, state, row, initial)


@subkernel
def _best_by_matrix(matrix: Doubles, before: Doubles, after: Doubles) -> None:
    for target in range(len(after)):
        after[target] = -inf
    for source in range(len(before)):
        score = before[source]
        for target in range(len(after)):
            after[target] = max(after[target], score + matrix[source, target])


@subkernel
def _sum_by_matrix(trellis: Trellis, before: Doubles, after: Doubles) -> None:
    """One exponential for each state instead of each arc."""
    matrix = trellis.probability_matrix
    peak = -inf
    for state in range(len(before)):
        peak = max(peak, before[state])
        after[state] = 0.0
    for source in range(len(before)):
        if before[source] - peak > _UNDERFLOW:
            mass = exp(before[source] - peak)
            for target in range(len(after)):
                after[target] += mass * matrix[source, target]
    for target in range(len(after)):
        if after[target] > _SAFE_SUM:
            after[target] = peak + log(after[target])
        else:
            after[target] = _sum_into(trellis, target, before, -inf)


@kernel
def begin(trellis: Trellis, columns: Ints, scores: Doubles, lattice: Doubles, best_only: bool) -> None:
    """Fill rows 0 and 1, the only ones that start probabilities enter. `scores` is the first frame."""
    before, after = lattice[0], lattice[1]
    for state in range(len(columns)):
        before[state] = after[state] = -inf
    for state in trellis.glue:
        before[state] = _into(trellis, state, before, trellis.start[state], best_only)
    for state in range(len(columns)):
        if columns[state] != GLUE:
            after[state] = (
                _into(trellis, state, before, trellis.start[state], best_only) + scores[columns[state]]
            )
    for state in trellis.glue:
        after[state] = _into(trellis, state, after, -inf, best_only)


@kernel
def advance(trellis: Trellis, columns: Ints, scores: Doubles, lattice: Doubles, best_only: bool) -> None:
    """Fill a row for each frame, after row 0: by Viterbi's recursion, or else the forward one."""
    by_matrix = len(trellis.logprob_matrix if best_only else trellis.probability_matrix) > 0
    for frame in range(len(scores)):
        before, after = lattice[frame], lattice[frame + 1]
        if by_matrix:
            if best_only:
                _best_by_matrix(trellis.logprob_matrix, before, after)
            else:
                _sum_by_matrix(trellis, before, after)
            for state in range(len(columns)):
                after[state] += scores[frame, columns[state]]
        else:
            for state in range(len(columns)):
                if columns[state] >= 0:
                    after[state] = (
                        _into(trellis, state, before, -inf, best_only) + scores[frame, columns[state]]
                    )
            for state in trellis.glue:
                after[state] = _into(trellis, state, after, -inf, best_only)


@kernel
def trace_back(
    trellis: Trellis,
    columns: Ints,
    lattice: Doubles,
    state: int,
    from_start: bool,
    states: Ints,
    arcs: Ints,
    arc_counts: Longs,
) -> int:
    """Follow the best path back from `state` in the last row, and return where it is in row 0.

    Each frame gets its state and the arc that led to it. If the lattice is `from_start`,
    the state returned is the one that the path starts in.
    """
    row = len(lattice) - 1
    while row > 0 or from_start:
        emits = columns[state] != GLUE
        row -= emits
        best, best_arc = trellis.start[state] if from_start and row == 0 else -inf, -1
        for arc in range(trellis.first[state], trellis.first[state + 1]):
            score = lattice[row, trellis.sources[arc]] + trellis.logprobs[arc]
            if score > best:
                best, best_arc = score, np.int64(arc)
        if emits:
            states[row], arcs[row] = state, best_arc
        if best_arc < 0:
            break
        arc_counts[best_arc] += 1
        state = trellis.sources[best_arc]
    return state


@kernel
def occupy(
    columns: Ints, scores: Doubles, forward: Doubles, backward: Doubles, total: float, posteriors: Doubles
) -> None:
    """Each state's posterior at each frame. Both lattices include the frame's own score."""
    frames = len(scores)
    for frame in range(frames):
        for state in range(len(columns)):
            joint = forward[frame + 1, state] + backward[frames - frame, state] - total
            joint -= scores[frame, columns[state]]
            posteriors[frame, state] = exp(joint) if joint > _UNDERFLOW and columns[state] != GLUE else 0.0


@kernel
def count_arcs(
    trellis: Trellis, rows: Longs, forward: Doubles, backward: Doubles, total: float, counts: Doubles
) -> None:
    """Add each arc's expected uses out of `rows`. `backward` is the reversed chain's lattice."""
    frames = len(forward) - 1
    for row in rows:
        for state in range(len(trellis.start)):
            rest = backward[frames - row, state] - total
            for arc in range(trellis.first[state], trellis.first[state + 1]):
                joint = forward[row, trellis.sources[arc]] + trellis.logprobs[arc] + rest
                if joint > _UNDERFLOW:
                    counts[arc] += exp(joint)
