"""What numbers add to a family's score, from the Gram matrix G of all columns' terms.

A set of columns with category terms d and number terms t is worth −½ N (log₂|G_td| − log₂|G_d|),
and a family the worth of its parents and child, less that of its parents.
"""

import math
from typing import NamedTuple

import numpy as np

from surebits._kernels.compiler import inline_step, inplace_kernel, step

START, SMOOTH, STOP = range(3)  # a column's category terms come first, and then its number terms


class Gram(NamedTuple):
    """All are empty for a table without numbers."""

    products: np.ndarray  # float64[term, term], the mean products; positive definite
    bounds: np.ndarray  # int64[column, 3]


class Factor(NamedTuple):
    """One thread's Cholesky factor of the products, pivoted on the terms that are held fixed."""

    rows: np.ndarray  # float64[pivot, term]
    variances: np.ndarray  # float64[column], what each keeps given the parents


NO_GRAM = Gram(np.empty((0, 0)), np.empty((0, 3), np.int64))


def new_factor(gram: Gram) -> Factor:
    """Only as much is touched as the largest family needs."""
    pivots = len(gram.products) + int(np.ptp(gram.bounds, axis=1).max(initial=0))
    return Factor(np.empty((pivots, len(gram.products))), np.empty(len(gram.bounds)))


@inplace_kernel
def add_informations(gram: Gram, factor: Factor, columns: np.ndarray, bits: np.ndarray) -> None:
    """To `bits[i, j]`, add what a row of column i gains from column j, unless they share terms."""
    for i in range(len(columns)):
        alone = gram_score(gram, factor, 1.0, columns[i : i + 1], bits[i])
        for j in range(len(gram.bounds)):
            bits[i, j] -= alone


@step
def gram_score(
    gram: Gram, factor: Factor, total: float, family: np.ndarray, scores: np.ndarray
) -> float:
    """The score of a child and its parents. To each of `scores`, add that with one more parent."""
    child, score, rows = family[0], 0.0, factor.rows
    wanted = family[:0] if len(scores) else family
    for end, scale in ((STOP, -total / 2), (SMOOTH, total / 2)):
        if gram.bounds[child, end] == gram.bounds[child, START]:
            continue
        held = np.int64(0)
        for parent in family[1:]:
            held = _hold(gram, rows, held, parent, end, wanted)
        left = _variance(gram, rows, held, child, end)
        score += scale * math.log2(left)
        if len(scores):
            for column in range(len(scores)):
                factor.variances[column] = _variance(gram, rows, held, column, end)
            held = _hold(gram, rows, held, child, end, wanted)
        for column in range(len(scores)):
            share = _variance(gram, rows, held, column, end) / factor.variances[column]
            scores[column] += scale * math.log2(left * share)
    return score


@step
def _hold(
    gram: Gram, rows: np.ndarray, held: int, column: int, end: int, wanted: np.ndarray
) -> int:
    """Pivot on a column's terms, for the `wanted` columns or else all. So many are then held."""
    for term in range(gram.bounds[column, START], gram.bounds[column, end]):
        left = _left(gram, rows, held, term)
        if not len(wanted):
            _pivot(gram, rows, held, term, left, np.int64(0), len(gram.products))
        for other in wanted:
            _pivot(gram, rows, held, term, left, gram.bounds[other, START], gram.bounds[other, end])
        held += 1
    return held


@inline_step
def _variance(gram: Gram, rows: np.ndarray, held: int, column: int, end: int) -> float:
    """The determinant of a column's products, given the terms that are held."""
    variance, stop = 1.0, gram.bounds[column, end]
    for term in range(gram.bounds[column, START], stop):
        left = _left(gram, rows, held, term)
        if term + 1 < stop:
            _pivot(gram, rows, held, term, left, term + 1, stop)
        held, variance = held + 1, variance * left
    return variance


# Unsigned places spare the checks for negative ones, which would keep these loops from SIMD.


@inline_step
def _left(gram: Gram, rows: np.ndarray, held: int, term: int) -> float:
    place = np.uint64(term)
    left = gram.products[place, place]
    for pivot in range(np.uint64(held)):
        left -= rows[pivot, place] ** 2
    return left


@inline_step
def _pivot(
    gram: Gram, rows: np.ndarray, held: int, term: int, left: float, start: int, stop: int
) -> None:
    """Work out the next of `rows` for the terms from `start` to `stop`."""
    row, scale = rows[held], 1 / math.sqrt(left)
    for place in range(np.uint64(start), np.uint64(stop)):
        row[place] = gram.products[np.uint64(term), place] * scale
    for pivot in range(np.uint64(held)):
        slope = rows[pivot, term] * scale
        for place in range(np.uint64(start), np.uint64(stop)):
            row[place] -= slope * rows[pivot, place]
