"""A score made ready for a table: the terms of its counts, and the prices of its families."""

import math
from typing import NamedTuple

import numpy as np

from surebits._kernels.compiler import inline_step, inplace_kernel
from surebits._kernels.counting.grouping import (
    DistinctRows,
    count_marks,
)
from surebits._kernels.network.gram import NO_GRAM, Gram
from surebits._kernels.network.scores import PRICE, TERM, Kind, part

MAX_TABULATED = 4096  # a larger count is rare, and its term cheap beside counting it
MAX_REMEMBERED = 1 << 16
LEAST_OCTAVE = -24  # a count below 2⁻²⁴ has no regret to speak of
POINTS_AN_OCTAVE = 16
# qNML favours rows scattered at random over a sparse table by up to 0.37 bits a row, and the best
# of many such tables by more. This charge, up to a bit a row, was fitted to 100 columns of noise.
SPARSE_BITS_A_CELL = 0.25
NO_CHARGES = np.empty((0, 0))

# Some parents' configurations; those and their arcs, counted by design effect; their perplexity.
Shape = tuple[float, float, float, float]
NO_PARENTS = 1.0, 1.0, 0.0, 1.0


class Scoring(NamedTuple):
    """A score with its tables. Threads share `prices`, since all would write the same."""

    kind: int
    total: float  # the sum of the weights
    prior: float  # BDeu's equivalent sample size
    arc_penalty: float  # bits a parent
    max_cells: float  # `score_additions` passes over a family in which more cells occur
    max_design_effect: float  # that of the heaviest row, which no table's can pass
    states: np.ndarray  # float64[column], the sum of its states' design effects
    design_effects: np.ndarray  # float64[column], the mean over its degrees of freedom
    perplexities: np.ndarray  # float64[column], 2 ** entropy; 0 if sparse tables pay no more
    slots: np.ndarray  # int64[column], its line of `terms`; line 0 is for cells
    terms: np.ndarray  # float64[slot, count], empty unless counts are whole
    curves: np.ndarray  # float64[slot, point], a term's regret by log₂ count; often empty
    prices: np.ndarray  # float64[cells], NaN until needed
    margins: np.ndarray  # float64[mark], the weight in each marked state
    sizes: np.ndarray  # float64[mark], how many states its column has
    charges: np.ndarray = NO_CHARGES  # float64[child, parent], further bits for an arc, if any
    gram: Gram = NO_GRAM  # for numbers, which `rows` holds as constants


def new_scoring(
    rows: DistinctRows,
    states: np.ndarray,
    max_design_effect: float,
    kind: Kind,
    prior: float,
    arc_penalty: float,
    exact: bool,
) -> Scoring:
    """Unless `exact`, the regrets of fractional counts are interpolated, which is far quicker."""
    total = float(rows.weights.sum())
    margins = np.zeros(rows.offsets[-1])
    _count_margins(rows, np.arange(len(rows.weights), dtype=np.uint32), np.empty(64, "u1"), margins)
    lines, slots = np.unique(np.append(1.0, rows.sizes), return_inverse=True)
    whole = bool((rows.weights == rows.weights.round()).all())
    terms = _term_table(kind, lines, np.arange(min(total + 1, MAX_TABULATED) if whole else 0.0))
    octaves = np.arange(LEAST_OCTAVE, math.log2(total) + 1, 1 / POINTS_AN_OCTAVE)
    curved = kind == Kind.FNML and not (whole or exact)
    curves = _term_table(kind, lines, np.append(0, 2 ** octaves[1:]) if curved else np.empty(0))
    return Scoring(
        kind=int(kind),
        total=total,
        prior=float(prior),
        arc_penalty=float(arc_penalty),
        max_cells=math.inf,
        max_design_effect=max_design_effect,
        states=states,
        design_effects=(states - 1) / np.maximum(rows.sizes - 1, 1) + (rows.sizes == 1),
        perplexities=np.zeros(len(states)),
        slots=slots[1:].astype(np.int64),
        terms=terms,
        curves=curves - curves[0],
        prices=np.full(MAX_REMEMBERED, np.nan),
        margins=margins,
        sizes=np.repeat(rows.sizes, np.diff(rows.offsets)).astype(float),
    )


def _term_table(kind: Kind, states: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The terms at [states, count]; none if they depend on the prior, which seldom recurs."""
    terms = np.empty((len(states), len(counts)))
    _tabulate(int(kind), states, counts.astype(float), terms)
    return np.empty((len(states), 0)) if np.isnan(terms).any() else terms


@inplace_kernel
def _tabulate(kind: int, states: np.ndarray, counts: np.ndarray, terms: np.ndarray) -> None:
    for slot in range(len(states)):
        for place in range(len(counts)):
            terms[slot, place] = part(kind, np.bool_(TERM), counts[place], states[slot], np.nan)


@inplace_kernel
def _count_margins(
    rows: DistinctRows, members: np.ndarray, lanes: np.ndarray, counts: np.ndarray
) -> None:
    count_marks(rows, members, lanes, counts)


@inplace_kernel
def price_pairs(rows: DistinctRows, scoring: Scoring, prices: np.ndarray) -> None:
    """What each child's table costs more with one parent than with none, at [child, parent]."""
    for child in range(len(prices)):
        alone = family_price(rows, scoring, child, NO_PARENTS)
        for parent in range(len(prices)):
            shape = grown(rows, scoring, child, NO_PARENTS, parent)
            prices[child, parent] = family_price(rows, scoring, child, shape) - alone


@inline_step
def shape_of(rows: DistinctRows, scoring: Scoring, child: int, parents: np.ndarray) -> Shape:
    shape = NO_PARENTS
    for parent in parents:
        shape = grown(rows, scoring, child, shape, parent)
    return shape


@inline_step
def grown(rows: DistinctRows, scoring: Scoring, child: int, shape: Shape, parent: int) -> Shape:
    """Design effects multiply, as they do where weights follow independent columns."""
    arc = scoring.design_effects[child] * scoring.design_effects[parent]
    arcs = shape[2] + min(arc, scoring.max_design_effect)
    perplexity = shape[3] * scoring.perplexities[parent]
    return shape[0] * rows.sizes[parent], shape[1] * scoring.states[parent], arcs, perplexity


@inline_step
def recall_term(scoring: Scoring, slot: int, count: float, states: float, prior: float) -> float:
    if 0 <= count < scoring.terms.shape[1]:
        return scoring.terms[slot, int(count)]
    if count <= 0 or not scoring.curves.shape[1]:
        return part(scoring.kind, np.bool_(TERM), count, states, prior)
    octave, curve = math.log2(count), scoring.curves[slot]
    place = max(octave - LEAST_OCTAVE, 0.0) * POINTS_AN_OCTAVE
    below = int(place)
    return count * octave + curve[below] + (place - below) * (curve[below + 1] - curve[below])


@inline_step
def family_price(rows: DistinctRows, scoring: Scoring, child: int, shape: Shape) -> float:
    """With sampling weights a cell counts by its design effect, as in Lumley and Scott's dBIC."""
    configurations, effective, arcs, perplexity = shape
    most, total = configurations * scoring.max_design_effect, scoring.total
    price = _table_price(scoring, min(effective * scoring.states[child], most * rows.sizes[child]))
    price += arcs * scoring.arc_penalty - _table_price(scoring, min(effective, most))
    excess = perplexity * scoring.perplexities[child] - total / 2 if configurations > 1 else 0.0
    return price + min(SPARSE_BITS_A_CELL * max(excess, 0.0), total)


@inline_step
def _table_price(scoring: Scoring, cells: float) -> float:
    """Linear between whole numbers of cells."""
    below = np.floor(cells)
    price = _recall_price(scoring, below)
    if cells > below:
        price += (cells - below) * (_recall_price(scoring, below + 1) - price)
    return price


@inline_step
def _recall_price(scoring: Scoring, cells: float) -> float:
    price = scoring.prices[int(cells)] if cells < len(scoring.prices) else np.nan
    if math.isnan(price):
        price = part(scoring.kind, np.bool_(PRICE), scoring.total, cells, np.nan)
        if cells < len(scoring.prices):
            scoring.prices[int(cells)] = price
    return price
