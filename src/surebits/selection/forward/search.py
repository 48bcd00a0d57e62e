"""Pick whatever the model of the earlier picks leaves most unexplained, and refit."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from surebits.schema.calendar import Calendar
from surebits.selection.forward.gains import Gain, Tests
from surebits.selection.forward.model import Block, Model, Outcome
from surebits.selection.forward.screen import Screen
from surebits.selection.forward.views import Terms, Views
from surebits.stats.design import Design
from surebits.support.threads import columns_work, thread_map

PAIRS_SHARE = 0.1  # of the level
HEADS = 4  # the first picks, whose effects a number's trend is tried in product with
# A large table is screened whole after 1, 2, 4… picks, and when no leader is sure.
SCREENED_CELLS, LEAST_SCREENED = 2**21, 24
TESTED_ROWS, TESTED_VIEWS = 2**17, (2, 12)  # how many of the screen's leaders get a test
# Among unsure views, a share of the merit alone counts too, up to a limit. Fitted as the stop was.
PRIOR, MOST_PRIOR = 0.3, 6.0
CLOSE = 0.5  # the share of a column that a pick explains, from which it stands in for it


class Problem(NamedTuple):
    """What all the searches of one table share."""

    views: Views
    screen: Screen
    outcome: Outcome
    design: Design | None
    level: float  # the p-value of a sure pick
    wanted: float  # the p-value past which a view comes only when no other is left
    pairs: dict[int, float]  # by view, the least p-value that its search among pairs allows
    alone: Sequence[float]  # each column's p-value in the ranking


class Move(NamedTuple):
    """A view that entered the model."""

    view: int
    column: int | None  # that it picked, unless it only refined earlier picks
    merit: float
    p_value: float
    dof: float  # the χ² that chance would give
    block: Block
    before: float  # the loss a row
    after: float
    closest: np.ndarray  # for each view, the picked one that now stands in for it, or −1
    half: bool = False  # whether it came in only as the first of a pair


class Forward:
    """One search, on the rows that have a mass."""

    def __init__(self, problem: Problem, masses: np.ndarray) -> None:
        views = problem.views
        self.problem, self.model = problem, Model(problem.outcome, masses)
        self.null_loss, self.has_all_rows = self.model.loss, masses is views.masses
        self.weights = (views.masses / views.counts).astype(np.float32)
        self.open = np.array([len(terms.variable.sizes) > 1 for terms in views.screened])
        self.picked: list[int] = []
        self.heads = np.zeros((0, len(masses)), np.float32)
        self.axes = np.zeros((0, len(self.model.linear)), np.float32)  # of the heads, in outputs
        self.closest = np.full(len(self.open), -1)  # the pick's view that stands in for each
        self.closeness = np.full(len(self.open), CLOSE)
        self.gained = np.zeros(len(self.open))  # at its last test, beyond what the screen said
        self.rough, self.priors = np.zeros((2, len(self.open)))
        self._screen(everything=True)
        self.priors = (PRIOR * self.rough).clip(0, MOST_PRIOR)

    def moves(self, first: Sequence[int] = (), most: int | None = None) -> Iterator[Move]:
        """These views, and then the best at each step. No pair is cut in two by ``most`` picks."""
        for view in first:
            (gain,) = self._gains([view])
            yield from self._enter(view, gain)
        while self.open.any():
            last = len(self.picked) + 1 == most
            if cut := [v for v in self.problem.pairs if last and self.open[v] and self._new(v)[1:]]:
                self.open[cut] = False
            elif best := self._best(everything=len(self.picked).bit_count() == 1):
                yield from self._enter(*best)

    def repeat(self, move: Move) -> Move:
        """Another search's move, with the same terms."""
        return self._take(move.view, Gain(move.merit, move.p_value, move.block))

    def _enter(self, view: int, gain: Gain) -> Iterator[Move]:
        if len(new := self._new(view)) == 2:  # the first of a pair is as sure as the pair
            first = self._gains(new[:1])[0]._replace(p_value=gain.p_value)
            yield self._take(new[0], first)._replace(half=True)
            gain = self._gains([view])[0]._replace(p_value=gain.p_value)
        yield self._take(view, gain)

    def _gains(self, wanted: Sequence[int]) -> list[Gain]:
        views, design, pairs = self.problem.views, self.problem.design, self.problem.pairs
        tests = Tests(self.model, self.heads, self.weights, design)
        twins = {view: int(self.closest[[view, *self._new(view)]].max()) for view in wanted}
        needed = [*wanted, *(twin for twin in twins.values() if twin >= 0)]
        terms = dict(zip(needed, views.terms(needed), strict=True))

        def test(view: int) -> Gain:
            if len(terms[view].variable.sizes) < 2:
                return Gain(0.0, 1.0, Block(self.heads[:0], np.zeros(0), 0.0))
            gain = tests.gain(terms[view], terms.get(twins[view]))
            if view in pairs:  # whose search took the rows to be independent
                searched = len(self.problem.alone) / 2 / PAIRS_SHARE if design else 1
                return gain._replace(p_value=min(max(gain.p_value * searched, pairs[view]), 1.0))
            if not self.picked and self.has_all_rows:
                return gain._replace(p_value=self.problem.alone[views.views[view].columns[0]])
            return gain

        return thread_map(test, wanted, columns_work(len(self.weights), 10 * len(wanted)))

    def _screen(self, everything: bool) -> None:
        model, screen = self.model, self.problem.screen
        along = self.axes @ model.residuals
        along /= np.sqrt(along**2 @ model.masses / model.mass + 1e-12)[:, None]
        count = max(SCREENED_CELLS // len(model.masses), LEAST_SCREENED)
        wanted = np.sort(self._leaders(len(self.open) if everything else count))
        self.rough[wanted] = screen.merits(model, self.heads, along, wanted)
        self.screened = model.dof, len(wanted) == self.open.sum()

    def _leaders(self, count: int) -> np.ndarray:
        hopes = np.where(self.open, self.rough + self.gained + self.priors, -np.inf)
        return np.argsort(-hopes, kind="stable")[: min(count, self.open.sum())]

    def _best(self, everything: bool) -> tuple[int, Gain] | None:
        """Sure views go by their merit for each new column, and others by their p-value."""
        problem, model, rough = self.problem, self.model, self.rough
        if self.screened[0] != model.dof or everything > self.screened[1]:
            self._screen(everything)
        count = np.clip(TESTED_ROWS // len(model.masses), *TESTED_VIEWS)
        leaders = self._leaders(int(count)).tolist()
        if not self.picked and self.open[0] and 0 not in leaders:
            leaders.append(0)  # the ranking's leader
        gains = self._gains(leaders)
        self.gained[leaders] = np.maximum([g.merit for g in gains] - rough[leaders], 0)

        def standing(tested: tuple[int, Gain]) -> tuple[int, float, int]:
            view, gain = tested
            if gain.p_value <= problem.level:
                return 2, float(np.float32(gain.merit / max(len(self._new(view)), 1))), -view
            merit = self.priors[view] - 2 * np.log(gain.p_value) if self.picked else gain.merit
            return gain.p_value <= problem.wanted, float(np.float32(merit)), -view

        view, gain = max(zip(leaders, gains, strict=True), key=standing)
        if gain.p_value > problem.level and not self.screened[1]:
            return self._best(everything=True)
        if self._new(view) or gain.p_value <= problem.level:
            return view, gain
        self.open[view] = False
        return None

    def _new(self, view: int) -> tuple[int, ...]:
        return tuple(c for c in self.problem.views.views[view].columns if c not in self.picked)

    def _take(self, view: int, gain: Gain) -> Move:
        model, new, before = self.model, self._new(view), self.model.linear
        loss, dof = model.loss, gain.block.dof * len(model.whitened) * model.scatter
        model.add(gain.block)
        self.open[view] = False
        self.picked += new
        if new and len(self.heads) < HEADS and gain.block.dof:
            self._add_head(view, before)
        if new:  # a column's first view has its number, and is its finest but for a calendar
            coder = self.problem.views.views[view].readings[0].coder
            self._note_closeness(view if isinstance(coder, Calendar) else new[0])
        column = new[0] if new else None
        return Move(
            view, column, gain.merit, gain.p_value, dof, gain.block, loss, model.loss, self.closest
        )

    def _add_head(self, view: int, before: np.ndarray) -> None:
        """What the view did to the predictions, as a function of its own states."""
        model, (terms,) = self.model, self.problem.views.terms([view])
        change = model.linear - before
        axis = np.linalg.eigh((change * model.masses) @ change.T)[1][:, -1]
        states, moved = terms.variable.states, axis @ change * model.masses
        if terms.variable.levels:
            head = (terms.basis @ np.bincount(states, moved) @ terms.basis).take(states)
        else:
            head = (np.bincount(states, moved) / (np.bincount(states, model.masses) + 1))[states]
        head -= head @ model.masses / model.mass
        head /= np.sqrt(head**2 @ model.masses / model.mass) + 1e-12
        self.heads = np.vstack([self.heads, head], dtype=np.float32)
        self.axes = np.vstack([self.axes, axis], dtype=np.float32)

    def _note_closeness(self, view: int) -> None:
        """Find the views that a pick stands in for, and close the columns that only rename it."""
        views = self.problem.views
        closeness = self.problem.screen.closeness(view)
        for other in np.flatnonzero(self.open & (closeness > 0.8)).tolist():
            if _same_states(views.screened[view], views.screened[other]):
                columns = views.views[other].columns
                if columns == (other,) and _same_states(*views.terms([view, other])):
                    self.open &= [other not in own.columns for own in views.views]
        closer = closeness > self.closeness
        self.closest = np.where(closer, view, self.closest)
        self.closeness[closer] = closeness[closer]


def _same_states(a: Terms, b: Terms) -> bool:
    if (size := len(a.variable.sizes)) != len(b.variable.sizes):
        return False
    lookup = np.zeros(size, b.variable.states.dtype)
    lookup[a.variable.states] = b.variable.states
    return bool((lookup.take(a.variable.states) == b.variable.states).all())
