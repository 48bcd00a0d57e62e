"""What numbers add to a family's score, from the Gram matrix G of all columns' terms.

A set of columns with category terms d and number terms t is worth −½ N (log₂|G_td| − log₂|G_d|),
and a family the worth of its parents and child, less that of its parents and what its arcs pay.
"""

import math
from typing import NamedTuple

import numpy as np

from surebits._kernels.compiler import step

START, SMOOTH, STOP = range(3)  # a column's category terms come first, and then its number terms


class Gram(NamedTuple):
    """All are empty for a table without numbers."""

    products: np.ndarray  # float64[term, term], the mean products; positive definite
    bounds: np.ndarray  # int64[column, 3]
    charges: np.ndarray  # float64[child, parent], in bits


class Factor(NamedTuple):
    """One thread's Cholesky factor of some terms' products."""

    terms: np.ndarray  # int64[place]
    lower: np.ndarray  # float64[place, place]


NO_GRAM = Gram(np.empty((0, 0)), np.empty((0, 3), np.int64), np.empty((0, 0)))


def new_factor(gram: Gram) -> Factor:
    """Only as much is touched as the largest family needs."""
    size = len(gram.products) + int(np.ptp(gram.bounds, axis=1).max(initial=0))
    return Factor(np.empty(size, np.int64), np.empty((size, size)))


@step
def gram_score(
    gram: Gram, factor: Factor, total: float, child: int, parents: np.ndarray, scores: np.ndarray
) -> float:
    """The family's score. Each of `scores` becomes that with its column as one more parent."""
    score = 0.0
    for parent in parents:
        score -= gram.charges[child, parent]
    for column in range(len(scores)):
        scores[column] = score - gram.charges[child, column]
    for end, scale in ((STOP, -total / 2), (SMOOTH, total / 2)):
        if gram.bounds[child, end] == gram.bounds[child, START]:
            continue
        size = 0
        for parent in parents:
            size = _append(gram, factor, size, parent, end)[0]
        for column in range(len(scores)):
            scores[column] -= scale * _append(gram, factor, size, column, end)[1]
        size, left = _append(gram, factor, size, child, end)
        score += scale * left
        for column in range(len(scores)):
            scores[column] += scale * (left + _append(gram, factor, size, column, end)[1])
    return score


@step
def _append(gram: Gram, factor: Factor, size: int, column: int, end: int) -> tuple[int, float]:
    """Put a column's terms after the first `size`: the new size, and the rise in log₂|G|."""
    terms, lower, variance = factor.terms, factor.lower, 1.0
    for term in range(gram.bounds[column, START], gram.bounds[column, end]):
        terms[size], left = term, gram.products[term, term]
        for place in range(size):
            product = gram.products[terms[place], term]
            for earlier in range(place):
                product -= lower[size, earlier] * lower[place, earlier]
            lower[size, place] = product / lower[place, place]
            left -= lower[size, place] ** 2
        lower[size, size] = math.sqrt(left)
        size, variance = size + 1, variance * left
    return size, math.log2(variance)
