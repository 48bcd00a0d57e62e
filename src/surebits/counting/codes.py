"""Columns as whole numbers, and how those are renumbered and combined."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from surebits._kernels.coding.grid import float_keys
from surebits._kernels.coding.transposing import LINE, stream_columns
from surebits._kernels.compiler import readonly
from surebits._kernels.counting import cells as counting
from surebits._kernels.counting.integers import integers
from surebits._kernels.counting.sorting import PLACE_BITS, radix_order
from surebits.support.threads import spans, thread_map

# A dense table is used up to this many cells a row; past it, sorting the rows is quicker.
DENSE_CELLS_PER_ROW = 4
ALWAYS_DENSE = 4096
CACHED = 2**16  # numbers that stay in the cache between two of NumPy's passes
UNCACHED_BYTES = 2**25  # a larger copy would not stay in any cache


class Codes(NamedTuple):
    """A column as whole numbers: a row's state is ``array[i] - base``. States may go unused."""

    array: np.ndarray
    size: int
    base: int = 0


def narrowest(states: int) -> type[np.integer]:
    """The smallest type that numbers so many states."""
    return np.uint8 if states <= 2**8 else np.uint16 if states <= 2**16 else np.int32


def one_state(rows: int) -> Codes:
    """A constant column, to count a single column against."""
    return Codes(np.zeros(rows, np.uint8), 1)


def cell_keys(x: Codes, y: Codes, width: int, dtype: type[np.integer]) -> np.ndarray:
    """Each row's ``x * width + y``, in a type that holds it. What overflows on the way cancels."""
    factor, offset = np.array([width, (x.base * width + y.base) % 2**64], np.uint64).astype(dtype)
    keys = np.multiply(x.array, factor, dtype=dtype, casting="unsafe")
    np.add(keys, y.array, out=keys, dtype=dtype, casting="unsafe")
    if offset:
        keys -= offset
    return keys


def sort_order(keys: np.ndarray) -> np.ndarray:
    """The positions that sort int64 or float64 keys, with NaN last and ties in order."""
    if not 500 <= len(keys) < 2**PLACE_BITS:
        return keys.argsort(kind="stable")
    return radix_order(float_keys(readonly(keys)) if keys.dtype.kind == "f" else readonly(keys))


def rank_keys(keys: np.ndarray) -> tuple[Codes, np.ndarray]:
    """Number the distinct int64 keys in order; and give a position where each occurs."""
    ranks = np.empty(len(keys), np.int32)
    positions = counting.rank_in_order(readonly(keys), sort_order(keys), ranks)
    return Codes(ranks, len(positions)), positions


def recode(codes: Codes, lookup: np.ndarray, size: int) -> Codes:
    """Replace each state by ``lookup[state]``, one of ``size``, in the narrowest type."""
    out = np.empty(len(codes.array), narrowest(size))
    look_up(codes.array, lookup, out, codes.base)
    return Codes(out, size)


def narrowed(codes: Codes) -> Codes:
    """The same states from 0, in the narrowest type that has room for one more."""
    dtype = narrowest(codes.size + 1)
    if codes.array.dtype == dtype and not codes.base:
        return codes
    array = codes.array.astype(dtype)  # wraps around, and so does the subtraction
    if codes.base:
        array -= np.int64(codes.base).astype(dtype)
    return Codes(array, codes.size)


def joint_codes(columns: Sequence[Codes]) -> Codes:
    """One state for each combination, in lexicographic order, and never more states than rows.

    A single column comes back as it is.
    """
    joint, *others = columns
    rows = len(joint.array)
    while others and (size := joint.size * others[0].size) <= rows:
        other = others.pop(0)
        joint = Codes(cell_keys(joint, other, other.size, narrowest(size)), size)
    if not others:
        return joint
    size = joint.size * others[0].size
    keys = cell_keys(joint, others[0], others[0].size, np.int64)
    for other in others[1:]:
        if size * other.size >= 2**63:
            joint = _occurring(keys, size)
            if joint.size == rows:  # later columns can part no more rows
                return joint
            keys, size = joint.array.astype(np.int64), joint.size
        keys = cell_keys(Codes(keys, size), other, other.size, np.int64)
        size *= other.size
    return _occurring(keys, size)


def _occurring(keys: np.ndarray, limit: int) -> Codes:
    """Number the keys that occur, in order."""
    if limit <= max(ALWAYS_DENSE, DENSE_CELLS_PER_ROW * len(keys)):
        seen = np.zeros(limit, np.bool_)
        seen[keys] = True
        lookup = np.cumsum(seen, dtype=np.int32)
        return recode(Codes(keys, limit), lookup - 1, int(lookup[-1]))
    return rank_keys(keys)[0]


def transpose(matrix: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """A copy of ``matrix.T`` whose lines are contiguous, in a type that holds its values."""
    if matrix.dtype.kind == "f" and matrix.nbytes > UNCACHED_BYTES and len(matrix) >= LINE:
        return _streamed(matrix.view(f"i{matrix.itemsize}")).view(matrix.dtype)
    out, rows = np.empty(matrix.shape[::-1], dtype), max(64, CACHED // max(matrix.shape[1], 1))

    def copy(start: int) -> None:
        out[:, start : start + rows] = matrix[start : start + rows].T

    thread_map(copy, range(0, len(matrix), rows), matrix.size)
    return out


def _streamed(words: np.ndarray) -> np.ndarray:
    """Each column starts at a line of the cache, and so does each thread's part of it."""
    (rows, width), each = words.shape, LINE // words.itemsize
    lines = -(-rows // each)
    room = np.empty((width * lines + 1) * each, words.dtype)
    start = -room.ctypes.data % LINE // words.itemsize
    out = room[start : start + width * lines * each].reshape(width, -1)

    short, long = (words if words.dtype == t else np.empty((0, 0), t) for t in (np.int32, np.int64))

    def copy(span: slice) -> None:
        stream_columns(
            short, long, out.view(np.uint8), span.start * each, min(span.stop * each, rows)
        )

    thread_map(copy, spans(lines, words.size))
    return out[:, :rows]


def whole_range(numbers: np.ndarray) -> tuple[int, int]:
    """The least and greatest of at least one whole number."""

    def extremes(start: int) -> tuple[int, int]:
        part = numbers[start : start + 4 * CACHED]
        return int(np.minimum.reduce(part)), int(np.maximum.reduce(part))

    if len(starts := range(0, len(numbers), 4 * CACHED)) == 1:
        return extremes(0)
    lows, highs = zip(*thread_map(extremes, starts, numbers.nbytes // 64), strict=True)
    return min(lows), max(highs)


def look_up(codes: np.ndarray, lookup: np.ndarray, out: np.ndarray, base: int = 0) -> None:
    """Fill a contiguous ``out`` with ``lookup[codes - base]``. The codes must be in range."""
    counting.look_up(integers(codes), base, np.ascontiguousarray(lookup, np.int32), integers(out))
