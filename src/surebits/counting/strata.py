"""A table of two columns for each state of a third, held as one table of diagonal blocks."""

from typing import NamedTuple

import numpy as np

from surebits.counting.cells import Cells, count_cells
from surebits.counting.codes import Codes, joint_codes
from surebits.counting.weights import UNWEIGHTED, RowWeights


class Strata(NamedTuple):
    """How cells divide into strata, which share no state of ``x`` or ``y``."""

    bounds: np.ndarray  # int64, [stratum + 1, 3]: the first state of x, state of y, and cell
    states: tuple[int, int]  # how many states x and y show in all; zeros with one stratum


def one_stratum(cells: Cells) -> Strata:
    """All the cells, given nothing."""
    return Strata(np.array(((0, 0, 0), (*cells.shape, len(cells.x)))), (0, 0))


def count_within(
    x: Codes, y: Codes, given: Codes | None, row_weights: RowWeights = UNWEIGHTED
) -> tuple[Cells, Strata]:
    """Count ``x`` against ``y`` within each state of ``given``."""
    if given is None:
        cells = count_cells(x, y, row_weights)
        return cells, one_stratum(cells)
    split = joint_codes([given, x])
    cells = count_cells(split, y, row_weights)
    some_row = np.zeros(split.size, np.int64)
    some_row[split.array] = np.arange(len(split.array))
    rows = some_row[cells.x]
    stratum = given.array[rows]
    split_y = joint_codes([Codes(stratum, given.size, given.base), Codes(cells.y, y.size)])
    ys = split_y.array.astype(np.int32)
    starts = np.flatnonzero(np.append(True, stratum[1:] != stratum[:-1]))
    firsts = np.column_stack([cells.x[starts], np.minimum.reduceat(ys, starts), starts])
    shape = split.size, split_y.size
    states = _shown(x.array[rows].astype(np.int64) - x.base), _shown(cells.y)
    bounds = np.vstack([firsts, (*shape, len(ys))])
    return Cells(cells.x, ys, cells.totals, shape), Strata(bounds, states)


def _shown(codes: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(codes)))
