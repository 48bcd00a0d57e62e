"""Least squares on smooth functions of some columns, and on the products of each pair.

The functions are held in single precision, which halves the time and the memory.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations

import numpy as np

from surebits._kernels.stats.strata import fill_splines
from surebits.stats.terms import Variable, over_blocks, products
from surebits.support.threads import thread_map

# The sizes of the model, set by the trials in benchmarks/conditions.py.
MOST_SPLINES, SPLINES_IN_ALL, ROWS_A_SPLINE = 26, 70, 6
PRODUCTS, ROWS_A_PRODUCT = 66, 12  # past 130,000 rows there is room for more
FIRST_PRODUCTS, ROWS_A_FIRST_PRODUCT = 240, 4  # products of two trends matter the most
HIGHEST_DEGREE = 12
CROSSED_STATES = 7  # of a category, that each get curves of their own
ROWS_A_STATE = 16  # in such a state. The curves would pass through all the rows of a smaller one

RANK_TOLERANCE = 1e-5  # well above what single precision rounds


def write_splines(values: np.ndarray, zeros: np.ndarray) -> None:
    """Fill float32[function, row] with cubic splines; or if there is no room for those, powers."""
    if len(zeros) < 3:
        zeros[:] = [values, values**2][: len(zeros)]
    else:
        fill_splines(values, values.min(), values.max(), zeros)


def factors(variable: Variable, degree: int) -> list[np.ndarray]:
    """float32[function, row] for each degree from 1. A category's indicators are all of the first.

    After the normal score come Chebyshev's polynomials of a scale between that and the rank.
    """
    if not variable.levels:
        return [variable.indicators(CROSSED_STATES, ROWS_A_STATE).astype(np.float32)]
    scores = variable.normal_scores.astype(np.float32)[None]
    found = [np.ones_like(scores), between := np.tanh(scores / 1.8)]
    for _ in range(1, min(degree, variable.levels - 1)):
        found.append(2 * between * found[-1] - found[-2])
    return [scores, *found[2:]]


def design(loose: Sequence[Variable], exact: Sequence[Variable], rows: float) -> np.ndarray:
    """float32[function, row]: each loose number's splines, its products with the others, and 1."""
    count = min(2 * rows**0.2 + 2, rows / ROWS_A_SPLINE / len(loose), MOST_SPLINES)
    count = max(min(count, max(SPLINES_IN_ALL / len(loose), 3)), 1 + (rows > 6 * len(loose)))
    length, highest = len(loose[0].states), min(HIGHEST_DEGREE // len(loose) + 5, HIGHEST_DEGREE)
    own = thread_map(lambda v: factors(v, highest), [*loose, *exact], 10 * length)
    pairs: list[tuple[np.ndarray, np.ndarray]] = []
    for degree in range(HIGHEST_DEGREE - 1):
        more = [
            (one, other)
            for a, b in combinations(range(len(own)), 2)
            for i in range(min(degree + 1, len(own[a])) if a < len(loose) else 0)
            if degree - i < len(own[b])
            for one in own[a][i]
            for other in own[b][degree - i]
        ]
        room = min(rows / ROWS_A_PRODUCT, max(PRODUCTS, 1.3 * min(rows, 1e6) ** (1 / 3)))
        room = room if degree else min(rows / ROWS_A_FIRST_PRODUCT, FIRST_PRODUCTS)
        if len(pairs) + len(more) > room:
            break
        pairs += more
    counts = [max(min(int(count), v.levels - 1), 1) for v in loose]
    found = np.zeros((sum(counts) + len(pairs) + 1, length), np.float32)
    *blocks, crossed, constant = np.split(found, np.cumsum([*counts, len(pairs)]))
    constant[:] = 1
    tasks: list[Callable[[], object]] = [
        *(
            partial(write_splines, v.normal_scores, out)
            for v, out in zip(loose, blocks, strict=True)
        ),
        *(partial(np.multiply, *pair, out) for pair, out in zip(pairs, crossed, strict=True)),
    ]
    thread_map(lambda task: task(), tasks, found.size // 4)
    return found


class Projection:
    """Weighted least squares on float32[function, row], which may be collinear."""

    def __init__(self, functions: np.ndarray, masses: np.ndarray) -> None:
        self._functions, self._shares = functions, (masses / masses.sum()).astype(np.float32)
        roots = np.sqrt(self._shares)

        def squares(rows: slice) -> np.ndarray:
            block = functions[:, rows] * roots[rows]
            return block @ block.T

        gram = over_blocks(squares, len(masses), functions.size // 4)
        scales = np.sqrt(gram.diagonal() + RANK_TOLERANCE)  # so that rounding is not scaled up
        values, vectors = np.linalg.eigh(gram / np.outer(scales, scales))
        kept = values > RANK_TOLERANCE
        self._whitener = vectors[:, kept] / np.sqrt(values[kept]) / scales[:, None]
        self.rank = int(kept.sum())

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """The fit to each of float32[column, row]."""
        moments = products(values, self._functions, self._shares)
        return (moments @ self._whitener @ self._whitener.T).astype(np.float32) @ self._functions
