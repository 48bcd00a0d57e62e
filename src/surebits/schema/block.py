"""Many short columns of fractions, cut as the classifier would but with no Python for each."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np

from surebits._kernels.coding.blocks import BINS, DISTINCT, GAPS, LEVELS, cross_columns, cut_columns
from surebits._kernels.coding.quantiles import FINE_BINS, TAIL_CUTS
from surebits._kernels.counting.tiles import Tables
from surebits.counting.cells import Cells, count_cells
from surebits.counting.codes import Codes
from surebits.schema.binning import BinCount, bin_count
from surebits.schema.classifier import ladder_reading
from surebits.schema.coders import Bins
from surebits.schema.fields import Field, Reading
from surebits.schema.oddities import HEAVY_ROWS, MAX_CODES
from surebits.support.threads import thread_map

CELLS_A_TASK = 2**17


@dataclass(frozen=True, eq=False)
class Block:
    """Only columns that have one reading and earn no note are in it. The arrays hold others too."""

    places: Mapping[str, int]
    outlines: np.ndarray  # int32[column, ...], as the kernel lays them out
    leasts: np.ndarray  # float64[column, bin]
    codes: np.ndarray  # uint8[column, row]
    digests: np.ndarray  # int64[column], of its margin
    ladder: bool  # whether the bins are fine ones

    @classmethod
    def of(cls, columns: Mapping[str, np.ndarray], bins: BinCount) -> Self:
        """From floats of one length, whose rows each count once, for at most MAX_AUTO_BINS."""
        arrays = list(columns.values())
        count, rows = len(arrays), len(arrays[0])
        ladder, plain = bins == "auto", partial(_bins, bins)
        most = FINE_BINS + 2 * plain(rows) + 2 * len(TAIL_CUTS) + 1
        outlines, leasts = np.zeros((count, BINS + 2 * most), np.int32), np.empty((count, most))
        codes, size = np.zeros((count, rows), np.uint8), CELLS_A_TASK // rows
        factors = np.random.default_rng(0).integers(2**63, size=outlines.shape[1] - LEVELS)
        digests = np.empty(count, np.int64)

        def cut(start: int) -> None:
            span = slice(start, start + size)
            numbers = np.concatenate(arrays[span], dtype=np.float64).reshape(-1, rows)
            present, which = np.unique(rows - np.isnan(numbers).sum(axis=1), return_inverse=True)
            rule = np.array(list(map(plain, present)))[which], ladder, (MAX_CODES, HEAVY_ROWS)
            cut_columns(numbers, *rule, outlines[span], leasts[span], codes[span])
            digests[span] = outlines[span, LEVELS:] @ factors

        thread_map(cut, range(0, count, size))
        kept = zip(columns, range(count), outlines[:, LEVELS].tolist(), strict=True)
        places = {name: at for name, at, levels in kept if levels}
        return cls(places, outlines, leasts, codes, digests, ladder)

    @cached_property
    def distinct(self) -> dict[str, int]:
        """How many values each column has."""
        return dict(zip(self.places, self.outlines[self._kept, DISTINCT].tolist(), strict=True))

    def column(self, name: str) -> Codes:
        """Each row's bin."""
        at = self.places[name]
        levels, gaps = self.outlines[at, LEVELS : GAPS + 1].tolist()
        return Codes(self.codes[at], levels + bool(gaps))

    def field(self, name: str, classes: Codes | None) -> Field:
        """A column's entry in the schema, counted by these classes; or by none, which is quick."""
        at = self.places[name]
        distinct, levels, gaps = self.outlines[at, :BINS].tolist()
        coder, marks = Bins(self.leasts[at, 1:levels], bool(gaps)), self.outlines[at, BINS + 1 :: 2]
        if classes:
            cells = count_cells(self.column(name), classes)
        else:
            rows, states = self.outlines[None, at, BINS::2].astype(np.float64), coder.states
            rows[0, levels] = gaps
            x = np.arange(states, dtype=np.int32)
            cells = Cells(x, x * 0, rows[:, :states], (states, 1))
        if not self.ladder:
            return Field(name, "number", distinct, Reading(name, coder, cells, True))
        return Field(name, "number", distinct, ladder_reading(name, coder, cells, marks[:levels]))

    @cached_property
    def margins(self) -> tuple[np.ndarray, np.ndarray]:
        """A column for each margin that occurs, and which of those each column has; by position.

        Most columns without ties or gaps share one, and so their terms need working out only once.
        """
        return np.unique(self.digests.take(self._kept), return_index=True, return_inverse=True)[1:]

    def tables(self, span: slice, y: Codes) -> Tables:
        """Each of some columns, by position, against ``y``, whose codes are int32."""
        kept = self._kept[span]
        height = int(self.outlines[kept, LEVELS].max()) + 1
        size = len(kept) * min(height * y.size, len(y.array)) + 1
        (xs, ys), rows = np.empty((2, size), np.int32), np.empty(size)
        found = Tables(xs, ys, rows, rows, rows, np.zeros(len(kept) + 1, np.int64))
        cross_columns(self.codes[kept], height, y.array, y.size, found)
        return found

    @cached_property
    def _kept(self) -> np.ndarray:
        return np.flatnonzero(self.outlines[:, LEVELS])


def _bins(bins: BinCount, rows: int) -> int:
    return bin_count(np.array([rows]), bins)
