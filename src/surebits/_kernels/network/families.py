"""Score families, each a child with its parents, visiting only the cells that occur.

The learners see a score only through `local_score` and `score_additions`.
"""

import math
from typing import NamedTuple

import numpy as np

from surebits._kernels.compiler import inline_step, inplace_kernel, step
from surebits._kernels.counting.grouping import (
    DistinctRows,
    Grouping,
    count_marks,
    find_cells,
    new_grouping,
)
from surebits._kernels.network.gram import NO_GRAM, Factor, Gram, gram_score, new_factor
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


class Counters(NamedTuple):
    """One thread's arrays for scoring. The last four are float64[mark]."""

    cells: Grouping
    factor: Factor
    cell: np.ndarray  # the counts in the current cell
    configuration: np.ndarray  # the counts in the current configuration of the parents
    rest: np.ndarray  # the counts in the cells still to come
    sums: np.ndarray  # the terms so far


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


def new_counters(rows: DistinctRows, scoring: Scoring) -> Counters:
    return Counters(new_grouping(rows), new_factor(scoring.gram), *np.zeros((4, rows.offsets[-1])))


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
        alone = _price(rows, scoring, child, NO_PARENTS)
        for parent in range(len(prices)):
            shape = _grown(rows, scoring, child, NO_PARENTS, parent)
            prices[child, parent] = _price(rows, scoring, child, shape) - alone


@inplace_kernel
def local_score(
    rows: DistinctRows, scoring: Scoring, counters: Counters, child: int, parents: np.ndarray
) -> float:
    """The score of one family. `parents` is an int64 array, whose order affects only rounding."""
    members = _set_family(counters.cells.family, child, parents)
    score = _count_and_score(rows, scoring, counters.cells, members, np.bool_(False))[0]
    return score + _uncounted(scoring, counters, members, counters.sums[:0])


@inplace_kernel
def score_families(
    rows: DistinctRows,
    scoring: Scoring,
    counters: Counters,
    members: np.ndarray,
    bounds: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Score each family `members[bounds[i]:bounds[i + 1]]`, a child and then its parents."""
    for i in range(len(scores)):
        parents = members[bounds[i] + 1 : bounds[i + 1]]
        scores[i] = local_score(rows, scoring, counters, members[bounds[i]], parents)


@inplace_kernel
def score_additions(
    rows: DistinctRows,
    scoring: Scoring,
    counters: Counters,
    child: int,
    parents: np.ndarray,
    scores: np.ndarray,
) -> float:
    """The family's score. Also `scores[c]`, its score with column c as one more parent.

    One pass over the rows serves all marked columns, at the cost of a few `local_score`s.
    The family's own members get −∞, and an unmarked column that cannot gain may get just a bound.
    """
    cells = counters.cells
    members = _set_family(cells.family, child, parents)
    score, count = _count_and_score(rows, scoring, cells, members, np.bool_(True))
    score += _uncounted(scoring, counters, members, scores)
    if count > scoring.max_cells:
        for column in range(len(scores)):
            scores[column] = -np.inf
        return score
    shape = _shape(rows, scoring, child, parents)
    _sum_terms(rows, scoring, counters, count, shape[0])
    for column in range(len(scores)):
        uncounted = scores[column]
        scores[column] -= _price(rows, scoring, child, _grown(rows, scoring, child, shape, column))
        for mark in range(rows.offsets[column], rows.offsets[column + 1]):
            scores[column] += counters.sums[mark]
        # No family's terms add up to more than 0, so its price alone may rule a column out.
        if rows.offsets[column] == rows.offsets[column + 1] and scores[column] > score:
            cells.family[members] = column
            counted = _count_and_score(rows, scoring, cells, members + 1, np.bool_(False))[0]
            scores[column] = uncounted + counted
    for member in cells.family[:members]:
        scores[member] = -np.inf
    return score


@inline_step
def _uncounted(scoring: Scoring, counters: Counters, members: int, scores: np.ndarray) -> float:
    """The part of a score that needs no counts, and in `scores` the same with one more parent."""
    family, score, charged = counters.cells.family[:members], 0.0, len(scoring.charges) > 0
    for parent in family[1:]:
        score -= scoring.charges[family[0], parent] if charged else 0.0
    for column in range(len(scores)):
        scores[column] = score - scoring.charges[family[0], column] if charged else 0.0
    if len(scoring.gram.bounds):
        score += gram_score(scoring.gram, counters.factor, scoring.total, family, scores)
    return score


@inline_step
def _set_family(family: np.ndarray, child: int, parents: np.ndarray) -> int:
    family[0] = child
    for position in range(len(parents)):
        family[position + 1] = parents[position]
    return len(parents) + 1


@inline_step
def _shape(rows: DistinctRows, scoring: Scoring, child: int, parents: np.ndarray) -> Shape:
    shape = NO_PARENTS
    for parent in parents:
        shape = _grown(rows, scoring, child, shape, parent)
    return shape


@inline_step
def _grown(rows: DistinctRows, scoring: Scoring, child: int, shape: Shape, parent: int) -> Shape:
    """Design effects multiply, as they do where weights follow independent columns."""
    arc = scoring.design_effects[child] * scoring.design_effects[parent]
    arcs = shape[2] + min(arc, scoring.max_design_effect)
    perplexity = shape[3] * scoring.perplexities[parent]
    return shape[0] * rows.sizes[parent], shape[1] * scoring.states[parent], arcs, perplexity


@step
def _count_and_score(
    rows: DistinctRows, scoring: Scoring, cells: Grouping, members: int, ordered: bool
) -> tuple[float, int]:
    """The score of `cells.family[:members]`, and how many cells it has."""
    child = cells.family[0]
    count = find_cells(rows, cells, members, ordered) if rows.sizes[child] > 1 else 0
    states, shape = float(rows.sizes[child]), _shape(rows, scoring, child, cells.family[1:members])
    prior = scoring.prior / shape[0]
    of_cell, of_configuration = np.int64(0), scoring.slots[child]
    score, mass = -_price(rows, scoring, child, shape), 0.0
    for cell in range(count):
        mass += cells.mass[cell]
        score += _recall_term(scoring, of_cell, cells.mass[cell], 1.0, prior / states)
        if cells.closes[cell]:
            score -= _recall_term(scoring, of_configuration, mass, states, prior)
            mass = 0.0
    return score, count


@step
def _sum_terms(
    rows: DistinctRows, scoring: Scoring, counters: Counters, count: int, configurations: float
) -> None:
    """For each marked state, add up the terms of the family's cells within that state."""
    cells, _, counts, joint, rest, sums = counters
    child = cells.family[0]
    states, prior = float(rows.sizes[child]), scoring.prior / configurations
    for mark in range(len(sums)):
        sums[mark], rest[mark] = 0.0, scoring.margins[mark]
    mass = 0.0
    for cell in range(count):
        if cell + 1 < count:
            members = cells.order[cells.bounds[cell] : cells.bounds[cell + 1]]
            count_marks(rows, members, cells.lanes, counts)
        else:  # what is left; often most rows, as each column's commonest state is its last
            for mark in range(len(sums)):
                counts[mark] = rest[mark]
        _add_terms(scoring, np.int64(0), counts, cells.mass[cell], 1.0, prior / states, 1.0, sums)
        mass += cells.mass[cell]
        for mark in range(len(sums)):
            joint[mark] += counts[mark]
            rest[mark] -= counts[mark]
            counts[mark] = 0.0
        if cells.closes[cell]:
            _add_terms(scoring, scoring.slots[child], joint, mass, states, prior, -1.0, sums)
            mass = 0.0
            for mark in range(len(sums)):
                joint[mark] = 0.0


@inline_step
def _add_terms(
    scoring: Scoring,
    slot: int,
    counts: np.ndarray,
    mass: float,
    states: float,
    prior: float,
    sign: float,
    sums: np.ndarray,
) -> None:
    """Add each count's term to its sum. No count is above `mass`."""
    known = scoring.terms[slot]
    if len(known) and mass < len(known):
        for mark in range(len(sums)):
            sums[mark] += sign * known[np.uint32(np.int32(counts[mark]))]
        return
    for mark in range(len(sums)):
        share = prior / scoring.sizes[mark]
        sums[mark] += sign * _recall_term(scoring, slot, counts[mark], states, share)


@inline_step
def _recall_term(scoring: Scoring, slot: int, count: float, states: float, prior: float) -> float:
    if 0 <= count < scoring.terms.shape[1]:
        return scoring.terms[slot, int(count)]
    if count <= 0 or not scoring.curves.shape[1]:
        return part(scoring.kind, np.bool_(TERM), count, states, prior)
    octave, curve = math.log2(count), scoring.curves[slot]
    place = max(octave - LEAST_OCTAVE, 0.0) * POINTS_AN_OCTAVE
    below = int(place)
    return count * octave + curve[below] + (place - below) * (curve[below + 1] - curve[below])


@inline_step
def _price(rows: DistinctRows, scoring: Scoring, child: int, shape: Shape) -> float:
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
