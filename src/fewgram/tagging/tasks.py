"""Search tasks that are written in ordinary Python."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Generic, Self, TypeVar

import numpy as np

from fewgram.arrays import Ints
from fewgram.errors import InputError
from fewgram.files import StrPath
from fewgram.jit import kernel
from fewgram.modelfile import Stored, open_model, write_model
from fewgram.tagging.assembly import (
    MAX_ROLL_OUT_STEPS,
    check_actions,
    lessons,
    restore_policy,
    store_policy,
    stored_texts,
    training_search,
    with_inputs,
)
from fewgram.tagging.search import (
    IMITATE,
    LEARN,
    NO_ACTION,
    PREDICT,
    ROLL_IN,
    Search,
    decide,
    declare_loss,
    next_run,
    prediction_search,
)

Example = TypeVar("Example")
Result = TypeVar("Result")

_KIND = "task"


@kernel
def _decide(search: Search, features: Ints, reference: int) -> int:
    return decide(search, features, len(features), reference)[0]


@kernel
def _declare_loss(search: Search, loss: float) -> None:
    declare_loss(search, loss)


class Decisions:
    """What a task asks for its decisions, and tells its loss."""

    def __init__(self, search: Search, actions: Sequence[str], rows: dict[str, int]) -> None:
        self._search, self._actions, self._rows = search, actions, rows
        self._numbers: dict[str | None, int] = {action: number for number, action in enumerate(actions)}
        self._numbers[None] = NO_ACTION
        self._phase = self._steps = 0
        self._saw_reference = self._saw_loss = False

    def predict(
        self, features: Iterable[str], reference: str | None = None, earlier: Sequence[str] = ()
    ) -> str:
        """One decision.

        Args:
            features: Names of what holds here, such as `word=two`.
            reference: The best action after the decisions so far, if that is known.
            earlier: The decisions that this one should depend on, the latest last.
        """
        if isinstance(features, str) or isinstance(earlier, str):
            raise InputError("features and earlier must be lists of strings, not one string")
        if reference not in self._numbers and self._phase != PREDICT:
            raise InputError(f"the reference {reference!r} is not among the actions")
        self._steps += 1
        if self._phase == ROLL_IN and self._steps > MAX_ROLL_OUT_STEPS:
            raise InputError(f"with roll-outs, an example may take {MAX_ROLL_OUT_STEPS:,} decisions at most")
        self._saw_reference |= reference is not None
        names = [*features, *(f"\0{back} {action}" for back, action in enumerate(reversed(earlier), 1))]
        if self._phase in (IMITATE, LEARN):
            self._add_rows(names)
        rows = np.array([self._rows[name] for name in names if name in self._rows], np.int32)
        return self._actions[_decide(self._search, rows, self._numbers.get(reference, NO_ACTION))]

    def loss(self, amount: float) -> None:
        """Add to the loss of this run. Lower is better."""
        if not math.isfinite(amount):
            raise InputError(f"a loss must be a finite number, not {amount}")
        self._saw_loss = True
        _declare_loss(self._search, float(amount))

    def _add_rows(self, names: list[str]) -> None:
        for name in names:
            if not isinstance(name, str):
                raise InputError(f"a feature must be a string, not {name!r}")
            self._rows.setdefault(name, len(self._rows))
        policy, coach = self._search.policy, self._search.coach
        if len(self._rows) > len(policy.inputs):
            self._search = self._search._replace(
                policy=with_inputs(policy, policy.inputs, spare=len(self._rows)),
                coach=coach._replace(history=np.pad(coach.history, (0, len(self._rows)))),
            )

    def _run(self, task: Callable[["Decisions", Example], Result], example: Example) -> Result:
        while next_run(self._search):
            self._phase, self._steps = int(self._search.run["phase"][0]), 0
            result = task(self, example)
        return result


class LearnedTask(Generic[Example, Result]):
    """A task with the policy that it learned. Call it with an example to get the task's result."""

    def __init__(self, task: Callable[[Decisions, Example], Result], stored: Stored) -> None:
        """Use `train` or `load`."""
        if stored.kind != _KIND:
            raise InputError(f"holds a {stored.kind} model, not a learned task")
        self._task, self._stored = task, stored
        self.actions, features = tuple(stored_texts(stored, "actions")), stored_texts(stored, "features")
        self._rows = {name: row for row, name in enumerate(features)}
        self._policy = restore_policy(stored.parts["policy"], len(self.actions), len(features))

    @classmethod
    def train(
        cls,
        task: Callable[[Decisions, Example], Result],
        examples: Iterable[Example],
        actions: Iterable[str],
        *,
        decomposes: bool = False,
        roll_in: str = "learned",
        roll_out: str = "mixture",
        reduction: str = "one-against-all",
        epochs: int = 8,
        seed: int = 0,
    ) -> Self:
        """Learn the decisions of `task(decisions, example)`, which must depend on nothing else.

        Args:
            decomposes: Whether the loss is the number of decisions that differ from their reference. Then
                one run an example is enough, in place of one for each action at each decision.
            roll_in: Who decides up to the decision that is learned: `learned`, `reference` or `mixture`.
            roll_out: Who decides after it.
            reduction: `one-against-all` or `filter-tree`.
        """
        listed, names = list(examples), list(dict.fromkeys(actions))
        if not listed:
            raise InputError("there are no examples to learn from")
        if isinstance(actions, str) or not all(isinstance(name, str) for name in names):
            raise InputError("actions must be a list of strings")
        check_actions(len(names))
        search = training_search(
            names,
            0,
            reduction=reduction,
            roll_in=roll_in,
            roll_out=None if decomposes else roll_out,
            seed=seed,
        )
        decisions = Decisions(search, names, {})
        for (example,) in lessons(search, len(listed), epochs, 1, "Learning the task"):
            decisions._run(task, listed[example])
        if not (decisions._saw_reference if decomposes else decisions._saw_loss):
            lack = "passed a reference" if decomposes else "declared a loss"
            raise InputError(f"the task never {lack}, so there is nothing to learn from")
        policy = decisions._search.policy
        policy = policy._replace(inputs=policy.inputs[: len(decisions._rows)])
        settings = {"actions": names, "features": list(decisions._rows)}
        return cls(task, Stored(_KIND, settings, parts={"policy": store_policy(policy)}))

    @classmethod
    def load(cls, path: StrPath, task: Callable[[Decisions, Example], Result]) -> Self:
        """A file holds the policy but no code, so `task` is given again."""
        with open_model(path) as stored:
            return cls(task, stored)

    def save(self, path: StrPath) -> None:
        write_model(self._stored, path)

    def __call__(self, example: Example) -> Result:
        return Decisions(prediction_search(self._policy), self.actions, self._rows)._run(self._task, example)
