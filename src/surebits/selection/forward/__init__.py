"""Forward selection: pick what a small additive model of the earlier picks leaves unexplained."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from surebits.pairs.search import sure_pairs
from surebits.ranking.scoring import INFORMATIVE, LEAK, Scores
from surebits.schema.coders import Bins
from surebits.selection.forward.holdout import held_out
from surebits.selection.forward.model import Outcome
from surebits.selection.forward.needless import needless_moves
from surebits.selection.forward.screen import Screen
from surebits.selection.forward.search import PAIRS_SHARE, Forward, Move, Problem
from surebits.selection.forward.spread import spread_moves
from surebits.selection.forward.views import View, Views
from surebits.selection.request import Found, Request
from surebits.stats.design import Design
from surebits.stats.terms import Variable
from surebits.support.progress import progress
from surebits.table.design import read_design
from surebits.table.table import read_table

# The automatic stop. These were fitted on `benchmarks.selection_quality`, with `--more`.
FALSE_PICKS = 0.3  # the share of the picks that may be luck, as Benjamini and Hochberg count it
SMALL_TABLE, EVEN = 1000, 0.5  # in fewer rows, a promising column gets the benefit of this doubt
LIKELY = 0.157  # the p-value at which one term just pays Akaike's charge
LEAST_GAIN = 3e-4  # of the loss without any pick
LARGE_GAIN, FEW_PICKS = 0.015, 5  # only a small table leaves such a gain unproven
PATIENCE = 3  # picks in a row that fail, before the search ends

TREND_SHARE = 2 / 3  # of what columns tell of a few whole numbers, for those to be a quantity
LEADERS = 10  # the columns that are asked about that


def select_forward(scores: Scores, request: Request) -> list[Found]:
    """The picks, with what each adds and what they tell together."""
    problem, names = _problem(scores, request), request.names
    search, moves, likely, needless = _search(problem, request)
    if not moves:
        return []
    together = held_out(problem, moves, request.required)
    picks = [move for move in moves if move.column is not None]
    picked = search.picked[: len(picks)]
    stands_for: dict[int, list[str]] = {column: [] for column in picked}
    for column, pick in enumerate(picks[-1].closest[: len(names)].tolist()):
        if pick >= 0 and column not in stands_for:
            stands_for[problem.views.views[pick].columns[0]].append(names[column])
    # A model of a few whole numbers as a quantity can seem to tell more than they hold.
    found, most = [], np.inf if isinstance(scores.target.coder, Bins) else scores.entropy
    left = most
    for number, (column, move, told) in enumerate(zip(picked, picks, together, strict=True)):
        raw = min(problem.outcome.nats(move.before, move.after) / np.log(2), left)
        left, told = left - raw, told and min(told, most)
        chance = move.dof / (2 * search.model.mass * np.log(2))
        if not number:  # one pair of columns has one score
            raw, chance = scores.rows[names[column]][2:4]
        p_value = needless.get(move.view, move.p_value)
        figures = float(raw), float(chance), float(raw - chance), p_value
        sure, helps = p_value <= request.level, p_value <= likely
        rest = told, tuple(stands_for[column]), move.view in needless
        found.append(Found(column, figures, picked[:number], sure, helps, *rest))
    return _with_spread(found, search, moves, request) if problem.outcome.is_quantity else found


def _with_spread(
    found: list[Found], search: Forward, moves: list[Move], request: Request
) -> list[Found]:
    """Picks for the spread come after the sure ones. They do nothing for a prediction."""
    ends = [n + 1 for n, move in enumerate(moves) if move.column is not None]
    sure = max([request.required, *(n + 1 for n, pick in enumerate(found) if pick.sure)])
    if sure in (0, request.k):
        return found
    first, room = found[:sure], request.k and request.k - sure
    settled = moves[: ends[sure] - 1] if sure < len(ends) else moves
    for move in islice(spread_moves(search, settled, LEAST_GAIN * search.null_loss), room):
        assert move.column is not None
        raw = search.problem.outcome.nats(move.before, move.after) / np.log(2)
        chance = move.dof / (2 * search.model.mass * np.log(2))
        figures = float(raw), float(chance), float(raw - chance), move.p_value
        given = [pick.column for pick in first]
        first.append(Found(move.column, figures, given, True, True, first[-1].together))
    taken = [request.names[pick.column] for pick in first]
    rest = (pick for pick in found if request.names[pick.column] not in taken)
    return [
        pick._replace(stands_for=tuple(name for name in pick.stands_for if name not in taken))
        for pick in [*first, *rest][: request.k]
    ]


def _search(
    problem: Problem, request: Request
) -> tuple[Forward, list[Move], float, dict[int, float]]:
    """Needless picks keep their place, which suits a smaller k, unless only sure ones will do."""
    first, barred = list(range(request.required)), list[int]()
    while True:
        search = Forward(problem, problem.views.masses)
        search.open[barred] = False
        moves, likely = _kept_moves(search, first, request)
        needless = needless_moves(search, moves, request.required)
        if not (needless and request.only_sure):
            return search, moves, likely, needless
        barred += needless
        first = [move.view for move in moves if not move.half and move.view not in needless]


def _kept_moves(search: Forward, first: list[int], request: Request) -> tuple[list[Move], float]:
    """The moves up to the last pick to keep, and the p-value of those that are likely to help."""
    moves: list[Move] = []
    picks = failures = kept = 0
    likely, fills = 0.0, request.k is not None and not request.only_sure
    with progress("Selecting", request.k) as advance:
        for move in search.moves(first, request.k):
            moves.append(move)
            if move.column is None:
                continue
            advance(1)
            picks += 1
            if helps := failures < PATIENCE and _helps(move, picks, search, request):
                likely = max(likely, move.p_value)
            failures = 0 if helps or picks <= request.required else failures + 1
            kept = len(moves) if fills or not failures else kept
            if picks == request.k or (not fills and failures >= (request.only_sure or PATIENCE)):
                break
    return moves[:kept], max(likely, request.level)


def _helps(move: Move, picks: int, search: Forward, request: Request) -> bool:
    assert move.column is not None
    if request.only_sure or (move.p_value <= request.level and picks == 1):
        return move.p_value <= request.level
    gain = (move.before - move.after) / search.null_loss
    large = gain >= LARGE_GAIN and picks - request.required <= FEW_PICKS
    tells_alone = search.problem.alone[move.column] <= request.level
    if search.model.mass < SMALL_TABLE and (picks == 1 or tells_alone):
        return move.p_value <= EVEN and (picks == 1 or gain >= LEAST_GAIN)
    if large or tells_alone:
        return move.p_value <= LIKELY and gain >= LEAST_GAIN
    return move.p_value <= min(FALSE_PICKS * picks / request.tested, LIKELY) and gain >= LEAST_GAIN


def _problem(scores: Scores, request: Request) -> Problem:
    survey, names = scores.survey, request.names
    views = [_main_view(scores, name, column) for column, name in enumerate(names)]
    for column, name in enumerate(names):
        views += _other_views(scores, name, views[column])
    outcome = (scores.target.finer or scores.target).in_order()
    target = View((), (outcome,), _is_quantity(scores, names))
    readings = {reading.finer or reading: None for view in views for reading in view.readings}
    table = read_table(survey, [*readings, outcome])
    pairs, places = {}, {name: column for column, name in enumerate(names)}
    mains = [view.readings[0] for view in views[: len(names)]]
    for pair in sure_pairs(survey, table, mains, outcome, PAIRS_SHARE * request.alpha):
        columns = tuple(sorted((places[pair.first], places[pair.second])))
        pairs[len(views)] = pair.p_value / PAIRS_SHARE / request.tested
        views.append(View(columns, tuple(mains[column] for column in columns), False))
    related = read_design(survey.dataset) if survey.dataset.roles.related else (None, None)
    rows = Views(table, views, target, related, survey.dataset.source.in_memory)
    groups, times = rows.related
    design = Design.of(groups, times, rows.counts) if survey.dataset.roles.related else None
    values = Outcome(rows.target, target.ordered)
    alone = [scores.rows[name].p_value for name in names]
    screen, wanted = Screen(rows, values.values), 1.0 if request.k else LIKELY
    return Problem(rows, screen, values, design, request.level, wanted, pairs, alone)


def _main_view(scores: Scores, name: str, column: int) -> View:
    """A number by its order, and anything else as the ranking reads it. Two values are in order."""
    field, best = scores.survey.fields[name], scores.readings[name]
    reading = field.main if field.order or field.identifier else best.in_order()
    levels = reading.coder.levels
    return View((column,), (reading,), levels == 2 or (reading.ordered and levels > 0))


def _other_views(scores: Scores, name: str, main: View) -> list[View]:
    """A date's calendar, and the states of a number that the ranking found more in than a curve."""
    field, best, row = scores.survey.fields[name], scores.readings[name], scores.rows[name]
    if not main.ordered or field.identifier:
        return []
    rough = row.verdict in (INFORMATIVE, LEAK) and row.reading not in ("trend", "curve")
    others = [*field.calendar, *[best] * (rough and best.coder.levels > 5)]
    return [View(main.columns, (reading,), False) for reading in dict.fromkeys(others)]


def _is_quantity(scores: Scores, names: Sequence[str]) -> bool:
    """A few whole numbers may be a rating or labels. The leading columns say which."""
    target = scores.target
    if not target.ordered or target.coder.levels <= 2:
        return False
    if isinstance(target.coder, Bins):
        return True
    states = np.arange(target.coder.levels)
    trend = Variable(states, target.masses[states], len(states)).smooth(1)[0]
    along = whole = 0.0
    for cells in map(scores.cells, names[:LEADERS]):
        mass, rows = cells.mass, cells.rows.sum()
        sizes, classes = cells.margin(0, mass), cells.margin(1, mass)
        used, sums = sizes > 0, np.bincount(cells.x, mass * trend[cells.y], len(sizes))
        chi2 = rows * ((mass**2 / sizes[cells.x] / classes[cells.y]).sum() - 1)
        dof = (used.sum() - 1) * (len(states) - 1)
        along += max(rows * (sums[used] ** 2 / sizes[used]).sum() / mass.sum() - used.sum() + 1, 0)
        whole += max(chi2 - dof - (2 * dof) ** 0.5, 0)
    return along >= TREND_SHARE * whole
