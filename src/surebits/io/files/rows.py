"""Blocks of delimited text: where they may be cut, and their rows and columns."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from surebits._kernels.text import fields
from surebits._kernels.text.fields import LF, PADDING, Stop
from surebits.io.arrow import text_array

WINDOW = 2**16  # bytes that are searched at a time, from the end of a block


class Dialect(NamedTuple):
    """How fields are set apart."""

    delimiter: int
    quoting: bool


def scratch(count: int, dtype: Any = np.uint8) -> np.ndarray:
    """An unfilled, padded array from Arrow's pool, which saves the page faults of fresh memory."""
    buffer = pa.allocate_buffer(count * np.dtype(dtype).itemsize + PADDING)
    return np.frombuffer(buffer, dtype, count)


class Rows:
    """The rows that are not empty in ``scratch`` bytes, which end a line and are overwritten."""

    def __init__(self, data: np.ndarray, dialect: Dialect) -> None:
        most_fields, most_rows = fields.count_breaks(data, dialect.delimiter)
        spans = scratch(2 * most_fields, np.int32).reshape(-1, 2)
        bounds = scratch(most_rows + 1, np.int32)
        bounds[0] = 0
        stop, rows, self.bare, self.end = fields.find_fields(data, *dialect, spans, bounds[1:])
        self.stop = Stop(stop)
        self._data, self._spans, self._bounds = data, spans, bounds[: rows + 1]

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def keep(self, first: int, stop: int) -> None:
        """Forget the rows outside a range."""
        self._bounds = self._bounds[first : stop + 1]

    def widths(self) -> np.ndarray:
        """The number of fields in each row."""
        return np.diff(self._bounds)

    def pad(self, width: int) -> None:
        """Give rows of fewer than ``width`` fields empty ones at their end."""
        spans = np.zeros((len(self), width, 2), np.int32)
        spans[np.arange(width) < self.widths()[:, None]] = self._spans[
            self._bounds[0] : self._bounds[-1]
        ]
        self._spans, self._bounds = spans.reshape(-1, 2), width * np.arange(len(self) + 1)

    def positions(self) -> np.ndarray:
        """Where each row starts."""
        return self._spans[self._bounds[:-1], 0].astype(np.int64)

    def find(self, cells: Sequence[str]) -> int | None:
        """The first row that holds just these fields, if rows all have as many."""
        spans = self._spans[self._bounds[0] : self._bounds[-1]].reshape(-1, len(cells), 2)
        rows = np.arange(len(self))
        for place, wanted in enumerate(cell.encode() for cell in cells):
            for at, byte in enumerate(wanted):
                rows = rows[self._data.take(spans[rows, place, 0] + at, mode="clip") == byte]
                if not len(rows):
                    return None
        return next((row for row in rows.tolist() if self.cells(row) == list(cells)), None)

    def cells(self, row: int) -> list[str]:
        """The fields of one row."""
        data, spans = self._data.data, self._spans[self._bounds[row] : self._bounds[row + 1]]
        return [str(data[start:stop], "utf-8") for start, stop in spans.tolist()]

    def columns(self, places: Sequence[int], width: int) -> list[pa.Array]:
        """The fields at some places, from rows that all have ``width`` of them."""
        spans = self._spans[self._bounds[0] : self._bounds[-1]].reshape(-1, width, 2)
        wanted, sizes = np.array(places, np.uint64), np.full(len(places), PADDING, np.int64)
        fields.measure_columns(spans, wanted, sizes)
        offsets = scratch(len(places) * (len(self) + 1), np.int64).reshape(-1, len(self) + 1)
        offsets[:, 0] = np.cumsum(sizes) - sizes
        text = scratch(int(sizes.sum()))
        fields.copy_columns(self._data, spans, wanted, offsets, text)
        return [text_array(ends, text) for ends in offsets]


def whole_rows(data: np.ndarray, dialect: Dialect) -> int:
    """How many bytes are whole rows, in a block that starts with a row."""
    end = _after_last(data, b"\r\n")
    quoted = _after_last(data[:end], b'"') if dialect.quoting else 0
    if not quoted:
        return end
    # No quoted field is open after a lone quote that cannot open one, so a scan may start there.
    near = max(quoted - WINDOW, 0)
    sure = re.search(rb'[^"\s\x%02x]"[^"]' % dialect.delimiter, data[near:end][: WINDOW + 1].data)
    start = near + sure.start() if sure else 0
    while True:
        rows = Rows(_ended(data[start:quoted]), dialect)
        if rows.stop != Stop.OPEN_QUOTE:  # the block's reader will refuse any other fault
            return end
        if rows.end or not start:
            return start + rows.end
        start = 0


def _after_last(data: np.ndarray, wanted: bytes) -> int:
    """The position after the last of some bytes, or 0."""
    for stop in range(len(data), 0, -WINDOW):
        start = max(stop - WINDOW, 0)
        if found := max(map(data[start:stop].tobytes().rfind, wanted)) + 1:
            return start + found
    return 0


def _ended(data: np.ndarray) -> np.ndarray:
    """A copy with a line end."""
    copy = scratch(len(data) + 1)
    copy[:-1], copy[-1] = data, LF
    return copy
