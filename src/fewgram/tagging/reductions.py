"""Reductions from cost-sensitive choice to matches between a few players.

A reduction takes the names of the actions and returns its matches, the final last. Match `m` is player
`len(names) + m` of a later match.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np

from fewgram.arrays import Ints

Matches = list[list[int]]

MAX_PARTS = 8
_MAX_PLAYERS = 32
_FIELD_SEPARATOR = re.compile(r"(?<=\w)[|:.;+](?=\w)")


def one_against_all(names: Sequence[str]) -> Matches:
    """One match, in which every action is scored."""
    return [list(range(len(names)))]


def filter_tree(names: Sequence[str]) -> Matches:
    """A tournament of logarithmic depth, in which actions with like names meet first."""
    matches: Matches = []

    def play(actions: list[int]) -> int:
        groups = _split(actions, names)
        matches.append([play(group) if len(group) > 1 else group[0] for group in groups])
        return len(names) + len(matches) - 1

    play(sorted(range(len(names)), key=names.__getitem__))
    return matches


REDUCTIONS: dict[str, Callable[[Sequence[str]], Matches]] = {
    "one-against-all": one_against_all,
    "filter-tree": filter_tree,
}


def _split(actions: list[int], names: Sequence[str]) -> list[list[int]]:
    """Group by as long a prefix as it takes to fit each group in a match, or evenly if that is lopsided."""
    if len(actions) <= _MAX_PLAYERS:
        return [[action] for action in actions]
    groups = [actions]
    for length in range(1, max(len(names[action]) for action in actions) + 1):
        prefixes = {action: names[action][:length] for action in actions}
        finer = [list(group) for _, group in groupby(actions, prefixes.get)]
        if len(finer) > _MAX_PLAYERS:
            break
        groups = finer
        if max(map(len, groups)) <= _MAX_PLAYERS:
            break
    if max(map(len, groups)) > 0.75 * len(actions):
        return [
            group.tolist() for group in np.array_split(actions, min(_MAX_PLAYERS, math.isqrt(len(actions))))
        ]
    return groups


def shared_parts(names: Sequence[str]) -> Ints:
    """For each name, the numbers of the parts that it shares with others, padded with -1.

    The parts of `Ncmsn` are its letters and those of `subst:sg:nom` its fields. Unless it is named, as in
    `Case=Nom`, a part means something only in its place and after the same first part.
    """
    owners: dict[object, list[int]] = defaultdict(list)
    by_fields = any(_FIELD_SEPARATOR.search(name) for name in names)
    for action, name in enumerate(names):
        parts = _FIELD_SEPARATOR.split(name) if by_fields else list(name)
        for position, part in enumerate(parts):
            owners[part if "=" in part else (parts[0], position, part)].append(action)
    groups = {tuple(actions) for actions in owners.values() if 1 < len(actions) < len(names)}
    table = np.full((len(names), MAX_PARTS), -1, np.int32)
    filled = [0] * len(names)
    for number, actions in enumerate(sorted(groups, key=lambda group: (-len(group), group))):
        for action in actions:
            if filled[action] < MAX_PARTS:
                table[action, filled[action]] = number
                filled[action] += 1
    return table
