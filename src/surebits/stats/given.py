"""One score and one p-value for a pair of columns given others, whichever job asks."""

from collections.abc import Collection, Sequence
from functools import lru_cache, partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from surebits._kernels.coding.quantiles import FEW_VALUES
from surebits.counting.cells import Cells
from surebits.counting.codes import Codes, joint_codes
from surebits.counting.strata import Strata, count_within
from surebits.counting.weights import RowWeights
from surebits.schema.coders import Bins, Categories
from surebits.schema.fields import Reading
from surebits.stats.conditional import BIT, STATES_WEIGHT, Pooled, Rung, combined_p_value
from surebits.stats.conditions import Conditions
from surebits.stats.design import Clusters, Design, Effects, Persistence, design_effects
from surebits.stats.drift import drifts
from surebits.stats.information import assess
from surebits.stats.leaves import Residuals
from surebits.stats.related import DEGREE, INDICATORS, RelatedRows, Side, discounted, with_changes
from surebits.stats.significance import FALSE_ALARMS, p_value, permutation_p_value
from surebits.stats.terms import Variable
from surebits.stats.variables import Variables
from surebits.support.threads import thread_map
from surebits.table.table import Table, schema_of

# What a fit within blocks may miss, as a part of the spread that it finds. It is set so that a wave
# of the sum of three series, which is the worst of the shapes tried, raises no alarm.
MISSED = 0.7
# A fit to ranks that leaves less of both columns' variance than the first share is checked on other
# scales, and none is trusted below the second. Set on shapes like benchmarks/conditions.py's CLOSE.
CLOSE_FIT, TOO_CLOSE = 0.15, 1e-4
WORTH_CHECKING = 0.2  # a greater p-value stands


class Conditional(NamedTuple):
    """What ``x`` adds about ``y``, in bits a row."""

    raw: float
    chance: float
    score: float
    p_value: float
    beyond: float  # the score under the correction for chance
    merit: float  # that, less a charge for luck
    error: float
    sign: float
    most: float  # about what a copy of y would score
    words: str  # how a quantity was read, if not by its states
    doubtful: bool  # whether the fit may have missed a common cause


class Given:
    """Tests on one table, which share the work on the conditions and on ``y``.

    ``readings`` are all that will be asked about. With a ``design``, related rows count for less.
    """

    def __init__(
        self, table: Table, readings: Collection[Reading], design: Design | None = None
    ) -> None:
        self.table, self.design, self._variables = table, design, Variables(table, readings)
        self.conditions = lru_cache(2)(self._conditions)
        self._within = lru_cache(1)(
            lambda given: self._conditions(given, False, blocks=design.blocks if design else None)
        )
        self.target = lru_cache(4)(self._residuals)

    def on_cells(self, readings: Collection[Reading]) -> "Given":
        """Tests on the cells of these readings' table, with bins as values and rows unrelated."""
        table = self.table
        cell = joint_codes([table[reading] for reading in readings]).array.astype(np.intp)
        layers = [None] if table.row_weights.layers is None else table.row_weights.layers
        some_row = np.full(cell.max() + 1, -1)
        some_row[cell] = np.arange(len(cell))
        sums = np.array([np.bincount(cell, layer)[some_row >= 0] for layer in layers], float)
        rows = some_row[some_row >= 0]
        codes = {r.name: [table[r]._replace(array=table[r].array[rows])] for r in readings}
        places = {r.name: np.append(np.arange(r.coder.levels), np.nan) for r in readings}

        def columns(names: Sequence[str]) -> list[np.ndarray]:
            return [places[name][codes[name][0].array] for name in names]

        cells = Table(
            schema_of(readings), RowWeights(sums), table.roles, codes.__getitem__, columns
        )
        return Given(cells, readings)

    def test(
        self,
        x: Reading,
        y: Reading,
        given: tuple[Reading, ...],
        correction: str = "chance",
        *,
        pool: bool = False,
        permutations: int | None = None,
        seed: int = 0,
    ) -> Conditional:
        """Columns with no ladder, given few-valued ones, have only their tables unless ``pool``."""
        pool = pool or _climbs(x) or _climbs(y)
        exactly = not pool and all(
            r.coder.levels <= FEW_VALUES and not isinstance(r.coder, Bins)
            for r in given
            if r.ordered
        )

        def judge(effects: Effects) -> Conditional:
            conditions = self._discounted(given, exactly, effects)
            return self._judge(x, y, conditions, correction, pool, permutations, seed)

        if not self.design or np.max(effects := self._effects(x, y, given, exactly)) == 1:
            return judge(1.0)
        found, changes = judge(effects), partial(self._test_changes, x, y, given)
        p, milder = with_changes(found.p_value, changes, self.design.counts, effects)
        return (found if milder is None else judge(milder))._replace(p_value=float(p))

    def _judge(
        self,
        x: Reading,
        y: Reading,
        conditions: Conditions,
        correction: str,
        pool: bool,
        permutations: int | None,
        seed: int,
    ) -> Conditional:
        rungs, doubtful, drawn, most = [], False, None, 0.0
        if not conditions.loose:
            codes = self.table[x], self.table[y], conditions.cells
            cells, strata = count_within(*codes, conditions.row_weights)
            within = assess(cells, "chance", strata)
            p, most = p_value(cells, within, strata), within.y_entropy
            rungs = [Rung(STATES_WEIGHT, p, within.raw, within.chance, within.spread, 0)]
            if permutations is not None:
                drawn = permutation_p_value(cells, strata, permutations, seed)
        if conditions.loose or pool:
            pooled = self._pooled(x, y, conditions)
            if pooled.unexplained < CLOSE_FIT and pooled.p_value < WORTH_CHECKING:
                others = (self._pooled(x, y, other) for other in conditions.rescaled)
                closer = [fit for fit in others if fit.unexplained <= pooled.unexplained]
                pooled = max([pooled, *closer], key=attrgetter("p_value"))
            rungs, most = [*rungs, *pooled.rungs], pooled.y.entropy
            doubtful = pooled.unexplained < TOO_CLOSE or pooled.misfit()
            if permutations is not None and conditions.loose:
                drawn = pooled.permutation_p_value(permutations, seed)
        rungs = rungs or [Rung(1.0, 1.0, 0.0, 0.0, 0.0, 0, "trend")]
        best, p = max(rungs, key=lambda rung: rung.merit), drawn or combined_p_value(rungs)
        raw, chance = best.raw, best.chance
        variance = -np.expm1(-2 * BIT * max(raw, 0)) / BIT**2
        if not conditions.loose:
            variance = variance if best.dof else _pointwise_variance(cells, strata)
            if correction != "chance":
                raw, chance = assess(cells, correction, strata, test=False)[:2]
        elif correction != "chance":  # for smooth terms, NML is BIC to the first order
            rows = max(conditions.rows, 1)
            chance = (correction != "none") * best.dof * np.log2(rows) / 2 / rows
        error = np.sqrt(max(variance / conditions.rows - best.spread**2, best.spread**2))
        figures = (
            raw,
            chance,
            raw - chance,
            p,
            best.raw - best.chance,
            best.merit,
            error,
            best.sign,
            most,
        )
        return Conditional._make(
            (*map(float, figures), best.words, bool(doubtful and p <= FALSE_ALARMS))
        )

    def _pooled(self, x: Reading, y: Reading, conditions: Conditions) -> Pooled:
        sides = partial(self._residuals, x, conditions), partial(self.target, y, conditions)
        work = 10 * len(conditions.leaves.order)
        column, target = thread_map(lambda side: side(), sides, work)
        if drifts(conditions.leaves, column, target):
            return self._pooled(x, y, conditions.narrower)
        return Pooled(conditions.leaves, column, target)

    def _effects(
        self, x: Reading, y: Reading, given: tuple[Reading, ...], exactly: bool
    ) -> Effects:
        """The design effect of what the conditions leave.

        Leaves that hold only related rows would centre their likeness away, so it is measured in
        leaves that are as much wider as the columns' own design effect.
        """
        assert self.design is not None
        own = design_effects(*(Side(self.design, self._variables(r)) for r in (x, y)))
        return design_effects(*self._left(x, y, self._discounted(given, exactly, own), DEGREE))

    def _test_changes(self, x: Reading, y: Reading, given: tuple[Reading, ...]) -> float | None:
        """The p-value with a group, or a short stretch of time, held fixed too.

        Such small cells do not make up for what the fit misses, as leaves do. So a correlation
        counts only beyond what that could give.
        """
        assert self.design is not None
        within = self._within(given)
        fitted = [within.leaves.fitted_ratio(self._variable(r, within), INDICATORS) for r in (x, y)]
        slack = np.minimum(MISSED * np.sqrt(fitted), 1).prod()
        return RelatedRows(self.table, self.design, ()).test_products(
            *self._left(x, y, within, 1), self.design.blocks, (x.ordered, y.ordered), slack
        )

    def _left(
        self, x: Reading, y: Reading, conditions: Conditions, degree: int
    ) -> tuple[Persistence, Persistence]:
        """The leading terms of both columns' residuals, in the table's order."""
        assert self.design is not None
        places = np.empty_like(order := conditions.leaves.order)
        places[order] = np.arange(len(order))
        a, b = (
            Persistence(self.design, side.terms[: min(side.count(degree), INDICATORS), places])
            for side in (self._residuals(x, conditions), self.target(y, conditions))
        )
        return a, b

    def _discounted(self, given: tuple[Reading, ...], exactly: bool, by: Effects) -> Conditions:
        """The conditions when each row counts for 1 / its effect."""
        if np.max(by) == 1:
            return self.conditions(given, exactly)
        rows = len(self.table[given[0]].array)
        return self._conditions(given, exactly, discounted(self.table.row_weights, rows, by))

    def _conditions(
        self,
        given: tuple[Reading, ...],
        exactly: bool,
        weights: RowWeights | None = None,
        blocks: Clusters | None = None,
    ) -> Conditions:
        weights = weights or self.table.row_weights
        variables = thread_map(
            lambda r: self._variables(r, isinstance(r.coder, Bins) or _climbs(r), weights),
            given,
            len(given) * len(self.table[given[0]].array),
        )
        if blocks:
            codes = Codes(blocks.codes, len(blocks.sizes))
            variables.append(Variable.of_codes(codes, weights.effective(len(codes.array))))
        return Conditions(variables, weights, exactly)

    def _variable(self, reading: Reading, conditions: Conditions) -> Variable:
        return self._variables(reading, _climbs(reading), conditions.row_weights)

    def _residuals(self, reading: Reading, conditions: Conditions) -> Residuals:
        return conditions.leaves.residuals(self._variable(reading, conditions))


def _climbs(reading: Reading) -> bool:
    """Whether it is a quantity that is read by its rank, and not just by its states."""
    reading = reading.finer or reading
    by_value = isinstance(reading.coder, Bins | Categories)
    return by_value and reading.groups is not None and reading.coder.levels > 2


def description(reading: Reading, words: str) -> str:
    """How a column was read, given the words of a test."""
    return words if words and _climbs(reading) else reading.coder.description


def _pointwise_variance(cells: Cells, strata: Strata) -> float:
    """The variance, in bits², of the information in one row."""
    mass, starts = cells.mass, strata.bounds[:, 2]
    totals = np.add.reduceat(mass, starts[:-1]).repeat(np.diff(starts))
    bits = np.log2(mass * totals / cells.margin(0, mass)[cells.x] / cells.margin(1, mass)[cells.y])
    return float(np.average((bits - np.average(bits, weights=mass)) ** 2, weights=mass))
