"""Cut many short columns of numbers in one call, and count them against another column."""

import numpy as np

from surebits._kernels.coding.grid import float_keys
from surebits._kernels.coding.quantiles import (
    FEW_VALUES,
    all_whole,
    equal_count_starts,
    fine_starts,
)
from surebits._kernels.compiler import inline_step, kernel
from surebits._kernels.counting.sorting import radix_order
from surebits._kernels.counting.tiles import Tables

# A column's outline: its distinct values, bins and gaps; and then two numbers for each bin, its
# rows and its mark from `fine_starts`.
DISTINCT, LEVELS, GAPS, BINS = range(4)
_u = np.uint64


@kernel
def cut_columns(
    numbers: np.ndarray,
    bins: np.ndarray,
    ladder: bool,
    odd: tuple[int, int],
    outlines: np.ndarray,
    leasts: np.ndarray,
    codes: np.ndarray,
) -> None:
    """Write each column's outline, the least value of each bin, and each row's bin.

    A column keeps no bins if it may be read otherwise: if it has few values or only whole ones, or
    if one of the ``odd[0]`` values at an end, other than 0, has ``odd[1]`` rows.
    """
    values, counts = np.empty(numbers.shape[1] + 1), np.empty(numbers.shape[1] + 1)
    for column in range(len(numbers)):
        own, outline = numbers[column], outlines[column]
        if all_whole(own):
            continue
        order, present = radix_order(float_keys(own)), len(own)
        while own[order[present - 1]] != own[order[present - 1]]:
            present -= 1
        distinct, last, count = _u(0), np.nan, 0
        for row in range(present):
            value = own[_u(order[row])] + 0.0
            distinct, count = distinct + _u(value != last), count * (value == last) + 1
            last = values[distinct - _u(1)] = value
            counts[distinct - _u(1)] = count
        if distinct <= FEW_VALUES or _has_heavy_end(values[:distinct], counts[:distinct], odd):
            continue
        if ladder:
            starts = fine_starts(counts[:distinct], bins[column])
        else:
            starts = equal_count_starts(counts[:distinct], bins[column])
        level, stop, states = -1, 0, codes[column]
        for at in range(len(starts)):
            if starts[at]:
                level += 1
                leasts[column, level], outline[BINS + 2 * level + 1] = values[at], starts[at]
                outline[BINS + 2 * level] = stop  # for now, where it starts
            stop += np.int64(counts[at])
        for own_bin in range(level, -1, -1):
            first = outline[BINS + 2 * own_bin]
            for place in order[first:stop]:
                states[_u(place)] = own_bin
            outline[BINS + 2 * own_bin], stop = stop - first, np.int64(first)
        for gap in range(present, len(own)):
            states[_u(order[gap])] = level + 1
        outline[DISTINCT], outline[LEVELS], outline[GAPS] = distinct, level + 1, len(own) - present


@inline_step
def _has_heavy_end(values: np.ndarray, counts: np.ndarray, odd: tuple[int, int]) -> bool:
    for depth in range(odd[0]):
        for at in (depth, len(values) - 1 - depth):
            if counts[at] >= odd[1] and values[at]:
                return True
    return False


@kernel
def cross_columns(codes: np.ndarray, height: int, y: np.ndarray, width: int, out: Tables) -> None:
    """Write the cells that occur in each column's table with ``y``, and perhaps one more."""
    table, found = np.zeros(height * width, np.uint32), _u(0)
    for column in range(len(codes)):
        for row in range(len(y)):
            table[_u(codes[column, row] * width + y[row])] += 1
        for i in range(height):
            for j in range(width):
                count, table[_u(i * width + j)] = table[_u(i * width + j)], 0
                out.x[found], out.y[found], out.rows[found] = i, j, count
                found += _u(count != 0)
        out.starts[column + 1] = found
