"""Arrays of any integer type, which one compiled kernel reads and writes a block at a time.

Compiled for each pair of types, counting alone would need dozens of variants. Here the type is a
value, and picks one of a few short loops that copy a block to or from a buffer in the cache.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from surebits._kernels.compiler import intrinsic, step

_SIGNED = {np.dtype(code): code in "bhilq" for code in "?bhilqBHILQ"}


class Integers(NamedTuple):
    """A contiguous array of whole numbers, as its bytes."""

    data: np.ndarray  # uint8
    size: int
    itemsize: int
    signed: bool


def integers(array: np.ndarray) -> Integers:
    """One dimension of native integers. It is a view if they are contiguous, and else a copy."""
    data = np.ascontiguousarray(array).view(np.uint8)
    return Integers(data, array.size, array.itemsize, _SIGNED[array.dtype])


def _each_type(
    context: Any, builder: Any, kind: Any, numbers: Any, start: Any, unsigned_below: int
) -> Iterator[tuple[Any, bool]]:
    """Branch on the type. In each branch, give a pointer to ``numbers[start]`` and if it is signed.

    From ``unsigned_below`` bytes on, all count as signed.
    """
    from llvmlite import ir

    array, _, itemsize, signed = (builder.extract_value(numbers, i) for i in range(4))
    data = context.make_array(kind[0])(context, builder, array).data
    for size in (1, 2, 4, 8):
        for sign in (True, False) if size < unsigned_below else (True,):
            matches = builder.icmp_signed("==", itemsize, itemsize.type(size))
            if size < unsigned_below:
                matches = builder.and_(matches, signed if sign else builder.not_(signed))
            with builder.if_then(matches):
                pointer = builder.bitcast(data, ir.IntType(8 * size).as_pointer())
                yield builder.gep(pointer, [start]), sign


def _resized(builder: Any, value: Any, to: Any, signed: bool) -> Any:
    widen = builder.sext if signed else builder.zext
    return (builder.trunc if to.width < value.type.width else widen)(value, to)


def _copier(reading: bool) -> Any:
    @intrinsic
    def copy(typing: Any, numbers: Any, start: Any, block: Any) -> Any:
        from numba import types
        from numba.core import cgutils

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            buffer = context.make_array(block)(context, builder, arguments[2])
            extended = block.dtype.bitwidth // 8 if reading else 0
            branches = _each_type(context, builder, numbers, arguments[0], arguments[1], extended)
            for own, signed in branches:
                source, target = (own, buffer.data) if reading else (buffer.data, own)
                with cgutils.for_range(builder, buffer.nitems) as loop:
                    value = builder.load(builder.gep(source, [loop.index]))
                    value = _resized(builder, value, target.type.pointee, signed and reading)
                    builder.store(value, builder.gep(target, [loop.index]))

        return types.none(numbers, types.int64, block), generate

    return copy


_read, _write = _copier(reading=True), _copier(reading=False)


@step
def read_block(numbers: Integers, start: int, block: np.ndarray) -> None:
    """Fill a contiguous block from ``numbers[start:]``, wrapping around where they do not fit."""
    _read(numbers, start, block)


@step
def write_block(numbers: Integers, start: int, block: np.ndarray) -> None:
    """Copy a contiguous block of numbers that are not negative to ``numbers[start:]``."""
    _write(numbers, start, block)
