"""Two columns of codes become the cells of their table, densely or by sorting.

A row's cell is ``(x - x_base) * width + (y - y_base)``. Indices are unsigned so that Numba
leaves out its test for negative ones.
"""

from typing import Any

import numpy as np

from surebits._kernels.compiler import inplace_kernel, intrinsic, kernel, step
from surebits._kernels.counting.integers import Integers, read_block, write_block

BLOCK = 2048  # rows whose cell numbers are worked out together, in vector registers
UNCHECKED = (0, -1)  # in place of a guess
_low, _HALF = np.uint32, np.uint64(32)


@intrinsic
def prefetch(typing: Any, address: Any) -> Any:
    """Start loading memory into the cache. Any address is harmless."""
    from llvmlite import ir
    from numba import types
    from numba.core import cgutils

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, flag = cgutils.voidptr_t, cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(call, [builder.inttoptr(arguments[0], pointer), flag(0), flag(3), flag(1)])

    return types.void(types.int64), generate


@step
def value_range(values: np.ndarray) -> tuple[int, int]:
    """The least and greatest of at least one whole number."""
    low = high = values[0]
    for i in range(values.size):
        low = min(low, values[i])
        high = max(high, values[i])
    return low, high


@step
def _number_cells(
    x: Integers, y: Integers, start: int, width: int, offset: int, low: int, scratch: np.ndarray
) -> int:
    """Write a block's cell numbers at the start of ``scratch``, which has room for three blocks.

    Give how far the low half of any ``x`` lies above that of ``low``.
    """
    size, farthest = min(BLOCK, x.size - start), _low(0)
    xs, ys = scratch[BLOCK : BLOCK + size], scratch[2 * BLOCK : 2 * BLOCK + size]
    if x.itemsize == 4:
        xs = x.data[4 * start :].view(np.uint32)
    else:
        read_block(x, start, xs)
    read_block(y, start, ys)
    for i in range(size):  # all in 32 bits, which multiply eight at a time
        scratch[i] = _low(_low(xs[i] * _low(width)) + ys[i]) - _low(offset)
        farthest = max(farthest, _low(xs[i] - _low(low)))
    return farthest


@step
def _long_within(x: Integers, start: int, low: int, high: int) -> bool:
    """Whether a block of 8-byte numbers lies in a range."""
    numbers, signs = x.data[8 * start :].view(np.int64)[:BLOCK], 0
    for i in range(numbers.size):  # AVX2 has no minimum of 64 bits
        signs |= (numbers[i] - low) | (high - numbers[i])
    return signs >= 0


@kernel
def count_dense(
    x: Integers, y: Integers, size: int, width: int, offset: int, guess: tuple[int, int]
) -> np.ndarray:
    """Count each row in cell ``x * width + y - offset``, modulo 2³², of a flat table.

    Where the range of ``x`` is only a ``guess``, a row outside it gives an empty table.
    """
    # Four copies of a small table, so that runs of one cell do not wait on each other.
    copy = np.uint64(size if size <= min(1024, x.size // 16) else 0)
    table = np.zeros(size + 3 * np.int64(copy), np.uint32)
    scratch, (low, high) = np.empty(3 * BLOCK, np.uint32), guess
    pairs = scratch.view(np.uint64)
    for start in range(0, x.size, BLOCK):
        cells = scratch[: min(BLOCK, x.size - start)]
        within = _number_cells(x, y, start, width, offset, low, scratch) <= high - low
        if low <= high and not (_long_within(x, start, low, high) if x.itemsize == 8 else within):
            return table[:0]
        ahead = np.int64(x.data.ctypes.data) + (start + BLOCK) * x.itemsize
        for i in range(cells.size // 4):
            prefetch(ahead + 4 * i * x.itemsize)  # the next block arrives while this one is counted
            first, second = pairs[2 * i], pairs[2 * i + 1]
            table[_low(first)] += 1
            table[(first >> _HALF) + copy] += 1
            table[_low(second) + copy + copy] += 1
            table[(second >> _HALF) + copy + copy + copy] += 1
        for i in range(cells.size // 4 * 4, cells.size):
            table[cells[i]] += 1
    for cell in range(np.int64(copy)):
        table[cell] += table[cell + size] + table[cell + 2 * size] + table[cell + 3 * size]
    return table[:size]


@kernel
def weigh_dense(
    x: Integers, y: Integers, size: int, width: int, offset: int, weights: np.ndarray, first: int
) -> np.ndarray:
    """As `count_dense`, but add up ``weights[layer, first + row]``, of one layer or three.

    Summing in blocks keeps rounding from piling up.
    """
    layers, period = len(weights), BLOCK * -(-8 * size // BLOCK)
    table = np.zeros((layers, size))
    sums = table if x.size <= period else np.zeros((layers, size))
    scratch = np.empty(3 * BLOCK, np.uint32)
    for start in range(0, x.size, BLOCK):
        cells = scratch[: min(BLOCK, x.size - start)]
        _number_cells(x, y, start, width, offset, offset, scratch)
        ahead = np.int64(x.data.ctypes.data) + (start + BLOCK) * x.itemsize
        for i in range(cells.size):
            prefetch(ahead + i * x.itemsize)
            cell, row = cells[i], np.uint64(first + start + i)
            sums[0, cell] += weights[0, row]
            if layers == 3:
                sums[1, cell] += weights[1, row]
                sums[2, cell] += weights[2, row]
        due = (start + BLOCK) % period == 0 or start + BLOCK >= x.size
        for layer in range(layers if due and x.size > period else 0):
            for at in range(size):
                table[layer, at] += sums[layer, at]
                sums[layer, at] = 0.0
    return table


@inplace_kernel
def list_occupied(
    table: np.ndarray, width: int, x: np.ndarray, y: np.ndarray, totals: np.ndarray
) -> None:
    """Write the row, column and total of each cell of a flat table that is not 0, and one more."""
    found = np.uint64(0)
    for row in range(table.size // width):
        for column in range(width):  # writes first and steps on if occupied, which needs no branch
            count = table[np.uint64(row * width + column)]
            x[found], y[found], totals[found] = row, column, count
            found += np.uint64(count != 0)


@inplace_kernel
def list_runs(
    keys: np.ndarray, bits: int, x: np.ndarray, y: np.ndarray, starts: np.ndarray
) -> None:
    """Write the row, column and start of each run in sorted keys ``row << bits | column``."""
    starts[0], found = 0, 0
    for i in range(1, keys.size):
        starts[np.uint64(found + 1)] = i
        found += keys[i] != keys[i - 1]
    starts[x.size] = keys.size
    for run in range(x.size):
        key = np.int64(keys[starts[run]])
        x[run], y[run] = key >> bits, key & ((1 << bits) - 1)


@kernel
def rank_in_order(keys: np.ndarray, order: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Write each key's rank among the distinct ones, and return a position of each of those."""
    positions = np.empty(keys.size, np.int64)
    rank, last = -1, 0
    for i in range(keys.size):
        at = np.uint64(order[i])
        rank += (keys[at] != last) | (i == 0)
        ranks[at], positions[np.uint64(rank)], last = rank, at, keys[at]
    return positions[: rank + 1]


@kernel
def renumber_sorted(states: np.ndarray) -> np.ndarray:
    """Renumber sorted states from 0 without gaps, in place, and return what they were."""
    used = np.empty(states.size, np.int64)
    last, found = -1, -1
    for i in range(states.size):
        found += states[i] != last
        used[np.uint64(found)] = last = states[i]
        states[i] = found
    return used[: found + 1]


@kernel
def count_whole_numbers(
    numbers: Integers, y: Integers, width: int, most_cells: int, first: np.ndarray
) -> np.ndarray:
    """The flat table of numbers from ``first[0]``, which is set; empty if it would be too large.

    The first rows mostly show the range, which spares a pass over the memory to find it.
    """
    rows, table = min(numbers.size, BLOCK), np.empty(0, np.uint32)
    wide = np.empty(rows, np.int64)
    limit = 2**62 if numbers.itemsize == 8 else 2**30  # a guess must not wrap around
    while not table.size:
        low, high = 2**63 - 1, -(2**63)
        for start in range(0, rows, BLOCK):
            block = wide[: rows - start]
            read_block(numbers, start, block)
            least, greatest = value_range(block)
            low, high = min(low, least), max(high, greatest)
        span = np.uint64(high - low)
        if span >= np.uint64(most_cells // width):
            break
        if rows < numbers.size and -limit < low < limit:
            spare = np.int64(span) // 8 + 8
            low, high = max(low - spare, 0) if low >= 0 else low - spare, high + spare
        table = count_dense(numbers, y, (high - low + 1) * width, width, low * width, (low, high))
        first[0], rows = low, numbers.size
    return table


@kernel
def sum_by_state(states: np.ndarray, amounts: np.ndarray, size: int) -> np.ndarray:
    """The total amount in each state."""
    sums = np.zeros(size)
    add_by_state(states, amounts, sums)
    return sums


@step
def add_by_state(states: np.ndarray, amounts: np.ndarray, sums: np.ndarray) -> None:
    """Add each amount to its state's sum."""
    for i in range(states.size):
        sums[np.uint32(states[i])] += amounts[i]


@kernel
def look_up(codes: Integers, base: int, lookup: np.ndarray, out: Integers) -> None:
    """``out = lookup[codes - base]``."""
    scratch = np.empty(BLOCK, np.uint32)
    for start in range(0, codes.size, BLOCK):
        block = scratch[: codes.size - start]
        read_block(codes, start, block)
        for i in range(block.size):
            block[i] = lookup[_low(block[i] - _low(base))]
        write_block(out, start, block)


@inplace_kernel
def add_runs(
    x: np.ndarray,
    y: np.ndarray,
    totals: np.ndarray,
    starts: np.ndarray,
    width: int,
    table: np.ndarray,
) -> None:
    """Add sorted cells, whose states all occur, to ``table[layer, run of x * width + y]``."""
    for layer in range(len(totals)):
        run, last = -1, -1
        for cell in range(len(x)):
            state = x[cell]
            run += (state != last) & (state >= len(starts) or starts[np.uint32(state)] > 0)
            table[layer, np.uint32(run * width + y[cell])] += totals[layer, cell]
            last = state
