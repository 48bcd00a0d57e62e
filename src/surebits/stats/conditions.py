"""Hold some columns fixed, and find what is left of another.

Rows that agree in every condition are one *point*, and points that agree in those that are held
exactly make a *cell*. The other, *loose* numbers are fitted by splines, and cut each cell into
*leaves* of a few neighbours. All of it follows from the values, and nothing from the rows' order.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import groupby

import numpy as np

from surebits._kernels.coding.quantiles import FEW_VALUES
from surebits.counting.codes import Codes, joint_codes, one_state
from surebits.counting.weights import RowWeights
from surebits.stats.leaves import LEAF_ROWS, Leaves
from surebits.stats.terms import SCALES, Variable

FEW_VALUES_ROWS = 3  # to a cell, on average, for which few-valued numbers are still held exactly
NARROWING = 1.5  # the step of narrower leaves, in the standard deviations of the wider


class Conditions:
    """Categories are held exactly, and so are numbers for as long as the cells stay filled.

    ``exactly`` holds them all so.
    """

    def __init__(
        self, variables: Sequence[Variable], row_weights: RowWeights, exactly: bool = False
    ) -> None:
        length, row_weights = len(variables[0].states), row_weights.simplified()
        self.row_weights, self._masses = row_weights, row_weights.effective(length)
        self.rows = float(self._masses.sum())
        gaps = [Codes(v.states // v.levels, 2) for v in variables if v.has_gaps]
        variables = [*variables, *(Variable.of_codes(gap, self._masses, 2) for gap in gaps)]
        self._step = np.inf
        self.cells, self._exact, self.loose = one_state(length), [], []
        for levels, group in groupby(_in_order(variables, self._masses), lambda v: v.levels):
            alike = list(group)
            least = FEW_VALUES_ROWS if levels <= FEW_VALUES else LEAF_ROWS
            always = exactly or levels < 2
            if always or levels * least <= self.rows:
                cells = joint_codes([self.cells, *(v.codes for v in alike)])
                if always or np.count_nonzero(np.bincount(cells.array)) * least <= self.rows:
                    self.cells = cells
                    self._exact += alike
                    continue
            self.loose += alike

    @cached_property
    def leaves(self) -> Leaves:
        """The rows, arranged. Tables within the cells need none of this."""
        return Leaves(self.cells, self.loose, self._exact, self.row_weights, self._step)

    @cached_property
    def narrower(self) -> "Conditions":
        """The same, with leaves that are cut to about half their width."""
        step = min(NARROWING * self.leaves.width, self.leaves.step / NARROWING)
        return self._varied(self.loose, step)

    @cached_property
    def rescaled(self) -> list["Conditions"]:
        """The same, with the numbers on each scale but that of their ranks."""
        return [
            self._varied([replace(v, scale=scale) for v in self.loose], self._step)
            for scale in SCALES[1:]
        ]

    def _varied(self, loose: list[Variable], step: float) -> "Conditions":
        found = copy(self)
        found.loose, found._step = loose, step
        for name in ("leaves", "narrower", "rescaled"):
            vars(found).pop(name, None)
        return found


def _in_order(variables: Sequence[Variable], masses: np.ndarray) -> list[Variable]:
    """By their number of levels, and then by a figure that no order of rows or columns changes."""
    places = [(v.sizes.cumsum() / v.sizes.sum()).take(v.states) for v in variables]
    total = masses * sum(places)
    keys = [(v.levels, place**2 @ total) for v, place in zip(variables, places, strict=True)]
    return [variables[at] for at in sorted(range(len(keys)), key=keys.__getitem__)]
