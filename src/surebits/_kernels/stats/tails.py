"""The chance of at least so much information: approximate, exact and by drawing tables."""

import math
from typing import NamedTuple

import numpy as np

from surebits._kernels.compiler import inline_step, kernel, step
from surebits._kernels.special.hypergeometric import NEGLIGIBLE, odds_of_next, support

# Tables this close in information, in nats for the whole sample, tie with the one observed.
TIE_NATS = 1e-7
# From this shape up, Wilson and Hilferty's cube root is closer than the gamma law is to the truth.
LARGE_SHAPE = 1000
SPARSE_BELOW = 10  # expected rows in the emptiest cell, under which information moves in jumps
SMOOTH_SHAPE = 10  # half the degrees of freedom from which the jumps no longer show
EXACT_BELOW = 1000  # expected rows in the emptiest cell of a 2 × 2 table, for an exact tail

_K_LOG_K = np.arange(256) * np.log(np.arange(256).clip(1))


class Null(NamedTuple):
    """What chance gives tables with the margins observed, in nats for the whole sample."""

    mean: float
    variance: float
    skew: float  # the third cumulant
    dof: float  # the textbook's degrees of freedom
    emptiest: float  # the least expected count of a cell
    whole: bool  # whether all margins are whole numbers
    corner: tuple[float, float, float]  # n, x and y of a 2 × 2 table's emptiest cell


@step
def tail(nats: float, null: Null) -> float:
    """The p-value: exact for one 2 × 2 table, unless it is so full that the smooth law serves."""
    if null.whole and null.dof == 1 and null.emptiest < EXACT_BELOW:
        n, x, y = null.corner
        return exact_tail(n, x, y, nats)
    return smooth_tail(nats, null)


@inline_step
def is_rough(null: Null) -> bool:
    """Whether `tail` is a smooth law's answer for a sum of a few jumps."""
    few = 4 * null.variance**3 < SMOOTH_SHAPE * null.skew**2
    return few and null.whole and null.dof > 1 and null.emptiest < SPARSE_BELOW


@step
def smooth_tail(nats: float, null: Null) -> float:
    """The tail of the shifted gamma law that has the same three cumulants."""
    mean, variance, skew = null.mean, null.variance, null.skew
    if not null.whole:  # no shuffle of rows gives such a table: allow for the textbook's χ² too
        mean, variance = max(mean, null.dof / 2), max(variance, null.dof / 2)
        skew = max(skew, 2 * variance)
    if variance <= 1e-12 * mean or nats <= 0:  # every table with these margins holds as much
        return 1.0
    scale = skew / (2 * variance)
    shape = variance / scale**2
    # A few large jumps put weight on the value observed itself, which a smooth law would halve.
    allowance = 1 / (1 + shape / 4) if null.emptiest < SPARSE_BELOW else 0.0
    return gamma_tail(shape, shape + (nats - mean) / scale - allowance)


@kernel
def gamma_tail(shape: float, x: float) -> float:
    """The regularised upper incomplete gamma function Q, in bounded time."""
    if x <= 0:
        return 1.0
    if shape > LARGE_SHAPE:
        z = ((x / shape) ** (1 / 3) - 1 + 1 / (9 * shape)) * math.sqrt(9 * shape)
        return math.erfc(z / math.sqrt(2)) / 2
    front = math.exp(shape * math.log(x) - x - math.lgamma(shape))
    if x < shape + 1:
        term = total = 1 / shape
        while term > NEGLIGIBLE * total:
            shape += 1
            term *= x / shape
            total += term
        return max(0.0, 1 - front * total)
    # Legendre's continued fraction, by Lentz's method.
    b = x + 1 - shape
    c, d = math.inf, 1 / b
    fraction = d
    for i in range(1, LARGE_SHAPE):
        a, b = i * (shape - i), b + 2
        c, d = b + a / c, 1 / (b + a * d)
        fraction *= c * d
        if abs(c * d - 1) < 1e-15:
            break
    return front * fraction


@step
def exact_tail(n: float, x: float, y: float, observed: float) -> float:
    """The chance that a 2 × 2 table holds the observed nats or more. Time follows its spread."""
    least, mode, most = support(n, x, y)
    total = both = 0.0
    for move in (1.0, -1.0):
        k, p, side, beyond = mode, 1.0, 0.0, False
        while least <= k <= most and p > max(NEGLIGIBLE * side, 1e-307):
            if move > 0 or k < mode:
                total += p
                # Information is convex in k, so past the mode it stays high once it gets there.
                if beyond or _four_cells(k, n, x, y) >= observed - TIE_NATS:
                    side, beyond = side + p, k != mode
            p *= odds_of_next(k, move, n, x, y)
            k += move
        both += side
    return min(1.0, both / total)


@inline_step
def _four_cells(k: float, n: float, x: float, y: float) -> float:
    """The nats in the 2 × 2 table whose first cell is k."""
    neither = (n - x) - (y - k)
    surplus = k * neither - (x - k) * (y - k)
    total = 0.0
    for count, gap in (
        (k, surplus / (x * y)),
        (x - k, -surplus / (x * (n - y))),
        (y - k, -surplus / ((n - x) * y)),
        (neither, surplus / ((n - x) * (n - y))),
    ):
        if count > 0:
            total += count * math.log1p(gap)
    return total


@kernel
def add_drawn_tables(xs: np.ndarray, ys: np.ndarray, sums: np.ndarray, seed: np.ndarray) -> None:
    """Add Σ k ln k of a random table with the given margins to each of ``sums``.

    The last state of ``xs`` takes the rows that are left, at no cost, so put the largest there.
    ``seed`` is uint64[1], and is advanced.
    """
    urn, left, counts = np.empty(ys.sum(), np.int32), np.empty_like(ys), np.zeros_like(ys)
    end = 0
    for j in range(len(ys)):
        for _ in range(ys[j]):
            urn[end] = j
            end += 1
    state = seed[0]
    for draw in range(len(sums)):
        total, start = 0.0, 0
        for j in range(len(ys)):
            left[j] = ys[j]
        for size in xs[:-1]:
            for row in range(start, start + size):
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                pick = row + int(np.int64(state >> np.uint64(11)) * 2.0**-53 * (end - row))
                urn[row], urn[pick] = urn[pick], urn[row]
                counts[urn[row]] += 1
            few = size < len(ys)
            for place in range(size if few else len(ys)):
                j = urn[start + place] if few else place
                total += _k_log_k(counts[j])
                left[j] -= counts[j]
                counts[j] = 0
            start += size
        for count in left:
            total += _k_log_k(count)
        sums[draw] += total
    seed[0] = state


@inline_step
def _k_log_k(k: int) -> float:
    return _K_LOG_K[k] if k < len(_K_LOG_K) else k * math.log(k)
