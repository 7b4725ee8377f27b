import math
import random

import numpy as np
import pytest

from fewgram.errors import InputError
from fewgram.tagging import LearnedTask
from fewgram.tagging.reductions import REDUCTIONS, filter_tree, shared_parts


def recorded_runs(references, actions="abc", **options):
    runs = []

    def task(decisions, _example):
        runs.append("".join(decisions.predict([f"at {at}"], wanted) for at, wanted in enumerate(references)))
        decisions.loss(sum(got != wanted for got, wanted in zip(runs[-1], references, strict=True)))

    LearnedTask.train(task, [None], list(actions), **{"epochs": 1} | options)
    return runs


def test_roll_outs_try_each_action_at_each_step():
    runs = recorded_runs("abc", roll_in="reference", roll_out="reference")
    deviations = ["abc", "bbc", "cbc", "aac", "abc", "acc", "aba", "abb", "abc"]
    assert runs == ["abc", *deviations, "abc"]


def test_a_loss_that_decomposes_takes_one_run_however_long():
    assert recorded_runs("abc" * 700, decomposes=True, roll_in="reference") == ["abc" * 700]


def test_a_learned_roll_in_is_what_deviations_start_from():
    # An untrained policy takes the same action everywhere.
    roll_in, *deviations, _ = recorded_runs("abc", roll_in="learned", roll_out="reference")
    assert len(set(roll_in)) == 1
    assert deviations == [roll_in[:at] + action + "abc"[at + 1 :] for at in range(3) for action in "abc"]


def test_a_learned_roll_out_ignores_the_reference():
    runs = recorded_runs("abc", roll_in="reference", roll_out="learned")
    assert len({action for run in runs[1:4] for action in run[1:]}) == 1


def test_a_mixed_roll_out_tosses_one_coin_for_each_step():
    references = "abc" * 10
    deviations = recorded_runs(references, roll_in="reference", roll_out="mixture")[1:-1]
    follows = [
        {run[at + 1 :] == references[at + 1 :] for run in deviations[3 * at : 3 * at + 3]} for at in range(27)
    ]
    assert set(map(frozenset, follows)) == {frozenset([True]), frozenset([False])}


def test_a_mixed_roll_in_follows_the_reference_half_of_the_time():
    references = "abc" * 200
    roll_in = recorded_runs(references, decomposes=True, roll_in="mixture")[0]
    learned = recorded_runs(references, decomposes=True, roll_in="learned")[0]
    right = [np.mean([a == b for a, b in zip(run, references, strict=True)]) for run in (roll_in, learned)]
    assert right == pytest.approx([2 / 3, 1 / 3], abs=0.08)


@pytest.mark.parametrize("unit", [1e-4, 1, 1e4])
@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_the_cheapest_action_beats_the_one_that_is_most_often_best(reduction, unit):
    actions = ["bold", "careful", *(f"waste{number}" for number in range(34))]

    def task(decisions, lucky):
        action = decisions.predict(["bias"])
        decisions.loss(unit * {"bold": 0 if lucky else 10, "careful": 1}.get(action, 10))
        return action

    luck = [True] * 6 + [False] * 4
    assert LearnedTask.train(task, luck, actions, reduction=reduction)(True) == "careful"


def test_a_task_without_references_is_learned_from_its_loss_alone():
    def task(decisions, digits):
        parity = "even"
        for digit in digits:
            parity = decisions.predict([f"{parity} {digit}"])
            decisions.loss(0)
        decisions.loss(parity != ("odd" if sum(digits) % 2 else "even"))
        return parity

    rng = random.Random(0)
    examples = [[rng.randrange(2) for _ in range(1 + number % 3)] for number in range(40)]
    learned = LearnedTask.train(task, examples, ["even", "odd"], roll_out="learned")
    assert [learned([1] * ones + [0] * 5) for ones in (6, 7)] == ["even", "odd"]


def test_earlier_decisions_are_features():
    def task(decisions, length):
        made = []
        for at in range(length):
            made.append(decisions.predict([], "abc"[at % 3], earlier=made[-1:] or ["c"]))
        return "".join(made)

    assert LearnedTask.train(task, [6] * 20, list("abc"), decomposes=True)(12) == "abc" * 4


@pytest.mark.parametrize(
    "names",
    [
        ["only"],
        [f"t{number}" for number in range(5000)],
        ["a" * length for length in range(1, 700)],
        [chr(0x4E00 + number) for number in range(1500)],
    ],
)
def test_the_tree_holds_each_action_once_at_logarithmic_cost(names):
    matches = filter_tree(names)
    assert sorted(player for match in matches for player in match) == list(
        range(len(names) + len(matches) - 1)
    )
    scored = [0] * len(names)
    for match in matches:
        scored.append(len(match) + max(scored[player] for player in match))
    assert scored[-1] <= 1 + 16 * math.log2(len(names))


@pytest.mark.parametrize(
    "names",
    [["Nmg", "Nfg", "Nfa", "Vfg"], ["n:m:gen", "n:f:gen", "n:f:acc", "v:f:gen"]],
    ids=["letters", "fields"],
)
def test_tags_share_parts_only_within_a_part_of_speech(names):
    parts = [set(row) - {-1} for row in shared_parts(names).tolist()]
    assert [len(parts[1] & other) for other in parts] == [2, 3, 2, 0]


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        (lambda decisions, _: decisions.predict(["x"], "a"), {}, "never declared a loss"),
        (lambda decisions, _: decisions.predict(["x"]), {"decomposes": True}, "never passed a reference"),
        (lambda decisions, _: decisions.predict(["x"], "z"), {}, "'z' is not among the actions"),
        (lambda decisions, _: decisions.predict("x"), {}, "not one string"),
        (lambda decisions, _: decisions.loss(math.nan), {}, "finite"),
        (lambda decisions, _: [decisions.predict([]) for _ in range(1001)], {}, "1,000 decisions"),
        (None, {"roll_in": "oracle"}, "reference, mixture, learned"),
        (None, {"reduction": "tree"}, "one-against-all, filter-tree"),
        (None, {"epochs": 0}, "at least 1"),
    ],
)
def test_misuse_is_named(task, options, message):
    with pytest.raises(InputError, match=message):
        LearnedTask.train(task, [None], ["a", "b"], **options)
