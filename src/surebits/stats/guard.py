"""The test that guards a choice by code length, such as a link or a cut, against chance."""

import numpy as np

from surebits.counting.cells import Cells
from surebits.counting.strata import Strata
from surebits.stats.information import assess

LEVEL = 0.05
ROWS_A_CELL = 5  # Cochran's rule. At about one, NML charges even states less than chance gives them


def is_sparse(cells: np.ndarray, rows: float) -> np.ndarray:
    """Whether tables of so many cells have too few rows for a code length alone to be trusted."""
    return cells * ROWS_A_CELL > rows


def doubt(cells: Cells, log2_tries: float, strata: Strata | None = None) -> float:
    """By how many bits the best of many tries misses `LEVEL`, after Bonferroni. Above 0, it fails.

    >>> copies = Cells(*np.array([[0, 1], [0, 1]], np.int32), np.full((1, 2), 10.0), (2, 2))
    >>> doubt(copies, log2_tries=1) > 0, doubt(copies, log2_tries=30) > 0
    (False, True)
    """
    return doubt_of(assess(cells, "chance", strata).p_value, log2_tries)


def doubt_of(p_value: float, log2_tries: float) -> float:
    """The same, from the p-value of any test."""
    with np.errstate(divide="ignore"):
        return float(np.log2(p_value / LEVEL) + log2_tries)
