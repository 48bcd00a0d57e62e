"""Least squares on smooth functions of some columns, and on the products of each pair.

The functions are held in single precision, which halves the time and the memory.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from surebits._kernels.stats.strata import fill_splines
from surebits.stats.terms import Variable

# The sizes of the model, set by the trials in benchmarks/conditions.py.
MOST_SPLINES, SPLINES_IN_ALL, ROWS_A_SPLINE = 26, 100, 6
MOST_PRODUCTS, ROWS_A_PRODUCT = 120, 12
ROWS_A_FIRST_PRODUCT = 4  # products of two trends matter the most
HIGHEST_DEGREE = 12
CROSSED_STATES = 7  # of a category, that each get curves of their own

BLOCK = 4096  # rows whose products are summed in single precision
RANK_TOLERANCE = 1e-5  # well above what that rounds


def splines(values: np.ndarray, count: int) -> np.ndarray:
    """float32[count, row]: cubic splines; or if there is no room for those, powers."""
    if count < 3:
        return np.array([values, values**2][:count], np.float32)
    found = np.zeros((count, len(values)), np.float32)
    fill_splines(values, values.min(), values.max(), found)
    return found


def factors(variable: Variable, degree: int) -> list[np.ndarray]:
    """float32[function, row] for each degree from 1. A category's indicators are all of the first.

    After the normal score come Chebyshev's polynomials of a scale between that and the rank.
    """
    if not variable.levels:
        return [variable.indicators(CROSSED_STATES).astype(np.float32)]
    scores = variable.normal_scores.astype(np.float32)[None]
    found = [np.ones_like(scores), between := np.tanh(scores / 1.8)]
    for _ in range(1, min(degree, variable.levels - 1)):
        found.append(2 * between * found[-1] - found[-2])
    return [scores, *found[2:]]


def design(loose: Sequence[Variable], exact: Sequence[Variable], rows: float) -> np.ndarray:
    """float32[function, row]: splines of each loose number, and its products with the others."""
    count = min(2 * rows**0.2 + 2, rows / ROWS_A_SPLINE / len(loose), MOST_SPLINES)
    count = max(min(count, max(SPLINES_IN_ALL / len(loose), 3)), 1 + (rows > 6 * len(loose)))
    own = [factors(v, HIGHEST_DEGREE // len(loose) + 4) for v in (*loose, *exact)]
    products: list[tuple[np.ndarray, np.ndarray]] = []
    for degree in range(HIGHEST_DEGREE - 1):
        more = [
            (one, other)
            for a, b in combinations(range(len(own)), 2)
            for i in range(min(degree + 1, len(own[a])) if a < len(loose) else 0)
            if degree - i < len(own[b])
            for one in own[a][i]
            for other in own[b][degree - i]
        ]
        room = rows / (ROWS_A_PRODUCT if degree else ROWS_A_FIRST_PRODUCT)
        if len(products) + len(more) > min(room, MOST_PRODUCTS * (1 if degree else 2)):
            break
        products += more
    counts = [max(min(int(count), v.levels - 1), 1) for v in loose]
    found = np.empty((sum(counts) + len(products), len(loose[0].states)), np.float32)
    for variable, size, stop in zip(loose, counts, np.cumsum(counts), strict=True):
        found[stop - size : stop] = splines(variable.normal_scores, size)
    for out, pair in zip(found[sum(counts) :], products, strict=True):
        np.multiply(*pair, out=out)
    return found


class Projection:
    """Weighted least squares on float32[function, row], which may be collinear."""

    def __init__(self, functions: np.ndarray, masses: np.ndarray) -> None:
        self._functions, self._shares = functions, masses / masses.sum()
        gram, roots = np.zeros((len(functions),) * 2), np.sqrt(self._shares).astype(np.float32)
        for start in range(0, len(masses), BLOCK):
            block = functions[:, start : start + BLOCK] * roots[start : start + BLOCK]
            gram += block @ block.T
        scales = np.sqrt(gram.diagonal() + RANK_TOLERANCE)  # so that rounding is not scaled up
        values, vectors = np.linalg.eigh(gram / np.outer(scales, scales))
        kept = values > RANK_TOLERANCE
        self._whitener = vectors[:, kept] / np.sqrt(values[kept]) / scales[:, None]
        self.rank = int(kept.sum())

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """The fit to each of ``values[column, row]``."""
        moments = (values * self._shares).astype(np.float32) @ self._functions.T
        return (moments @ self._whitener @ self._whitener.T).astype(np.float32) @ self._functions
