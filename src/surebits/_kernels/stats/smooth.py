"""The smooth rungs of the ladder: how an ordered ``x``'s terms vary with ``y``.

If ``y`` is ordered too it has terms of its own, and otherwise the indicators of its states. With
R the correlations between the two sets, (n − 1)‖R‖² is χ² with a degree for each entry.
"""

import math
from typing import NamedTuple

import numpy as np

from surebits._kernels.compiler import inline_step, routine, step
from surebits._kernels.stats.contingency import Contingency
from surebits._kernels.stats.terms import GAP, NORMAL, TERMS, WAVES

TILT_STEPS = 6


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


@step
def project(sums: np.ndarray, y: Side, terms: np.ndarray, means: np.ndarray) -> float:
    """‖R‖² for ``terms``, which is x's first and stop and then y's. Also write ``means[term, state
    of y]``: the mean of each of x's terms given y, as far as y's terms can follow it.
    """
    squares = 0.0
    for term in range(terms[0], terms[1]):
        line = means[term - terms[0]]
        for j in range(len(sums)):
            line[j] = 0.0 if y.climbs or not y.shares[j] else sums[j, term] / y.shares[j]
            squares += line[j] * sums[j, term]
        for other in range(terms[2], terms[3] if y.climbs else 0):
            correlation = 0.0
            for j in range(len(sums)):
                correlation += sums[j, term] * y.terms[j, other]
            for j in range(len(sums)):
                line[j] += correlation * y.terms[j, other]
            squares += correlation**2
    return squares


@routine
def effective_rows(table: Contingency, x: Side, y: Side, terms: np.ndarray) -> float:
    """The mass, over the typical weight Σw²/Σw of the rows that move these terms the most."""
    x_norms, y_norms = _norms(x, terms[0], terms[1]), _norms(y, terms[2], terms[3])
    mass = first = second = 0.0
    for cell in range(len(table.x)):
        leverage = x_norms[table.x[cell]] * y_norms[table.y[cell]]
        mass += table.mass[cell]
        first, second = first + table.mass[cell] * leverage, second + table.squares[cell] * leverage
    return mass * first / second if second > 0 else 0.0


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
    c, top = np.zeros((len(x.shares), len(y.shares))), 0.0
    for i in range(len(c)):
        for term in range(terms[0], terms[1] if x.shares[i] else 0):
            for j in range(c.shape[1]):
                c[i, j] += x.terms[i, term] * means[term - terms[0], j]
        for j in range(c.shape[1]):
            top = max(top, c[i, j] if y.shares[j] else 0.0)
    tilt, best = math.log1p(top) / top, 0.0  # Bennett's, which is right if one rare cell is all
    for _ in range(TILT_STEPS):  # Newton's method
        total = first = second = 0.0
        for i in range(len(c)):
            for j in range(c.shape[1]):
                mass = x.shares[i] * y.shares[j] * math.exp(tilt * min(c[i, j] - top, 0.0))
                total, first = total + mass, first + mass * c[i, j]
                second += mass * c[i, j] ** 2
        best = max(best, tilt * (squares - top) - math.log(total))
        slope, curvature = squares - first / total, second / total - (first / total) ** 2
        if slope**2 <= 1e-3 * best * curvature or curvature <= 0:
            break
        tilt = min(max(tilt + slope / curvature, tilt / 2), tilt * 2)
    return best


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
