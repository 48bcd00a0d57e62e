"""Score families, each a child with its parents, visiting only the cells that occur.

The learners see a score only through `local_score` and `score_additions`.
"""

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
from surebits._kernels.network.gram import Factor, gram_score, new_factor
from surebits._kernels.network.scoring import Scoring, family_price, grown, recall_term, shape_of


class Counters(NamedTuple):
    """One thread's arrays for scoring. The last four are float64[mark]."""

    cells: Grouping
    factor: Factor
    cell: np.ndarray  # the counts in the current cell
    configuration: np.ndarray  # the counts in the current configuration of the parents
    rest: np.ndarray  # the counts in the cells still to come
    sums: np.ndarray  # the terms so far


def new_counters(rows: DistinctRows, scoring: Scoring) -> Counters:
    return Counters(new_grouping(rows), new_factor(scoring.gram), *np.zeros((4, rows.offsets[-1])))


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
    shape = shape_of(rows, scoring, child, parents)
    _sum_terms(rows, scoring, counters, count, shape[0])
    for column in range(len(scores)):
        uncounted = scores[column]
        scores[column] -= family_price(
            rows, scoring, child, grown(rows, scoring, child, shape, column)
        )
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


@step
def _count_and_score(
    rows: DistinctRows, scoring: Scoring, cells: Grouping, members: int, ordered: bool
) -> tuple[float, int]:
    """The score of `cells.family[:members]`, and how many cells it has."""
    child = cells.family[0]
    count = find_cells(rows, cells, members, ordered) if rows.sizes[child] > 1 else 0
    states, shape = (
        float(rows.sizes[child]),
        shape_of(rows, scoring, child, cells.family[1:members]),
    )
    prior = scoring.prior / shape[0]
    of_cell, of_configuration = np.int64(0), scoring.slots[child]
    score, mass = -family_price(rows, scoring, child, shape), 0.0
    for cell in range(count):
        mass += cells.mass[cell]
        score += recall_term(scoring, of_cell, cells.mass[cell], 1.0, prior / states)
        if cells.closes[cell]:
            score -= recall_term(scoring, of_configuration, mass, states, prior)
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
        sums[mark] += sign * recall_term(scoring, slot, counts[mark], states, share)
