"""How the target varies over the cells of a pair."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from surebits.counting.cells import Cells, count_cells
from surebits.counting.codes import Codes
from surebits.counting.weights import RowWeights
from surebits.pairs.grids import Axis, Grid, crossed
from surebits.ranking.effect import figure_of
from surebits.ranking.tables import States, Tables
from surebits.report.figures import PairMap, pair_map
from surebits.report.text import spelled
from surebits.schema.coders import Bins, Categories, unlike
from surebits.schema.fields import Reading
from surebits.support.messages import plural

FINEST = 8, 12  # the grid that can still be read


class Side(NamedTuple):
    """A column's states as they are drawn."""

    reading: Reading
    groups: np.ndarray  # int32[state of the reading]

    @property
    def labels(self) -> list[str]:
        """A name for each group."""
        coder, groups = self.reading.coder, self.groups[: self.reading.coder.levels]
        names = coder.labels
        if isinstance(coder, Bins) and groups.any():
            edges = spelled(coder.edges[np.diff(groups) > 0])
            inner = [f"{low} to {high}" for low, high in pairwise(edges)]
            return [f"< {edges[0]}", *inner, f"≥ {edges[-1]}", *names[coder.levels :]]
        shown: list[str] = []
        for group in range(groups.max(initial=-1) + 1):
            own = np.flatnonzero(groups == group)
            if len(own) == 1:
                shown.append(names[own[0]])
            elif self.reading.ordered:
                shown.append(f"{names[own[0]]} to {names[own[-1]]}")
            else:
                shown.append(unlike(f"({plural(len(own), 'other')})", shown))
        return shown + names[coder.levels :]


class Crossed(NamedTuple):
    """What a result keeps of a pair."""

    sides: tuple[Side, ...]
    cells: Cells  # by the target's states; the second side varies fastest

    def figure(self, target: str, tables: Tables) -> PairMap:
        """The rates or medians of an effect, for a column whose states are the cells."""
        states = States(Categories(np.arange(self.cells.shape[0])), ordered=True)
        found = figure_of("", target, tables._replace(columns={"": (self.cells, states)}))
        names = [side.reading.name for side in self.sides]
        return pair_map(names, [side.labels for side in self.sides], found)


def cross(axes: tuple[Axis, Axis], grid: Grid, target: Codes, row_weights: RowWeights) -> Crossed:
    """Count a pair on its grid, or on the finest that can be drawn."""
    grid = min(grid[0], FINEST[0]), min(grid[1], FINEST[1])
    both = crossed(*(axis.coded(grid) for axis in axes))
    sides = tuple(Side(axis.reading, axis.groups(grid)[axis.cell_of_state]) for axis in axes)
    return Crossed(sides, count_cells(both, target, row_weights))
