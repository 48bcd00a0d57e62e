"""A column's counts by class, keyed by value, so that those of any two batches add up."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from surebits.counting.cells import Cells, count_cells, count_whole_numbers, drop_unused, regroup
from surebits.counting.codes import Codes
from surebits.counting.weights import RowWeights
from surebits.schema.encoding import Encoded, unite
from surebits.schema.values import Values, pick


class Tally(NamedTuple):
    """``cells.x`` is a place in ``values``, or their length for missing; every state is in use."""

    values: Values
    classes: Values  # what ``cells.y`` stands for, in order
    cells: Cells

    @property
    def has_missing(self) -> bool:
        """Whether any row is missing."""
        return self.cells.shape[0] > len(self.values)

    def value_rows(self) -> np.ndarray:
        """How many rows hold each value."""
        return self.cells.margin(0, self.cells.rows)[: len(self.values)]

    def only(self, wanted: np.ndarray, *, missing: bool) -> "Tally":
        """The cells of the wanted values, and perhaps those of the missing rows."""
        x, y, totals, shape = self.cells
        kept = np.flatnonzero(np.append(wanted, missing).take(x))
        return compact(
            self.values, self.classes, Cells(x[kept], y[kept], totals.take(kept, 1), shape)
        )

    def pooled(self) -> "Tally":
        """All rows in the one state, as if missing."""
        cells = regroup(self.cells, np.zeros(self.cells.shape[0], np.int32), 1)
        return compact(pick(self.values, np.empty(0, np.int64)), self.classes, cells)


def tally(column: Encoded, classes: Encoded, row_weights: RowWeights) -> Tally:
    """Count one batch."""
    return compact(
        column.values, classes.values, count_cells(column.codes, classes.codes, row_weights)
    )


def tally_whole_numbers(numbers: np.ndarray, classes: Encoded) -> tuple[Tally, Codes] | None:
    """Count an integer array of small range without encoding it, and give it as codes too."""
    if not (found := count_whole_numbers(numbers, classes.codes)):
        return None
    cells, used = drop_unused(found[0])
    used += found[1]
    low = int(used[0])
    return Tally(used, classes.values, cells), Codes(numbers, int(used[-1]) - low + 1, low)


def compact(values: Values, classes: Values, cells: Cells) -> Tally:
    """Drop the values that have no cell. The cells are renumbered in place."""
    cells, used = drop_unused(cells)
    present = len(used) - bool(len(used) and used[-1] == len(values))
    if present < len(values):
        values = pick(values, used[:present])
    return Tally(values, classes, cells)


def combine(tallies: Sequence[Tally]) -> Tally:
    """The sum of some tallies."""
    if len(tallies) == 1:
        return tallies[0]
    values, places = unite([part.values for part in tallies])
    return add_up(tallies, values, places)


def add_up(tallies: Sequence[Tally], values: Values, places: Sequence[np.ndarray]) -> Tally:
    """The sum of some tallies, given the place of each one's values among ``values``."""
    classes, class_places = unite([part.classes for part in tallies], sort_text=True)
    missing = np.int32(len(values))
    x = [np.append(own, missing).take(t.cells.x) for t, own in zip(tallies, places, strict=True)]
    y = [own.take(t.cells.y) for t, own in zip(tallies, class_places, strict=True)]
    cells = count_cells(
        Codes(np.concatenate(x), len(values) + 1),
        Codes(np.concatenate(y), len(classes)),
        RowWeights(np.concatenate([part.cells.totals for part in tallies], axis=1)),
    )
    return compact(values, classes, cells)


def is_due(pile: Sequence[Tally]) -> bool:
    """Whether later tallies outweigh the first, so that summing them now keeps the work linear."""
    waiting = sum(len(part.cells.x) + 1000 for part in pile[1:])
    return waiting > max(len(pile[0].cells.x), 20_000)
