"""A column's states, joined into few enough to cross with another's."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from surebits.counting.codes import Codes, cell_keys, recode
from surebits.schema.calendar import Calendar
from surebits.schema.coders import Bins, Categories
from surebits.schema.fields import Reading
from surebits.schema.values import order_of
from surebits.support.messages import plural

# A grid gives the most bins of a quantity, and the most states of any other column. Gaps are apart.
Grid = tuple[int, int]
GRIDS = ((2, 4), (3, 8), (4, 16), (8, 32), (16, 32))
SCREENS = ((4, 8), (8, 16))
TARGET_BINS = 4
LEAST_ROWS = 5  # that a category needs in order to stand alone, unless all of them can


@dataclass(frozen=True, eq=False)
class Axis:
    """One reading of a column of a table. Its *cells* are its states on the finest grid."""

    reading: Reading
    rows: Codes  # in the reading's states
    _groups: dict[Grid, np.ndarray] = field(default_factory=dict)

    @cached_property
    def cell_of_state(self) -> np.ndarray:
        """int32[state]. Categories are numbered from the commonest, with all others last."""
        reading, coder = self.reading, self.reading.coder
        masses, most = reading.masses[: coder.levels], self._most(GRIDS[-1])
        if reading.ordered or coder.levels <= 2:
            return _joined(masses.tobytes(), coder.has_missing, most, True)
        assert isinstance(coder, Categories)
        order = order_of(coder.values)
        order = order[np.argsort(-masses[order].astype(np.float32), kind="stable")]
        if coder.levels > GRIDS[0][1]:
            order = order[reading.sizes[0, order] >= LEAST_ROWS][: most - 1]
        cells = np.full(coder.states, len(order), np.int32)
        cells[order] = np.arange(len(order))
        cells[coder.levels :] = cells[: coder.levels].max() + 1
        return cells

    @cached_property
    def codes(self) -> Codes:
        """Each row's cell."""
        return self.coded(GRIDS[-1])

    def groups(self, grid: Grid) -> np.ndarray:
        """int32[cell], its state on a grid."""
        if grid not in self._groups:
            gaps, ordered = self.reading.coder.has_missing, self.reading.ordered
            self._groups[grid] = _joined(self._masses, gaps, self._most(grid), ordered)
        return self._groups[grid]

    def sides(self, grid: Grid, finer: Grid) -> np.ndarray:
        """int32[2, cell]: its state on a grid, and on that grid with a finer one's cuts added."""
        groups = self.groups(grid)
        parts = groups if finer == grid else np.unique_inverse(groups + self.groups(finer))[1]
        return np.array([groups, parts], np.int32)

    def states(self, grid: Grid) -> int:
        """How many states it has on a grid."""
        return int(self.groups(grid)[-1]) + 1

    def coded(self, grid: Grid) -> Codes:
        """Each row's state on a grid."""
        lookup = self.groups(grid)[self.cell_of_state]
        if (size := self.states(grid)) == self.rows.size and self.reading.ordered:
            return self.rows
        return recode(self.rows, lookup, size)

    def describe(self, grid: Grid) -> str:
        """How it is read on a grid."""
        coder = self.reading.coder
        levels = self.states(grid) - coder.has_missing
        if isinstance(coder, Calendar):
            return coder.description
        binned = isinstance(coder, Bins) or (self.reading.ordered and levels < coder.levels)
        return plural(levels, "bin" if binned else "value")

    def _most(self, grid: Grid) -> int:
        return grid[0] if isinstance(self.reading.coder, Bins) else grid[1]

    @cached_property
    def _masses(self) -> bytes:
        levels = self.reading.coder.levels
        return np.bincount(self.cell_of_state[:levels], self.reading.masses[:levels]).tobytes()


def crossed(a: Codes, b: Codes) -> Codes:
    """A state for each two, with the second varying fastest."""
    return Codes(cell_keys(a, b, b.size, np.uint16), a.size * b.size)


def for_target(grid: Grid) -> Grid:
    """A few bins of the target show as much as many."""
    return min(grid[0], TARGET_BINS), grid[1]


@lru_cache(1024)  # columns without ties all have the same masses
def _joined(packed: bytes, gaps: bool, most: int, ordered: bool) -> np.ndarray:
    """Neighbours in groups of about equal mass; or if there is no order, the last as one."""
    masses = np.frombuffer(packed)
    groups = np.arange(len(masses)).clip(max=most - 1)
    if ordered and len(masses) > most:
        middles = (masses.cumsum() - masses / 2) / masses.sum()
        bins = (middles * most + 1e-9).astype(int).clip(max=most - 1)
        groups = np.cumsum(np.diff(bins, prepend=bins[0]) > 0)
    return np.append(groups, [groups.max(initial=-1) + 1] * gaps).astype(np.int32)
