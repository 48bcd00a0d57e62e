"""One score and one p-value for a pair of columns given others, whichever job asks."""

from collections.abc import Collection, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from surebits._kernels.coding.quantiles import FEW_VALUES
from surebits.counting.cells import Cells, count_cells
from surebits.counting.strata import Strata, count_within
from surebits.counting.weights import RowWeights
from surebits.schema.coders import Bins, Categories
from surebits.schema.fields import Field, Reading
from surebits.stats.conditional import BIT, STATES_WEIGHT, Pooled, Rung, combined_p_value
from surebits.stats.conditions import Conditions, Residuals
from surebits.stats.dependence import judge_pairs, one_by_one, readings_of
from surebits.stats.design import Design, Persistence, design_effects
from surebits.stats.information import assess
from surebits.stats.related import DEGREE, INDICATORS, RelatedRows, Side, discounted
from surebits.stats.significance import FALSE_ALARMS, p_value, permutation_p_value
from surebits.stats.variables import Variables
from surebits.support.messages import listed
from surebits.support.progress import progress
from surebits.support.threads import columns_work, thread_map
from surebits.table.table import Table

MISFIT = (
    "Rows with like values of the given numbers still resemble each other, so the fit has missed "
    "part of a common cause, and that alone may be the link"
)


class Conditional(NamedTuple):
    """What ``x`` adds about ``y``, in bits a row."""

    raw: float
    chance: float
    score: float
    p_value: float
    beyond: float  # the score under the correction for chance
    error: float
    sign: float
    most: float  # about what a copy of y would score
    words: str  # how a quantity was read, if not by its states
    doubtful: bool  # whether the fit missed a common cause


class Given:
    """Tests on one table, which share the work on the conditions and on ``y``.

    ``readings`` are all that will be asked about. With a ``design``, related rows count for less.
    """

    def __init__(
        self, table: Table, readings: Collection[Reading], design: Design | None = None
    ) -> None:
        self.table, self.design, self._variables = table, design, Variables(table, readings)
        self.conditions = lru_cache(2)(self._conditions)
        self.target = lru_cache(2)(self._residuals)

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
        few = all(
            r.coder.levels <= FEW_VALUES and not isinstance(r.coder, Bins)
            for r in given
            if r.ordered
        )
        conditions = self.conditions(given, few and not pool)
        if self.design:
            conditions = self._discounted(x, y, given, conditions, few and not pool)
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
            sides = partial(self._residuals, x, conditions), partial(self.target, y, conditions)
            work = 10 * len(conditions.leaves.order)
            column, target = thread_map(lambda side: side(), sides, work)
            pooled = Pooled(conditions.leaves, column, target)
            rungs, most = [*rungs, *pooled.rungs()], target.entropy
            doubtful = pooled.misfit()
            if permutations is not None and conditions.loose:
                drawn = pooled.permutation_p_value(permutations, seed)
        rungs = rungs or [Rung(1.0, 1.0, 0.0, 0.0, 0.0, 0)]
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
        figures = raw, chance, raw - chance, p, best.raw - best.chance, error, best.sign, most
        return Conditional._make(
            (*map(float, figures), best.words, bool(doubtful and p <= FALSE_ALARMS))
        )

    def _discounted(
        self, x: Reading, y: Reading, given: tuple[Reading, ...], plain: Conditions, exactly: bool
    ) -> Conditions:
        """The conditions when each row counts for 1 / the design effect of what they leave.

        Leaves that hold only related rows would centre their likeness away, so it is measured in
        leaves that are as much wider as the columns' own design effect.
        """
        design = self.design
        assert design is not None

        def allowing_for(*sides: Persistence) -> Conditions:
            effects = design_effects(*sides)
            weights = discounted(self.table.row_weights, len(design.counts), effects)
            return self._conditions(given, exactly, weights) if np.max(effects) > 1 else plain

        wide = allowing_for(*(Side(design, self._variables(reading)) for reading in (x, y)))
        places, left = wide.leaves.order.argsort(), (self._residuals(x, wide), self.target(y, wide))
        terms = (side.terms[: min(side.count(DEGREE), INDICATORS), places] for side in left)
        return allowing_for(*(Persistence(design, own) for own in terms))

    def _conditions(
        self, given: tuple[Reading, ...], exactly: bool, weights: RowWeights | None = None
    ) -> Conditions:
        weights = weights or self.table.row_weights
        variables = [
            self._variables(r, isinstance(r.coder, Bins) or _climbs(r), weights) for r in given
        ]
        return Conditions(variables, weights, exactly)

    def _residuals(self, reading: Reading, conditions: Conditions) -> Residuals:
        variable = self._variables(reading, _climbs(reading), conditions.row_weights)
        return conditions.leaves.residuals(variable)


def _climbs(reading: Reading) -> bool:
    """Whether it is a quantity that is read by its rank, and not just by its states."""
    reading = reading.finer or reading
    by_value = isinstance(reading.coder, Bins | Categories)
    return by_value and reading.groups is not None and reading.coder.levels > 2


def description(reading: Reading, words: str) -> str:
    """How a column was read, given the words of a test."""
    return words if words and _climbs(reading) else reading.coder.description


def gap_notes(given: Sequence[Field]) -> list[str]:
    """A warning of given quantities that are missing in some rows."""
    names = [
        f.name
        for f in given
        if f.order and isinstance(f.order.coder, Bins) and f.order.coder.has_missing
    ]
    return [f"Where {listed(names)} is missing, only that fact is held fixed."] * bool(names)


def _pointwise_variance(cells: Cells, strata: Strata) -> float:
    """The variance, in bits², of the information in one row."""
    mass, starts = cells.mass, strata.bounds[:, 2]
    totals = np.add.reduceat(mass, starts[:-1]).repeat(np.diff(starts))
    bits = np.log2(mass * totals / cells.margin(0, mass)[cells.x] / cells.margin(1, mass)[cells.y])
    return float(np.average((bits - np.average(bits, weights=mass)) ** 2, weights=mass))


def judge_given(
    table: Table,
    columns: Sequence[Field],
    target: Field,
    given: Sequence[Field],
    correction: str,
    related: RelatedRows | None = None,
    permutations: int | None = None,
    seed: int = 0,
) -> list[tuple[Conditional, Reading, Reading]]:
    """Each column against the target, and the readings of both. The table has all of the fields'.

    The pair is read as it is when nothing is given. A condition is also held as codes, or by a
    unit of the calendar, if that tells clearly more about either of the two.
    """
    fields, count = [*columns, target, *given], len(columns)
    rivalled = [at for at, f in enumerate(fields) if at > count and f.order and f.alternatives]
    pairs = [(at, count) for at in range(count)]
    pairs += [(at, other) for at in rivalled for other in range(count + 1)]

    def crosstab(*pair: Reading) -> Cells:
        return count_cells(table[pair[0]], table[pair[1]], table.row_weights)

    readings = readings_of(fields, raw_identifiers=True)
    found = judge_pairs(
        fields,
        np.array(pairs),
        one_by_one(readings, crosstab),
        "chance",
        True,
        related.revise if related else None,
    )
    winners = found.used[count:, 0].reshape(-1, count + 1)
    held = [field.order or field.classes for field in given]
    tests = Given(table, [*readings, *held], related.design if related else None)
    alike: dict[tuple[Reading, ...], list[int]] = {}
    for at in range(count):
        also = [readings[n] for n in np.unique(winners[:, [at, count]]) if n >= len(fields)]
        alike.setdefault((*held, *also), []).append(at)
    results = {}
    with progress("Testing", count) as advance:

        def judge(task: tuple[int, tuple[Reading, ...]]) -> None:
            at, fixed = task
            x, y = found.reading(at, 0), found.reading(at, 1)
            test = tests.test(x, y, fixed, correction, permutations=permutations, seed=seed)
            results[at] = test, x, y
            advance(1)

        for fixed, (first, *others) in alike.items():
            judge((first, fixed))  # which does the work that the others share
            work = columns_work(len(table[readings[0]].array), 50 * len(others))
            thread_map(judge, [(at, fixed) for at in others], work)
    return [results[at] for at in range(count)]
