"""Judge a pair of columns from one table, by reading it in each way that their order allows.

The readings are the *rungs* of a ladder. Their p-values are combined by a weighted harmonic mean.
The score is that of the rung with the greatest merit: its score, less a charge for luck.
docs/mathematics.md has the reasons.
"""

import math
from typing import Any

import numpy as np

from surebits._kernels.borrowing import borrowed
from surebits._kernels.compiler import inline_step, kernel, routine, step
from surebits._kernels.counting.tiles import Tables
from surebits._kernels.special.hypergeometric import LN2
from surebits._kernels.stats.contingency import (
    Contingency,
    assess_whole,
    coarsened,
    margins,
    mean_square_contingency,
    pointwise_variance,
)
from surebits._kernels.stats.information import (
    CHANCE,
    EXPECTED,
    P_VALUE,
    RAW,
    ROUGH,
    SCORE,
    SPREAD,
    Figures,
)
from surebits._kernels.stats.smooth import (
    RUNG_TERMS,
    Side,
    correlations,
    design_of,
    fitted_means,
    live_terms,
    normal_trend,
    normal_variance,
    pillai_chi_square,
    squared_norm,
    term_sums,
    tilted_nats,
)
from surebits._kernels.stats.tails import gamma_tail
from surebits._kernels.stats.terms import (
    CLIMBS,
    EIGHTHS,
    FINE,
    HALVES,
    HAS_GAPS,
    LEVELS,
    OUTER,
    PLAIN,
    QUARTERS,
    START,
    STATES,
    TAILS,
    Ladders,
)

# What is found for a pair; the first four are also how `Figures` starts. Amounts are in bits a row.
BEYOND, MERIT, ERROR, GAPS, SIGN, RUNG, PHI, TABLE_P, TABLE_WEIGHT = range(4, FINDINGS := 13)

# Rungs are numbered: the smooth ones, the normal scores, and then these pairs of grids.
COPULA = len(RUNG_TERMS)
RUNG_GRIDS = np.array(
    [(PLAIN, PLAIN), (TAILS, OUTER), (OUTER, TAILS)]
    + [(grid, grid) for grid in (HALVES, QUARTERS, EIGHTHS, FINE)]
)
TABLE, UNTESTED = COPULA + 1, COPULA + 4  # the plain table; the first that gives only a score

# The rungs' weights in the p-value, by whether y has a ladder too. Set by trials of seven shapes.
WEIGHTS = np.array(
    [
        [0.30, 0.25, 0.10, 0.10, 0.05, 0.0, 0.0, 0.0, 0.10, 0.10, 0.0],
        [0.30, 0.25, 0.10, 0.05, 0.025, 0.05, 0.025, 0.0, 0.10, 0.05, 0.05],
    ]
)
# The harmonic mean is too small by this factor at the 5% level. In small samples the rungs are
# cautious, and it falls by CAUTION / rows, to the least. All three were fitted to simulated noise.
HARMONIC, CAUTION, LEAST_HARMONIC = 1.2, 25.0, 0.95
LUCK = 3.0  # standard deviations under chance
SIGNIFICANT = 0.01  # below this p-value, χ² is checked by Chernoff's bound and all rungs are scored
SETTLED = 1e-12  # further rungs would change a smaller p-value by no factor that matters
MOST_SMOOTH_STATES = 2**12  # beside more, smooth rungs take much memory and find little
FEWEST_SMOOTH_ROWS = 4.5  # effective ones; χ² says nothing of fewer
ROWS_A_DEGREE = 5  # with fewer, Chernoff's exponent is biased upward as a score
SIGNED_SHARE = 0.4  # of the information must be a trend's for the pair to have a sign


@kernel
def judge_tables(
    tables: Tables,
    columns: np.ndarray,
    ladders: Ladders,
    correction: int,
    sampled: bool | None,
    floors: np.ndarray,
    found: np.ndarray,
) -> None:
    """Fill ``found[table, finding]`` for tables of the two ``columns[table]`` of the ladders.

    A table whose φ² is not clearly above its floor is passed over, with a merit of −∞.
    """
    ladders = Ladders(borrowed(ladders.layout), borrowed(ladders.terms), borrowed(ladders.grids))
    places = borrowed(tables.x), borrowed(tables.y)
    tables = Tables(
        *places,
        borrowed(tables.rows),
        borrowed(tables.mass),
        borrowed(tables.squares),
        tables.starts,
    )
    most = 0
    for column in columns.ravel():
        most = max(most, ladders.layout[column, STATES])
    found, sizes = borrowed(found), np.empty((2, most))
    for at in range(len(columns)):
        span, a, b = slice(tables.starts[at], tables.starts[at + 1]), columns[at, 0], columns[at, 1]
        height, width = ladders.layout[a, STATES], ladders.layout[b, STATES]
        sums = tables.rows[span], tables.mass[span], tables.squares[span]
        table, out = Contingency(tables.x[span], tables.y[span], *sums, height, width), found[at]
        x_sizes, y_sizes = borrowed(sizes[0][:height]), borrowed(sizes[1][:width])
        margins(table, table.rows, x_sizes, y_sizes)
        out[:] = 0.0
        out[PHI], spread = mean_square_contingency(table, x_sizes, y_sizes)
        out[MERIT], out[P_VALUE] = -np.inf, 1.0
        if out[PHI] - 2 * spread <= floors[at]:
            continue
        if sampled is not None:
            margins(table, table.mass, x_sizes, y_sizes)
        mass = x_sizes.sum()
        x, y = _side(ladders, a, x_sizes, mass), _side(ladders, b, y_sizes, mass)
        _judge(table, x, y, mass, correction, sampled, out)
        if ladders.layout[a, HAS_GAPS] and ladders.layout[b, HAS_GAPS] and out[RUNG] != COPULA:
            shared = table.x[-1] == height - 1 and table.y[-1] == width - 1
            both = table.mass[-1] / mass if shared else 0.0
            out[GAPS] = min(_gap_bits(both, x.shares[-1], y.shares[-1]), max(out[SCORE], 0.0))


@step
def _gap_bits(both: float, x: float, y: float) -> float:
    """The information between two columns' gaps, from the shares of rows that have them."""
    bits = 0.0
    for share, chance in (
        (both, x * y),
        (x - both, x * (1 - y)),
        (y - both, (1 - x) * y),
        (1 - x - y + both, (1 - x) * (1 - y)),
    ):
        bits += share * math.log2(share / chance) if share > 1e-15 else 0.0
    return max(bits, 0.0)


@routine
def _side(ladders: Ladders, column: int, sizes: np.ndarray, mass: float) -> Side:
    start, levels = ladders.layout[column, START], ladders.layout[column, LEVELS]
    used = used_levels = 0
    for state in range(len(sizes)):
        used, used_levels = (
            used + (sizes[state] > 0),
            used_levels + (sizes[state] * (state < levels) > 0),
        )
        sizes[state] /= mass
    span = slice(start, start + (len(sizes) if levels else 0))
    climbs = ladders.layout[column, CLIMBS] != 0 and used_levels > 2
    return Side(
        sizes, ladders.terms[span], ladders.grids[:, span], levels, used, used_levels, climbs
    )


@routine
def _judge(
    table: Contingency,
    x: Side,
    y: Side,
    mass: float,
    correction: int,
    sampled: bool | None,
    out: np.ndarray,
) -> None:
    rows = mass if sampled is None else mass * mass / table.squares.sum()
    plain = _on_grids(table, x, y, np.int64(TABLE), sampled)
    expected: Any = np.int64(EXPECTED)
    figures = assess_whole(plain, expected, sampled)
    _offer(out, np.int64(TABLE), figures)
    out[P_VALUE], out[TABLE_P], out[TABLE_WEIGHT] = figures[P_VALUE], figures[P_VALUE], 1.0

    # The smooth rungs take a column that has a ladder first.
    turned = (y.climbs, y.levels > 0) > (x.climbs, x.levels > 0)
    a, b = (y, x) if turned else (x, y)
    flipped = Contingency(table.y, table.x, *table[2:5], table.width, table.height)
    facing, trend = flipped if turned else table, (0.0, 0.0, 0.0, 0.0)
    if a.levels:
        trend = normal_trend(facing, a, b)
    if a.climbs and b.used > 1:
        size = rows if sampled is None else design_of(facing, a, b, RUNG_TERMS[0])[0]
        _offer_copula(out, trend, normal_variance(a) * normal_variance(b), mass, size)
        weights = WEIGHTS[int(b.climbs)].copy()
        if turned:
            weights[TABLE + 1], weights[TABLE + 2] = weights[TABLE + 2], weights[TABLE + 1]
        evidence = 0.0
        if facing.width <= MOST_SMOOTH_STATES and rows >= FEWEST_SMOOTH_ROWS:
            evidence = _climb_smoothly(facing, a, b, mass, weights, sampled, out)
        else:
            weights[TABLE] += weights[:COPULA].sum()
        for rung in range(TABLE + 1, TABLE + len(RUNG_GRIDS)):
            tested = rung < UNTESTED
            sure = evidence > 1 / SIGNIFICANT / 10 or figures[P_VALUE] < SIGNIFICANT
            if not (weights[rung] if tested else sure):
                continue
            tailless = tested and not _has_tails(x if rung == TABLE + 1 else y)
            grid = table if tailless else _on_grids(table, x, y, rung, sampled)
            if tailless or len(grid.x) == len(plain.x) == len(table.x):  # it adds nothing
                weights[TABLE] += weights[rung] if tested else 0.0
                continue
            other = assess_whole(grid, expected, sampled)
            evidence += weights[rung] / other[P_VALUE] if tested else 0.0
            if other[CHANCE] > 0 and (other[P_VALUE] < SIGNIFICANT or not tested):
                _offer(out, rung, other)
        factor = max(HARMONIC - CAUTION / rows, LEAST_HARMONIC)
        out[P_VALUE] = min(factor / (evidence + weights[TABLE] / figures[P_VALUE]), 1.0)
        out[TABLE_WEIGHT] = weights[TABLE] / factor
    out[TABLE_WEIGHT] *= figures[ROUGH]

    rung, nats = np.int64(out[RUNG]), max(out[RAW] * LN2, 0.0)
    variance = -math.expm1(-2 * nats)  # of the pointwise information of Gaussian columns
    if rung >= TABLE:
        variance = pointwise_variance(_on_grids(table, x, y, rung, sampled))
    null = (out[BEYOND] - out[MERIT]) / LUCK
    out[ERROR] = math.sqrt(max(variance / rows / LN2**2 - null**2, null**2))
    if trend[1] ** 2 >= -math.expm1(-2 * SIGNED_SHARE * nats * mass / max(trend[0], 1e-300)):
        out[SIGN] = np.sign(trend[1])
    if correction != EXPECTED:
        figures = assess_whole(plain, correction, sampled)
        out[RAW], out[CHANCE], out[SCORE] = figures[RAW], figures[CHANCE], figures[SCORE]
        out[RUNG] = TABLE


@routine
def _on_grids(table: Contingency, x: Side, y: Side, rung: int, sampled: bool | None) -> Contingency:
    x_bins, y_bins = _bins(x, RUNG_GRIDS[rung - TABLE, 0]), _bins(y, RUNG_GRIDS[rung - TABLE, 1])
    return coarsened(table, x_bins, y_bins, sampled) if len(x_bins) + len(y_bins) else table


@routine
def _bins(side: Side, grid: int) -> np.ndarray:
    """Each state's bin in a grid, or nothing if no states are merged."""
    bins = side.grids[grid]
    for state in range(1, len(bins) if side.climbs else 0):
        if bins[state] == bins[state - 1]:
            return bins
    return bins[:0]


@inline_step
def _has_tails(side: Side) -> bool:
    return side.grids[TAILS, side.levels - 1] > side.grids[TAILS, 0]


@inline_step
def _offer(out: np.ndarray, rung: int, figures: Figures) -> None:
    _keep_if_best(out, rung, figures[RAW], figures[CHANCE], figures[SPREAD])


@step
def _keep_if_best(out: np.ndarray, rung: int, raw: float, chance: float, spread: float) -> None:
    merit = raw - chance - LUCK * spread
    if merit > out[MERIT] + 1e-12:
        out[RAW], out[CHANCE], out[SCORE], out[BEYOND] = raw, chance, raw - chance, raw - chance
        out[MERIT], out[RUNG] = merit, rung


@step
def _offer_copula(
    out: np.ndarray, trend: tuple[float, float, float, float], kept: float, mass: float, rows: float
) -> None:
    """−½ log₂(1 − r²) of normal scores, which no distribution with that r falls below."""
    part, explained, dof = trend[0] / mass, min(trend[2], 1.0), trend[3]
    rows *= part
    if dof and rows > 2 * (dof + 1):
        adjusted = 1 - (1 - explained) * (rows - 1) / (rows - 1 - dof)  # whose mean is 0 by chance
        raw, score = -math.log2(1 - kept * explained) / 2, -math.log2(1 - kept * adjusted) / 2
        spread = kept * math.sqrt(dof / 2) / (rows - 1 - dof) / LN2
        _keep_if_best(out, np.int64(COPULA), part * raw, part * (raw - score), part * spread)


@routine
def _climb_smoothly(
    table: Contingency,
    x: Side,
    y: Side,
    mass: float,
    weights: np.ndarray,
    sampled: bool | None,
    out: np.ndarray,
) -> float:
    """Σ weight / p-value of the smooth rungs. One that is the whole table hands on its weight."""
    sums = term_sums(table, x, mass)
    r = correlations(sums, y)
    p_values, sizes, excess = np.ones(COPULA), np.full(COPULA, mass), np.full(COPULA, -np.inf)
    uneven, evidence = np.ones(COPULA), 0.0
    for rung in range(COPULA):
        terms = RUNG_TERMS[rung]
        k, m = live_terms(x, terms[0], terms[1]), live_terms(y, terms[2], terms[3])
        dof = k * m
        if dof >= (x.used - 1) * (y.used - 1):
            weights[TABLE] += weights[rung]
        elif weights[rung]:
            if sampled is not None:
                sizes[rung], uneven[rung] = design_of(table, x, y, terms)
            chi_square = pillai_chi_square(squared_norm(r, terms), sizes[rung], k, m)
            p_values[rung] = gamma_tail(dof / 2 / uneven[rung], chi_square / 2 / uneven[rung])
            if p_values[rung] < SIGNIFICANT:
                excess[rung] = chi_square - dof - LUCK * math.sqrt(2 * dof)
            else:
                evidence += weights[rung] / p_values[rung]
    while excess.max() > -np.inf and evidence < 1 / SETTLED:  # the likeliest winner first
        rung = excess.argmax()
        terms, rows, excess[rung] = RUNG_TERMS[rung], sizes[rung], -np.inf
        dof = live_terms(x, terms[0], terms[1]) * live_terms(y, terms[2], terms[3])
        squares = squared_norm(r, terms)
        nats = tilted_nats(x, y, terms, fitted_means(sums, r, y, terms), squares)
        bound = gamma_tail(dof / 2 / uneven[rung], rows * nats / uneven[rung])
        evidence += weights[rung] / max(p_values[rung], bound)
        if rows < ROWS_A_DEGREE * dof:
            nats = min(nats, squares / 2)
        unit = rows * LN2
        _keep_if_best(
            out, rung, nats / LN2, dof / 2 / unit, math.sqrt(dof / 2 * uneven[rung]) / unit
        )
    return evidence
