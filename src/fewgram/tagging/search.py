"""Learning to search (Daumé et al. 2014; LOLS, Chang et al. 2015).

A task is never called from here, as Numba cannot cache a kernel that takes a function. Its caller loops,

    while next_run(search):
        task(search, example)

and `next_run` sets what `decide` does in each run. So compiled tasks and Python ones share all of this file.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewgram.arrays import Doubles, Ints
from fewgram.jit import kernel, subkernel
from fewgram.tagging.policy import (
    SCHEDULE,
    Coach,
    Policy,
    Scratch,
    choose,
    embed,
    embed_with_dropout,
    learn,
    reward,
    uniform,
)
from fewgram.tagging.vectors import WIDTH

NO_ACTION = -1

IDLE, PREDICT, IMITATE, ROLL_IN, DEVIATE, LEARN = range(6)
"""Phases. An example takes one run of PREDICT, or one of IMITATE where the loss decomposes. Otherwise it
takes ROLL_IN, then DEVIATE for each action at each step, and then LEARN, which replays the roll-in."""

RUN = np.dtype(
    [
        ("first_phase", "i8"),
        ("roll_in", "f8"),  # The chance of following the reference, at each decision.
        ("roll_out", "f8"),  # The same, for all roll-outs from one step.
        ("phase", "i8"),
        ("step", "i8"),
        ("steps", "i8"),  # How many decisions the roll-in made.
        ("deviation", "i8"),  # The step at which this run leaves the roll-in,
        ("action", "i8"),  # and by which action.
        ("follows_reference", "i8"),
        ("loss", "f8"),
        ("total_loss", "f8"),  # Of the first run on each example.
        ("largest_stake", "f8"),
    ]
)


class Search(NamedTuple):
    policy: Policy
    scratch: Scratch
    coach: Coach
    run: NDArray[Any]
    path: Ints
    """The actions of the roll-in. A task that needs roll-outs makes no more decisions than fit here."""
    costs: Doubles
    """The loss after each action at each step of the roll-in."""


@kernel
def prediction_search(policy: Policy) -> Search:
    """A search for one thread, with an empty coach."""
    run = np.zeros(1, RUN)
    run[0].first_phase = PREDICT
    vectors, scores = np.empty((2, WIDTH), np.float32), np.empty(len(policy.players), np.float32)
    no_ints, no_floats, no_flags = policy.players[:0], scores[:0], np.empty(0, np.bool_)
    coach = Coach(np.empty(0, SCHEDULE), no_ints, vectors[:0], no_floats, no_floats, no_flags, no_floats)
    return Search(policy, Scratch(vectors, scores), coach, run, no_ints, np.empty((0, 0)))


@kernel
def next_run(search: Search) -> bool:
    """Prepare the next run of the task on this example, if one is needed."""
    run = search.run[0]
    if run.phase == run.first_phase:
        run.total_loss += run.loss
    if run.phase == IDLE:
        run.phase = run.first_phase
    elif run.phase == ROLL_IN:
        run.steps, run.deviation, run.action = run.step, 0, 0
        run.phase = DEVIATE if run.steps else IDLE
    elif run.phase == DEVIATE:
        search.costs[run.deviation, run.action] = run.loss
        run.action += 1
        if run.action == search.costs.shape[1]:
            run.deviation, run.action = run.deviation + 1, 0
        run.phase = DEVIATE if run.deviation < run.steps else LEARN
    else:
        run.phase = IDLE
    if run.phase == DEVIATE and run.action == 0:
        run.follows_reference = uniform(search.coach.schedule) < run.roll_out
    run.step, run.loss = 0, 0.0
    return bool(run.phase != IDLE)


@subkernel
def decide(search: Search, features: Ints, count: int, reference: int) -> tuple[int, float]:
    """The next action of this run, and the policy's lead if it was asked.

    `features[:count]` are input rows, and may be overwritten. `reference` may be NO_ACTION.
    """
    run, inputs, vectors = search.run[0], search.policy.inputs, search.scratch.vectors
    action = NO_ACTION if run.phase == PREDICT else _imposed_action(search, reference)
    learning = run.phase != PREDICT and _reward_actions(search, reference)
    lead = math.inf
    if learning or action == NO_ACTION:
        if learning:
            count = embed_with_dropout(inputs, vectors, features, count, search.coach.schedule)
        else:
            embed(inputs, vectors, features, count, 1.0)
        choice, lead = choose(search.policy, search.scratch)
        if learning:
            learn(search.policy, search.scratch, search.coach, features, count)
        if action == NO_ACTION:
            action = choice
    if run.phase == ROLL_IN:
        search.path[run.step] = action
    run.step += 1
    return action, lead


@subkernel
def declare_loss(search: Search, loss: float) -> None:
    search.run[0].loss += loss


@subkernel
def _imposed_action(search: Search, reference: int) -> int:
    """The action that this run must take now, or NO_ACTION if the policy is free."""
    run = search.run[0]
    if run.phase == IMITATE or run.phase == ROLL_IN:
        return reference if uniform(search.coach.schedule) < run.roll_in else NO_ACTION
    if run.step < run.deviation:
        return int(search.path[run.step])
    if run.phase == DEVIATE and run.step == run.deviation:
        return int(run.action)
    return reference if run.follows_reference else NO_ACTION


@subkernel
def _reward_actions(search: Search, reference: int) -> bool:
    """Tell the coach what each action gains, if this run learns from this decision."""
    run = search.run[0]
    if run.phase == IMITATE and reference != NO_ACTION:
        reward(search.coach, reference, 1.0)
        return True
    if run.phase != LEARN or run.step >= run.steps:
        return False
    worst, stake = -math.inf, 0.0
    for action in range(search.costs.shape[1]):
        worst = max(worst, search.costs[run.step, action])
    for action in range(search.costs.shape[1]):
        stake += worst - search.costs[run.step, action]
    if stake == 0:
        return False
    # A slowly fading maximum makes the steps the same whatever the unit of the loss.
    run.largest_stake = max(0.9 * run.largest_stake, stake)
    for action in range(search.costs.shape[1]):
        reward(search.coach, action, (worst - search.costs[run.step, action]) / run.largest_stake)
    return True
