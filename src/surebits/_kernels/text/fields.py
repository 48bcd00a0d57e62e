"""Cut delimited text into fields, and lay each column's fields end to end.

Arrow's parser takes twice as long, lets an unclosed quote swallow the rest of a file, and
misreads a quote that follows a space. Every buffer here has ``PADDING`` spare bytes at its end.
"""

from enum import IntEnum
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from surebits._kernels.coding.hashing import read_byte
from surebits._kernels.compiler import inline, kernel

PADDING = 32
LF, CR, QUOTE, SPACE, TAB = b'\n\r" \t'

_LANES = ir.VectorType(ir.IntType(8), PADDING)


class Stop(IntEnum):
    """Why a scan ended."""

    END = 0
    OPEN_QUOTE = 1
    AFTER_QUOTE = 2  # text follows a closing quote


def _lanes_at(builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, _LANES.as_pointer())


@intrinsic
def _first_of(typing: Any, address: Any, a: Any, b: Any, c: Any) -> Any:
    """How many of the 32 bytes at an address come before the first that is a, b or c."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = builder.load(_lanes_at(builder, arguments[0]), align=1)
        zeros = ir.VectorType(ir.IntType(32), PADDING)(None)
        found = ir.VectorType(ir.IntType(1), PADDING)(None)
        for byte in arguments[1:]:
            first = builder.insert_element(_LANES(None), byte, ir.IntType(32)(0))
            wanted = builder.shuffle_vector(first, first, zeros)
            found = builder.or_(found, builder.icmp_unsigned("==", lanes, wanted))
        before = builder.cttz(builder.bitcast(found, ir.IntType(PADDING)), ir.IntType(1)(0))
        return builder.zext(before, ir.IntType(64))

    return types.int64(types.int64, types.uint8, types.uint8, types.uint8), generate


@intrinsic
def _copy_lanes(typing: Any, source: Any, target: Any) -> Any:
    """Copy 32 bytes from one address to another."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = builder.load(_lanes_at(builder, arguments[0]), align=1)
        builder.store(lanes, _lanes_at(builder, arguments[1]), align=1)
        return context.get_dummy_value()

    return types.void(types.int64, types.int64), generate


@kernel
def count_breaks(data: np.ndarray, delimiter: int) -> tuple[int, int]:
    """Upper bounds on the fields and the rows."""
    delimiters = line_ends = 0
    for start in range(0, len(data), 2**16):
        some = others = np.uint32(0)  # narrow sums fill more lanes
        for at in range(start, min(start + 2**16, len(data))):
            byte = data[np.uint64(at)]
            some = np.uint32(some + (byte == np.uint8(delimiter)))
            others = np.uint32(others + ((byte == LF) | (byte == CR)))
        delimiters, line_ends = delimiters + int(some), line_ends + int(others)
    return delimiters + line_ends, line_ends


@inline
def _next_of(at: int, end: int, a: int, b: int, c: int) -> int:
    """The address of the next a, b or c, or one at or past the end."""
    while True:
        step: int = _first_of(at, a, b, c)  # type: ignore[call-arg]
        at += step
        if step < PADDING or at >= end:
            return at


@inline
def _is_space(at: int, delimiter: int) -> bool:
    byte = read_byte(at)
    return byte <= SPACE and byte in (SPACE, TAB) and byte != delimiter


@kernel
def find_fields(
    data: np.ndarray, delimiter: int, quoting: bool, spans: np.ndarray, row_ends: np.ndarray
) -> tuple[int, int, int, int]:
    """Fill ``spans[field] = (start, stop)`` and ``row_ends[row]``, the fields up to its end.

    ``data`` ends with a line end, and its doubled quotes are undoubled in place. Spaces around a
    field are left out, and so are rows without text. Returns a ``Stop``, the rows, the rows of
    bare delimiters, and where whole rows end.
    """
    at = base = int(np.int64(data.ctypes.data))
    end = base + len(data)
    fields = rows = bare = row_start = row_first = text = 0
    while at < end:
        start = at
        while _is_space(start, delimiter):
            start += 1
        if quoting and read_byte(start) == QUOTE:
            start += 1
            stop = at = _next_of(start, end, QUOTE, QUOTE, QUOTE)
            while at < end and (read_byte(at) != QUOTE or read_byte(at + 1) == QUOTE):
                data[stop - base] = byte = read_byte(at)
                stop, at = stop + 1, at + 1 + (byte == QUOTE)
            if at >= end:
                return Stop.OPEN_QUOTE.value, rows, bare, row_start
            at += 1
            while _is_space(at, delimiter):
                at += 1
            while start < stop and _is_space(start, delimiter):
                start += 1
        else:
            stop = at = _next_of(at, end, delimiter, LF, CR)
        while stop > start and _is_space(stop - 1, delimiter):
            stop -= 1
        spans[np.uint64(fields), 0], spans[np.uint64(fields), 1] = start - base, stop - base
        fields, text, byte, at = fields + 1, text + stop - start, read_byte(at), at + 1
        if byte == delimiter:
            continue
        if byte != LF and byte != CR:
            return Stop.AFTER_QUOTE.value, rows, bare, row_start
        if text:
            row_ends[np.uint64(rows)] = row_first = fields
            rows += 1
        bare += fields - row_first > 1
        fields, row_start, text = row_first, at - base, 0
    return Stop.END.value, rows, bare, row_start


@kernel
def measure_columns(spans: np.ndarray, columns: np.ndarray, sizes: np.ndarray) -> None:
    """Add up the bytes in each of ``columns``, from ``spans[row, column]``."""
    for row in range(len(spans)):
        for i in range(len(columns)):
            sizes[i] += spans[row, columns[i], 1] - spans[row, columns[i], 0]


@kernel
def copy_columns(
    data: np.ndarray, spans: np.ndarray, columns: np.ndarray, offsets: np.ndarray, text: np.ndarray
) -> None:
    """Copy column ``i`` into ``text`` from ``offsets[i, 0]`` on, and fill in its other offsets."""
    # A few rows at a time stay in the cache while each column takes its turn.
    for first in range(0, len(spans), 128):
        for i in range(len(columns)):
            own, ends = spans[first : first + 128, columns[i]], offsets[i, first:]
            at = ends[0]
            for row in range(len(own)):
                source, size = data.ctypes.data + own[row, 0], own[row, 1] - own[row, 0]
                done = 0
                while True:
                    _copy_lanes(source + done, text.ctypes.data + at + done)  # type: ignore[call-arg]
                    done += PADDING
                    if done >= size:
                        break
                ends[np.uint64(row + 1)] = at = at + size
