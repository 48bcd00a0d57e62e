"""What each of some columns adds to the given ones, in whichever reading tells the most."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from surebits.schema.coders import Bins
from surebits.schema.fields import Field, Reading
from surebits.stats.dependence import (
    ALTERNATIVES_WEIGHT,
    CLEARLY_MORE,
    SURE,
    judge_pairs,
    one_by_one,
    readings_of,
)
from surebits.stats.design import Design, Effects
from surebits.stats.given import Conditional, Given
from surebits.stats.related import RelatedRows, discounted
from surebits.support.messages import listed
from surebits.support.progress import progress
from surebits.support.threads import columns_work, one_blas_thread, thread_map
from surebits.table.table import Table

MISFIT = (
    "The fit to the given numbers leaves like rows alike, or leaves almost nothing, so what it "
    "missed of a common cause may be all of the link"
)


class Addition(NamedTuple):
    """One column's test, and the readings that it was of."""

    test: Conditional
    x: Reading
    y: Reading
    given: tuple[Reading, ...]


class Additions:
    """Columns against a target. The table has all of the fields' readings.

    The target is read as it is when nothing is given. A condition is also held as codes, or by a
    unit of the calendar, if that tells clearly more about either column.
    """

    @one_blas_thread
    def __init__(
        self,
        table: Table,
        columns: Sequence[Field],
        target: Field,
        given: Sequence[Field],
        correction: str,
        design: Design | None = None,
        permutations: int | None = None,
        seed: int = 0,
    ) -> None:
        fields, count, raw = [*columns, target, *given], len(columns), correction != "chance"
        rivalled = [at for at, f in enumerate(fields) if at > count and f.order and f.alternatives]
        pairs = [(at, count) for at in range(count)]
        pairs += [(at, other) for at in rivalled for other in range(count + 1)]
        readings = readings_of(fields, raw)
        revise = RelatedRows(table, design, readings).revise if design else None
        counter = one_by_one(readings, table.crosstab)
        alone = judge_pairs(fields, np.array(pairs), counter, "chance", raw, revise)
        winners = alone.used[count:, 0].reshape(-1, count + 1)
        self._table, self._given = table, given
        self._held = held = tuple(field.order or field.classes for field in given)
        self._readings, self._rows = [*readings, *held], len(table[held[0]].array)
        self._tests = tests = Given(table, self._readings, design)
        alike: dict[tuple[Reading, ...], list[int]] = {}
        for at in range(count):
            also = [readings[n] for n in np.unique(winners[:, [at, count]]) if n >= len(fields)]
            alike.setdefault((*held, *also), []).append(at)
        self.found: dict[str, Addition] = {}

        def judge(task: tuple[int, tuple[Reading, ...]]) -> None:
            at, fixed = task
            field, x, y = columns[at], alone.reading(at, 0), alone.reading(at, 1)
            test = tests.test(x, y, fixed, correction, permutations=permutations, seed=seed)
            # What the conditions explain can hide which reading tells the most.
            own = () if field.identifier or permutations else (field.main, *field.alternatives)
            others = [reading.plain for reading in own if reading.plain is not x]
            rivals = [Addition(tests.test(r, y, fixed, correction), r, y, fixed) for r in others]
            self.found[field.name] = _best(Addition(test, x, y, fixed), rivals)
            advance(1)

        with progress("Testing", count) as advance:
            for fixed, (first, *rest) in alike.items():
                judge((first, fixed))  # which does the work that the others share
                work = columns_work(self._rows, 50 * len(rest))
                thread_map(judge, [(at, fixed) for at in rest], work)

    def notes(self) -> list[str]:
        """Where the conditions hold less fixed than they seem to, or leave little to compare."""
        orders = [field.order for field in self._given if field.order]
        gaps = [r.name for r in orders if isinstance(r.coder, Bins) and r.coder.has_missing]
        notes = [f"Where {listed(gaps)} is missing, only that fact is held fixed."] * bool(gaps)
        counts = self._table.row_weights.counts(self._rows)
        cells = np.bincount(self._tests.conditions(self._held, False).cells.array, counts)
        if (lone := np.count_nonzero(cells == 1) / counts.sum()) > 0.5:
            notes.append(
                f"{lone:.0%} of the rows share their given values with no other, so they show "
                "nothing. Give fewer columns, or ones with fewer values."
            )
        return notes

    def p_value_in_order(self, name: str) -> float:
        """A column's p-value if the rows' order is taken as time."""
        return self._in_order.test(*self.found[name][1:]).p_value

    def p_value_discounted(self, name: str, effects: Effects) -> float:
        """A column's p-value if each row counts for 1 / its effect."""
        weights = discounted(self._table.row_weights, self._rows, effects)
        tests = Given(replace(self._table, row_weights=weights), self._readings)
        return tests.test(*self.found[name][1:]).p_value

    @cached_property
    def _in_order(self) -> Given:
        design = Design.of(None, np.arange(self._rows), self._table.row_weights.counts(self._rows))
        return Given(self._table, self._readings, design)


def _best(first: Addition, rivals: Sequence[Addition]) -> Addition:
    """As for a pair alone, another reading wins only where it is sure and tells clearly more."""
    needed = first.test.merit + CLEARLY_MORE * max(first.test.beyond, 0)
    sure = [r for r in rivals if r.test.p_value <= SURE and r.test.merit > needed]
    if not sure:
        return first
    best = max(sure, key=lambda rival: rival.test.merit)
    own, other = (max(one.test.p_value, 1e-300) for one in (first, best))
    p_value = 1 / (1 / own + ALTERNATIVES_WEIGHT / len(rivals) / other)
    return best._replace(test=best.test._replace(p_value=p_value))
