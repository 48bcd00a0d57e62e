"""Columns that change only a quantity's spread: a second search, for the size of the residuals."""

from collections.abc import Iterator, Sequence
from copy import copy
from math import log

import numpy as np

from surebits.selection.forward.model import RIDGE, Block, Model
from surebits.selection.forward.search import Forward, Move, Problem
from surebits.stats.terms import Variable

SPREAD_SHARE = 0.2  # of the level
PREDICTED_STATES = 64  # the spread may follow the prediction in any way, as that of a rating does


def spread_moves(search: Forward, moves: Sequence[Move], least_gain: float) -> Iterator[Move]:
    """The sure picks after these moves, as Glejser (1969) tests for uneven spread."""
    problem, views = search.problem, search.problem.views
    centre = Model(problem.outcome, views.masses)
    centre.add(*(move.block for move in moves), like=search.model)
    sizes, level = copy(problem.outcome), problem.level * SPREAD_SHARE
    sizes.values = np.abs(centre.residuals)
    second = Forward(problem._replace(outcome=sizes, level=level, pairs={}), views.masses)
    second.picked = [move.column for move in moves if move.column is not None]
    second.open &= [len(v.columns) == 1 and v.columns[0] not in second.picked for v in views.views]
    if not (second.rough[second.open] > -log(level)).any():
        return
    second.closest, second.closeness = moves[-1].closest, search.closeness.copy()
    predicted = Variable.of_numbers(centre.linear[0], views.masses).coarsened(PREDICTED_STATES)
    by_prediction = Block(centre.terms[:0], np.zeros(0), predicted.levels, predicted.states)
    second.model.add(by_prediction, *(_with_bends(problem, move) for move in moves))
    for move in second.moves():
        if move.p_value > level or move.before - move.after < least_gain:
            return
        if move.column is not None:
            yield move._replace(p_value=move.p_value / SPREAD_SHARE)


def _with_bends(problem: Problem, move: Move) -> Block:
    """All of a number's own terms, though the mean had no use for them."""
    (terms,) = problem.views.terms([move.view])
    if not terms.variable.levels:
        return move.block
    return Block(terms.by_row(), np.full(count := len(terms.basis), RIDGE), count)
