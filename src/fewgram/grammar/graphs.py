"""The graph questions that grammars raise, answered in linear time and without recursion."""

import numpy as np
from numpy.typing import ArrayLike

from fewgram.arrays import Bools, Longs
from fewgram.jit import kernel

NEVER = -1


def offsets(counts: ArrayLike) -> Longs:
    """Where runs of these lengths begin, and where the last one ends."""
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(counts, dtype=np.int64)])


def owners(first: Longs) -> Longs:
    """For each element, the run that holds it."""
    return np.repeat(np.arange(len(first) - 1), np.diff(first))


def ranges(starts: Longs, lengths: Longs) -> Longs:
    """The indices of several ranges, one after another."""
    first = offsets(lengths)
    indices: Longs = np.arange(first[-1]) + np.repeat(starts - first[:-1], lengths)
    return indices


def group(keys: Longs, size: int) -> tuple[Longs, Longs]:
    """`first` and `order` such that `order[first[k]:first[k + 1]]` are the positions of key `k`."""
    return offsets(np.bincount(keys, minlength=size)), np.argsort(keys, kind="stable")


def components(size: int, source: Longs, target: Longs) -> Longs:
    """Each node's strongly connected component. No edge leads to a higher number."""
    return _components_from(size, size, source, target)


def reachable(size: int, source: Longs, target: Longs) -> Bools:
    """The nodes that node 0 leads to."""
    found: Bools = _components_from(1, size, source, target) != NEVER
    return found


def leading_to(size: int, source: Longs, target: Longs, goals: Longs) -> Bools:
    """The nodes with a path to one of `goals`, and those themselves."""
    backwards = np.append(np.zeros_like(goals), target + 1), np.append(goals, source) + 1
    return reachable(size + 1, *backwards)[1:]


def heights(size: int, head: Longs, owner: Longs, needed: Longs) -> Longs:
    """The height of each symbol's lowest derivation, or NEVER.

    Production `p` derives `head[p]` once each `needed[i]` with `owner[i] == p` is derived.
    """
    first, order = group(needed, size)
    height = np.full(size, NEVER)
    waiting = np.bincount(owner, minlength=len(head))
    _climb(head, first, owner[order], waiting, height, np.empty(size, np.int64))
    return height


def _components_from(roots: int, size: int, source: Longs, target: Longs) -> Longs:
    first, order = group(source, size)
    component = np.full(size, NEVER)
    _tarjan(roots, first, target[order], first.copy(), component, np.zeros((4, size), np.int64))
    return component


@kernel
def _tarjan(
    roots: int, first: Longs, target: Longs, next_edge: Longs, component: Longs, scratch: Longs
) -> None:
    arrival, lowest, path, unassigned = scratch[0], scratch[1], scratch[2], scratch[3]
    clock = found = waiting = 0
    for root in range(roots):
        path[0] = root
        depth = -1 if arrival[root] else 0
        while depth >= 0:
            node = path[depth]
            if not arrival[node]:
                clock += 1
                arrival[node] = lowest[node] = clock
                unassigned[waiting] = node
                waiting += 1
            if next_edge[node] < first[node + 1]:
                child = target[next_edge[node]]
                if not arrival[child]:  # The edge is looked at again when the child is done.
                    depth += 1
                    path[depth] = child
                    continue
                if component[child] == NEVER and lowest[child] < lowest[node]:
                    lowest[node] = lowest[child]
                next_edge[node] += 1
                continue
            if lowest[node] == arrival[node]:
                while component[node] == NEVER:
                    waiting -= 1
                    component[unassigned[waiting]] = found
                found += 1
            depth -= 1


@kernel
def _climb(head: Longs, first: Longs, user: Longs, waiting: Longs, height: Longs, queue: Longs) -> None:
    done = queued = 0
    for production in range(len(head)):
        if not waiting[production] and height[head[production]] == NEVER:
            height[head[production]] = 0
            queue[queued] = head[production]
            queued += 1
    while done < queued:
        symbol = queue[done]
        done += 1
        for use in range(first[symbol], first[symbol + 1]):
            production = user[use]
            waiting[production] -= 1
            if not waiting[production] and height[head[production]] == NEVER:
                height[head[production]] = height[symbol] + 1
                queue[queued] = head[production]
                queued += 1
