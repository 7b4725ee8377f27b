"""The classifier that makes each decision, and its cost-sensitive update.

The rows of a decision's features are summed and rectified into one hidden vector. Actions then meet in
matches, each won by the player whose output row scores highest. The reduction lays out the matches.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewgram.arrays import Bools, Floats, Ints
from fewgram.jit import subkernel
from fewgram.tagging.vectors import WIDTH, add_scaled, dot

HIDDEN, GRADIENT = range(2)
SCHEDULE = np.dtype([("pace", "f8"), ("random", "i8")])
"""`pace` falls from 1 to 0 over training. `random` is the generator's state."""

_INPUT_RATE, _OUTPUT_RATE = 0.12, 0.03
_FEATURE_DROPOUT, _HIDDEN_DROPOUT = 0.2, 0.1
_PRIOR_HISTORY = 20.0  # Keeps the first steps of a rare feature small.
_NEGLIGIBLE = (
    0.003  # Skipping gradients this small leaves few rows to update, however many actions there are.
)
_BIAS = 0.1  # Input rows start at zero, where an unbiased unit would have no gradient.
_HOPELESS = -12.0  # A player this far behind in a match has no probability worth computing.


class Policy(NamedTuple):
    """Players are numbered actions first, then matches, each after its own players."""

    inputs: Floats
    """A row for each feature."""
    outputs: Floats
    """A row for each player."""
    first_player: Ints
    """The players of match `m` are `players[first_player[m]:first_player[m + 1]]`."""
    players: Ints


class Scratch(NamedTuple):
    vectors: Floats
    scores: Floats
    """In the order of `Policy.players`."""


class Coach(NamedTuple):
    """What only training needs."""

    schedule: NDArray[Any]
    match_of: Ints
    """For each player."""
    kinship: Floats
    """How much of one player's update another shares."""
    history: Floats
    """For each input row, the sum of its squared gradients (AdaGrad)."""
    gains: Floats
    """For each player, how much less it costs than the worst action."""
    contested: Bools
    """For each match, whether any of its players has a gain."""
    shares: Floats
    """Scratch: the step that each player of a match takes."""


@subkernel
def uniform(schedule: NDArray[Any]) -> float:
    state = schedule[0]
    state.random = state.random * 6364136223846793005 + 1442695040888963407
    return float(state.random >> 40 & 0xFFFFFF) / 0x1000000


@subkernel
def embed(inputs: Floats, vectors: Floats, features: Ints, count: int, scale: float) -> None:
    for unit in range(WIDTH):
        vectors[HIDDEN, unit] = _BIAS
    for at in range(count):
        add_scaled(vectors, HIDDEN, inputs, features[at], scale)
    for unit in range(WIDTH):
        vectors[HIDDEN, unit] = max(vectors[HIDDEN, unit], np.float32(0))


@subkernel
def embed_with_dropout(
    inputs: Floats, vectors: Floats, features: Ints, count: int, schedule: NDArray[Any]
) -> int:
    """Moves the features that are kept to the front, and returns their number."""
    kept = 0
    for at in range(count):
        features[kept] = features[at]
        kept += uniform(schedule) >= _FEATURE_DROPOUT
    embed(inputs, vectors, features, kept, 1 / (1 - _FEATURE_DROPOUT))
    for unit in range(WIDTH):
        vectors[HIDDEN, unit] *= (uniform(schedule) >= _HIDDEN_DROPOUT) / (1 - _HIDDEN_DROPOUT)
    return kept


@subkernel
def choose(policy: Policy, scratch: Scratch) -> tuple[int, float]:
    """The action for the hidden vector, found from the final downwards, and its narrowest lead."""
    actions = len(policy.outputs) - len(policy.first_player) + 1
    player, narrowest = len(policy.outputs) - 1, math.inf
    while player >= actions:
        start, end = policy.first_player[player - actions], policy.first_player[player - actions + 1]
        _score(policy, scratch, start, end)
        winner, lead = _winner(scratch.scores, start, end)
        player, narrowest = policy.players[winner], min(narrowest, lead)
    return player, narrowest


@subkernel
def _score(policy: Policy, scratch: Scratch, start: int, end: int) -> None:
    for seat in range(start, end):
        scratch.scores[seat] = dot(policy.outputs, policy.players[seat], scratch.vectors, HIDDEN)


@subkernel
def _winner(scores: Floats, start: int, end: int) -> tuple[int, float]:
    winner, best, second = start, scores[start], np.float32(-math.inf)
    for seat in range(start + 1, end):
        second = max(second, min(best, scores[seat]))
        winner = seat if scores[seat] > best else winner
        best = max(best, scores[seat])
    return winner, float(best - second)


@subkernel
def reward(coach: Coach, player: int, gain: float) -> None:
    if gain > 0:
        coach.gains[player] = gain
        coach.contested[coach.match_of[player]] = True


@subkernel
def learn(policy: Policy, scratch: Scratch, coach: Coach, features: Ints, count: int) -> None:
    """Update towards the rewarded actions. `choose` has just run on these features.

    As in the filter tree (Beygelzimer et al. 2009), a match passes on only the gain of its winner.
    """
    final = len(coach.contested) - 1
    actions = len(policy.outputs) - len(coach.contested)
    for unit in range(WIDTH):
        scratch.vectors[GRADIENT, unit] = 0
    for match in range(final + 1):
        if coach.contested[match]:
            coach.contested[match] = False
            start, end = policy.first_player[match], policy.first_player[match + 1]
            if match != final:
                _score(policy, scratch, start, end)
            winner = _winner(scratch.scores, start, end)[0]
            if match != final:
                reward(coach, actions + match, coach.gains[policy.players[winner]])
            _scores_to_gradients(policy.players, scratch.scores, coach.gains, start, end, winner)
            _update_outputs(policy, scratch, coach, start, end)
    _update_inputs(policy.inputs, scratch.vectors, coach, features, count)


@subkernel
def _scores_to_gradients(
    players: Ints, scores: Floats, gains: Floats, start: int, end: int, winner: int
) -> None:
    """Ascend the sum of gain x log softmax, whose optimum ranks players by expected cost."""
    best, least_gain, total_gain, normaliser = scores[winner], gains[players[winner]], 0.0, 0.0
    for seat in range(start, end):
        scores[seat] = math.exp(scores[seat] - best) if scores[seat] - best > _HOPELESS else 0
        normaliser += scores[seat]
        total_gain += gains[players[seat]]
        least_gain = min(least_gain, gains[players[seat]])
    stake = (total_gain - least_gain * (end - start)) / normaliser
    for seat in range(start, end):
        scores[seat] = gains[players[seat]] - least_gain - stake * scores[seat]
        gains[players[seat]] = 0


@subkernel
def _update_outputs(policy: Policy, scratch: Scratch, coach: Coach, start: int, end: int) -> None:
    for seat in range(start, end):
        gradient, player = scratch.scores[seat], policy.players[seat]
        if abs(gradient) > _NEGLIGIBLE:
            add_scaled(scratch.vectors, GRADIENT, policy.outputs, player, gradient)
            for other in range(start, end):
                coach.shares[other] += gradient * coach.kinship[player, policy.players[other]]
    for seat in range(start, end):
        if abs(coach.shares[seat]) > _NEGLIGIBLE:
            step = coach.schedule[0].pace * _OUTPUT_RATE * coach.shares[seat]
            add_scaled(policy.outputs, policy.players[seat], scratch.vectors, HIDDEN, step)
        coach.shares[seat] = 0


@subkernel
def _update_inputs(inputs: Floats, vectors: Floats, coach: Coach, features: Ints, count: int) -> None:
    for unit in range(WIDTH):
        vectors[GRADIENT, unit] *= np.float32(vectors[HIDDEN, unit] > 0)
    squared = dot(vectors, GRADIENT, vectors, GRADIENT)
    if squared > 0:
        for at in range(count):
            row = features[at]
            coach.history[row] += squared
            step = coach.schedule[0].pace * _INPUT_RATE / math.sqrt(_PRIOR_HISTORY + coach.history[row])
            add_scaled(inputs, row, vectors, GRADIENT, step)
