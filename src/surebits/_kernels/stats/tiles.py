"""Assess the tables of many pairs of columns, which lie side by side in one tile."""

import numpy as np

from surebits._kernels.compiler import kernel
from surebits._kernels.stats.information import assess_table


@kernel
def assess_pairs(
    rows: np.ndarray,
    weighted: np.ndarray | None,
    x_offsets: np.ndarray,
    y_offsets: np.ndarray,
    pairs: np.ndarray,
    correction: int,
    test: bool,
    found: np.ndarray,
) -> None:
    """Fill ``found[pair, field]`` from a tile that is laid out as for `assess_table`."""
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        x, y = slice(x_offsets[a], x_offsets[a + 1]), slice(y_offsets[b], y_offsets[b + 1])
        if weighted is None:
            information = assess_table(rows[:, x, y], None, correction, test)
        else:
            information = assess_table(rows[:, x, y], weighted[:, :, x, y], correction, test)
        for field in range(found.shape[1]):
            found[pair, field] = information[field]


@kernel
def information_ceilings(rows: np.ndarray, y_offsets: np.ndarray) -> np.ndarray:
    """For each column of ``rows[stratum, x, state]``, nats that its information cannot exceed.

    As ln t ≤ t − 1, Σ k ln(k/μ) is at most Pearson's Σ k²/μ − n, which takes no logarithm.
    """
    ceilings = np.zeros(len(y_offsets) - 1)
    for table in rows:
        sizes, squares = np.zeros(rows.shape[2]), np.zeros(rows.shape[2])
        n = 0.0
        for line in table:
            size = 0.0
            for state in range(y_offsets[1]):
                size += line[state]
            n, scale = n + size, 1 / max(size, 1.0)
            for state in range(len(line)):
                sizes[state] += line[state]
                squares[state] += line[state] * line[state] * scale
        for column in range(len(ceilings)):
            ceilings[column] -= n
            for state in range(y_offsets[column], y_offsets[column + 1]):
                ceilings[column] += n * squares[state] / max(sizes[state], 1.0)
    return ceilings
