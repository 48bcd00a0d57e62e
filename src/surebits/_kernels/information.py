"""A table's information, its correction and its p-value, in one call.

Other kernels call `assess_table` on a dense table. Python calls `surebits.measures.assess`.
"""

import math
from typing import NamedTuple

import numpy as np

from surebits._kernels.chance import Margin, chance_cumulants, fold_sizes
from surebits._kernels.compiler import inline, kernel
from surebits._kernels.counting import sum_by_state
from surebits._kernels.hypergeometric import LN2
from surebits._kernels.regret import log2_regret
from surebits._kernels.tails import exact_tail, gamma_tail
from surebits._kernels.weighting import (
    ROUNDING,
    all_equal,
    effective_rows,
    typical_weights,
    weighted_chance,
)

NONE, CHANCE, NML, BIC = range(4)

SPARSE_BELOW = 10  # expected rows in the emptiest cell, under which information moves in jumps
SMOOTH_SHAPE = 10  # half the degrees of freedom from which the jumps no longer show
EXACT_VARIANCE = 1000  # of a 2 × 2 table's cell, up to which its tail is summed


class Information(NamedTuple):
    """What two columns tell of each other, in bits a row, given any strata."""

    raw: float  # plain mutual information
    chance: float  # what the correction subtracts
    score: float  # raw − chance, not clipped
    x_entropy: float
    y_entropy: float
    p_value: float  # without draws, and the same under every correction; NaN if not asked for
    rough: bool  # whether draws could improve on that p-value


@kernel
def assess_table(
    rows: np.ndarray, weighted: np.ndarray | None, correction: int, test: bool
) -> Information:
    """Assess dense counts ``rows[stratum, x, y]`` of any type, in which states may go unused.

    ``weighted`` is None, or ``float64[2, stratum, x, y]`` of Σw and Σw². ``correction`` is from
    `surebits.measures.check_correction`. ``test`` asks for the p-value.
    """
    strata, height, width = rows.shape
    x, y = np.empty(rows.size, np.int32), np.empty(rows.size, np.int32)
    totals, bounds = np.empty((3, rows.size)), np.empty((strata + 1, 3), np.int64)
    seen, found = np.zeros(height + width, np.int32), 0
    for z in range(strata + 1):
        bounds[z, 0], bounds[z, 1], bounds[z, 2] = z * height, z * width, found
        for i in range(height if z < strata else 0):
            for j in range(width):
                if rows[z, i, j] > 0:
                    x[found], y[found] = z * height + i, z * width + j
                    totals[0, found] = rows[z, i, j]
                    if weighted is not None:
                        totals[1, found] = weighted[0, z, i, j]
                        totals[2, found] = weighted[1, z, i, j]
                    seen[i] = seen[height + j] = 1
                    found += 1
    x_states = y_states = 0
    for state in range(height + width):
        x_states += seen[state] * (state < height)
        y_states += seen[state] * (state >= height)
    x, y, counts, states = x[:found], y[:found], totals[0][:found], (x_states, y_states)
    if weighted is None:
        return assess_counts(x, y, counts, bounds, states, correction, test)
    mass, squares = totals[1][:found], totals[2][:found]
    return assess_weights(x, y, counts, mass, squares, bounds, states, correction, test)


@kernel
def assess_counts(
    x: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    bounds: np.ndarray,
    states: tuple[int, int],
    correction: int,
    test: bool,
) -> Information:
    """Assess cells whose strata share no states.

    ``bounds[stratum]`` is where its states of x, its states of y and its cells start; a last row
    ends them. ``states`` counts those of x and y before they were split, for NML and BIC; it may
    be zeros where there is one stratum.
    """
    x_sizes, y_sizes = (
        sum_by_state(x, counts, bounds[-1, 0]),
        sum_by_state(y, counts, bounds[-1, 1]),
    )
    rows = raw = x_entropy = y_entropy = penalty = mean = variance = skew = freedom = 0.0
    emptiest, whole, lone = math.inf, True, (0.0, 0.0, 0.0)
    for z in range(len(bounds) - 1):
        xs = fold_sizes(x_sizes[bounds[z, 0] : bounds[z + 1, 0]], None)
        ys = fold_sizes(y_sizes[bounds[z, 1] : bounds[z + 1, 1]], None)
        _, x_count, x_least, x_nats, x_whole = _describe(xs)
        n, y_count, y_least, y_nats, y_whole = _describe(ys)
        rows, x_entropy, y_entropy = rows + n, x_entropy + x_nats, y_entropy + y_nats
        x_states, y_states = max(x_count, states[0]), max(y_count, states[1])
        if correction == NML:
            penalty += (_regret_of_split(xs, y_states, n) + _regret_of_split(ys, x_states, n)) / 2
        elif correction == BIC and n > 0:
            penalty += (x_states - 1) * (y_states - 1)
        if x_count < 2 or y_count < 2:
            continue
        raw += _nats(x, y, counts, x_sizes, y_sizes, n, bounds[z, 2], bounds[z + 1, 2])
        if test or correction == CHANCE:
            found = chance_cumulants(xs, ys, n, test)
            mean, variance, skew = mean + found[0], variance + found[1], skew + found[2]
            freedom += (x_count - 1) * (y_count - 1)
            emptiest, whole = min(emptiest, x_least * y_least / n), whole and x_whole and y_whole
            lone = (n, x_least, y_least)
    p_value, rough = math.nan, False
    if test:
        p_value, rough = _test(raw, (mean, variance, skew), freedom, emptiest, whole, lone)
    if correction == BIC:
        penalty *= math.log2(max(rows, 1.0)) / 2
    to_bits = 1 / (rows * LN2) if rows > 0 else 0.0
    chance = mean if correction == CHANCE else penalty * LN2
    entropies = x_entropy * to_bits, y_entropy * to_bits
    return _result(raw * to_bits, chance * to_bits, entropies, p_value, rough)


@kernel
def assess_weights(
    x: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    mass: np.ndarray,
    squares: np.ndarray,
    bounds: np.ndarray,
    states: tuple[int, int],
    correction: int,
    test: bool,
) -> Information:
    """`assess_counts` with each cell's Σw and Σw² of sampling weights."""
    if all_equal(counts, mass, squares):
        return assess_counts(x, y, counts, bounds, states, correction, test)
    total, untested = mass.sum(), np.bool_(False)
    kish_rows = mass * (total / squares.sum())
    by_size = np.int64(NONE) if correction == CHANCE else correction
    plain = assess_counts(x, y, kish_rows, bounds, states, by_size, untested)
    chance, p_value = plain.chance, 0.0 if test else math.nan
    # Either column may serve as the classes where entropies tie, so that order never matters.
    gap = plain.x_entropy - plain.y_entropy
    tied = abs(gap) <= ROUNDING
    for side in range(2 if test or correction == CHANCE else 0):
        if not tied and side != (gap < 0):
            continue
        state, label = (y, x) if side else (x, y)
        state_mass = sum_by_state(state, mass, bounds[-1, side])
        class_mass = sum_by_state(label, mass, bounds[-1, 1 - side])
        typical = typical_weights(label, squares, class_mass)
        worth, state_rows = effective_rows(state, label, mass, squares, typical, len(state_mass))
        for z in range(len(bounds) - 1 if correction == CHANCE else 0):
            a, b, c, d = (
                bounds[z, side],
                bounds[z + 1, side],
                bounds[z, 1 - side],
                bounds[z + 1, 1 - side],
            )
            nats = weighted_chance(state_mass[a:b], state_rows[a:b], class_mass[c:d], typical[c:d])
            chance += nats / (total * LN2 * (1 + tied))
        if test:
            effective = assess_counts(x, y, worth, bounds, states, np.int64(NONE), test)
            p_value = max(p_value, effective.p_value)
    return _result(plain.raw, chance, (plain.x_entropy, plain.y_entropy), p_value, untested)


@inline
def _result(
    raw: float, chance: float, entropies: tuple[float, float], p_value: float, rough: bool
) -> Information:
    raw = min(max(raw, 0.0), entropies[0], entropies[1])
    if abs(raw - chance) <= 1e-13 * raw:  # two routes to one number, as for an identifier
        chance = raw
    return Information(raw, chance, raw - chance, entropies[0], entropies[1], p_value, rough)


@kernel
def _describe(margin: Margin) -> tuple[float, float, float, float, bool]:
    """Its rows, its states, the least size, the entropy in nats, and whether all sizes are whole."""
    rows = states = nats = 0.0
    least, whole = math.inf, True
    for i in range(len(margin.sizes)):
        size, repeats = margin.sizes[i], margin.repeats[i]
        rows, states = rows + repeats * size, states + repeats
        least, whole = min(least, size), whole and size == np.floor(size)
    for i in range(len(margin.sizes)):
        nats += margin.repeats[i] * margin.sizes[i] * math.log(rows / margin.sizes[i])
    return rows, states, least, nats, whole


@inline
def _nats(
    x: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    x_sizes: np.ndarray,
    y_sizes: np.ndarray,
    n: float,
    start: int,
    stop: int,
) -> float:
    """Σ k ln(kn/xy) over a stratum's cells, with Kahan's compensation."""
    total = lost = 0.0
    for cell in range(start, stop):
        k = counts[cell]
        if k > 0:
            term = k * math.log((k / x_sizes[x[cell]]) / (y_sizes[y[cell]] / n)) - lost
            lost = ((total + term) - total) - term
            total += term
    return total


@kernel
def _regret_of_split(margin: Margin, r: float, n: float) -> float:
    """The bits that it costs to model r states apart in each part of n rows, not once for all."""
    bits = -log2_regret(r, n)
    for i in range(len(margin.sizes)):
        bits += margin.repeats[i] * log2_regret(r, margin.sizes[i])
    return bits


@kernel
def _test(
    nats: float,
    cumulants: tuple[float, float, float],
    freedom: float,
    emptiest: float,
    whole: bool,
    lone: tuple[float, float, float],
) -> tuple[float, bool]:
    """The p-value, and whether it is rough. ``lone`` is n, x and y, if the table is one 2 × 2."""
    mean, variance, skew = cumulants
    if not whole:  # no shuffle of rows gives such a table: allow for the textbook's χ² too
        mean, variance = max(mean, freedom / 2), max(variance, freedom / 2)
        skew = max(skew, 2 * variance)
    elif freedom == 1 and emptiest < EXACT_VARIANCE:
        return exact_tail(lone[0], lone[1], lone[2], nats), False
    if variance <= 1e-12 * mean or nats <= 0:  # every table with these margins holds as much
        return 1.0, False
    scale = skew / (2 * variance)
    shape = variance / scale**2
    sparse = emptiest < SPARSE_BELOW
    # A few large jumps put weight on the value observed itself, which a smooth law would halve.
    allowance = 1 / (1 + shape / 4) if sparse else 0.0
    p_value = gamma_tail(shape, shape + (nats - mean) / scale - allowance)
    return p_value, whole and sparse and shape < SMOOTH_SHAPE
