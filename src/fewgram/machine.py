"""Processor instructions that kernels need and Numba does not offer. None of them checks bounds."""

from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from fewgram.jit import Function

_WORD = ir.IntType(64)


def inline(step: Function) -> Function:
    """Make a `subkernel` part of each caller, for one so short that calling it would cost more."""
    cast(Any, step).targetoptions["forceinline"] = True
    return step


def element_address(context: Any, builder: Any, signature: Any, arguments: Any, pointee: Any) -> Any:
    """A pointer to element `arguments[1]` of the contiguous array or bytes `arguments[0]`."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), pointee.as_pointer())


def _prefetch(_typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = element_address(context, builder, signature, arguments, ir.IntType(8))
        shape = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        read_into_all_caches = [cgutils.int32_t(value) for value in (0, 3, 1)]
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, *read_into_all_caches])

    return types.void(array, types.intp), generate


def _load_eight(_typing: Any, data: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(element_address(context, builder, signature, arguments, _WORD), align=1)

    return types.uint64(data, types.intp), generate


def _store_eight(_typing: Any, data: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], element_address(context, builder, signature, arguments, _WORD), align=1)

    return types.void(data, types.intp, types.uint64), generate


def _bytes_up_to(_typing: Any, data: Any, index: Any, limit: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 16)
        sixteen = builder.load(element_address(context, builder, signature, arguments, vector), align=1)
        limits = ir.Constant(vector, None)
        for lane in range(vector.count):
            limits = builder.insert_element(limits, arguments[2], cgutils.int32_t(lane))
        flags = builder.icmp_unsigned("<=", sixteen, limits)
        return builder.zext(builder.bitcast(flags, ir.IntType(vector.count)), _WORD)

    return types.uint64(data, types.intp, types.uint8), generate


def _trailing_zeros(_typing: Any, value: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.uint64), generate


def _choose(_typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), generate


choose = intrinsic(_choose)
"""`choose(condition, a, b)` is one of two integers. The compiler would otherwise make it a branch."""
prefetch = intrinsic(_prefetch)
"""`prefetch(array, index)` starts to load an element into the cache. Any index is harmless."""
load_eight = intrinsic(_load_eight)
"""`load_eight(data, index)` is eight bytes as one number, the first in its lowest bits."""
store_eight = intrinsic(_store_eight)
"""`store_eight(data, index, value)` is the reverse."""
bytes_up_to = intrinsic(_bytes_up_to)
"""`bytes_up_to(data, index, limit)` has a bit for each of sixteen bytes, set unless it is above `limit`."""
trailing_zeros = intrinsic(_trailing_zeros)
"""The number of zero bits below the lowest set one; 64 for zero."""
