"""Assess what each token's presence tells of the classes.

A token's table has a row for the documents with it, one for those without, and a column for each
class. Only the cells of the first row that occur are held.
"""

import math
from typing import NamedTuple

import numpy as np

from surebits._kernels.compiler import inline_step, kernel, step
from surebits._kernels.stats.information import (
    CHANCE,
    P_VALUE,
    RAW,
    SCORE,
    Figures,
    Sums,
    assess_table,
    in_bits,
    sum_strata,
)
from surebits._kernels.stats.tails import tail

# Sums of the same amounts in another order differ by less than this share.
ROUNDING = 1e-11


class Tables(NamedTuple):
    """Token ``i`` has ``cells[starts[i]:starts[i + 1]]``."""

    starts: np.ndarray  # int64, [token + 1]
    cells: np.ndarray  # float64, [cell, (class, documents)]; with weights also Σw and Σw²
    sizes: np.ndarray  # float64, [layer, class]: the same totals over all documents


@kernel
def assess_counted(
    tables: Tables, tokens: np.ndarray, correction: int, test: bool, out: np.ndarray
) -> None:
    """Write each token's score, information, chance part, p-value and class pointed to.

    The correction and the law of chance follow from the margins alone, so they are worked out
    once for each run of ``tokens`` that are in equally many documents.
    """
    sizes, classes = tables.sizes[0], tables.sizes.shape[1]
    x, y = np.empty(2 * classes, np.int32), np.empty(2 * classes, np.int32)
    rows, bounds = np.empty(2 * classes), np.zeros((2, 3), np.int64)
    bounds[1, 0], bounds[1, 1], bounds[1, 2] = 2, classes, 2 * classes
    for cell in range(2 * classes):
        x[cell], y[cell] = cell // classes, cell % classes
    n, last = _total(sizes), -1.0
    for token in tokens:
        cells = tables.cells[tables.starts[token] : tables.starts[token + 1]]
        holders = _total(cells[:, 1])
        if holders != last:
            _spread(cells, sizes, 1, rows)
            same, last = sum_strata(x, y, rows, bounds, (0, 0), correction, test), holders
        nats = _nats(cells, sizes, holders, n)
        sums = Sums(same.rows, nats, same.penalty, same.x_entropy, same.y_entropy, same.null)
        found = in_bits(sums, same.penalty, np.nan, tail(nats, same.null) if test else np.nan, test)
        _record(found, _pointed_to(cells, 1, sizes, n), out[token])


@kernel
def assess_weighted(
    tables: Tables, tokens: np.ndarray, correction: int, test: bool, out: np.ndarray
) -> None:
    """`assess_counted` for sampling weights, under which no two tokens share their margins."""
    sizes, classes = tables.sizes, tables.sizes.shape[1]
    flat, mass = np.empty((3, 2 * classes)), _total(sizes[1])
    table = flat.reshape(3, 1, 2, classes)
    for token in tokens:
        cells = tables.cells[tables.starts[token] : tables.starts[token + 1]]
        for layer in range(3):
            _spread(cells, sizes[layer], layer + 1, flat[layer])
        for cell in range(classes, 2 * classes):  # subtraction may lose the lightest documents
            if flat[0, cell] > 0:
                flat[1, cell] = max(flat[1, cell], 1e-16 * sizes[1, cell - classes])
                flat[2, cell] = max(flat[2, cell], flat[1, cell] ** 2 / flat[0, cell])
        found = assess_table(table[0], table[1:], correction, test)
        _record(found, _pointed_to(cells, 2, sizes[1], mass), out[token])


@inline_step
def _total(amounts: np.ndarray) -> float:
    total = 0.0
    for i in range(len(amounts)):
        total += amounts[i]
    return total


@inline_step
def _rest(whole: float, part: float) -> float:
    """What a part leaves of the whole; nothing, if that is only rounding."""
    return whole - part if whole - part > min(ROUNDING * whole, 0.5) else 0.0


@step
def _spread(cells: np.ndarray, sizes: np.ndarray, column: int, table: np.ndarray) -> None:
    """Write both rows of a token's table, end to end."""
    for j in range(len(sizes)):
        table[j], table[len(sizes) + j] = 0.0, sizes[j]
    for cell in range(len(cells)):
        j, amount = int(cells[cell, 0]), cells[cell, column]
        table[j], table[len(sizes) + j] = amount, _rest(sizes[j], amount)


@inline_step
def _nats(cells: np.ndarray, sizes: np.ndarray, holders: float, n: float) -> float:
    """The entropy of presence, less that within each class. Classes that lack it have none."""
    whole, within = _split_nats(holders, n), 0.0
    for cell in range(len(cells)):
        within += _split_nats(cells[cell, 1], sizes[int(cells[cell, 0])])
    return whole - within if whole - within > 1e-15 * whole else 0.0


@inline_step
def _split_nats(part: float, whole: float) -> float:
    """The nats that it takes to say which rows of the whole are in the part."""
    rest = _rest(whole, part)
    if rest == 0:
        return 0.0
    less, more = min(part, rest), max(part, rest)
    return -less * math.log(less / whole) - more * math.log1p(-less / whole)


@step
def _pointed_to(cells: np.ndarray, column: int, sizes: np.ndarray, total: float) -> float:
    """The first class with the greatest k log(k/μ), or -1 if none holds more than its share."""
    best, most, share = -1.0, 0.0, _total(cells[:, column]) / total
    for cell in range(len(cells)):
        k, mean = cells[cell, column], share * sizes[int(cells[cell, 0])]
        if k * (k / mean - 1) > most:  # as log(r) ≤ r − 1, the others need no logarithm
            log_lift = np.log(k / mean)
            if k * (log_lift - ROUNDING) > most:
                best, most = cells[cell, 0], k * log_lift
    return best


@inline_step
def _record(found: Figures, pointed_to: float, out: np.ndarray) -> None:
    out[0], out[1], out[2] = found[SCORE], found[RAW], found[CHANCE]
    out[3], out[4] = found[P_VALUE], pointed_to
