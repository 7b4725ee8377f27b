"""Eight numbers that kernels work on at once. Nothing here checks bounds.

A sampler's rows are too short for the compiler's own vector loops, which would spend their time on
remainders. `+`, `-`, `*` and `/` take lanes on the left, and lanes or one number on the right.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from fewgram.machine import element_address

LANES = 8

_FLOATS, _INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(cgutils.int32_t, LANES)


class _Lanes(types.Type):  # type: ignore[misc]
    """Of int32, or of float32."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"lanes({dtype})")


@register_model(_Lanes)
class _InOneRegister(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, _INTEGERS if lanes.dtype == types.int32 else _FLOATS)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    vector = context.get_value_type(_Lanes(signature.args[0].dtype))
    return element_address(context, builder, signature, arguments, vector)


def _as_floats(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if isinstance(kind, _Lanes):
        return builder.sitofp(value, _FLOATS) if kind.dtype == types.int32 else value
    number = context.cast(builder, value, kind, types.float32)
    first_lane = builder.insert_element(_FLOATS(None), number, cgutils.int32_t(0))
    return builder.shuffle_vector(first_lane, first_lane, _INTEGERS(None))


def _load(_typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _Lanes(array.dtype)(array, types.intp), generate


def _store(_typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, _Lanes(array.dtype)), generate


def _spread(_typing: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _as_floats(context, builder, arguments[0], number)

    return _Lanes(types.float32)(number), generate


def _running_sums(_typing: Any, lanes: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        sums = arguments[0]
        for span in (1, 2, 4):
            # The second of each two spans gains the sum of the first. Past the lanes stand zeros.
            added = [lane - lane % span - 1 if lane & span else LANES for lane in range(LANES)]
            sums = builder.fadd(sums, builder.shuffle_vector(sums, _FLOATS(None), _INTEGERS(added)))
        return sums

    return lanes(lanes), generate


def _last(_typing: Any, lanes: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.shuffle_vector(arguments[0], arguments[0], _INTEGERS([LANES - 1] * LANES))

    return lanes(lanes), generate


def _count_up_to(_typing: Any, lanes: Any, limits: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        flags = builder.bitcast(builder.fcmp_ordered("<=", *arguments), ir.IntType(LANES))
        return builder.ctpop(builder.zext(flags, ir.IntType(64)))

    return types.int64(lanes, limits), generate


def _define(symbol: Any, on_floats: str, on_integers: str = "") -> None:
    def result(left: Any, right: Any) -> Any:
        if not isinstance(left, _Lanes):
            return None
        return left if on_integers and left == right else _Lanes(types.float32)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if signature.return_type.dtype == types.int32:
            return getattr(builder, on_integers)(*arguments)
        floats = (_as_floats(context, builder, *each) for each in zip(arguments, signature.args, strict=True))
        return getattr(builder, on_floats)(*floats, flags=["contract"])

    type_callable(symbol)(lambda _context: result)
    lower_builtin(symbol, _Lanes, types.Any)(generate)


_define(operator.add, "fadd", "add")
_define(operator.sub, "fsub", "sub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")

load = intrinsic(_load)
"""`load(array, index)` is the lanes from `index` on, counting through all rows of a contiguous array."""
store = intrinsic(_store)
"""`store(array, index, lanes)` is the reverse."""
spread = intrinsic(_spread)
"""One number in every lane."""
running_sums = intrinsic(_running_sums)
"""Each lane plus all before it."""
last = intrinsic(_last)
"""The last lane in every lane."""
count_up_to = intrinsic(_count_up_to)
"""`count_up_to(lanes, limits)` is how many lanes are not above their limit."""
