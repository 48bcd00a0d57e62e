"""The tables of two bands, laid side by side in one tile: count them one by one, and assess them.

``x_offsets`` and ``y_offsets`` say where each column's states start along the tile's two sides.
"""

import numpy as np

from surebits._kernels.compiler import kernel
from surebits._kernels.counting import count_dense
from surebits._kernels.information import assess_table
from surebits._kernels.lanes import WORDS, load, store

RAW, CHANCE, SCORE, X_ENTROPY, Y_ENTROPY, P_VALUE = range(6)  # as in `Information`
FIELDS = 6


@kernel
def count_pairs(
    xs: np.ndarray,
    x_offsets: np.ndarray,
    ys: np.ndarray,
    y_offsets: np.ndarray,
    pairs: np.ndarray,
    joint: np.ndarray,
) -> None:
    """Fill in ``joint[x, y]`` for these pairs of columns."""
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        block = joint[x_offsets[a] : x_offsets[a + 1], y_offsets[b] : y_offsets[b + 1]]
        height, width = block.shape
        table = count_dense(xs[a], ys[b], height * width, width, x_offsets[0], None)
        for i in range(height):
            for j in range(width):
                block[i, j] = table[i * width + j]


@kernel
def weigh_pairs(
    xs: np.ndarray,
    x_offsets: np.ndarray,
    ys: np.ndarray,
    y_offsets: np.ndarray,
    pairs: np.ndarray,
    start: int,
    loads: np.ndarray,
    joint: np.ndarray,
) -> None:
    """Add to ``joint[layer, x, y]`` the rows from ``start``, given their loads as lanes."""
    cells = np.empty(len(loads), np.uint32)
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        block = joint[:, x_offsets[a] : x_offsets[a + 1], y_offsets[b] : y_offsets[b + 1]]
        layers, height, width = block.shape
        x, y, sums = xs[a, start:], ys[b, start:], np.zeros((height * width, WORDS))
        for row in range(len(cells)):
            cells[row] = np.uint32(x[row]) * np.uint32(width) + y[row]
        for row in range(len(cells)):
            store(sums, cells[row], load(sums, cells[row]) + load(loads, row))
        for layer in range(layers):
            for i in range(height):
                for j in range(width):
                    block[layer, i, j] += sums[i * width + j, layer]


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
        numbers = information[:FIELDS]
        for field in range(FIELDS):
            found[pair, field] = numbers[field]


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
