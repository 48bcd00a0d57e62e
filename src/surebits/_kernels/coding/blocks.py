"""Cut many short columns of numbers in one call, and count them against another column."""

import numpy as np

from surebits._kernels.coding.quantiles import (
    FEW_VALUES,
    all_whole,
    equal_count_starts,
    fine_starts,
    float_keys,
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
        order, distinct, present = radix_order(float_keys(own)), 0, 0
        for place in order:
            value = own[_u(place)] + 0.0
            if value != value:
                break
            if not distinct or value != values[distinct - 1]:
                values[distinct], counts[distinct], distinct = value, 0.0, distinct + 1
            counts[distinct - 1], present = counts[distinct - 1] + 1, present + 1
        if distinct <= FEW_VALUES or _has_heavy_end(values[:distinct], counts[:distinct], odd):
            continue
        if ladder:
            starts = fine_starts(counts[:distinct], bins[column])
        else:
            starts = equal_count_starts(counts[:distinct], bins[column])
        level, row, states = -1, 0, codes[column]
        for at in range(distinct):
            if starts[at]:
                level += 1
                leasts[column, level], outline[BINS + 2 * level + 1] = values[at], starts[at]
            for _ in range(int(counts[at])):
                states[_u(order[row])], row = level, row + 1
            outline[BINS + 2 * level] += int(counts[at])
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
