"""What many columns tell of the target, given some others."""

from collections.abc import Sequence

import numpy as np

from surebits._kernels.compiler import readonly
from surebits._kernels.stats.information import CHANCE, P_VALUE, RAW, SCORE
from surebits._kernels.stats.tiles import information_ceilings
from surebits.counting.bands import MAX_GROUPED_STATES, Band, cross
from surebits.counting.cells import count_cells
from surebits.counting.codes import Codes, narrowest
from surebits.counting.strata import count_within
from surebits.counting.weights import UNWEIGHTED, RowWeights
from surebits.stats.information import assess, assess_tile


class Condition:
    """The rows, split into strata by the states of one pick or of several together."""

    def __init__(self, strata: Codes, target: Codes, row_weights: RowWeights) -> None:
        self.strata, self.target, self.row_weights = strata, target, row_weights
        self.key: Band | None = None  # stratum and class as one column, if that has few states
        if (states := strata.size * target.size) <= MAX_GROUPED_STATES:
            key = (strata.array * np.uint16(target.size) + target.array).astype(narrowest(states))
            self.key = Band(readonly(key[None]), np.array([0, states]))
        # A stratum with only one class tells nothing, and among many strata most are such.
        self.mixed: np.ndarray | slice = slice(None)
        self.mixed_share = 1.0
        if self.key is None:
            cells = count_cells(strata, target, row_weights)
            mixed = np.bincount(cells.x, minlength=strata.size) > 1
            self.mixed = np.flatnonzero(mixed[strata.array])
            self.mixed_share = cells.mass[mixed[cells.x]].sum() / cells.mass.sum()

    def grouped(self) -> "Condition":
        """The condition, made quicker to measure many bands by."""
        if self.key is not None and self.row_weights.plain:
            self.key = self.key.grouped()
        return self

    def measure(
        self, band: Band, columns: np.ndarray, overlap: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """I(column; target | strata) as float64[column, field of `Information`].

        With ``overlap``, the second array holds the score of I(column; strata); otherwise zeros.
        """
        shared = np.zeros(len(columns))
        if self.key is None or band.is_wide:
            codes = [band.column(i) for i in columns]
            for i, column in enumerate(codes if overlap else ()):
                cells = count_cells(self.strata, column, self.row_weights)
                shared[i] = assess(cells, "chance", test=False).score
            return self._one_by_one(codes), shared
        pairs = np.column_stack([np.zeros_like(columns), columns])
        joint = cross(self.key, band, pairs, self.row_weights)
        joint = joint.reshape(len(joint), self.strata.size, self.target.size, band.states)
        if overlap:
            flat, sides = joint.sum(axis=2)[:, None], np.array([0, self.strata.size])
            shared = assess_tile(flat, sides, band.offsets, pairs, "chance")[:, SCORE]
        sides = np.array([0, self.target.size])
        return assess_tile(joint, sides, band.offsets, pairs, "chance"), shared

    def ceilings(self, band: Band) -> np.ndarray:
        """Bits that each column's score cannot exceed; infinite where no quick bound is known."""
        if self.key is None or not self.row_weights.plain or band.lanes is None:
            return np.full(len(band.codes), np.inf)
        joint = cross(self.key, band, np.empty((0, 2), int), UNWEIGHTED)
        nats = information_ceilings(joint.reshape(-1, self.target.size, band.states), band.offsets)
        return nats / (len(self.target.array) * np.log(2))

    def _one_by_one(self, columns: Sequence[Codes]) -> np.ndarray:
        found = np.zeros((len(columns), P_VALUE + 1))
        if not self.mixed_share:
            found[:, P_VALUE] = 1
            return found
        strata, target = self._mixed_rows(self.strata), self._mixed_rows(self.target)
        row_weights = self.row_weights[self.mixed]
        for i, column in enumerate(columns):
            cells, bounds = count_within(self._mixed_rows(column), target, strata, row_weights)
            found[i] = assess(cells, "chance", bounds)[: P_VALUE + 1]
        found[:, [RAW, CHANCE, SCORE]] *= self.mixed_share
        return found

    def _mixed_rows(self, codes: Codes) -> Codes:
        return codes._replace(array=codes.array[self.mixed])
