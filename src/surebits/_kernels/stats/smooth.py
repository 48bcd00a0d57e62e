"""The smooth rungs of the ladder: how an ordered ``x``'s terms vary with ``y``.

If ``y`` is ordered too it has terms of its own, and otherwise the indicators of its states. With
R the correlations between the two sets, (n − 1)‖R‖² is χ² with a degree for each entry.
"""

import math
from typing import NamedTuple

import numpy as np

from surebits._kernels.borrowing import stack, zeros
from surebits._kernels.compiler import inline_step, routine, step
from surebits._kernels.special.hypergeometric import LN2
from surebits._kernels.stats.contingency import Contingency
from surebits._kernels.stats.terms import GAP, NORMAL, TERMS, WAVES

TILT_STEPS = 6
_TAYLOR = tuple(1 / math.factorial(power) for power in range(12, -1, -1))


class Side(NamedTuple):
    """One column of a table."""

    shares: np.ndarray  # float64[state], of the mass
    terms: np.ndarray  # float64[state, TERMS], if it has levels
    grids: np.ndarray  # int32[GRIDS, state], likewise
    levels: int  # the states that are in order
    used: int  # the states that occur
    used_levels: int
    climbs: bool  # whether it is read by its ladder, and not just by its states


@routine
def term_sums(table: Contingency, x: Side, mass: float) -> np.ndarray:
    """float64[state of y, term]: E[term of x · indicator of the state]."""
    sums, scale = np.zeros((table.width, TERMS)), 1 / mass
    for cell in range(len(table.x)):
        i, j, share = np.uint32(table.x[cell]), np.uint32(table.y[cell]), table.mass[cell] * scale
        for term in range(TERMS):
            sums[j, term] += share * x.terms[i, term]
    return sums


@inline_step
def live_terms(side: Side, first: int, stop: int) -> int:
    """How many of these terms are not 0 throughout."""
    if not side.climbs:
        return side.used - 1
    gaps = first <= GAP < stop
    return min(stop - first - gaps, side.used_levels - 1) + gaps * (side.used > side.used_levels)


@routine
def correlations(sums: np.ndarray, y: Side) -> np.ndarray:
    """R as float64[term of y, term of x], where any rung needs it. If y has no ladder, the first
    row holds the root of the sum of squares over its indicators.
    """
    found = np.zeros((NORMAL, TERMS))
    for j in range(len(sums)):
        if not y.climbs and y.shares[j]:
            for term in range(TERMS):
                found[0, term] += sums[j, term] ** 2 / y.shares[j]
        for other in range(WAVES if y.climbs else 0):
            for term in range(TERMS):
                found[other, term] += sums[j, term] * y.terms[j, other]
        for other in range(WAVES, NORMAL if y.climbs else 0):
            found[other, 0] += sums[j, 0] * y.terms[j, other]
    for term in range(0 if y.climbs else TERMS):
        found[0, term] = math.sqrt(found[0, term])
    return found


@inline_step
def squared_norm(r: np.ndarray, terms: np.ndarray) -> float:
    """‖R‖² for ``terms``, which is x's first and stop and then y's."""
    squares = 0.0
    for other in range(terms[2], terms[3]):
        for term in range(terms[0], terms[1]):
            squares += r[other, term] ** 2
    return squares


@step
def pillai_chi_square(squares: float, rows: float, k: int, m: int) -> float:
    """(n − 1)‖R‖² for k by m terms, stretched as Bartlett did for its bound of min(k, m)."""
    bound, spare = min(k, m), rows - 1 - (k + m + 1) / 2
    if spare < rows * 0.75:  # too few rows for the correction to hold
        return max(rows - 1, 0.0) * squares
    return -spare * bound * math.log1p(-min(squares / bound, 0.999))


@routine
def fitted_means(sums: np.ndarray, r: np.ndarray, y: Side, terms: np.ndarray) -> np.ndarray:
    """float64[term, state of y]: each of x's terms' mean given y, as far as y's terms follow it."""
    means = np.zeros((terms[1] - terms[0], len(sums)))
    for term in range(terms[0], terms[1]):
        for j in range(len(sums)):
            if not y.climbs and y.shares[j]:
                means[term - terms[0], j] = sums[j, term] / y.shares[j]
            for other in range(terms[2], terms[3] if y.climbs else 0):
                means[term - terms[0], j] += r[other, term] * y.terms[j, other]
    return means


@routine
def design_of(table: Contingency, x: Side, y: Side, terms: np.ndarray) -> tuple[float, float]:
    """What sampling weights do to a rung's χ², by Rao and Scott's two corrections.

    The effective rows are the mass over the typical weight Σw²/Σw of the rows that move these
    terms the most. The second figure divides both χ² and its degrees of freedom.
    """
    x_norms, y_norms = _norms(x, terms[0], terms[1]), _norms(y, terms[2], terms[3])
    x_sums, y_sums = np.zeros((2, table.height)), np.zeros((2, table.width))
    mass = first = second = 0.0
    for cell in range(len(table.x)):
        i, j, own, squares = table.x[cell], table.y[cell], table.mass[cell], table.squares[cell]
        x_sums[0, i] += own * y_norms[j]
        x_sums[1, i] += squares * y_norms[j]
        y_sums[0, j] += own * x_norms[i]
        y_sums[1, j] += squares * x_norms[i]
        leverage = x_norms[i] * y_norms[j]
        mass, first, second = mass + own, first + own * leverage, second + squares * leverage
    if not second > 0:
        return 0.0, 1.0
    uneven = _unevenness(x, terms[0], terms[1], x_sums) * _unevenness(y, terms[2], terms[3], y_sums)
    return mass * first / second, uneven


@routine
def _unevenness(side: Side, first: int, stop: int, sums: np.ndarray) -> float:
    """k · tr(V²) / tr(V)², where V is the covariance that weights give a side's k terms."""
    typical, trace, squares, mean = sums[1], 0.0, 0.0, 0.0
    for state, share in enumerate(side.shares):
        typical[state] = typical[state] / sums[0, state] if sums[0, state] > 0 else 0.0
        if not side.climbs:
            trace, mean = trace + typical[state] * (1 - share), mean + typical[state] * share
            squares += typical[state] ** 2 * (1 - 2 * share)
    size = stop - first if side.climbs else 0
    entries = zeros(stack(np.float64), size * size)
    for state in range(len(typical) if size else 0):
        own, weight = side.terms[state, first:stop], side.shares[state] * typical[state]
        for one in range(size):
            line, factor = entries[one * size :], weight * own[one]
            for other in range(one + 1):
                line[other] += factor * own[other]
    for one in range(size):
        trace += entries[one * size + one]
        for other in range(one + 1):
            squares += entries[one * size + other] ** 2 * (1 + (one > other))
    count = live_terms(side, first, stop)
    return min(max(count * (squares + mean**2) / trace**2, 1.0), count) if trace**2 > 0 else 1.0


@routine
def _norms(side: Side, first: int, stop: int) -> np.ndarray:
    norms = np.zeros(len(side.shares))
    for state in range(len(norms)):
        for term in range(first, stop if side.climbs else 0):
            norms[state] += side.terms[state, term] ** 2
        if not side.climbs and side.shares[state]:
            norms[state] = 1 / side.shares[state] - 1
    return norms


@routine
def tilted_nats(x: Side, y: Side, terms: np.ndarray, means: np.ndarray, squares: float) -> float:
    """max over t of t‖R‖² − ln E exp(t c), where c = Σ term · mean and x and y are independent.

    It is a lower bound on the information (Donsker and Varadhan), and Chernoff's exponent for the
    chance of so large an R. Unlike ‖R‖²/2, it allows for terms that a few rows dominate.
    """
    c, sums, top = np.zeros((len(x.shares), len(y.shares))), np.empty((3, len(y.shares))), 0.0
    for i in range(len(c)):
        for term in range(terms[0], terms[1] if x.shares[i] else 0):
            for j in range(c.shape[1]):
                c[i, j] += x.terms[i, term] * means[term - terms[0], j]
        for j in range(c.shape[1]):
            top = max(top, c[i, j] if y.shares[j] else 0.0)
    tilt, best = math.log1p(top) / top, 0.0  # Bennett's, which is right if one rare cell is all
    for _ in range(TILT_STEPS):  # Newton's method
        sums[:] = 0.0
        for i in range(len(c)):
            share, line = x.shares[i], c[i]
            for j in range(len(line)):
                mass = share * _exp(tilt * min(line[j] - top, 0.0))
                sums[0, j] += mass
                sums[1, j] += mass * line[j]
                sums[2, j] += mass * line[j] ** 2
        total = first = second = 0.0
        for j, share in enumerate(y.shares):
            total, first = total + share * sums[0, j], first + share * sums[1, j]
            second += share * sums[2, j]
        best = max(best, tilt * (squares - top) - math.log(total))
        slope, curvature = squares - first / total, second / total - (first / total) ** 2
        if slope**2 <= 1e-3 * best * curvature or curvature <= 0:
            break
        tilt = min(max(tilt + slope / curvature, tilt / 2), tilt * 2)
    return best


@inline_step
def _exp(power: float) -> float:
    """e to a power of at most 0, to about 13 digits, in a form that vectorises."""
    power = max(power, -700.0)
    twos = np.floor(power * (1 / LN2) + 0.5)
    rest, series = power - twos * LN2, 0.0
    for coefficient in _TAYLOR:
        series = series * rest + coefficient
    return series * np.int64((np.int64(np.int32(twos)) + 1023) << 52).view(np.float64)


@routine
def normal_trend(table: Contingency, x: Side, y: Side) -> tuple[float, float, float, float]:
    """How x's normal scores follow y, over the rows that have both.

    Gives the mass of those rows; the correlation with y's scores, or 0 if it has none; the share
    of variance that y explains, by those or else by its states; and its degrees of freedom.
    """
    sums, squares = np.zeros((table.width, 2)), 0.0
    for cell in range(len(table.x)):
        i, j = np.uint32(table.x[cell]), np.uint32(table.y[cell])
        if i < x.levels and (j < y.levels or not y.levels):
            part = table.mass[cell] * x.terms[i, NORMAL]
            sums[j, 0], sums[j, 1] = sums[j, 0] + table.mass[cell], sums[j, 1] + part
            squares += part * x.terms[i, NORMAL]
    mass = total = between = states = y_total = y_squares = products = 0.0
    for j in range(len(sums)):
        if sums[j, 0] > 0:
            own, score = sums[j, 0], y.terms[j, NORMAL] if y.levels else 0.0
            mass, total, states = mass + own, total + sums[j, 1], states + 1
            between += sums[j, 1] ** 2 / own
            y_total, y_squares = y_total + own * score, y_squares + own * score**2
            products += sums[j, 1] * score
    spread = squares - total**2 / mass if mass else 0.0
    if states < 2 or spread <= 1e-12 * squares:
        return mass, 0.0, 0.0, 0.0
    r = 0.0
    if y.levels:
        r = (products - total * y_total / mass) / math.sqrt(
            spread * (y_squares - y_total**2 / mass)
        )
    if y.climbs:
        return mass, r, r * r, 1.0
    return mass, r, (between - total**2 / mass) / spread, states - 1


@step
def normal_variance(side: Side) -> float:
    """How much of a normal variable's variance its scores keep: 1, less what the bins blur."""
    if not side.climbs:
        return 1.0
    present = total = 0.0
    for state in range(side.levels):
        present += side.shares[state]
        total += side.shares[state] * side.terms[state, NORMAL] ** 2
    return total / present


# Each rung's terms of x and of y, as first and stop. The last two need y to be ordered.
RUNG_TERMS = np.array(
    [
        (0, 1, 0, 1),
        (0, 3, 0, 3),
        (0, WAVES, 0, WAVES),
        (WAVES, WAVES + 8, 0, 1),
        (WAVES, NORMAL, 0, 1),
        (0, 1, WAVES, WAVES + 8),
        (0, 1, WAVES, NORMAL),
    ]
)
