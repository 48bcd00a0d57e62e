"""Sure picks that later ones have made needless, as two parts do to a rough sum of them."""

from collections import Counter
from collections.abc import Sequence
from math import log

import numpy as np

from surebits.selection.forward.gains import Tests
from surebits.selection.forward.model import Model
from surebits.selection.forward.search import Forward, Move

TAKEN_OVER = 0.5  # the share of its merit that a pick must lose, so that a narrow one stays put
PLAINLY_NEEDED = 8.0  # times its terms and −ln(level): a Wald χ² that spares a pick the refit


def needless_moves(search: Forward, moves: Sequence[Move], required: int) -> dict[int, float]:
    """By view, the p-values of those that are not sure beside the rest, up to the last sure one."""
    problem, model = search.problem, search.model
    level, design = problem.level, problem.design
    last = max((n for n, move in enumerate(moves) if move.p_value <= level), default=0)
    uses = Counter(column for move in moves for column in problem.views.views[move.view].columns)
    starts = np.cumsum([1, *(len(move.block.terms) for move in moves)])
    found: dict[int, float] = {}
    for number, move in enumerate(moves[:last]):
        shared = any(uses[column] > 1 for column in problem.views.views[move.view].columns)
        if shared or number < required or move.p_value > level or move.merit < -log(level):
            continue
        rise = model.rise_without(move.block, starts[number])
        if move.block.states is not None:  # less all that the other picks could stand in for
            rest = (problem.screen.closeness(m.view)[move.view] for m in moves if m is not move)
            rise *= 1 - sum(max(share, 0) for share in rest)
        plain = PLAINLY_NEEDED * (move.dof - log(level)) * model.dispersion / (2 * model.mass)
        if rise > TAKEN_OVER * (move.before - move.after) or (rise > plain and not design):
            continue
        others = [other for other in moves[: last + 1] if other.view not in (move.view, *found)]
        without = Model(problem.outcome, problem.views.masses)
        without.add(*(other.block for other in others), like=model)
        tests = Tests(without, search.heads[:0], search.weights, design)
        gain = tests.gain(*problem.views.terms([move.view]))
        if gain.p_value > level and gain.merit < TAKEN_OVER * move.merit:
            found[move.view] = gain.p_value
    return found
