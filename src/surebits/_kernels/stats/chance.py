"""How the information of a whole table is distributed when only its margins are fixed.

Equal margins give equal terms, so the sums run over distinct sizes, of which n rows have at most
√(2n). All is in nats for the whole sample.
"""

from typing import NamedTuple

import numpy as np

from surebits._kernels.borrowing import stack, zeros
from surebits._kernels.compiler import inline_step, kernel, routine, step
from surebits._kernels.special.hypergeometric import row_moments

_SCATTER = np.uint64(0x9E3779B97F4A7C15)


class Margin(NamedTuple):
    """The distinct sizes of a column's states."""

    sizes: np.ndarray  # float64, each above 0
    repeats: np.ndarray  # float64, how many states have each size


@routine
def fold_sizes(sizes: np.ndarray, amounts: np.ndarray | None, room: np.ndarray) -> Margin:
    """Count equal sizes, or add up an amount for each, in room for twice as many numbers."""
    bits = 1
    while 1 << bits < 2 * len(sizes):
        bits += 1
    slots = zeros(stack(np.int32), 1 << bits)  # a hash table of places, counted from 1
    distinct, repeats, found = room, room[len(sizes) :], 0
    for i, size in enumerate(sizes):
        if size == 0:
            continue
        slot = np.int64(np.float64(size).view(np.uint64) * _SCATTER >> np.uint64(64 - bits))
        while slots[slot] and distinct[slots[slot] - 1] != size:
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            distinct[found], repeats[found] = size, 0.0
            slots[slot] = found = found + 1
        repeats[slots[slot] - 1] += 1.0 if amounts is None else amounts[i]
    return Margin(distinct[:found], repeats[:found])


@kernel
def chance_cumulants(xs: Margin, ys: Margin, n: float, spread: bool) -> tuple[float, float, float]:
    """The exact mean and, with ``spread``, a close upper bound on the variance and the skew.

    Each cell's information is a line in its count plus a rest. The lines add up to Hoeffding's
    permutation statistic, with known cumulants. The rests of two cells are correlated at most as
    their squares are, and are as skewed as χ². Both margins need two states or more, and may
    be put in order.
    """
    if len(xs.sizes) > len(ys.sizes):
        xs, ys = ys, xs
    sort_sizes(ys)
    width = len(ys.sizes)
    moments, work = np.empty((5, width)), np.zeros((5, width))
    means, slopes, rests = moments[0], moments[1], moments[2]
    links, above, powers = work[0], work[1], work[2:]
    for j in range(width):
        links[j] = _link(ys.sizes[j], n)
    mean = rest_variance = 0.0
    for i in range(len(xs.sizes)):
        x, repeats = xs.sizes[i], xs.repeats[i]
        row_moments(n, x, ys.sizes, moments)
        row_mean = row_slope = 0.0
        for j in range(width):
            row_mean += ys.repeats[j] * means[j]
            row_slope += ys.repeats[j] * ys.sizes[j] / n * slopes[j]
        mean += repeats * row_mean
        if not spread:
            continue
        # Covariances factor into a link for each margin, so running sums cover all pairs of cells.
        link, own_left, partner_left = _link(x, n), 0.0, 0.0
        for j in range(width):
            own = np.sqrt(rests[j])
            partner = repeats * ((1 + (repeats - 1) * link**2) * own + 2 * link * above[j])
            above[j] += repeats * link * own
            columns, reach = ys.repeats[j], ys.repeats[j] * links[j]
            rest_variance += columns * (1 + (columns - 1) * links[j] ** 2) * own * partner
            rest_variance += reach * (own * partner_left + partner * own_left)
            own_left, partner_left = own_left + reach * own, partner_left + reach * partner
            term = repeats * x / n
            for power in range(3):
                term *= slopes[j] - row_slope
                powers[power, j] += term
    line_variance = line_skew = 0.0
    for j in range(width):
        first, second, third = powers[0, j], powers[1, j], powers[2, j]
        rows = ys.repeats[j] * ys.sizes[j]
        line_variance += rows * (second - first * first)
        line_skew += rows * (third - first * (3 * second - 2 * first * first))
    variance = rest_variance + max(0.0, line_variance) * n / max(n - 1, 1.0)
    return mean, variance, 2 * variance + max(0.0, line_skew)


@inline_step
def _link(size: float, n: float) -> float:
    """The squared counts of two states correlate as the product of their links."""
    if size <= 1 or n - size <= 1:
        return 0.0
    return np.sqrt(size * (size - 1) / ((n - size) * (n - size - 1)))


@step
def sort_sizes(margin: Margin) -> None:
    """Shell's sort by size, in place. NumPy's would take seconds to compile."""
    sizes, repeats = margin
    gap = len(sizes)
    while gap > 1:
        gap = gap * 2 // 5 | 1
        for i in range(gap, len(sizes)):
            size, count, at = sizes[i], repeats[i], i
            while at >= gap and sizes[at - gap] > size:
                sizes[at], repeats[at] = sizes[at - gap], repeats[at - gap]
                at -= gap
            sizes[at], repeats[at] = size, count
