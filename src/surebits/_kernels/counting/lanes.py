"""One vector register: 256 bits with ``&``, ``|`` and ``^``, or four floats with ``+``.

LLVM does not vectorise a loop over scattered rows by itself. It does lower this type to whatever
registers a processor has.
"""

from typing import Any

from surebits._kernels.compiler import intrinsic

WORDS = 4
BITS = 64 * WORDS
Lane = Any


@intrinsic
def load(typing: Any, lanes: Any, index: Any) -> Any:
    """``lanes[index]``, of a contiguous uint64 or float64 [lane, WORDS]."""
    from numba import types

    from surebits._kernels.compiler.vectors import LANE

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=8)

    return LANE(lanes, types.intp), build


@intrinsic
def store(typing: Any, lanes: Any, index: Any, lane: Any) -> Any:
    """``lanes[index] = lane``."""
    from numba import types

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=8)

    return types.none(lanes, types.intp, lane), build


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    from surebits._kernels.compiler.vectors import VECTOR

    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, VECTOR.as_pointer()), [args[1]])
