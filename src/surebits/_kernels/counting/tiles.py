"""The tables of two bands, laid side by side in one tile and counted one by one.

``x_offsets`` and ``y_offsets`` say where each column's states start along the tile's two sides.
"""

from typing import NamedTuple

import numpy as np

from surebits._kernels.compiler import inplace_kernel, kernel
from surebits._kernels.counting.cells import UNCHECKED, count_dense
from surebits._kernels.counting.integers import Integers
from surebits._kernels.counting.lanes import WORDS, load, store


class Tables(NamedTuple):
    """Tables end to end. Without sampling weights the three sums are one array."""

    x: np.ndarray  # int32[cell]
    y: np.ndarray
    rows: np.ndarray  # float64[cell]
    mass: np.ndarray
    squares: np.ndarray
    starts: np.ndarray  # int64[table + 1]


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
        x = Integers(xs[a].view(np.uint8), xs.shape[1], xs.itemsize, False)
        y = Integers(ys[b].view(np.uint8), ys.shape[1], ys.itemsize, False)
        table = count_dense(x, y, height * width, width, x_offsets[0], UNCHECKED)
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


@inplace_kernel
def list_tables(
    joint: np.ndarray, x_offsets: np.ndarray, y_offsets: np.ndarray, pairs: np.ndarray, out: Tables
) -> None:
    """Write the cells that occur in these pairs' tables, and perhaps one more."""
    found = np.uint64(0)
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        for i in range(x_offsets[a + 1] - x_offsets[a]):
            line = joint[:, x_offsets[a] + i, y_offsets[b] : y_offsets[b + 1]]
            for j in range(line.shape[1]):
                out.x[found], out.y[found], out.rows[found] = i, j, line[0, j]
                if len(line) > 1:
                    out.mass[found], out.squares[found] = line[1, j], line[2, j]
                found += np.uint64(line[0, j] != 0)
        out.starts[pair + 1] = found
