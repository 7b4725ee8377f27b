"""Calling a kernel again and again with the same arrays.

Numba converts each array of each call, which takes longer than scoring a sentence does. Here a tuple of
arrays is converted once, and the kernel gets a pointer to it.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np
from numba import typeof, types
from numba.extending import NativeValue, models, register_model, unbox

from fewgram.jit import kernel

_MOST_BYTES = 4096


class _Pointer(types.CPointer):  # type: ignore[misc]
    """A pointer that Python passes as a number."""


register_model(_Pointer)(models.PointerModel)


@unbox(_Pointer)  # type: ignore[untyped-decorator]
def _from_address(pointer: _Pointer, address: Any, unboxing: Any) -> Any:
    untyped = unboxing.pyapi.long_as_voidptr(address)
    return NativeValue(unboxing.builder.bitcast(untyped, unboxing.context.get_value_type(pointer)))


@kernel
def _store(pointer: Any, value: Any) -> None:
    pointer[0] = value


def bind(step: Callable[..., Any], value: tuple[Any, ...], *examples: object) -> Callable[..., Any]:
    """The kernel `step`, given a pointer to `value`. Its other arguments must be typed like `examples`.

    Only a `subkernel` may read `pointer[0]`, as the arrays' reference counts are not kept.
    """
    pointer, room = _Pointer(typeof(value)), np.empty(_MOST_BYTES, np.uint8)
    cast(Any, _store).compile((pointer, pointer.dtype))(room.ctypes.data, value)
    dispatcher = cast(Any, step)
    # Handing the GIL over and back would take a tenth of the call.
    dispatcher.targetoptions["nogil"] = False
    bound = partial(dispatcher.compile((pointer, *map(typeof, examples))), room.ctypes.data)
    vars(bound)["kept_alive"] = value, room
    return bound
