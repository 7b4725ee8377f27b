"""The compiled recursions over a lattice.

Row t of a lattice holds each state's log score once t frames have been emitted. A glue state
takes its score from its own row, and an emitting state from the row before.
"""

from math import exp, inf, log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewgram.arrays import Doubles, Ints, Longs
from fewgram.hmm.vectormath import exp_in_place, log_in_place
from fewgram.jit import kernel, subkernel

Indices = NDArray[np.uint32]
"""Unsigned, which spares each array access the test for a negative index."""

GLUE = -1

_BLOCK_CELLS = 1024
_NEGLIGIBLE = -37.0
# Underflow loses less than 1e-307, which even divided by the least safe peak is nothing in a safe sum.
_RESCALE_BELOW, _SAFE_PEAK, _SAFE_SUM = 1e-20, 1e-100, 1e-180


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
    probability_matrix: Doubles
    """Sources by targets, like `logprob_matrix`. Both are empty unless the chain is large and dense."""
    logprob_matrix: Doubles
    """A further column holds each source's best arc."""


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
def advance(trellis: Trellis, columns: Ints, scores: Doubles, lattice: Doubles, best_only: bool) -> None:
    """Fill a row for each frame, after row 0: by Viterbi's recursion, or else the forward one."""
    if best_only and len(trellis.logprob_matrix):
        rivals = np.empty(len(columns) + 3, np.uint32)
        _advance_best_by_matrix(trellis.logprob_matrix, columns, scores, lattice, rivals)
    elif best_only or not len(trellis.probabilities):
        _advance_by_arcs(trellis, columns, scores, lattice, best_only)
    else:
        size = max(8, _BLOCK_CELLS // len(columns))
        masses, shifts = np.empty((size + 1) * len(columns)), np.empty(size + 1)
        for first in range(0, len(scores), size):
            block, rows = scores[first : first + size], lattice[first:]
            done = _advance_scaled(trellis, columns, block, rows, masses, shifts)
            _advance_by_arcs(trellis, columns, block[done:], rows[done:], best_only)


@subkernel
def _advance_by_arcs(
    trellis: Trellis, columns: Ints, scores: Doubles, lattice: Doubles, best_only: bool
) -> None:
    for frame in range(len(scores)):
        before, after = lattice[frame], lattice[frame + 1]
        for state in range(len(columns)):
            if columns[state] >= 0:
                if best_only:
                    arriving = _best_into(trellis, state, before, -inf)
                else:
                    arriving = _sum_into(trellis, state, before, -inf)
                after[state] = arriving + scores[frame, np.uint32(columns[state])]
        for state in trellis.glue:
            after[state] = _into(trellis, state, after, -inf, best_only)


@subkernel
def _advance_best_by_matrix(
    matrix: Doubles, columns: Ints, scores: Doubles, lattice: Doubles, rivals: Indices
) -> None:
    states = len(columns)
    for frame in range(len(scores)):
        before, after = lattice[frame], lattice[frame + 1]
        leader, peak, lowest = 0, -inf, inf
        for state in range(states):
            leader, peak = state if before[state] > peak else leader, larger(before[state], peak)
        for target in range(states):
            after[target] = peak + matrix[leader, target]
        for target in range(states):
            lowest = after[target] if after[target] < lowest else lowest
        # Only a source whose best arc beats some arc of the leader's can matter.
        count = 0
        for source in range(states):
            rivals[count] = source
            count += before[source] + matrix[source, states] > lowest
        rivals[count] = rivals[count + 1] = rivals[count + 2] = leader
        # Four at a time, which saves reading and writing the row for each.
        for first in range(0, count, 4):
            a, b, c, d = rivals[first], rivals[first + 1], rivals[first + 2], rivals[first + 3]
            from_a, from_b, from_c, from_d = before[a], before[b], before[c], before[d]
            for target in range(states):
                one = larger(from_a + matrix[a, target], from_b + matrix[b, target])
                other = larger(from_c + matrix[c, target], from_d + matrix[d, target])
                after[target] = larger(larger(one, other), after[target])
        for state in range(states):
            after[state] += scores[frame, np.uint32(columns[state])]


@subkernel
def _advance_scaled(
    trellis: Trellis, columns: Ints, scores: Doubles, lattice: Doubles, masses: Doubles, shifts: Doubles
) -> int:
    """The forward recursion by products, with a block's exponentials and logs each taken at once.

    It stops before a frame at which underflow could matter, and returns how many it has done.
    """
    states = len(columns)
    for row in range(len(scores) + 1):
        own, peak = masses[row * states :], -inf
        for state in range(states):
            own[state] = scores[row - 1, np.uint32(columns[state])] if row else lattice[0, state]
            peak = larger(own[state], peak)
        for state in range(states):
            own[state] -= peak
        shifts[row] = peak
    exp_in_place(masses[: (len(scores) + 1) * states])

    done = 0
    while done < len(scores):
        # What arrives at a frame is kept in the lattice; times the frame's likelihoods, it goes on.
        leaving, arriving, following = (
            masses[done * states :],
            lattice[done + 1],
            masses[(done + 1) * states :],
        )
        if _spread(trellis, leaving, arriving) < _SAFE_SUM:
            break
        peak = 0.0
        for state in range(states):
            following[state] *= arriving[state]
            peak = larger(following[state], peak)
        done += 1
        shifts[done] += shifts[done - 1]
        if _SAFE_PEAK < peak < _RESCALE_BELOW:
            shifts[done] += log(peak)
            for state in range(states):
                following[state] /= peak

    for frame in range(done):
        for state in range(states):
            masses[frame * states + state] = lattice[frame + 1, state]
    log_in_place(masses[: done * states])
    for frame in range(done):
        for state in range(states):
            arrived = masses[frame * states + state] + shifts[frame]
            lattice[frame + 1, state] = arrived + scores[frame, np.uint32(columns[state])]
    return done


@subkernel
def _spread(trellis: Trellis, leaving: Doubles, arriving: Doubles) -> float:
    """Send probability along the arcs. Returns the least that arrives anywhere."""
    matrix, least = trellis.probability_matrix, inf
    if len(matrix):
        for target in range(len(arriving)):
            arriving[target] = 0.0
        for source in range(len(arriving)):
            mass = leaving[source]
            for target in range(len(arriving)):
                arriving[target] += mass * matrix[source, target]
    for target in range(len(arriving)):
        total = arriving[target]
        if not len(matrix):
            total = 0.0
            for arc in range(trellis.first[target], trellis.first[target + 1]):
                total += leaving[trellis.sources[arc]] * trellis.probabilities[arc]
            arriving[target] = total
        least = total if total < least else least
    return least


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
            best_arc = np.int64(arc) if score > best else best_arc  # type: ignore[assignment]
            best = larger(score, best)
        if emits:
            states[row], arcs[row] = state, best_arc
        if best_arc < 0:
            break
        arc_counts[best_arc] += 1
        state = trellis.sources[best_arc]
    return state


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
    trellis: Trellis,
    targets: Indices,
    rows: Longs,
    forward: Doubles,
    backward: Doubles,
    total: float,
    counts: Doubles,
) -> None:
    """Add each arc's expected uses out of `rows`. `backward` is the reversed chain's lattice."""
    frames, arcs = len(forward) - 1, len(counts)
    size = 1 + _BLOCK_CELLS // (1 + arcs)
    uses = np.zeros(size * arcs)
    for first in range(0, len(rows), size):
        filled = min(size, len(rows) - first)
        for place in range(filled):
            row, offset = np.uint64(rows[first + place]), np.uint64(place * arcs)
            mirrored = np.uint64(frames) - row
            for arc in range(np.uint64(arcs)):
                past = forward[row, trellis.sources[arc]] + trellis.logprobs[arc]
                uses[offset + arc] = past + backward[mirrored, targets[arc]] - total
        exp_in_place(uses[: filled * arcs])
        for place in range(filled):
            for arc in range(np.uint64(arcs)):
                counts[arc] += uses[np.uint64(place * arcs) + arc]
