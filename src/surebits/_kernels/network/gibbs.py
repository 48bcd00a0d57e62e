"""Redraw the gaps in a table of categories, given all the rest."""

from typing import NamedTuple

import numpy as np

from surebits._kernels.compiler import kernel


class Tables(NamedTuple):
    """The probability tables of some families, end to end."""

    probabilities: np.ndarray  # float64[cell]
    cells: np.ndarray  # int32[family, row], the cell that each row is in


@kernel
def redraw(
    tables: Tables,
    families: np.ndarray,
    strides: np.ndarray,
    states: int,
    codes: np.ndarray,
    rows: np.ndarray,
    uniform: np.ndarray,
) -> None:
    """A Gibbs step for one column's `codes` in these `rows`. It has `strides` in its `families`."""
    odds = np.empty(states)
    for gap, row in enumerate(rows):
        old = np.int64(codes[row])
        odds[:] = 1.0
        for place, family in enumerate(families):
            first, total = tables.cells[family, row] - old * strides[place], 0.0
            for state in range(states):
                odds[state] *= tables.probabilities[first + state * strides[place]]
                total += odds[state]
            if total < 1e-100:  # a hub's many children would underflow
                for state in range(states):
                    odds[state] /= total
        new, left = 0, uniform[gap] * odds.sum() - odds[0]
        while left > 0 and new + 1 < states:
            new += 1
            left -= odds[new]
        codes[row] = new
        for place, family in enumerate(families):
            tables.cells[family, row] += (new - old) * strides[place]
