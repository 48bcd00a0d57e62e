"""Codes become the cells that occur in their table."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from surebits._kernels import counting
from surebits._kernels.compiler import readonly
from surebits.support.threads import spans, thread_map

# A dense table is used up to this many cells a row; past it, sorting the rows is quicker.
DENSE_CELLS_PER_ROW = 4
ALWAYS_DENSE = 4096
MAX_DENSE = 2**28


class Codes(NamedTuple):
    """A column as whole numbers: a row's state is ``array[i] - base``. States may go unused."""

    array: np.ndarray
    size: int
    base: int = 0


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

    def margin(self, axis: int, amounts: np.ndarray) -> np.ndarray:
        """Sum an amount for each cell by the states of ``x`` (axis 0) or ``y`` (axis 1)."""
        return counting.sum_by_state(self.y if axis else self.x, amounts, self.shape[axis])


def narrowest(states: int) -> type[np.integer]:
    """The smallest type that numbers so many states."""
    return np.uint8 if states <= 2**8 else np.uint16 if states <= 2**16 else np.int32


def one_state(rows: int) -> Codes:
    """A constant column, to count a single column against."""
    return Codes(np.zeros(rows, np.uint8), 1)


def count_cells(x: Codes, y: Codes, loads: np.ndarray | None = None) -> Cells:
    """Count rows, or add up one or three layers of ``loads[layer, row]``, by pair of states.

    >>> cells = count_cells(Codes(np.array([0, 2, 2]), 3), Codes(np.array([1, 0, 0]), 2))
    >>> cells.x.tolist(), cells.y.tolist(), cells.rows.tolist()
    ([0, 2], [1, 0], [1.0, 2.0])
    """
    rows, shape = len(x.array), (x.size, y.size)
    if not rows:
        nothing = np.empty(0, np.int32)
        return Cells(nothing, nothing, np.empty((1 if loads is None else len(loads), 0)), shape)
    if x.size * y.size > most_dense_cells(rows if loads is None else rows // DENSE_CELLS_PER_ROW):
        return Cells(*_sorted_cells(x, y, loads), shape)
    first, *others = _dense_layers(x, y, loads)
    xs, ys, totals = counting.occupied_cells(first, y.size)
    if not others:
        return Cells(xs, ys, totals[None], shape)
    cells = xs * y.size + ys
    return Cells(xs, ys, np.array([totals, *(layer.take(cells) for layer in others)]), shape)


def most_dense_cells(rows: int) -> int:
    """The largest table that is worth counting densely. Its counters have 32 bits."""
    return min(max(ALWAYS_DENSE, DENSE_CELLS_PER_ROW * rows), MAX_DENSE) if rows < 2**32 else 0


def _dense_layers(x: Codes, y: Codes, loads: np.ndarray | None) -> np.ndarray:
    size, offset = x.size * y.size, (x.base * y.size + y.base) % 2**32
    xs, ys = readonly(x.array), readonly(y.array)
    loads = None if loads is None else readonly(loads)

    def count(span: slice) -> np.ndarray:
        table = xs[span], ys[span], size, y.size, offset
        if loads is None:
            return counting.count_dense(*table, None)[None]
        return counting.weigh_dense(*table, loads, span.start)

    parts = spans(len(xs), len(xs) // 2 - size)
    if len(parts) == 1:
        return count(parts[0])
    first, *others = thread_map(count, parts)
    for other in others:
        first += other
    return first


def _sorted_cells(
    x: Codes, y: Codes, loads: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    bits = (y.size - 1).bit_length()
    narrow = loads is None and x.size << bits <= 2**32  # half the width sorts twice as fast
    keys = _keys(x, y, 1 << bits, np.uint32 if narrow else np.int64)
    if loads is None:
        keys.sort()
        xs, ys, starts = counting.key_runs(keys, bits)
        return xs, ys, np.subtract(starts[1:], starts[:-1], dtype=np.float64)[None]
    order = sort_order(keys)
    xs, ys, starts = counting.key_runs(keys.take(order), bits)
    totals = np.add.reduceat(loads.take(order, axis=1), starts[:-1], axis=1)
    occupied = totals[0] != 0
    return xs[occupied], ys[occupied], totals.compress(occupied, axis=1)


def _keys(x: Codes, y: Codes, width: int, dtype: type[np.integer]) -> np.ndarray:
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
    order, exact = counting.pack_positions(readonly(keys))
    order.sort()
    order &= (1 << len(keys).bit_length()) - 1
    if exact or not ((ordered := keys.take(order))[1:] < ordered[:-1]).any():
        return order
    return order.take(ordered.argsort(kind="stable"))


def rank_keys(keys: np.ndarray) -> tuple[Codes, np.ndarray]:
    """Number the distinct int64 keys in order; and give a position where each occurs."""
    ranks, positions = counting.rank_in_order(readonly(keys), sort_order(keys))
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


def regroup(cells: Cells, lookup: np.ndarray, size: int) -> Cells:
    """Merge the states of ``x`` into ``size`` groups."""
    groups = Codes(lookup.astype(np.int32, copy=False).take(cells.x), size)
    return count_cells(groups, Codes(cells.y, cells.shape[1]), cells.totals)


def joint_codes(columns: Sequence[Codes]) -> Codes:
    """One state for each combination, in lexicographic order, and never more states than rows.

    A single column comes back as it is.
    """
    joint, *others = columns
    for other in others:
        size = joint.size * other.size
        if size <= len(other.array):
            joint = Codes(_keys(joint, other, other.size, narrowest(size)), size)
        else:
            joint = _occurring(_keys(joint, other, other.size, np.int64), size)
    return joint


def _occurring(keys: np.ndarray, limit: int) -> Codes:
    """Number the keys that occur, in order."""
    if limit <= max(ALWAYS_DENSE, DENSE_CELLS_PER_ROW * len(keys)):
        seen = np.zeros(limit, np.bool_)
        seen[keys] = True
        lookup = np.cumsum(seen, dtype=np.int32)
        return recode(Codes(keys, limit), lookup - 1, int(lookup[-1]))
    return rank_keys(keys)[0]
