"""Columns as whole numbers, and how those are renumbered and combined."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from surebits._kernels.compiler import readonly
from surebits._kernels.counting import cells as counting
from surebits.support.threads import spans, thread_map

# A dense table is used up to this many cells a row; past it, sorting the rows is quicker.
DENSE_CELLS_PER_ROW = 4
ALWAYS_DENSE = 4096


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
    keys = np.empty(len(x.array), dtype)
    offset = (x.base * width + y.base + 2**63) % 2**64 - 2**63
    counting.cell_keys(readonly(x.array), readonly(y.array), width, offset, keys)
    return keys


def sort_order(keys: np.ndarray) -> np.ndarray:
    """The positions that sort int64 keys.

    Sorting the keys' leading bits with their positions packed in is several times quicker than
    ``argsort``. Keys that differ only in later bits are then put right.
    """
    if len(keys) < 500:
        return keys.argsort()
    exact = counting.pack_positions(readonly(keys), order := np.empty(len(keys), np.int64))
    order.sort()
    order &= (1 << len(keys).bit_length()) - 1
    if exact or not ((ordered := keys.take(order))[1:] < ordered[:-1]).any():
        return order
    return order.take(ordered.argsort(kind="stable"))


def rank_keys(keys: np.ndarray) -> tuple[Codes, np.ndarray]:
    """Number the distinct int64 keys in order; and give a position where each occurs."""
    ranks = np.empty(len(keys), np.int32)
    positions = counting.rank_in_order(readonly(keys), sort_order(keys), ranks)
    return Codes(ranks, len(positions)), positions


def recode(codes: Codes, lookup: np.ndarray, size: int) -> Codes:
    """Replace each state by ``lookup[state]``, one of ``size``, in the narrowest type."""
    out = np.empty(len(codes.array), narrowest(size))
    counting.look_up(readonly(codes.array), codes.base, lookup.astype(np.int32, copy=False), out)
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
    """A contiguous copy of ``matrix.T``, in a type that holds its values."""
    matrix, out = readonly(matrix), np.empty(matrix.shape[::-1], dtype)
    parts = spans(len(matrix), matrix.size)
    thread_map(lambda span: counting.transpose(matrix, span.start, span.stop, out), parts)
    return out


def whole_range(numbers: np.ndarray) -> tuple[int, int]:
    """The least and greatest of at least one whole number."""
    numbers = readonly(numbers)
    parts = spans(len(numbers), len(numbers) // 8)
    if len(parts) == 1:
        low, high = counting.value_range(numbers)
        return int(low), int(high)
    lows, highs = zip(
        *thread_map(lambda span: counting.value_range(numbers[span]), parts), strict=True
    )
    return int(min(lows)), int(max(highs))


def look_up(codes: np.ndarray, lookup: np.ndarray, out: np.ndarray) -> None:
    """``out = lookup[codes]``, for codes that are known to be in range."""
    counting.look_up(readonly(codes), 0, lookup, out)
