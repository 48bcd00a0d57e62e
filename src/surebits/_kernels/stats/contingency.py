"""What is read off the cells of one table: coarser tables, and a few sums."""

import math
from typing import Any, NamedTuple

import numpy as np

from surebits._kernels.compiler import routine, step
from surebits._kernels.stats.information import Figures, assess_counts, assess_weights
from surebits._kernels.stats.weighting import Weighted

_LOGS = np.log(np.arange(1024).clip(1))


class Contingency(NamedTuple):
    """The cells that occur, in order of ``x``. Without sampling weights the sums are one array."""

    x: np.ndarray  # int32[cell]
    y: np.ndarray
    rows: np.ndarray  # float64[cell]
    mass: np.ndarray  # Σw
    squares: np.ndarray  # Σw²
    height: int
    width: int


@step
def margins(table: Contingency, sums: np.ndarray, x_sizes: np.ndarray, y_sizes: np.ndarray) -> None:
    """Write the total of one of the table's sums for each state of either side."""
    x_sizes[:], y_sizes[:] = 0.0, 0.0
    line, total = 0, 0.0
    for cell in range(len(sums)):
        total = sums[cell] + (total if table.x[cell] == line else 0.0)
        line = table.x[cell]
        x_sizes[np.uint32(line)] = total
        y_sizes[np.uint32(table.y[cell])] += sums[cell]


@routine
def coarsened(
    table: Contingency, x_bins: np.ndarray, y_bins: np.ndarray, sampled: bool | None
) -> Contingency:
    """The table with neighbouring states merged. A side with no bins stays as it is."""
    height = x_bins[-1] + 1 if len(x_bins) else table.height
    width = y_bins[-1] + 1 if len(y_bins) else table.width
    most, layers = min(len(table.x), height * width), 1 if sampled is None else 3
    places, sums = np.empty((2, most), np.int32), np.zeros((layers, most))
    cell_of, found, first, line = np.full(width, -1, np.int32), 0, 0, -1
    for cell in range(len(table.x)):
        i = x_bins[np.uint32(table.x[cell])] if len(x_bins) else table.x[cell]
        j = np.uint32(y_bins[np.uint32(table.y[cell])] if len(y_bins) else table.y[cell])
        if i != line:
            first, line = found, i
        if cell_of[j] < first:
            places[0, found], places[1, found], cell_of[j] = i, j, found
            found += 1
        at = np.uint32(cell_of[j])
        sums[0, at] += table.rows[cell]
        if sampled is not None:
            sums[1, at] += table.mass[cell]
            sums[2, at] += table.squares[cell]
    rows, mass, squares = sums[0][:found], sums[layers // 2][:found], sums[-1][:found]
    return Contingency(places[0][:found], places[1][:found], rows, mass, squares, height, width)


@routine
def assess_whole(table: Contingency, correction: int, sampled: bool | None) -> Figures:
    """The figures of a table with one stratum, p-value included."""
    bounds = np.zeros((2, 3), np.int64)
    bounds[1, 0], bounds[1, 1], bounds[1, 2] = table.height, table.width, len(table.x)
    states: Any = (bounds[0, 0], bounds[0, 0])  # Numba would compile again for literals
    test: Any = np.bool_(True)
    if sampled is None:
        return assess_counts(table.x, table.y, table.rows, bounds, states, correction, test)
    cells = Weighted(table.rows, table.mass, table.squares)
    return assess_weights(table.x, table.y, cells, bounds, states, correction, test)


@step
def mean_square_contingency(
    table: Contingency, x_rows: np.ndarray, y_rows: np.ndarray
) -> tuple[float, float]:
    """Pearson's φ² from the pairs of rows that share a cell, less its exact mean under shuffling;
    and about its standard deviation there, which is −∞ for fractional counts.
    """
    total, whole = 0.0, True
    for cell in range(len(table.x)):
        k = table.rows[cell]
        total += k * (k - 1) / (x_rows[np.uint32(table.x[cell])] * y_rows[np.uint32(table.y[cell])])
        whole &= k == np.floor(k)
    n, x_paired, x_spread = _paired_rows(x_rows)
    n, y_paired, y_spread = _paired_rows(y_rows)
    spread = math.sqrt(2 * x_spread * y_spread) / n if whole else -np.inf
    return total - x_paired * y_paired / max(n * (n - 1), 1.0), spread


@step
def _paired_rows(sizes: np.ndarray) -> tuple[float, float, float]:
    rows = paired = spread = 0.0
    for size in sizes:
        if size > 0:
            rows, paired, spread = rows + size, paired + size - 1, spread + 1 - 1 / size
    return rows, paired, spread


@routine
def pointwise_variance(table: Contingency) -> float:
    """The variance over the rows of ln(p(x, y) / p(x) p(y)), in nats²."""
    logs = np.zeros(table.height + table.width)
    x_logs, y_logs = logs[: table.height], logs[table.height :]
    margins(table, table.mass, x_logs, y_logs)
    total, first, second = y_logs.sum(), 0.0, 0.0
    for state in range(len(logs)):
        logs[state] = _log(logs[state])
    level = _log(total)
    for cell in range(len(table.x)):
        mass = table.mass[cell]
        nats = _log(mass) + level - x_logs[np.uint32(table.x[cell])]
        nats -= y_logs[np.uint32(table.y[cell])]
        first, second = first + mass * nats, second + mass * nats * nats
    return max(second / total - (first / total) ** 2, 0.0)


@step
def _log(size: float) -> float:
    return _LOGS[int(size)] if size < len(_LOGS) and size == int(size) else math.log(size)
