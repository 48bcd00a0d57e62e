"""The tables of two bands, laid side by side in one tile: count them one by one, and assess them.

``x_offsets`` and ``y_offsets`` say where each column's states start along the tile's two sides.
"""

import numpy as np

from surebits._kernels.compiler import kernel
from surebits._kernels.counting import count_dense, weigh_dense
from surebits._kernels.information import assess_table

RAW, CHANCE, SCORE, X_ENTROPY, Y_ENTROPY, P_VALUE = range(6)  # as in `Information`
FIELDS = 6


@kernel
def count_pairs(
    xs: np.ndarray,
    x_offsets: np.ndarray,
    ys: np.ndarray,
    y_offsets: np.ndarray,
    pairs: np.ndarray,
    load: np.ndarray | None,
    joint: np.ndarray,
) -> None:
    """Fill in the tables of these pairs of columns with their rows, or with the rows' load."""
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        block = joint[x_offsets[a] : x_offsets[a + 1], y_offsets[b] : y_offsets[b + 1]]
        height, width = block.shape
        table = _table(xs[a], ys[b], height * width, width, load)
        for i in range(height):
            for j in range(width):
                block[i, j] = table[i * width + j]


@kernel
def _table(
    x: np.ndarray, y: np.ndarray, size: int, width: int, load: np.ndarray | None
) -> np.ndarray:
    table = np.zeros(size)
    if load is None:
        counts = count_dense(x, y, size, width, np.int64(0))
        for cell in range(size):
            table[cell] = counts[cell]
    else:
        weigh_dense(x, y, width, np.int64(0), load, table)
    return table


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
