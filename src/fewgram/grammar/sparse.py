"""The few sparse matrix operations that grammars need.

SciPy has them, but importing it takes longer than building a model, and it cannot refuse a product
that would not fit in memory.
"""

from typing import NamedTuple

import numpy as np

from fewgram.arrays import Bools, Doubles, Longs
from fewgram.grammar import graphs
from fewgram.jit import kernel

MAX_ENTRIES = 30_000_000

_MAX_MULTIPLICATIONS = 200 * MAX_ENTRIES
_NEGLIGIBLE = 1e-18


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

    def plus(self, other: "Matrix") -> "Matrix":
        entries = zip(
            (self.row, self.column, self.value), (other.row, other.column, other.value), strict=True
        )
        return Matrix.from_entries(self.height, self.width, *map(np.concatenate, entries))

    def times(self, other: "Matrix") -> "Matrix":
        work = graphs.offsets(np.diff(other.first)[self.column])
        if work[-1] > _MAX_MULTIPLICATIONS:
            raise TooManyEntriesError
        # Pages that the product does not reach are never touched, and so cost nothing.
        room = min(int(np.minimum(np.diff(work[self.first]), other.width).sum()), MAX_ENTRIES)
        product = Matrix(np.zeros_like(self.first), np.empty(room, np.int64), np.empty(room), other.width)
        if not _multiply(self, other, product, np.full(other.width, -1)):
            raise TooManyEntriesError
        size = product.first[-1]
        return product._replace(column=product.column[:size], value=product.value[:size])

    def times_star(self, step: "Matrix") -> "Matrix":
        """self (1 + step + step² + ...), as self (1 + step) (1 + step²) (1 + step⁴) ..."""
        identity = Matrix.diagonal(np.ones(step.height, bool))
        total = self
        while len(step.value):
            before, total = total, total.times(identity.plus(step))
            if step.value.max() < _NEGLIGIBLE and len(total.value) == len(before.value):
                break
            step = step.times(step)
        return total


@kernel
def _multiply(left: Matrix, right: Matrix, product: Matrix, place: Longs) -> bool:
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
                    return False
                else:
                    place[column] = size
                    product.column[size] = column
                    product.value[size] = factor * right.value[other]
                    size += 1
        product.first[row + 1] = size
    return True
