"""The tables of two bands, laid side by side in one tile and counted one by one.

``x_offsets`` and ``y_offsets`` say where each column's states start along the tile's two sides.
"""

import numpy as np

from surebits._kernels.compiler import kernel
from surebits._kernels.counting.cells import count_dense
from surebits._kernels.counting.lanes import WORDS, load, store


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
    weights: np.ndarray,
    joint: np.ndarray,
) -> None:
    """Add to ``joint[layer, x, y]`` the rows from ``start``, given their weights as lanes."""
    cells = np.empty(len(weights), np.uint32)
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        block = joint[:, x_offsets[a] : x_offsets[a + 1], y_offsets[b] : y_offsets[b + 1]]
        layers, height, width = block.shape
        x, y, sums = xs[a, start:], ys[b, start:], np.zeros((height * width, WORDS))
        for row in range(len(cells)):
            cells[row] = np.uint32(x[row]) * np.uint32(width) + y[row]
        for row in range(len(cells)):
            store(sums, cells[row], load(sums, cells[row]) + load(weights, row))
        for layer in range(layers):
            for i in range(height):
                for j in range(width):
                    block[layer, i, j] += sums[i * width + j, layer]
