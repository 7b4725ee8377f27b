"""The compiled recursions over a lattice of logs.

Row t of a lattice holds each state's log score once t frames have been emitted. A glue state
takes its score from its own row, and an emitting state from the row before.
"""

from math import exp, inf, log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewgram.arrays import Doubles, Ints, Longs
from fewgram.hmm.lanes import LANES, best_of_sums
from fewgram.hmm.vectormath import exp_in_place
from fewgram.jit import kernel, subkernel
from fewgram.machine import choose

Indices = NDArray[np.uint32]
"""Unsigned, which spares each array access the test for a negative index."""

GLUE = -1

_BLOCK_CELLS = 1024
_NEGLIGIBLE = -37.0


class Trellis(NamedTuple):
    """A chain's arcs, grouped by the state that they lead to."""

    first: Indices
    sources: Indices
    logprobs: Doubles
    probabilities: Doubles
    """Empty if the chain has glue states, or weights above one."""
    start: Doubles
    glue: Indices
    """The glue states, each after those that lead to it."""
    probability_strips: Doubles
    """The matrix of sources by targets, like `logprob_strips`. Both are empty unless the chain is dense."""
    logprob_strips: Doubles


@subkernel
def larger(one: float, other: float) -> float:
    """Unlike `max`, which looks out for NaN, this is one instruction."""
    return one if one > other else other


@subkernel
def _best_into(trellis: Trellis, state: int, row: Doubles, best: float) -> float:
    for arc in range(trellis.first[state], trellis.first[state + 1]):
        best = larger(best, row[trellis.sources[arc]] + trellis.logprobs[arc])
    return best


@subkernel
def _sum_into(trellis: Trellis, state: int, row: Doubles, initial: float) -> float:
    peak, total = initial, 1.0
    for arc in range(trellis.first[state], trellis.first[state + 1]):
        term = row[trellis.sources[arc]] + trellis.logprobs[arc]
        # Between two impossible terms the gap is NaN, which passes neither test.
        gap = term - peak
        if gap > 0:
            peak, total = term, 1.0 + total * exp(-gap) if -gap > _NEGLIGIBLE else 1.0
        elif gap > _NEGLIGIBLE:
            total += exp(gap)
    return peak + log(total) if total > 1.0 else peak


@subkernel
def _into(trellis: Trellis, state: int, row: Doubles, initial: float, best_only: bool) -> float:
    return _best_into(trellis, state, row, initial) if best_only else _sum_into(trellis, state, row, initial)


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
            arriving = _into(trellis, state, before, trellis.start[state], best_only)
            after[state] = arriving + scores[columns[state]]
    for state in trellis.glue:
        after[state] = _into(trellis, state, after, -inf, best_only)


@kernel
def advance(
    trellis: Trellis, columns: Ints, scores: Doubles, rows: Indices, lattice: Doubles, best_only: bool
) -> None:
    """Fill a row for each frame, after row 0: by Viterbi's recursion, or else the forward one.

    Frame `t` has the scores in `rows[t]`.
    """
    if best_only and len(trellis.logprob_strips):
        arriving = np.empty(len(columns) + LANES)
        for frame, row in enumerate(rows):
            for strip in range(len(trellis.logprob_strips)):
                best_of_sums(lattice[frame], trellis.logprob_strips, strip, arriving)
            for state in range(len(columns)):
                lattice[frame + 1, state] = arriving[state] + scores[row, np.uint32(columns[state])]
    else:
        _advance_by_arcs(trellis, columns, scores, rows, lattice, best_only)


@subkernel
def _advance_by_arcs(
    trellis: Trellis, columns: Ints, scores: Doubles, rows: Indices, lattice: Doubles, best_only: bool
) -> None:
    for frame, row in enumerate(rows):
        before, after = lattice[frame], lattice[frame + 1]
        for state in range(len(columns)):
            if columns[state] >= 0:
                if best_only:
                    arriving = _best_into(trellis, state, before, -inf)
                else:
                    arriving = _sum_into(trellis, state, before, -inf)
                after[state] = arriving + scores[row, np.uint32(columns[state])]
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
    row, current = len(lattice) - 1, np.uint32(state)
    while row > 0 or from_start:
        emits = columns[current] != GLUE
        # A test spares the common chain, which has no glue, a wait for `columns` at each frame.
        row -= emits if len(trellis.glue) else 1
        best, best_arc = trellis.start[current] if from_start and row == 0 else -inf, -1
        for arc in range(trellis.first[current], trellis.first[current + 1]):
            score = lattice[np.uint64(row), trellis.sources[arc]] + trellis.logprobs[arc]
            best_arc, best = choose(score > best, arc, best_arc), larger(score, best)
        if emits:
            states[row], arcs[row] = current, best_arc
        if best_arc < 0:
            break
        arc_counts[best_arc] += 1
        current = trellis.sources[np.uint64(best_arc)]
    return int(current)


@kernel
def occupy(
    columns: Ints, scores: Doubles, forward: Doubles, backward: Doubles, total: float, out: Doubles
) -> None:
    """Each state's posterior at each frame, in one dimension. Both lattices include the frame's score."""
    frames, states = len(scores), len(columns)
    for frame in range(frames):
        for state in range(states):
            joint = forward[frame + 1, state] + backward[frames - frame, state] - total
            out[frame * states + state] = (
                joint - scores[frame, columns[state]] if columns[state] >= 0 else -inf
            )
    exp_in_place(out)


@kernel
def count_arcs(
    trellis: Trellis, targets: Indices, forward: Doubles, backward: Doubles, total: float
) -> Doubles:
    """Each arc's expected uses. `backward` is the reversed chain's lattice."""
    rows, arcs = len(forward), len(targets)
    uses, counts = np.empty((1 + _BLOCK_CELLS // (1 + arcs), arcs)), np.zeros(arcs)
    for first in range(0, rows, len(uses)):
        block = uses[: rows - first]
        for place in range(len(block)):
            past, future = forward[first + place], backward[rows - 1 - first - place]
            for arc in range(arcs):
                block[place, arc] = (
                    past[trellis.sources[arc]] + trellis.logprobs[arc] + future[targets[arc]] - total
                )
        exp_in_place(block.reshape(-1))
        for place in range(len(block)):
            for arc in range(arcs):
                counts[arc] += block[place, arc]
    return counts
