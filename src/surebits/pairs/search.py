"""Screen every pair on coarse codes, and judge the leaders on several grids."""

from collections.abc import Sequence
from itertools import combinations
from math import comb, log, prod
from typing import Any, NamedTuple

import numpy as np

from surebits._kernels.stats.interaction import interaction
from surebits.counting.cells import count_cells
from surebits.counting.synergy import Layout, lay_out, leading_pairs
from surebits.pairs.grids import GRIDS, SCREENS, Axis, Grid, crossed, for_target
from surebits.ranking.scoring import INFORMATIVE, NOISE
from surebits.schema.fields import Reading
from surebits.schema.values import as_floats
from surebits.stats.information import best_first
from surebits.support.lazy import cached
from surebits.support.progress import progress_map
from surebits.support.threads import columns_work
from surebits.table.scan import Survey
from surebits.table.table import Table

MAX_COLUMNS = 50_000
FINER_WORK = 2**29  # in words counted: the finer screen runs too if it takes no more
ROWS_A_CELL = 2  # that any grid but the coarsest needs, on average
ROWS_AN_EFFECT = 20  # that each state needs, in the grid on which separate effects are fitted
CHARGE = 3  # standard deviations under chance, which a grid's score pays in order to be chosen

# What a selection spends on pairs.
SELECTION_WORK = 2**30  # in words counted, some hundredths of a second
SELECTION_WORK_A_CELL = 32  # or so much for each of the table's cells, if that is more
SELECTION_LEADERS = 50
SELECTION_MERIT = 3.0  # standard deviations in the screen, below which a pair is not judged


class PairScore(NamedTuple):
    """What two columns tell of the target, in bits a row and less chance."""

    first: str  # the earlier of the two names
    second: str
    score: float  # what they tell together beyond their separate effects
    together: float  # all that they tell
    first_alone: float
    second_alone: float
    reading: str  # the grid on which all four were measured
    p_value: float  # allows for every pair and every grid
    verdict: str


class Judged(NamedTuple):
    """A pair, with what it takes to draw it."""

    row: PairScore
    axes: tuple[Axis, Axis]
    grid: Grid


def sure_pairs(
    survey: Survey, table: Table, readings: Sequence[Reading], target: Reading, alpha: float
) -> list[PairScore]:
    """The pairs whose p-value, allowing for all that were screened, is at most ``alpha``.

    ``readings`` are the candidates, most promising first: only as many are screened as take little
    time, so no table is refused. ``table`` holds them and ``target``. The best pair comes first.
    """
    axes = [Axis(reading, table[reading]) for reading in readings[:MAX_COLUMNS]]
    work = max(SELECTION_WORK, SELECTION_WORK_A_CELL * len(table[target].array) * len(readings))
    found = Search(survey, table, axes, target, alpha, work).run(SELECTION_LEADERS, SELECTION_MERIT)
    return [one.row for one in found if one.row.verdict == INFORMATIVE]


class Search:
    """Pairs of some axes against a target. A column may have several axes, which never pair up."""

    def __init__(
        self,
        survey: Survey,
        table: Table,
        axes: Sequence[Axis],
        target: Reading,
        alpha: float,
        work: float = np.inf,
    ) -> None:
        """Only as many of the first axes are kept as can be screened with so much ``work``."""
        self.target, self.alpha, self.rows = Axis(target, table[target]), alpha, survey.rows
        self.values, self.row_weights = _values(survey, self.target), table.row_weights.simplified()
        self.axes = [axis for axis in axes if axis.states(SCREENS[0]) > 1]
        if work < np.inf:
            affordable = self.layout.work(self._states(SCREENS[0])).searchsorted(work, "right")
            del self.axes[max(int(affordable), 2) :]
        self.axes.sort(key=lambda axis: axis.reading.name)
        names = np.array([axis.reading.name for axis in self.axes], object)
        _, self.owners, own = np.unique(names, return_inverse=True, return_counts=True)
        self.tested = comb(len(names), 2) - sum(comb(count, 2) for count in own.tolist())

    @cached
    def layout(self) -> Layout:
        """The rows as the screen counts them."""
        axes = sorted(self.axes, key=lambda axis: axis.reading.name)
        classes = self.target.coded(for_target(SCREENS[0]))
        return lay_out(classes, self.row_weights, (axis.coded(GRIDS[-1]) for axis in axes))

    def run(self, leaders: int, least_merit: float = -np.inf) -> list[Judged]:
        """So many leaders of each screen: the sure ones first, and then by score."""
        if not self.tested or self.target.states(for_target(SCREENS[0])) < 2:
            return []
        pairs = [
            (self.axes[a], self.axes[b]) for a, b in sorted(self._screen(leaders, least_merit))
        ]
        work = columns_work(len(self.target.rows.array) // 8, len(pairs))
        found = progress_map("Judging pairs", lambda pair: self.judge(*pair), pairs, work)
        order = best_first([one.row.score for one in found], [one.row[:2] for one in found])
        best: dict[tuple[str, str], Judged] = {}
        for one in sorted((found[at] for at in order), key=lambda one: one.row.verdict == NOISE):
            best.setdefault(one.row[:2], one)
        return list(best.values())

    def _states(self, grid: Grid) -> np.ndarray:
        return np.array([axis.states(grid) for axis in self.axes], np.int64)

    def _screen(self, top: int, least_merit: float) -> set[tuple[int, int]]:
        def leaders(grid: Grid, states: np.ndarray) -> set[tuple[int, int]]:
            pairs, merits = leading_pairs(
                lambda at: self.axes[at].coded(grid), states, self.owners, self.layout, top
            )
            return set(map(tuple, pairs[merits >= least_merit].tolist()))

        if self.tested <= top and least_merit == -np.inf:
            every = combinations(range(len(self.axes)), 2)
            return {(a, b) for a, b in every if self.owners[a] != self.owners[b]}
        coarse, fine = map(self._states, SCREENS)
        found = leaders(SCREENS[0], coarse)
        if (fine > coarse).any() and self.layout.work(fine)[-1] <= FINER_WORK:
            found |= leaders(SCREENS[1], fine)
        return found

    def judge(self, first: Axis, second: Axis, design_effect: float = 1.0) -> Judged:
        """One pair, on the grid that shows most. So many rows count as one."""
        both = crossed(first.codes, second.codes)
        x, y, totals, _ = count_cells(both, self.target.codes, self.row_weights)
        totals, alpha = totals / design_effect, self.alpha
        tried: dict[tuple[int, int, int], tuple[Grid, Any]] = {}

        def on(grid: Grid, finer: Grid) -> tuple[float, ...]:
            sides = first.sides(grid, finer), second.sides(grid, finer)
            classes = self.target.groups(for_target(grid))
            return interaction(x, y, totals, *sides, classes, self.values)

        finer = GRIDS[0]
        for grid in GRIDS:
            shape = first.states(grid), second.states(grid), self.target.states(for_target(grid))
            if shape not in tried and (not tried or ROWS_A_CELL * prod(shape) <= self.rows):
                tried[shape] = grid, on(grid, grid)
            finer = grid if ROWS_AN_EFFECT * (shape[0] + shape[1]) <= self.rows else finer
        for shape, (grid, figures) in tried.items():
            if figures[-1] * self.tested < 1 and grid < finer:  # others need no closer look
                tried[shape] = grid, on(grid, finer)
        p_values = {shape: own[-1] * len(tried) * self.tested for shape, (_, own) in tried.items()}
        p_value = min(*p_values.values(), 1.0)
        shape = max(
            (shape for shape in tried if p_values[shape] <= alpha or p_value > alpha),
            key=lambda shape: tried[shape][1][0] - CHARGE * tried[shape][1][4],
        )
        grid, figures = tried[shape]
        score, together, first_alone, second_alone = (nats / log(2) for nats in figures[:4])
        row = PairScore(
            first.reading.name,
            second.reading.name,
            score,
            together,
            first_alone,
            second_alone,
            f"{first.describe(grid)} × {second.describe(grid)}",
            p_value,
            INFORMATIVE if p_value <= alpha else NOISE,
        )
        return Judged(row, (first, second), grid)


def _values(survey: Survey, target: Axis) -> np.ndarray:
    """The mean of a quantity in each of its cells, from −1 to 1; or none, for classes."""
    reading, profile = target.reading, survey.target_profile
    if not reading.ordered or reading.coder.levels <= 2 or profile is None:
        return np.empty(0)
    line = profile.line
    masses = line.cells.margin(0, line.cells.mass)
    numbers = as_floats(line.values)
    finite = numbers[np.isfinite(numbers)]
    numbers = numbers.clip(finite.min(), finite.max()) / 2
    numbers -= numbers[masses.cumsum().searchsorted(masses.sum() / 2)]
    sums = np.append(0, masses * (numbers / (np.abs(numbers).max() or 1))).cumsum()
    sizes = np.bincount(target.cell_of_state, reading.masses)
    below = np.interp(np.append(0, sizes).cumsum(), np.append(0, masses).cumsum(), sums)
    return np.diff(below) / np.where(sizes > 0, sizes, 1)
