"""Arrays that count no references: borrowed ones, and small ones on the stack."""

from typing import Any

import numpy as np

from surebits._kernels.compiler import intrinsic, routine

STACK_ROOM = 256  # numbers


@intrinsic
def borrowed(typing: Any, array: Any) -> Any:
    """The same array, which the caller must keep alive.

    Handing an array on costs two atomic operations, on a counter that all threads fight over.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        view.meminfo = view.meminfo.type(None)
        return view._getvalue()

    return array(array), generate


@intrinsic
def stack(typing: Any, dtype: Any) -> Any:
    """Room in the calling function's frame, for `zeros`. It must not be returned from there."""
    from numba import types
    from numba.core import cgutils

    kind = types.Array(dtype.instance_type, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item, array = context.get_data_type(kind.dtype), context.make_array(kind)(context, builder)
        size = context.get_constant(types.intp, context.get_abi_sizeof(item))
        with builder.goto_entry_block():
            data = builder.alloca(item, STACK_ROOM)
        shape = [cgutils.intp_t(STACK_ROOM)]
        context.populate_array(
            array, data=data, shape=shape, strides=[size], itemsize=size, meminfo=None
        )
        return array._getvalue()

    return kind(dtype), generate


@routine
def zeros(room: np.ndarray, size: int) -> np.ndarray:
    """In the `stack`'s room if they fit. A small table's figures cost less than its allocations."""
    found = room[:size] if size <= len(room) else np.empty(size, room.dtype)
    for i in range(size):
        found[i] = 0
    return found
