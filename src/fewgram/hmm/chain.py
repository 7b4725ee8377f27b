"""Markov chains with sparse transitions."""

from bisect import bisect
from collections.abc import Iterable, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from fewgram.arrays import Doubles, Ints
from fewgram.errors import InputError
from fewgram.hmm.kernels import GLUE, Trellis
from fewgram.hmm.lanes import LANES, in_strips
from fewgram.hmm.probabilities import Seed, check_distributions, log

_DENSE_SHARE = 1 / 5


class MarkovChain:
    """States, and the arcs between them in order of their targets. Treat it as immutable."""

    def __init__(
        self, start: ArrayLike, transitions: ArrayLike, end: ArrayLike | None = None, glue: Iterable[int] = ()
    ) -> None:
        """`transitions` is a matrix of probabilities, sources by targets, dense or SciPy's sparse kind.

        With `end`, a state's transitions and its probability of ending sum to one. Without it,
        a sequence may stop in any state. The `glue` states emit nothing and take no time.
        """
        start = check_distributions(start, "the start probabilities")
        matrix = sparse.coo_array(transitions, dtype=np.float64)
        ending = np.zeros_like(start) if end is None else np.asarray(end, np.float64)
        if start.ndim != 1 or matrix.shape != 2 * start.shape or ending.shape != start.shape:
            raise InputError(f"{len(start)} states need a square of transitions, and ends, of that size")
        if (matrix.data < 0).any() or (ending < 0).any():
            raise InputError("a transition or end probability is negative")
        check_distributions((matrix.sum(axis=1) + ending)[:, None], "the transitions")
        self._set(
            log(start), matrix.row, matrix.col, log(matrix.data), None if end is None else log(ending), glue
        )

    @classmethod
    def from_arcs(
        cls,
        log_start: ArrayLike,
        sources: ArrayLike,
        targets: ArrayLike,
        logprobs: ArrayLike,
        log_end: ArrayLike | None = None,
        glue: Iterable[int] = (),
    ) -> Self:
        """A chain from log weights, which need not sum to one. Two arcs may join the same states."""
        chain = cls.__new__(cls)
        chain._set(log_start, sources, targets, logprobs, log_end, glue)
        return chain

    def _set(
        self,
        log_start: ArrayLike,
        sources: ArrayLike,
        targets: ArrayLike,
        logprobs: ArrayLike,
        log_end: ArrayLike | None,
        glue: Iterable[int],
    ) -> None:
        self.log_start: Doubles = np.array(log_start, np.float64)
        sources, targets, glue = self._states(sources), self._states(targets), self._states(list(glue))
        logprobs = np.asarray(logprobs, np.float64)
        if self.log_start.ndim != 1 or not sources.shape == targets.shape == logprobs.shape == (
            logprobs.size,
        ):
            raise InputError("each state needs a start, and each arc a source, a target and a weight")
        order = np.lexsort((sources, targets))
        order = order[logprobs[order] != -np.inf]
        self.sources: Ints = sources[order]
        self.targets: Ints = targets[order]
        self.logprobs: Doubles = logprobs[order]
        emits = np.ones(len(self), np.bool_)
        emits[glue] = False
        self.columns: Ints = np.where(emits, np.cumsum(emits) - 1, GLUE).astype(np.int32)
        """Each state's column in a matrix of scores, which has none for glue states."""
        self.has_end = log_end is not None
        self.log_end: Doubles = np.array(log(emits) if log_end is None else log_end, np.float64)
        weights = np.concatenate([self.log_start, self.logprobs, self.log_end])
        if self.log_end.shape != (len(self),) or not emits.any() or not (weights < np.inf).all():
            raise InputError("a chain needs a state that emits, an end for each state, and no NaN or +inf")
        self.glue = self._in_order(glue)

    def _states(self, numbers: ArrayLike) -> Ints:
        states = np.asarray(numbers)
        if states.size and not (states.dtype.kind in "iu" and 0 <= states.min() <= states.max() < len(self)):
            raise InputError(f"states are whole numbers from 0 to {len(self) - 1}")
        return states.astype(np.int32)

    def _in_order(self, glue: Ints) -> list[int]:
        sorter = TopologicalSorter[int](dict.fromkeys(glue.tolist(), ()))
        between = (self.columns[self.sources] == GLUE) & (self.columns[self.targets] == GLUE)
        for source, target in zip(
            self.sources[between].tolist(), self.targets[between].tolist(), strict=True
        ):
            sorter.add(target, source)
        try:
            return list(sorter.static_order())
        except CycleError as error:
            loop = " -> ".join(map(str, error.args[1]))
            raise InputError(f"the glue states {loop} form a loop that takes no time") from error

    def __len__(self) -> int:
        return len(self.log_start)

    @cached_property
    def transitions(self) -> sparse.csr_array:
        """The probabilities, sources by targets."""
        return sparse.csr_array((np.exp(self.logprobs), (self.sources, self.targets)), (len(self), len(self)))

    @cached_property
    def reverse(self) -> "MarkovChain":
        """The same paths with the same weights, from their end to their start."""
        return self.from_arcs(
            self.log_end, self.targets, self.sources, self.logprobs, self.log_start, self.glue
        )

    @cached_property
    def trellis(self) -> Trellis:
        states = len(self)
        by_products = (
            not self.glue and np.concatenate([self.log_start, self.logprobs, self.log_end]).max() <= 0
        )
        strips = log_strips = np.empty((0, 0, 0))
        if by_products and len(self.sources) > _DENSE_SHARE * states * max(states, LANES):
            matrix, log_matrix = np.zeros((states, states)), np.full((states, states), -np.inf)
            np.add.at(matrix, (self.sources, self.targets), np.exp(self.logprobs))
            np.maximum.at(log_matrix, (self.sources, self.targets), self.logprobs)
            strips, log_strips = in_strips(matrix, 0), in_strips(log_matrix, -np.inf)
        return Trellis(
            first=np.searchsorted(self.targets, np.arange(states + 1)).astype(np.uint32),
            sources=self.sources.view(np.uint32),
            logprobs=self.logprobs,
            probabilities=np.exp(self.logprobs) if by_products else np.empty(0),
            start=self.log_start,
            glue=np.array(self.glue, np.uint32),
            probability_strips=strips,
            logprob_strips=log_strips,
        )

    def logprob(self, states: Sequence[int] | Ints) -> float:
        """The log probability of a sequence of states, with the glue states that it passes."""
        path = self._states(states)
        if not len(path):
            return -np.inf
        steps = log(self.transitions[path[:-1], path[1:]]).sum() if len(path) > 1 else 0.0
        return float(self.log_start[path[0]] + steps + self.log_end[path[-1]])

    def sample(self, length: int | None = None, seed: Seed = None) -> Ints:
        """The emitting states of a random walk, which stops at the chain's end or after `length` of them."""
        if length is None and not self._always_ends:
            raise InputError("a walk on this chain may never end: give its length")
        random, steps = np.random.default_rng(seed), self._steps
        first, targets, bounds = steps.indptr, steps.indices, np.cumsum(np.append(0, steps.data))
        state, walk = len(self) + 1, list[int]()
        while len(walk) != length and first[state] < first[state + 1]:
            low, high = first[state], first[state + 1]
            draw = bounds[low] + random.random() * (bounds[high] - bounds[low])
            state = targets[bisect(bounds, draw, low, high) - 1]
            if state < len(self) and self.columns[state] != GLUE:
                walk.append(state)
        return np.array(walk, np.int32)

    @cached_property
    def _steps(self) -> sparse.csr_array:
        """The transitions, with two more states: the end, and then the start."""
        states, end, start = np.arange(len(self)), len(self), len(self) + 1
        sources = np.concatenate([self.sources, states, np.full_like(states, start)])
        targets = np.concatenate([self.targets, np.full_like(states, end), states])
        weights = np.concatenate(
            [np.exp(self.logprobs), np.exp(self.log_end) * self.has_end, np.exp(self.log_start)]
        )
        steps = sparse.csr_array((weights, (sources, targets)), (start + 1, start + 1))
        steps.eliminate_zeros()
        return steps

    @cached_property
    def _always_ends(self) -> bool:
        reached = breadth_first_order(self._steps, len(self) + 1, return_predecessors=False)
        return bool(
            np.isin(reached, breadth_first_order(self._steps.T, len(self), return_predecessors=False)).all()
        )

    def reestimated(self, counts: Doubles) -> "MarkovChain":
        """The likeliest chain for `counts` of the arcs, starts and ends. Unvisited states keep their arcs."""
        arcs, start, end = np.split(counts, [len(self.sources), len(self.sources) + len(self)])
        leaving = np.bincount(self.sources, arcs, len(self)) + end * self.has_end
        visited, divisor = leaving > 0, np.where(leaving > 0, leaving, 1)
        logprobs = np.where(visited[self.sources], log(arcs / divisor[self.sources]), self.logprobs)
        log_end = np.where(visited, log(end / divisor), self.log_end) if self.has_end else None
        return self.from_arcs(
            log(start / start.sum()), self.sources, self.targets, logprobs, log_end, self.glue
        )
