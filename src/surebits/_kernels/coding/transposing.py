"""Turn the rows of a large matrix into columns, at nearly the speed of a plain copy."""

from typing import Any

import numpy as np

from surebits._kernels.compiler import inplace_kernel, intrinsic, step
from surebits._kernels.counting.cells import prefetch

LINE = 64  # bytes in a line of the cache


@intrinsic
def _stream(typing: Any, address: Any, word: Any) -> Any:
    """Store past the cache, which then need not load the line first."""
    from numba import types
    from numba.core import cgutils

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        place, value = arguments
        store = builder.store(value, builder.inttoptr(place, value.type.as_pointer()))
        store.set_metadata("nontemporal", builder.module.add_metadata([cgutils.int32_t(1)]))

    return types.void(types.int64, word), generate


@intrinsic
def _fence(typing: Any) -> Any:
    """Let other threads see what was streamed."""
    from numba import types

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.fence("seq_cst")

    return types.void(), generate


@inplace_kernel
def stream_columns(
    short: np.ndarray, long: np.ndarray, out: np.ndarray, first: int, stop: int
) -> None:
    """Copy rows ``first:stop`` of int32 or of int64 to the columns whose bytes ``out`` holds.

    The other matrix has no columns. Taking both spares a compile for the second type.
    """
    _copy(short, out, first, stop)
    _copy(long, out, first, stop)
    _fence()


@step
def _copy(words: np.ndarray, out: np.ndarray, first: int, stop: int) -> None:
    """Each run of stores fills a line of the cache."""
    width, size = words.shape[1], words.itemsize
    for start in range(first, stop, LINE // size):
        ahead = np.int64(words.ctypes.data) + (start + LINE // size) * width * size
        for column in range(width):
            prefetch(ahead + column * LINE)
            line = np.int64(out.ctypes.data) + column * out.strides[0] + start * size
            for row in range(min(LINE // size, stop - start)):
                _stream(line + row * size, words[np.uint64(start + row), np.uint64(column)])
