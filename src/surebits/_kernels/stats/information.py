"""A table's information, its correction and its p-value, in one call.

Other kernels call `assess_table` on a dense table. Python calls `surebits.stats.assess`.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from surebits._kernels.borrowing import stack, zeros
from surebits._kernels.compiler import inline_step, kernel, routine, step
from surebits._kernels.counting.cells import add_by_state
from surebits._kernels.special.hypergeometric import LN2
from surebits._kernels.special.regret import log2_regret
from surebits._kernels.stats.chance import Margin, chance_cumulants, fold_sizes
from surebits._kernels.stats.tails import Null, is_rough, smooth_tail, tail
from surebits._kernels.stats.weighting import (
    ROUNDING,
    Weighted,
    all_equal,
    kish_rows,
    weighted_chance,
)

NONE, EXPECTED, NML, BIC = range(4)  # the corrections

# So many cells share few counts, and hold enough information for it to survive the subtraction of
# entropies, which spares a logarithm for each.
MANY_CELLS = 500


# A table's figures, as `stats.Information` names them.
RAW, CHANCE, SCORE, P_VALUE, X_ENTROPY, Y_ENTROPY, SPREAD, ROUGH = range(FIELDS := 8)
Figures = tuple[float, float, float, float, float, float, float, float]


class Sums(NamedTuple):
    """Totals over the strata, in nats for the whole sample."""

    rows: float
    raw: float
    penalty: float
    x_entropy: float
    y_entropy: float
    null: Null


@kernel
def assess_table(
    rows: np.ndarray, weighted: np.ndarray | None, correction: int, test: bool
) -> Figures:
    """Assess dense counts ``rows[stratum, x, y]`` of any type, in which states may go unused.

    ``weighted`` is None, or ``float64[2, stratum, x, y]`` of Σw and Σw². ``correction`` is from
    `surebits.stats.check_correction`. ``test`` asks for the p-value. Pass neither as a
    literal, for which Numba compiles everything again.
    """
    strata, height, width = rows.shape
    x, y = zeros(stack(np.int32), rows.size), zeros(stack(np.int32), rows.size)
    counts, bounds = zeros(stack(np.float64), rows.size), np.empty((strata + 1, 3), np.int64)
    sums = zeros(stack(np.float64), 0 * rows.size if weighted is None else 2 * rows.size)
    seen, found = zeros(stack(np.int32), height + width), 0
    for z in range(strata + 1):
        bounds[z, 0], bounds[z, 1], bounds[z, 2] = z * height, z * width, found
        for i in range(height if z < strata else 0):
            for j in range(width):
                if rows[z, i, j] > 0:
                    x[found], y[found] = z * height + i, z * width + j
                    counts[found] = rows[z, i, j]
                    if weighted is not None:
                        sums[found] = weighted[0, z, i, j]
                        sums[rows.size + found] = weighted[1, z, i, j]
                    seen[i] = seen[height + j] = 1
                    found += 1
    x_states = y_states = np.int64(0)
    for state in range(height + width):
        x_states += seen[state] * (state < height)
        y_states += seen[state] * (state >= height)
    x, y, counts = x[:found], y[:found], counts[:found]
    states: Any = (x_states, y_states)
    if weighted is None:
        return assess_counts(x, y, counts, bounds, states, correction, test)
    cells = Weighted(counts, sums[:found], sums[rows.size :][:found])
    return assess_weights(x, y, cells, bounds, states, correction, test)


@kernel
def assess_counts(
    x: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    bounds: np.ndarray,
    states: tuple[int, int],
    correction: int,
    test: bool,
) -> Figures:
    """Assess cells whose strata share no states.

    ``bounds[stratum]`` is where its states of x, its states of y and its cells start; a last row
    ends them. ``states`` counts those of x and y before they were split, for NML and BIC; it may
    be zeros where there is one stratum.
    """
    sums = sum_strata(x, y, counts, bounds, states, correction, test)
    if not test:
        return in_bits(sums, sums.penalty, math.nan, math.nan, test)
    spread = math.sqrt(sums.null.variance)
    return in_bits(sums, sums.penalty, spread, tail(sums.raw, sums.null), is_rough(sums.null))


@kernel
def assess_weights(
    x: np.ndarray,
    y: np.ndarray,
    cells: Weighted,
    bounds: np.ndarray,
    states: tuple[int, int],
    correction: int,
    test: bool,
) -> Figures:
    """`assess_counts` with sampling weights. NML and BIC take Kish's effective rows."""
    if all_equal(cells):
        return assess_counts(x, y, cells.rows, bounds, states, correction, test)
    no: Any = np.bool_(False)  # Numba would compile again for literals
    none: Any = np.int64(NONE)
    effective = zeros(stack(np.float64), len(x))
    unit, heaviest = kish_rows(cells, effective)
    by_size = none if correction == EXPECTED else correction
    sums = sum_strata(x, y, effective, bounds, states, by_size, no)
    if not test and correction != EXPECTED:
        return in_bits(sums, sums.penalty, math.nan, math.nan, no)
    # The column of lower entropy serves as the classes. Where they tie, order must not matter.
    gap, chance = (sums.x_entropy - sums.y_entropy) / sums.rows, 0.0
    if gap >= -ROUNDING:
        chance += weighted_chance(x, y, cells, bounds[:, 0], bounds[:, 1])
    if gap <= ROUNDING:
        chance += weighted_chance(y, x, cells, bounds[:, 1], bounds[:, 0])
    chance /= unit * (2 if abs(gap) <= ROUNDING else 1)
    p_value, spread = 1.0 if test else math.nan, 0.0
    if test and chance > 0:
        # The test of the bare rows is exact for noise, but blind to dependence that weights make
        # or undo. So it is held between Rao and Scott's test and a much more cautious one.
        bare = sum_strata(x, y, cells.rows, bounds, states, none, test)
        evidence = sums.raw / chance * bare.null.mean
        spread = math.sqrt(bare.null.variance) * chance / bare.null.mean if bare.null.mean else 0.0
        cautious = min(evidence, sums.raw * unit / heaviest) / 2
        p_value = max(tail(bare.raw, bare.null), smooth_tail(evidence, bare.null))
        p_value = min(p_value, smooth_tail(cautious, bare.null))
    return in_bits(sums, chance if correction == EXPECTED else sums.penalty, spread, p_value, no)


@routine
def sum_strata(
    x: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    bounds: np.ndarray,
    states: tuple[int, int],
    correction: int,
    test: bool,
) -> Sums:
    """Add up what `assess_counts` needs. All but ``raw`` follows from the margins alone."""
    height, states_in_all = bounds[-1, 0], bounds[-1, 0] + bounds[-1, 1]
    work = zeros(stack(np.float64), 3 * states_in_all)
    x_sizes, y_sizes, room = work[:height], work[height:states_in_all], work[states_in_all:]
    add_by_state(x, counts, x_sizes)
    add_by_state(y, counts, y_sizes)
    rows = raw = x_entropy = y_entropy = penalty = mean = variance = skew = dof = 0.0
    emptiest, whole, corner = math.inf, True, (0.0, 0.0, 0.0)
    for z in range(len(bounds) - 1):
        xs = fold_sizes(x_sizes[bounds[z, 0] : bounds[z + 1, 0]], None, room)
        ys = fold_sizes(y_sizes[bounds[z, 1] : bounds[z + 1, 1]], None, room[2 * height :])
        _, x_count, x_least, x_nats, x_whole = _describe(xs)
        n, y_count, y_least, y_nats, y_whole = _describe(ys)
        rows, x_entropy, y_entropy = rows + n, x_entropy + x_nats, y_entropy + y_nats
        x_states, y_states = max(x_count, states[0]), max(y_count, states[1])
        if correction == NML:
            bits = _regret_of_split(xs, y_states, n) + _regret_of_split(ys, x_states, n)
            penalty += bits * LN2 / 2
        elif correction == BIC and n > 0:
            penalty += (x_states - 1) * (y_states - 1)
        if x_count < 2 or y_count < 2:
            continue
        start, stop = bounds[z, 2], bounds[z + 1, 2]
        if x_whole and y_whole and stop - start > MANY_CELLS + n / MANY_CELLS**2:
            joint = fold_sizes(counts[start:stop], None, np.empty(2 * (stop - start)))
            joint_nats = _describe(joint)[3]
            raw += max(x_nats, y_nats) - joint_nats + min(x_nats, y_nats)
        else:
            raw += _nats(x, y, counts, x_sizes, y_sizes, n, start, stop)
        if test or correction == EXPECTED:
            found = chance_cumulants(xs, ys, n, test)
            mean, variance, skew = mean + found[0], variance + found[1], skew + found[2]
            dof += (x_count - 1) * (y_count - 1)
            emptiest, whole = min(emptiest, x_least * y_least / n), whole and x_whole and y_whole
            corner = (n, x_least, y_least)
    if correction == BIC:
        penalty *= math.log(max(rows, 1.0)) / 2
    null = Null(mean, variance, skew, dof, emptiest, whole, corner)
    return Sums(rows, raw, mean if correction == EXPECTED else penalty, x_entropy, y_entropy, null)


@inline_step
def in_bits(sums: Sums, chance: float, spread: float, p_value: float, rough: bool) -> Figures:
    """The sums, and the nats that the correction subtracts and their spread, in bits a row."""
    unit = sums.rows * LN2 if sums.rows > 0 else 1.0
    x_entropy, y_entropy, chance = sums.x_entropy / unit, sums.y_entropy / unit, chance / unit
    raw = min(max(sums.raw / unit, 0.0), min(x_entropy, y_entropy))
    if abs(raw - chance) <= 1e-11 * raw:  # two routes to one number, as for an identifier
        chance = raw
    return raw, chance, raw - chance, p_value, x_entropy, y_entropy, spread / unit, 1.0 * rough


@step
def _describe(margin: Margin) -> tuple[float, float, float, float, bool]:
    """Its rows, states, least size and entropy in nats, and whether all sizes are whole."""
    rows = states = nats = 0.0
    least, whole = math.inf, True
    for i in range(len(margin.sizes)):
        size, repeats = margin.sizes[i], margin.repeats[i]
        rows, states = rows + repeats * size, states + repeats
        least, whole = min(least, size), whole and size == np.floor(size)
    for i in range(len(margin.sizes)):
        nats += margin.repeats[i] * margin.sizes[i] * math.log(rows / margin.sizes[i])
    return rows, states, least, nats, whole


@step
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


@step
def _regret_of_split(margin: Margin, r: float, n: float) -> float:
    """The bits that it costs to model r states apart in each part of n rows, not once for all."""
    bits = -log2_regret(r, n)
    for i in range(len(margin.sizes)):
        bits += margin.repeats[i] * log2_regret(r, margin.sizes[i])
    return bits
