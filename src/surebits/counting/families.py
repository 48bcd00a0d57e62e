"""The distinct rows of a table, laid out for the kernels that count a child with its parents."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surebits._kernels.counting.bitsets import word_count
from surebits._kernels.counting.grouping import MAX_STATES, DistinctRows, set_marks
from surebits.counting.cells import Cells
from surebits.counting.codes import Codes, joint_codes
from surebits.counting.strata import Strata, count_within
from surebits.counting.weights import UNWEIGHTED, RowWeights
from surebits.support.threads import spans, thread_map

__all__ = ["MAX_STATES", "DistinctRows", "Folded", "fold_rows"]

MAX_MARKED_STATES = 128  # past this, counting a column by itself is quicker than by its marks


@dataclass(frozen=True, eq=False)
class Folded:
    """A table with its equal rows folded into one."""

    rows: DistinctRows
    row_weights: RowWeights  # of `rows`
    codes: Sequence[np.ndarray]  # uint16[state] for each column: the code that it had in the table
    # With sampling weights, which of `rows` each row of the table became, and its own weights.
    unfolded: tuple[np.ndarray, RowWeights] | None = None

    def column(self, column: int) -> np.ndarray:
        """A column's codes as the table had them, for each of `rows`."""
        return self.codes[column].take(self.rows.codes[column])

    def repeated(self, times: np.ndarray, scale: float) -> "Folded":
        """Each row so many `times`, which share its count, and all counts multiplied by `scale`."""
        if scale == times.max() == 1:
            return self
        picked = np.repeat(np.arange(len(times)), times)
        layers = self.row_weights.layers
        assert layers is not None
        shares = RowWeights((layers * scale / times).take(picked, axis=1))
        return _fold(self._columns(), picked, np.arange(len(picked)), shares)

    def _columns(self) -> list[np.ndarray]:
        return [self.column(column) for column in range(len(self.codes))]

    def count(self, x: int, y: int, given: Sequence[int]) -> tuple[Cells, Strata]:
        """Two columns' cells within each combination of some others."""
        codes, sizes = self.rows.codes, self.rows.sizes
        xs, ys, *others = (Codes(codes[i], int(sizes[i])) for i in (x, y, *given))
        return count_within(xs, ys, joint_codes(others) if others else None, self.row_weights)

    def resample(self, random: np.random.Generator, most: float = np.inf) -> "Folded":
        """About half of the rows, or `most` if that is fewer. Each keeps its weight.

        A half varies about the whole as the whole does about the population. None is drawn twice,
        since a repeated row makes all its columns seem to depend on each other.
        """
        places, counts, weights = self._units
        rows = np.ceil(counts).clip(max=2**53).astype(np.int64)
        while not (drawn := random.binomial(rows, min(0.5, most / rows.sum(dtype=float)))).any():
            pass
        row_weights = RowWeights.of(drawn * (counts / rows.clip(1)), weights)
        return _fold(self._columns(), np.arange(len(self.rows.weights)), places, row_weights)

    @cached_property
    def _units(self) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """The place in `rows`, the count and the weight of rows that differ in codes or weight."""
        if self.unfolded is None:
            return np.arange(len(self.rows.weights)), self.rows.weights, None
        places, row_weights = self.unfolded
        weights = row_weights.weights()
        # Rounded, since dividing by a count must not part equal weights.
        octaves = np.log2(weights / weights.max(), where=weights > 0, out=np.ones(len(weights)))
        keys = places + 1j * octaves.round(9)
        _, first, unit = np.unique(keys, return_index=True, return_inverse=True)
        return places[first], np.bincount(unit, row_weights.counts(len(unit))), weights[first]


def fold_rows(columns: list[np.ndarray], row_weights: RowWeights) -> Folded:
    """The distinct rows with their weights, in an order that the table's own does not affect."""
    joint = joint_codes([Codes(codes, int(codes.max()) + 1) for codes in columns])
    examples = np.zeros(joint.size, np.int64)
    examples[joint.array] = np.arange(len(joint.array))
    return _fold(columns, examples, joint.array, row_weights)


def _fold(
    columns: list[np.ndarray], examples: np.ndarray, groups: np.ndarray, row_weights: RowWeights
) -> Folded:
    """Add up the weights of each group, whose codes are those of row `examples[group]`."""
    row_weights = row_weights.simplified()
    layers = [None] if row_weights.layers is None else row_weights.layers
    sums = RowWeights(np.array([np.bincount(groups, one, len(examples)) for one in layers], float))
    mass = sums.effective(len(examples))
    single = mass == 1
    kept = np.concatenate([np.flatnonzero(single), np.flatnonzero(~single & (mass > 0))])
    rows, codes = _arrange(columns, examples[kept], mass[kept], int(single.sum()))
    if not sums.sampled:
        return Folded(rows, UNWEIGHTED if rows.singles == len(kept) else sums[kept], codes)
    places = np.zeros(len(examples), np.int64)  # rows that weigh nothing may go anywhere
    places[kept] = np.arange(len(kept))
    return Folded(rows, sums[kept], codes, (places[groups], row_weights))


def _arrange(
    columns: list[np.ndarray], picked: np.ndarray, mass: np.ndarray, singles: int
) -> tuple[DistinctRows, list[np.ndarray]]:
    """Lay out the picked rows for the kernels, numbering the states that occur, rarest first."""
    codes = np.empty((len(columns), len(picked)), np.uint16)

    def renumber(column: int) -> np.ndarray:
        taken = columns[column].take(picked).astype(np.intp)
        counts = np.bincount(taken)
        size = np.count_nonzero(counts)
        order = counts.argsort(kind="stable")
        ranks = order.argsort() - (len(counts) - size)
        ranks.astype(np.uint16).take(taken, out=codes[column], mode="clip")
        return order[-size:].astype(np.uint16)

    originals = thread_map(renumber, range(len(columns)), len(picked) * 2)
    sizes = np.array(list(map(len, originals)), np.int64)
    offsets = np.append(0, np.where(sizes <= MAX_MARKED_STATES, sizes, 0).cumsum())
    marks = np.zeros((len(picked), word_count(offsets[-1])), np.uint64)
    rows = DistinctRows(codes, sizes, mass, singles, offsets, marks)
    thread_map(lambda span: set_marks(rows, span.start, span.stop), spans(len(picked), codes.size))
    return rows, originals
