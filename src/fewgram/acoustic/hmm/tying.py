"""States in context, tied by decision trees (Young, Odell and Woodland 1994)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.cluster.hierarchy import linkage

from fewgram.acoustic.hmm.lexicon import Units
from fewgram.arrays import Doubles, Longs

SILENCE = 0
"""The tied state of silence."""
LONGEST_MINIMUM = 8
"""The most frames that a state can be required to last."""

_WORD_EDGE = ""
_FIELDS = ("left", "right", "word")
_FEWEST_FRAMES = 150
_LEAST_GAIN = 100.0
_VARIANCE_FLOOR = 0.01
_DEEPEST = 30

Node = int | dict[str, Any]
"""A tied state, or a question: whether a `field` of the context is `among` some values, `yes` or `no`."""


class Context(NamedTuple):
    unit: str
    position: int
    left: str
    right: str
    word: str


def contexts_of(word: str, units: Units, states_per_unit: int) -> list[Context]:
    padded = (_WORD_EDGE, *units, _WORD_EDGE)
    return [
        Context(unit, position, left, right, word)
        for left, unit, right in zip(padded, units, padded[2:], strict=False)
        for position in range(states_per_unit)
    ]


@dataclass(frozen=True)
class Tying:
    trees: dict[str, list[Node]]
    """For each unit, a tree for each of its states."""

    @classmethod
    def without_context(cls, units: Sequence[str], states_per_unit: int) -> Self:
        first = range(SILENCE + 1, SILENCE + 1 + len(units) * states_per_unit, states_per_unit)
        return cls(
            {unit: [*range(state, state + states_per_unit)] for unit, state in zip(units, first, strict=True)}
        )

    @property
    def states_per_unit(self) -> int:
        return len(next(iter(self.trees.values())))

    @property
    def labels(self) -> list[str]:
        """A name for each tied state."""
        names = {SILENCE: "<silence>"}
        for unit, trees in self.trees.items():
            for position, tree in enumerate(trees):
                names |= {state: f"{unit}/{position}/{state}" for state in _leaves(tree)}
        return [names[state] for state in range(len(names))]

    def state(self, context: Context) -> int:
        node = self.trees[context.unit][context.position]
        while isinstance(node, dict):
            node = node["yes" if getattr(context, node["field"]) in node["among"] else "no"]
        return node

    def check(self) -> None:
        """Raise ValueError or LookupError unless every context of a known unit leads to a state."""
        if not self.trees or {len(trees) for trees in self.trees.values()} != {self.states_per_unit or -1}:
            raise ValueError("the units have unequal numbers of states")
        _ = self.labels


def _leaves(node: Node, depth: int = 0) -> Iterator[int]:
    if (
        isinstance(node, dict)
        and node["field"] in _FIELDS
        and isinstance(node["among"], list)
        and depth < _DEEPEST
    ):
        yield from _leaves(node["yes"], depth + 1)
        yield from _leaves(node["no"], depth + 1)
    elif type(node) is int and node > SILENCE:
        yield node
    else:
        raise ValueError("a decision tree is malformed")


def tie(contexts: Sequence[Context], statistics: Doubles) -> Tying:
    """Split each unit's states by context for as long as that explains the frames much better.

    `statistics` has a row for each context: its frames, their sum, and the sum of their squares.
    """
    rows_of: dict[str, dict[int, list[int]]] = {}
    for row, context in enumerate(contexts):
        rows_of.setdefault(context.unit, {}).setdefault(context.position, []).append(row)
    sounds = np.array([[statistics[rows].sum(axis=0) for rows in own.values()] for own in rows_of.values()])
    floor = np.maximum(_VARIANCE_FLOOR * _moments(statistics.sum(axis=0))[1], np.finfo(np.float32).tiny)
    classes = [[_WORD_EDGE], *_unit_classes(list(rows_of), sounds, floor)]
    numbers = {unit: number for number, unit in enumerate([_WORD_EDGE, *rows_of])}
    members = np.zeros((len(classes), len(numbers)), bool)
    for members_of_class, among in zip(members, classes, strict=True):
        members_of_class[[numbers[unit] for unit in among]] = True
    lefts, rights = np.array([(numbers[context.left], numbers[context.right]) for context in contexts]).T
    words = np.array([context.word for context in contexts], object)
    fewest = max(_FEWEST_FRAMES, statistics[:, 0].sum() ** 0.5 / 2)
    states = SILENCE

    def grow(rows: Longs, depth: int) -> Node:
        nonlocal states
        own = statistics[rows]
        if depth < _DEEPEST and len(rows) > 1 and own[:, 0].sum() >= 2 * fewest:
            frequent = sorted(set(words[rows[own[:, 0] >= fewest]]))
            questions = [(field, among) for field in ("left", "right") for among in classes]
            questions += [("word", [word]) for word in frequent]
            answers = np.vstack(
                [
                    members[:, lefts[rows]],
                    members[:, rights[rows]],
                    *(words[rows] == word for word in frequent),
                ]
            )
            yes, no = answers @ own, ~answers @ own
            gains = _fit(yes, floor) + _fit(no, floor) - _fit(own.sum(axis=0), floor)
            gains[np.minimum(yes[:, 0], no[:, 0]) < fewest] = 0
            if gains[best := int(gains.argmax())] > _LEAST_GAIN:
                field, among = questions[best]
                branches = grow(rows[answers[best]], depth + 1), grow(rows[~answers[best]], depth + 1)
                return {"field": field, "among": among, "yes": branches[0], "no": branches[1]}
        states += 1
        return states

    return Tying({unit: [grow(np.array(rows), 0) for rows in own.values()] for unit, own in rows_of.items()})


def _moments(statistics: Doubles) -> tuple[Doubles, Doubles]:
    means, squares = np.split(statistics[..., 1:] / np.maximum(statistics[..., :1], 1), 2, axis=-1)
    return means, squares - means**2


def _fit(statistics: Doubles, floor: Doubles) -> Doubles:
    """The log likelihood of frames under their own Gaussian, without the terms that cancel in a gain."""
    fit: Doubles = -statistics[..., 0] * np.log(np.maximum(_moments(statistics)[1], floor)).sum(axis=-1) / 2
    return fit


def _unit_classes(units: list[str], sounds: Doubles, floor: Doubles) -> list[list[str]]:
    """Sets of units that sound alike, found by clustering, as no phonetic classes are given."""
    classes = [[unit] for unit in units]
    if len(units) > 1 and sounds.shape[1] > 1:
        for left, right, *_ in linkage(
            (_moments(sounds)[0] / np.sqrt(floor)).reshape(len(units), -1), "ward"
        ):
            classes.append(classes[int(left)] + classes[int(right)])
    return classes
