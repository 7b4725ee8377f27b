"""A row times a matrix, eight columns at a time, with the running results kept in vector registers.

Left to the compiler, each step would read and write them in memory, which for a small chain is most of the
time.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from fewgram.arrays import Doubles

LANES = 8

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


def in_strips(matrix: Doubles, padding: float) -> Doubles:
    """Strips by rows by lanes. Strip `s` holds the columns from `s * LANES`."""
    padded = np.full((len(matrix), matrix.shape[1] + -matrix.shape[1] % LANES), padding, np.float64)
    padded[:, : matrix.shape[1]] = matrix
    return padded.reshape(len(matrix), -1, LANES).swapaxes(0, 1).copy()


def _row_times_strip(initial: float, step: Callable[[Any, Any, Any, Any], Any]) -> Any:
    def typed(_context: Any, row: Any, strips: Any, strip: Any, out: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            values, matrix, results = (
                context.make_array(signature.args[at])(context, builder, arguments[at]) for at in (0, 1, 3)
            )

            def vector_at(array: Any, number: Any) -> Any:
                return builder.gep(builder.bitcast(array.data, _VECTOR.as_pointer()), [number])

            rows = builder.extract_value(matrix.shape, 1)
            running = cgutils.alloca_once_value(builder, _VECTOR([initial] * LANES))
            with cgutils.for_range(builder, rows) as loop:
                value = builder.load(builder.gep(values.data, [loop.index]))
                lane = builder.insert_element(_VECTOR(None), value, cgutils.int32_t(0))
                in_all_lanes = builder.shuffle_vector(lane, lane, ir.VectorType(cgutils.int32_t, LANES)(None))
                number = builder.add(builder.mul(arguments[2], rows), loop.index)
                weights = builder.load(vector_at(matrix, number), align=8)
                builder.store(step(builder, builder.load(running), in_all_lanes, weights), running)
            builder.store(builder.load(running), vector_at(results, arguments[2]), align=8)

        return types.none(row, strips, types.intp, out), generate

    return intrinsic(typed)


def _add_product(builder: Any, total: Any, values: Any, weights: Any) -> Any:
    return builder.fadd(total, builder.fmul(values, weights))


def _keep_best_sum(builder: Any, best: Any, values: Any, weights: Any) -> Any:
    sums = builder.fadd(values, weights)
    return builder.select(builder.fcmp_ordered(">", sums, best), sums, best)


sum_of_products = _row_times_strip(0.0, _add_product)
"""`sum_of_products(row, strips, strip, out)` sets that strip's part of `out` to `row @ strips[strip]`."""
best_of_sums = _row_times_strip(-np.inf, _keep_best_sum)
"""The same, with sums in place of products and the largest in place of their total."""
