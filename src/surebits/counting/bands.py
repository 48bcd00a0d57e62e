"""Columns side by side in bands, so that one pass over the rows counts many tables."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from surebits._kernels.compiler import readonly
from surebits._kernels.counting import crossing, tiles
from surebits._kernels.counting.lanes import BITS, WORDS
from surebits._kernels.counting.tiles import Tables
from surebits.counting.codes import Codes, narrowest
from surebits.counting.weights import RowWeights
from surebits.support.threads import spans, thread_map

FEWEST_MARKED = 6  # columns; fewer are counted sooner one by one
MAX_GROUPED_STATES = 4096
HUGE_PAGE = 2**21
WEIGHED_ROWS = 8192  # summed at a time: they stay in the cache, and rounding does not pile up


class Band(NamedTuple):
    """Columns with at most 256 states in all, or one column that has more."""

    codes: np.ndarray  # [column, row]
    offsets: np.ndarray  # int64[column + 1], where each column's states start
    groups: crossing.Groups | None = None
    lanes: np.ndarray | None = None

    @property
    def states(self) -> int:
        """How many states the columns have together."""
        return int(self.offsets[-1])

    @property
    def is_wide(self) -> bool:
        """Whether its tables are held as the cells that occur."""
        return self.states > BITS

    def column(self, i: int) -> Codes:
        """One column for the counting functions."""
        return Codes(self.codes[i], int(self.offsets[i + 1] - self.offsets[i]))

    def suits_lanes(self, row_weights: RowWeights) -> bool:
        """Whether marking this band is quicker than counting its tables one by one."""
        return row_weights.plain and len(self.codes) >= FEWEST_MARKED

    def grouped(self) -> "Band":
        """The band, ready to be crossed with marked ones."""
        blocks = -(-self.codes.shape[1] // crossing.BLOCK)
        order, sizes = _aligned(self.codes.shape, np.uint16), np.empty((blocks, self.states), int)

        def group(span: slice) -> None:
            groups = crossing.Groups(order[span], sizes)
            crossing.group_rows(self.codes[span], self.offsets[span.start :], groups)

        thread_map(group, spans(len(order), order.size))
        return self._replace(groups=crossing.Groups(order, sizes))

    def marked(self) -> "Band":
        """The band, with each row's states as the bits of a lane."""
        lanes = _aligned((self.codes.shape[1], WORDS), np.uint64)
        crossing.mark_rows(self.codes, self.offsets, lanes)
        return self._replace(lanes=lanes)


def band_spans(states: Sequence[int], first: int = 0) -> list[slice]:
    """Which consecutive columns, numbered from ``first`` and of so many states, share a band."""
    starts, used = [], BITS
    for column, size in enumerate(states, first):
        if used + size > BITS:
            starts.append(column)
            used = 0
        used += size
    return list(map(slice, starts, [*starts[1:], first + len(states)]))


def as_band(columns: Sequence[np.ndarray], states: Sequence[int]) -> Band:
    """Copy columns of codes into a band."""
    codes = _aligned((len(columns), len(columns[0])), narrowest(max(states)))
    for line, column in zip(codes, columns, strict=True):
        line[:] = column
    return Band(readonly(codes), np.cumsum([0, *states]))


def _aligned(shape: tuple[int, ...], dtype: type[np.number]) -> np.ndarray:
    """An unset array that starts on a cache line or, if it is large, lies in whole huge pages.

    Those are filled five times sooner than small pages, and are quicker to read out of order.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    unit = HUGE_PAGE if size > HUGE_PAGE // 2 else 64
    room = np.empty(size + 2 * unit, np.uint8)
    return np.ndarray(shape, dtype, room, -room.ctypes.data % unit)


def cross(x: Band, y: Band, pairs: np.ndarray, row_weights: RowWeights) -> np.ndarray:
    """float64[layer, state of x, state of y], with at least the tables of these pairs of columns.

    It is quickest with ``x`` grouped and ``y`` marked.
    """
    if x.groups is not None and y.lanes is not None:
        return _cross_lanes(x, x.groups, y.lanes, y.states)
    joint, rows = (
        np.zeros((row_weights.depth, x.states, y.states)),
        x.codes.shape[1],
    )
    sides = x.codes, x.offsets, y.codes, y.offsets

    def count(span: slice) -> None:
        if row_weights.layers is None:
            tiles.count_pairs(*sides, pairs[span], joint[0])
            return
        step = max(WEIGHED_ROWS, 4 * np.diff(x.offsets).max() * np.diff(y.offsets).max())
        lanes = _aligned((min(step, rows), WORDS), np.float64)
        lanes[:] = 0
        for start in range(0, rows, step):
            part = lanes[: rows - start]
            part[:, : row_weights.depth] = row_weights.layers[:, start : start + step].T
            tiles.weigh_pairs(*sides, pairs[span], start, part, joint)

    thread_map(count, spans(len(pairs), len(pairs) * rows))
    return joint


def _cross_lanes(x: Band, groups: crossing.Groups, lanes: np.ndarray, marked: int) -> np.ndarray:
    counts = np.zeros((1, x.states, marked), np.uint32)

    def add(span: slice) -> None:
        some, offsets = groups._replace(order=groups.order[span]), x.offsets[span.start :]
        crossing.cross_lanes(some, offsets, lanes, crossing.new_adder(), counts[0])

    thread_map(add, spans(len(x.codes), x.codes.size))
    return counts.astype(np.float64)


def tables_of(joint: np.ndarray, x: Band, y: Band, pairs: np.ndarray) -> Tables:
    """The tables of these pairs of columns, from what `cross` gives."""
    most = int(np.diff(x.offsets)[pairs[:, 0]] @ np.diff(y.offsets)[pairs[:, 1]]) + 1
    places, sums = np.empty((2, most), np.int32), np.empty((len(joint), most))
    layers = sums[0], sums[len(sums) // 2], sums[-1]
    tables = Tables(places[0], places[1], *layers, np.zeros(len(pairs) + 1, np.int64))
    tiles.list_tables(joint, x.offsets, y.offsets, pairs, tables)
    return tables
