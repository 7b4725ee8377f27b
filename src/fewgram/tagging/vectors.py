"""Arithmetic on rows of one fixed width, which compiles to straight runs of vector instructions.

Loops over so short a row would spend most of their time on checks and remainders.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from fewgram.arrays import Floats
from fewgram.jit import subkernel
from fewgram.machine import prefetch

WIDTH = 64

_ROW = ir.VectorType(ir.FloatType(), WIDTH)
_CACHE_LINE = 64


def zero_rows(count: int) -> Floats:
    """A table whose rows begin on cache lines."""
    spare = np.zeros(4 * count * WIDTH + _CACHE_LINE, np.uint8)
    start = -spare.ctypes.data % _CACHE_LINE
    return spare[start : start + 4 * count * WIDTH].view(np.float32).reshape(count, WIDTH)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, at: int) -> Any:
    """A pointer to the row that a table and a row number name, in the arguments from `at`."""
    table = context.make_array(signature.args[at])(context, builder, arguments[at])
    offset = builder.mul(arguments[at + 1], cgutils.intp_t(WIDTH))
    return builder.bitcast(builder.gep(table.data, [offset]), _ROW.as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def add_scaled(_context: Any, target: Any, row: Any, source: Any, source_row: Any, scale: Any) -> Any:
    """`target[row] += scale * source[source_row]`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        into, added = (_address(context, builder, signature, arguments, at) for at in (0, 2))
        first_lane = builder.insert_element(_ROW(None), arguments[4], cgutils.int32_t(0))
        scales = builder.shuffle_vector(first_lane, first_lane, ir.VectorType(cgutils.int32_t, WIDTH)(None))
        scaled = builder.fmul(builder.load(added, align=4), scales, flags=["contract"])
        builder.store(builder.fadd(builder.load(into, align=4), scaled, flags=["contract"]), into, align=4)

    return types.none(target, types.intp, source, types.intp, types.float32), generate


@intrinsic  # type: ignore[untyped-decorator]
def dot(_context: Any, left: Any, left_row: Any, right: Any, right_row: Any) -> Any:
    """`left[left_row] @ right[right_row]`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows = [builder.load(_address(context, builder, signature, arguments, at), align=4) for at in (0, 2)]
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _ROW])
        total = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{WIDTH}f32")
        products = builder.fmul(*rows, flags=["fast"])
        return builder.call(total, [ir.FloatType()(-0.0), products], fastmath=["fast"])

    return types.float32(left, types.intp, right, types.intp), generate


@subkernel
def prefetch_row(table: Floats, row: int) -> None:
    for unit in range(0, WIDTH, _CACHE_LINE // 4):
        prefetch(table, row * WIDTH + unit)
