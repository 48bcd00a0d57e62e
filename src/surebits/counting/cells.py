"""Codes become the cells that occur in their table."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from surebits._kernels.compiler import readonly
from surebits._kernels.counting import cells as counting
from surebits._kernels.counting.integers import integers
from surebits._kernels.counting.sorting import sum_runs
from surebits._kernels.counting.tiles import Tables
from surebits.counting.codes import ALWAYS_DENSE, DENSE_CELLS_PER_ROW, Codes, cell_keys, sort_order
from surebits.counting.weights import UNWEIGHTED, RowWeights
from surebits.support.threads import spans, thread_map

MAX_DENSE = 2**28


class Cells(NamedTuple):
    """The cells that occur in a table of two columns, sorted by ``x`` and then ``y``."""

    x: np.ndarray  # int32, [cell]
    y: np.ndarray  # int32, [cell]
    totals: np.ndarray  # float64, [layer, cell]: rows; with sampling weights also Σw and Σw²
    shape: tuple[int, int]

    @property
    def rows(self) -> np.ndarray:
        """How many rows each cell holds."""
        return self.totals[0]

    @property
    def mass(self) -> np.ndarray:
        """Each cell's sampling weight, or its rows where there are no weights."""
        return self.totals[len(self.totals) // 2]

    @property
    def squares(self) -> np.ndarray | None:
        """Each cell's sum of squared sampling weights."""
        return self.totals[2] if len(self.totals) == 3 else None

    def sizes(self) -> np.ndarray:
        """float64[layer, state of x]: the totals of each state."""
        return np.array([self.margin(0, layer) for layer in self.totals])

    def margin(self, axis: int, amounts: np.ndarray) -> np.ndarray:
        """Sum an amount for each cell by the states of ``x`` (axis 0) or ``y`` (axis 1)."""
        return counting.sum_by_state(self.y if axis else self.x, amounts, self.shape[axis])


def count_cells(x: Codes, y: Codes, row_weights: RowWeights = UNWEIGHTED) -> Cells:
    """Add up the rows, with their weights, by pair of states.

    >>> cells = count_cells(Codes(np.array([0, 2, 2]), 3), Codes(np.array([1, 0, 0]), 2))
    >>> cells.x.tolist(), cells.y.tolist(), cells.rows.tolist()
    ([0, 2], [1, 0], [1.0, 2.0])
    """
    rows, shape, layers = len(x.array), (x.size, y.size), row_weights.layers
    if not rows:
        nothing = np.empty(0, np.int32)
        return Cells(nothing, nothing, np.empty((row_weights.depth, 0)), shape)
    if x.size * y.size > most_dense_cells(rows // row_weights.depth):
        return Cells(*_sorted_cells(x, y, layers), shape)
    return occupied(_dense_layers(x, y, layers), y.size)


def count_whole_numbers(numbers: np.ndarray, y: Codes) -> tuple[Cells, int] | None:
    """The cells of plain integers, and the number that state 0 is; None if they range widely."""
    first, most = np.zeros(1, np.int64), most_dense_cells(len(numbers))
    table = counting.count_whole_numbers(integers(numbers), integers(y.array), y.size, most, first)
    return (occupied(table[None], y.size), int(first[0])) if len(table) else None


def occupied(layers: np.ndarray, width: int) -> Cells:
    """The cells of a dense table, given as ``[layer, x * width + y]``."""
    size, shape = np.count_nonzero(layers[0]), (layers.shape[1] // width, width)
    (x, y), rows = np.empty((2, size + 1), np.int32), np.empty(size + 1)
    counting.list_occupied(layers[0], width, x, y, rows)
    x, y = x[:size], y[:size]
    totals = rows[None, :size] if len(layers) == 1 else layers.take(x * width + y, axis=1)
    return Cells(x, y, totals, shape)


def drop_unused(cells: Cells) -> tuple[Cells, np.ndarray]:
    """Renumber, in place, the states of ``x`` that occur; and say which those were."""
    used = counting.renumber_sorted(cells.x)
    return Cells(cells.x, cells.y, cells.totals, (len(used), cells.shape[1])), used


def most_dense_cells(rows: int) -> int:
    """The largest table that is worth counting densely. Its counters have 32 bits."""
    return min(max(ALWAYS_DENSE, DENSE_CELLS_PER_ROW * rows), MAX_DENSE) if rows < 2**32 else 0


def _dense_layers(x: Codes, y: Codes, layers: np.ndarray | None) -> np.ndarray:
    size, offset = x.size * y.size, (x.base * y.size + y.base) % 2**32
    xs, ys = x.array, y.array
    layers = None if layers is None else readonly(layers)

    def count(span: slice) -> np.ndarray:
        table = integers(xs[span]), integers(ys[span]), size, y.size, offset
        if layers is None:
            return counting.count_dense(*table, counting.UNCHECKED)[None]
        return counting.weigh_dense(*table, layers, span.start)

    parts = spans(len(xs), len(xs) // 2 - size)
    if len(parts) == 1:
        return count(parts[0])
    first, *others = thread_map(count, parts)
    for other in others:
        first += other
    return first


def _sorted_cells(
    x: Codes, y: Codes, layers: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    bits = (y.size - 1).bit_length()
    narrow = layers is None and x.size << bits <= 2**32  # half the width sorts twice as fast
    keys = cell_keys(x, y, 1 << bits, np.uint32 if narrow else np.int64)
    if layers is None:
        keys.sort()
        xs, ys, starts = _runs(keys, bits)
        return xs, ys, np.subtract(starts[1:], starts[:-1], dtype=np.float64)[None]
    order = sort_order(keys)
    xs, ys, starts = _runs(keys.take(order), bits)
    totals = sum_runs(readonly(layers), order, starts)
    if (kept := totals[0] != 0).all():
        return xs, ys, totals
    return xs[kept], ys[kept], totals.compress(kept, axis=1)


def _runs(keys: np.ndarray, bits: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    size = 1 + np.count_nonzero(keys[1:] != keys[:-1])
    (x, y), starts = np.empty((2, size), np.int32), np.empty(size + 1, np.int64)
    counting.list_runs(keys, bits, x, y, starts)
    return x, y, starts


def regroup(cells: Cells, lookup: np.ndarray, size: int, axis: int = 0) -> Cells:
    """Merge the states of ``x`` (axis 0) or of ``y`` (axis 1) into ``size`` groups."""
    sides = [Codes(cells.x, cells.shape[0]), Codes(cells.y, cells.shape[1])]
    sides[axis] = Codes(lookup.astype(np.int32, copy=False).take(sides[axis].array), size)
    return count_cells(sides[0], sides[1], RowWeights(cells.totals))


def merge_runs(cells: Cells, starts: np.ndarray, size: int) -> Cells:
    """Merge each state of ``x`` into the one before, unless it is marked or beyond the marks."""
    if size * cells.shape[1] > most_dense_cells(len(cells.x)):
        return regroup(cells, np.append(starts > 0, True).cumsum() - 1, size)
    table = np.zeros((len(cells.totals), size * cells.shape[1]))
    counting.add_runs(
        cells.x, cells.y, np.ascontiguousarray(cells.totals), starts, cells.shape[1], table
    )
    return occupied(table, cells.shape[1])


def add_cells(parts: Sequence[Cells]) -> Cells:
    """The sum of tables of one shape."""
    if len(parts) == 1:
        return parts[0]
    (x, y, totals, _), (height, width) = zip(*parts, strict=True), parts[0].shape
    sides = Codes(np.concatenate(x), height), Codes(np.concatenate(y), width)
    return count_cells(*sides, RowWeights(np.hstack(totals)))


def stacked(tables: Sequence[Cells]) -> Tables:
    """Tables end to end, for a kernel that takes many."""
    x, y, totals, _ = zip(*tables, strict=True)
    sums = np.ascontiguousarray(np.concatenate(totals, axis=1))
    starts = np.cumsum([0, *map(len, x)], dtype=np.int64)
    layers = sums[0], sums[len(sums) // 2], sums[-1]
    return Tables(np.concatenate(x), np.concatenate(y), *layers, starts)
