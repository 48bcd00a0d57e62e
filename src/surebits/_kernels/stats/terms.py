"""The ladder of an ordered column: smooth terms of its rank, and ever finer grids of its states.

All of it follows from the column's margin. Its first ``levels`` states are in order, and a last
one may hold the gaps. Terms have mean 0 and variance 1 under that margin.
"""

import math
from typing import NamedTuple

import numpy as np

from surebits._kernels.compiler import inline_step, kernel, step

# Columns of `Ladders.terms`. From TREND to WAVES they are orthogonal: a line in the rank, the
# indicator of a gap, and polynomials of degree 2 to 4. So are the waves, cos(πju) of the rank u.
TREND, GAP, BENDS, WAVES = 0, 1, 2, 5
NORMAL = WAVES + 16  # the mean normal score of each state, whose variance is a little below 1
TERMS = NORMAL + 3  # whole vector registers

# Rows of `Ladders.grids`. PLAIN is the column's usual bins, and OUTER cuts at the two quartiles.
HALVES, QUARTERS, EIGHTHS, PLAIN, FINE, TAILS, OUTER = range(GRIDS := 7)
TAIL_SHARES = (2.0**-4, 2.0**-6, 2.0**-8, 2.0**-10)
TAIL_ROWS = 3  # the fewest in a tail that is cut off

START, STATES, LEVELS, CLIMBS, HAS_GAPS = range(5)  # columns of `Ladders.layout`


class Ladders(NamedTuple):
    """The ladders of some columns, end to end. One with no levels takes no room."""

    layout: np.ndarray  # int64[column, 5]; CLIMBS is 0 where the order only gives a sign
    terms: np.ndarray  # float64[state, TERMS]
    grids: np.ndarray  # int32[GRIDS, state]: each state's bin, never falling, with gaps last


@kernel
def fill_ladders(ladders: Ladders, masses: np.ndarray, rows: float) -> None:
    """Fill in the terms, and the grids but for PLAIN, from each state's mass."""
    layout, terms, grids = ladders
    for column in range(len(layout)):
        start, levels = layout[column, START], layout[column, LEVELS]
        if not levels:
            continue
        span = slice(start, start + layout[column, STATES])
        shares, ranks = masses[span] / masses[span].sum(), np.empty(levels)
        present, below = shares[:levels].sum(), 0.0
        for state in range(levels):
            share = shares[state] / present
            ranks[state] = below + share / 2
            rise = _density(below) - _density(below + share)
            terms[start + state, NORMAL] = rise / share if share > 1e-12 else 0.0
            below += share
        _fill_grids(ranks, shares / present, rows * present, grids[:, span])
        if layout[column, CLIMBS]:
            basis = np.zeros((NORMAL - WAVES + 1, levels))
            _fill_terms(shares, ranks, basis, terms[span])


@step
def _fill_grids(ranks: np.ndarray, shares: np.ndarray, rows: float, grids: np.ndarray) -> None:
    for state in range(grids.shape[1]):
        rank = ranks[state] if state < len(ranks) else 2.0
        for grid in range(PLAIN):
            grids[grid, state] = min(int(rank * (2 << grid)), 2 << grid)
        grids[FINE, state] = state
        grids[OUTER, state] = (rank > 0.25) + (rank > 0.75) + (rank > 1)
        grids[TAILS, state] = rank > 1
        for share in TAIL_SHARES:
            if share * rows >= TAIL_ROWS:  # a state is in a tail if three quarters of it are
                reach = shares[state] / 4 if state < len(ranks) else 0.0
                grids[TAILS, state] += (rank + reach > share) + (rank - reach >= 1 - share)


@step
def _fill_terms(
    shares: np.ndarray, ranks: np.ndarray, basis: np.ndarray, terms: np.ndarray
) -> None:
    levels = len(ranks)
    orthonormal_polynomials(ranks, shares, basis[: WAVES - BENDS + 2])
    for state in range(levels):
        terms[state, TREND] = basis[1, state]
        for term in range(BENDS, WAVES):
            terms[state, term] = basis[term, state]
        ranks[state] = math.cos(math.pi * ranks[state])  # cos(jθ) is a polynomial in cos θ
    orthonormal_polynomials(ranks, shares, basis)
    for state in range(levels):
        for term in range(WAVES, NORMAL):
            terms[state, term] = basis[term - WAVES + 1, state]
    if levels < len(shares) and 0 < shares[-1] < 1:
        odds = math.sqrt(shares[-1] / (1 - shares[-1]))
        for state in range(len(shares)):
            terms[state, GAP] = -odds if state < levels else 1 / odds


@kernel
def polynomials_at(points: np.ndarray, shares: np.ndarray, degree: int) -> np.ndarray:
    """float64[degree, point]: `orthonormal_polynomials` from degree 0 to this one."""
    basis = np.zeros((degree + 1, len(points)))
    orthonormal_polynomials(points, shares, basis)
    return basis


@step
def orthonormal_polynomials(points: np.ndarray, shares: np.ndarray, basis: np.ndarray) -> None:
    """Write ``basis[degree, point]`` by Stieltjes' procedure. Degrees out of reach are 0."""
    for degree in range(len(basis)):
        new, before, after = basis[degree], 0.0, 0.0
        for i in range(len(points)):
            new[i] = points[i] * basis[degree - 1, i] if degree else 1.0
            before += shares[i] * new[i] ** 2
        for lower in range(degree - 1, -1, -1):  # two would do, but for rounding
            overlap = 0.0
            for i in range(len(points)):
                overlap += shares[i] * new[i] * basis[lower, i]
            for i in range(len(points)):
                new[i] -= overlap * basis[lower, i]
        for i in range(len(points)):
            after += shares[i] * new[i] ** 2
        scale = 1 / math.sqrt(after) if after > 1e-16 * before else 0.0
        for i in range(len(points)):
            new[i] *= scale


@inline_step
def _density(share: float) -> float:
    """The normal density at the point that has this share below it."""
    if not 1e-15 < share < 1 - 1e-15:
        return 0.0
    return math.exp(-(normal_quantile(share) ** 2) / 2) / math.sqrt(2 * math.pi)


@step
def normal_quantile(share: float) -> float:
    """The inverse of the normal distribution, by Halley's method from a rough start."""
    tail = min(share, 1 - share)
    root = math.sqrt(-2 * math.log(tail))
    z = (2.30753 + 0.27061 * root) / (1 + root * (0.99229 + 0.04481 * root)) - root
    for _ in range(2):
        error = math.erfc(-z / math.sqrt(2)) / 2 - tail
        error *= math.sqrt(2 * math.pi) * math.exp(z * z / 2)
        z -= error / (1 + z * error / 2)
    return z if share < 0.5 else -z
