"""The score of a family, a child with its parents, in bits.

Every score is Σ term(cell) − Σ term(configuration of the parents) − a price for the table's
shape. Only the cells that occur are visited.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from surebits._kernels.compiler import inline_step, inplace_kernel, step
from surebits._kernels.counting.grouping import (
    Grouping,
    Rows,
    count_marks,
    find_cells,
    new_grouping,
)
from surebits._kernels.special.hypergeometric import LN2
from surebits._kernels.special.regret import log2_regret

MAX_TABULATED = 4096  # a larger count is rare, and its term cheap beside counting it
MAX_REMEMBERED = 1 << 16
LEAST_OCTAVE = -24  # a count below 2⁻²⁴ has no regret to speak of
POINTS_AN_OCTAVE = 16
MAX_REBATE = 0.4  # bits a row; qNML favours rows scattered at random by at most 0.37


class Kind(IntEnum):
    FNML = 0
    QNML = 1
    BIC = 2
    AIC = 3
    BDEU = 4
    K2 = 5
    LOGLIK = 6
    NML = 7  # the mean of qNML and of fNML for the effective states, less what sparseness gives


class Scoring(NamedTuple):
    """A score with its tables. Threads share `regrets`, since all would write the same."""

    kind: int
    total: float  # the sum of the weights
    prior: float  # BDeu's equivalent sample size
    arc_penalty: float  # bits a parent
    max_cells: float  # `score_additions` passes over a family in which more cells occur
    states: np.ndarray  # float64[column], how many it is charged for in each configuration
    windfalls: np.ndarray  # float64[column], what it gains from parents that set every row apart
    slots: np.ndarray  # int64[column], its line of `terms`; line 0 is for cells
    terms: np.ndarray  # float64[slot, count], empty unless counts are whole
    curves: np.ndarray  # float64[slot, point], a term's regret by log₂ count; often empty
    regrets: np.ndarray  # float64[states], log2_regret(states, total), NaN until needed
    margins: np.ndarray  # float64[mark], the load in each marked state
    sizes: np.ndarray  # float64[mark], how many states its column has


class Scratch(NamedTuple):
    """One thread's working room. The last four are float64[mark]."""

    cells: Grouping
    cell: np.ndarray  # the counts in the current cell
    configuration: np.ndarray  # the counts in the current configuration of the parents
    rest: np.ndarray  # the counts in the cells still to come
    sums: np.ndarray  # the terms so far


def new_scoring(
    rows: Rows, kind: Kind, prior: float = 1.0, arc_penalty: float = 0.0, exact: bool = True
) -> Scoring:
    """Unless `exact`, the regrets of fractional counts are interpolated, which is far quicker."""
    total = float(rows.weights.sum())
    margins = np.zeros(rows.offsets[-1])
    _count_margins(rows, np.arange(len(rows.weights), dtype=np.uint32), np.empty(64, "u1"), margins)
    states, windfalls = rows.sizes.astype(float), np.zeros(len(rows.sizes))
    if kind == Kind.NML:
        states, windfalls = _blend(rows, margins, total)
    lines = states if kind in (Kind.FNML, Kind.NML, Kind.K2) else np.ones_like(states)
    lines, slots = np.unique(np.append(1, lines), return_inverse=True)
    whole = bool((rows.weights == rows.weights.round()).all())
    # BDeu's terms also depend on the parents' sizes, so they seldom recur.
    counts = np.arange(min(total + 1, MAX_TABULATED) if whole and kind != Kind.BDEU else 0.0)
    curved = not (whole or exact) and kind in (Kind.FNML, Kind.NML)
    octaves = np.arange(LEAST_OCTAVE, math.log2(total) + 1, 1 / POINTS_AN_OCTAVE)
    points = np.append(0, 2 ** octaves[1:]) if curved else np.empty(0)
    return Scoring(
        kind=int(kind),
        total=total,
        prior=float(prior),
        arc_penalty=float(arc_penalty),
        max_cells=math.inf,
        states=states,
        windfalls=windfalls,
        slots=slots[1:].astype(np.int64),
        terms=_term_table(kind, lines, counts.astype(float)),
        curves=_term_table(kind, lines, points) - _term_table(kind, np.ones(1), points),
        regrets=np.full(MAX_REMEMBERED, np.nan),
        margins=margins,
        sizes=np.repeat(rows.sizes, np.diff(rows.offsets)).astype(float),
    )


def _blend(rows: Rows, margins: np.ndarray, total: float) -> tuple[np.ndarray, np.ndarray]:
    """Each column's effective number of states, (Σ √p)², and its windfall.

    Once parents set every row apart, NML pays just log₂(states) a row, whatever they hold. The
    windfall is what that gains over no parents: above 0 if the states are about equally common.
    """
    states, fits = np.empty((2, len(rows.sizes)))
    for column, marked in enumerate(np.split(margins, rows.offsets[1:-1])):
        counts = marked if len(marked) else np.bincount(rows.codes[column], rows.weights)
        states[column] = np.sqrt(counts).sum() ** 2 / counts.sum()
        fits[column] = counts @ np.log2(np.where(counts > 0, counts, 1))
    halves = np.array([states.clip(1, rows.sizes), rows.sizes])
    terms = _term_table(Kind.NML, halves.ravel(), np.array([total])).reshape(halves.shape)
    alone = fits + total * math.log2(total) - terms.sum(axis=0)
    return halves[0], -total * np.log2(halves).mean(axis=0) - alone


def _term_table(kind: Kind, states: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """`_term` for these states and each count, by way of the few whole numbers around them."""
    whole, around = np.unique([np.floor(states), np.ceil(states)], return_inverse=True)
    terms = np.empty((len(whole), len(counts)))
    _tabulate(int(kind), whole, counts, terms)
    below, above = terms[around]
    return below + (states % 1)[:, None] * (above - below)


def new_scratch(rows: Rows) -> Scratch:
    return Scratch(new_grouping(rows), *np.zeros((4, rows.offsets[-1])))


@inplace_kernel
def _tabulate(kind: int, states: np.ndarray, counts: np.ndarray, terms: np.ndarray) -> None:
    for slot in range(len(states)):
        for place in range(len(counts)):
            terms[slot, place] = _term(kind, counts[place], states[slot], 0.0)


@inplace_kernel
def _count_margins(rows: Rows, members: np.ndarray, lanes: np.ndarray, counts: np.ndarray) -> None:
    count_marks(rows, members, lanes, counts)


@inplace_kernel
def local_score(
    rows: Rows, scoring: Scoring, scratch: Scratch, child: int, parents: np.ndarray
) -> float:
    """The score of one family. `parents` is an int64 array, whose order affects only rounding."""
    members = _set_family(scratch.cells.family, child, parents)
    return _count_and_score(rows, scoring, scratch.cells, members, np.bool_(False))[0]


@inplace_kernel
def score_families(
    rows: Rows,
    scoring: Scoring,
    scratch: Scratch,
    members: np.ndarray,
    bounds: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Score each family `members[bounds[i]:bounds[i + 1]]`, a child and then its parents."""
    for i in range(len(scores)):
        parents = members[bounds[i] + 1 : bounds[i + 1]]
        scores[i] = local_score(rows, scoring, scratch, members[bounds[i]], parents)


@inplace_kernel
def score_additions(
    rows: Rows,
    scoring: Scoring,
    scratch: Scratch,
    child: int,
    parents: np.ndarray,
    scores: np.ndarray,
) -> float:
    """The family's score. Also `scores[c]`, its score with column c as one more parent.

    One pass over the rows serves all marked columns, at the cost of a few `local_score`s.
    The family's own members get −∞, and an unmarked column that cannot gain may get just a bound.
    """
    cells = scratch.cells
    members = _set_family(cells.family, child, parents)
    score, count = _count_and_score(rows, scoring, cells, members, np.bool_(True))
    if count > scoring.max_cells:
        for column in range(len(scores)):
            scores[column] = -np.inf
        return score
    configurations = _configurations(rows, parents)
    _sum_terms(rows, scoring, scratch, count, configurations)
    for column in range(len(scores)):
        scores[column] = -_price(rows, scoring, child, configurations * rows.sizes[column], members)
        for mark in range(rows.offsets[column], rows.offsets[column + 1]):
            scores[column] += scratch.sums[mark]
    for member in cells.family[:members]:
        scores[member] = -np.inf
    for column in range(len(scores)):
        # No family's terms add up to more than 0, so its price alone may rule a column out.
        if rows.offsets[column] == rows.offsets[column + 1] and scores[column] > score:
            cells.family[members] = column
            scores[column] = _count_and_score(rows, scoring, cells, members + 1, np.bool_(False))[0]
    return score


@inline_step
def _set_family(family: np.ndarray, child: int, parents: np.ndarray) -> int:
    family[0] = child
    for position in range(len(parents)):
        family[position + 1] = parents[position]
    return len(parents) + 1


@inline_step
def _configurations(rows: Rows, parents: np.ndarray) -> float:
    configurations = 1.0
    for parent in parents:
        configurations *= rows.sizes[parent]
    return configurations


@step
def _count_and_score(
    rows: Rows, scoring: Scoring, cells: Grouping, members: int, ordered: bool
) -> tuple[float, int]:
    """The score of `cells.family[:members]`, and how many cells it has."""
    count = find_cells(rows, cells, members, ordered)
    child = cells.family[0]
    states, configurations = rows.sizes[child], _configurations(rows, cells.family[1:members])
    prior = scoring.prior / configurations
    of_cell, of_configuration = np.int64(0), scoring.slots[child]
    score, mass = -_price(rows, scoring, child, configurations, members - 1), 0.0
    for cell in range(count):
        mass += cells.mass[cell]
        score += _recall_term(scoring, of_cell, cells.mass[cell], 1.0, prior / states)
        if cells.closes[cell]:
            score -= _recall_term(scoring, of_configuration, mass, scoring.states[child], prior)
            mass = 0.0
    return score, count


@step
def _sum_terms(
    rows: Rows, scoring: Scoring, scratch: Scratch, count: int, configurations: float
) -> None:
    """For each marked state, add up the terms of the family's cells within that state."""
    cells, counts, joint, rest, sums = scratch
    child = cells.family[0]
    states, prior = scoring.states[child], scoring.prior / configurations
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
        return _term(scoring.kind, count, states, prior)
    octave, curve = math.log2(count), scoring.curves[slot]
    place = max(octave - LEAST_OCTAVE, 0.0) * POINTS_AN_OCTAVE
    below = int(place)
    return count * octave + curve[below] + (place - below) * (curve[below + 1] - curve[below])


@step
def _term(kind: int, count: float, states: float, prior: float) -> float:
    """What `count` rows add to a configuration with these `states`, or with 1 to a cell."""
    if count <= 0:  # below 0 by rounding, where fractional counts were subtracted
        return 0.0
    if kind in (Kind.BDEU, Kind.K2):
        prior = prior if kind == Kind.BDEU else states
        return (math.lgamma(count + prior) - math.lgamma(prior)) / LN2
    fit = count * math.log2(count)
    if kind not in (Kind.FNML, Kind.NML):
        return fit
    regret = log2_regret(np.floor(states), count)
    if states % 1:
        regret += states % 1 * (log2_regret(np.ceil(states), count) - regret)
    return fit + regret * _share(kind)


@inline_step
def _share(kind: int) -> float:
    return 0.5 if kind == Kind.NML else 1.0


@step
def _price(rows: Rows, scoring: Scoring, child: int, configurations: float, parents: int) -> float:
    states, price = rows.sizes[child], parents * scoring.arc_penalty
    if scoring.kind in (Kind.QNML, Kind.NML):
        rebate = _regret(scoring, configurations)
        quotient = _regret(scoring, configurations * states) - rebate
        if scoring.kind == Kind.NML:  # take back what a sparse table gains from any parents
            sparseness = min((configurations - 1) * states / scoring.total, 1.0)
            if parents > 1:  # one parent's states all occur, so they are more even than at random
                rebate = min(rebate, MAX_REBATE * scoring.total)
            price += sparseness * max(scoring.windfalls[child] + rebate / 2, 0.0)
        return price + quotient * _share(scoring.kind)
    if scoring.kind == Kind.BIC:
        return price + configurations * (states - 1) * math.log2(scoring.total) / 2
    if scoring.kind == Kind.AIC:
        return price + configurations * (states - 1) / LN2
    return price


@inline_step
def _regret(scoring: Scoring, states: float) -> float:
    if states >= len(scoring.regrets):
        return log2_regret(states, scoring.total)
    if math.isnan(scoring.regrets[int(states)]):
        scoring.regrets[int(states)] = log2_regret(states, scoring.total)
    return scoring.regrets[int(states)]
