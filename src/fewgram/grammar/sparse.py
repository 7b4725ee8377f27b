"""The few sparse matrix operations that grammars need.

SciPy has them, but importing it takes longer than building a model, and it cannot refuse a product
that would not fit in memory.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Bools, Doubles, Longs
from fewgram.grammar import graphs
from fewgram.jit import kernel, subkernel

MAX_ENTRIES = 30_000_000

_MAX_MULTIPLICATIONS = 1_000_000_000
_FIRST_ROOM = 1 << 21
_NO_ROOM, _TOO_SLOW = -1, -2


class TooManyEntriesError(Exception):
    """Callers turn this into a message about what they were making."""


class Matrix(NamedTuple):
    """Compressed rows. A row's columns are in no order, and repeated ones add up."""

    first: Longs
    column: Longs
    value: Doubles
    width: int

    @classmethod
    def from_entries(cls, height: int, width: int, row: Longs, column: Longs, value: Doubles) -> "Matrix":
        kept = np.flatnonzero(value)
        first, order = graphs.group(row[kept], height)
        return cls(first, column[kept[order]], value[kept[order]], width)

    @classmethod
    def diagonal(cls, chosen: Bools) -> "Matrix":
        """Multiplying by this keeps the chosen rows, or columns, and empties the others."""
        kept = np.flatnonzero(chosen)
        return cls(graphs.offsets(chosen), kept, np.ones(len(kept)), len(chosen))

    @property
    def height(self) -> int:
        return len(self.first) - 1

    @property
    def row(self) -> Longs:
        return graphs.owners(self.first)

    def transposed(self) -> "Matrix":
        return Matrix.from_entries(self.width, self.height, self.column, self.row, self.value)

    def times(self, other: "Matrix", most: int = MAX_ENTRIES) -> "Matrix":
        if np.diff(other.first)[self.column].sum() > _MAX_MULTIPLICATIONS:
            raise TooManyEntriesError
        return self._filled(
            other.width, most, lambda result: _multiply(self, other, result, np.full(other.width, -1))
        )

    def times_star(self, step: "Matrix") -> "Matrix":
        """self (1 + step + step² + ...). The series must converge."""
        width, queue = step.width, np.empty(step.width + 1, np.int64)
        return self._filled(
            width,
            MAX_ENTRIES,
            lambda result: _spread(self, step, result, np.full(width, -1), np.zeros(width), queue),
        )

    def _filled(self, width: int, most: int, fill: Callable[["Matrix"], int]) -> "Matrix":
        room = min(self.height * width, _FIRST_ROOM, most)
        while True:
            result = Matrix(np.zeros_like(self.first), np.empty(room, np.int64), np.empty(room), width)
            size = fill(result)
            if size >= 0:
                return result._replace(column=result.column[:size], value=result.value[:size])
            if size == _TOO_SLOW or room == most:
                raise TooManyEntriesError
            room = most


@kernel
def _multiply(left: Matrix, right: Matrix, product: Matrix, place: Longs) -> int:
    """Gustavson's algorithm. `place` remembers where each column was last written."""
    size = 0
    for row in range(len(left.first) - 1):
        row_start = size
        for entry in range(left.first[row], left.first[row + 1]):
            middle, factor = left.column[entry], left.value[entry]
            for other in range(right.first[middle], right.first[middle + 1]):
                column = right.column[other]
                if place[column] >= row_start:
                    product.value[place[column]] += factor * right.value[other]
                elif size == len(product.value):
                    return _NO_ROOM
                else:
                    place[column] = size
                    product.column[size] = column
                    product.value[size] = factor * right.value[other]
                    size += 1
        product.first[row + 1] = size
    return size


@kernel
def _spread(start: Matrix, step: Matrix, total: Matrix, place: Longs, pending: Doubles, queue: Longs) -> int:
    """For each row, pass weight along `step` until what arrives changes nothing (Mohri 2002)."""
    size = multiplications = 0
    for row in range(len(start.first) - 1):
        row_start, front, back = size, 0, 0
        for entry in range(start.first[row], start.first[row + 1]):
            back = _enqueue(start.column[entry], start.value[entry], pending, queue, back)
        while front != back:
            column = queue[front]
            front = front + 1 if front + 1 < len(queue) else 0
            arrived, pending[column] = pending[column], 0.0
            if place[column] < row_start:
                if size == len(total.value):
                    return _NO_ROOM
                place[column], total.column[size], total.value[size] = size, column, 0.0
                size += 1
            if total.value[place[column]] + arrived > total.value[place[column]]:
                total.value[place[column]] += arrived
                for entry in range(step.first[column], step.first[column + 1]):
                    back = _enqueue(step.column[entry], arrived * step.value[entry], pending, queue, back)
                multiplications += step.first[column + 1] - step.first[column]
            if multiplications > _MAX_MULTIPLICATIONS:
                return _TOO_SLOW
        total.first[row + 1] = size
    return size


@subkernel
def _enqueue(column: int, weight: float, pending: Doubles, queue: Longs, back: int) -> int:
    """The queue is a ring that holds each column with pending weight once."""
    if weight > 0 and pending[column] == 0:
        queue[back] = column
        back = back + 1 if back + 1 < len(queue) else 0
    pending[column] += weight
    return back
