"""The table as forward selection sees it: distinct rows in an order of their own, and *views*.

A view is one way in which a column can enter the model. All views are screened on at most 256
states. Only the leaders are tested and fitted, and for that a number has its fine ranks.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse
from typing import NamedTuple

import numpy as np

from surebits.counting.codes import joint_codes, narrowest
from surebits.counting.sums import row_digests
from surebits.io.columns import Column
from surebits.schema.coders import Bins
from surebits.schema.fields import Reading
from surebits.stats.terms import FINE_RANKS, Variable
from surebits.support.lazy import cached
from surebits.support.threads import columns_work, thread_count, thread_map
from surebits.table.table import Table

DEGREE = 4  # of a number's polynomial
SCREENED_STATES = 256
ROWS_A_CELL = 20  # of the grid on which two numbers are taken together
READ_CELLS = 2**24  # of numbers that a file is asked for at once
TELLING_NUMBERS = 8  # whose fine ranks tell rows apart, where the bins of all columns may not


class View(NamedTuple):
    """One column in a reading, or two together as categories."""

    columns: tuple[int, ...]
    readings: tuple[Reading, ...]
    ordered: bool

    @property
    def is_binned(self) -> bool:
        """Whether its codes hide some of its order."""
        return self.ordered and isinstance(self.readings[0].coder, Bins)


@dataclass(frozen=True, eq=False)
class Terms:
    """A view's rows, and what its states stand for."""

    variable: Variable

    @cached
    def basis(self) -> np.ndarray:
        """float32[term, state]."""
        return self.variable.basis(DEGREE, SCREENED_STATES)

    def by_row(self, most: int | None = None) -> np.ndarray:
        """float32[term, row]."""
        return self.basis[:most].take(self.variable.states, axis=1)


class Views:
    """Rows that agree in everything are one, with a count. They go by the target, then by digest.

    So no order of rows changes a sum's rounding, or the fold that a row is held out in.
    """

    def __init__(
        self,
        table: Table,
        views: Sequence[View],
        target: View,
        related: Sequence[np.ndarray | None],
        in_memory: bool,
    ) -> None:
        self.views, self._table, self._in_memory = views, table, in_memory
        rows = len(table[target.readings[0]].array)
        self._all_masses = table.row_weights.effective(rows)
        self._ranked: dict[View, Variable] = {}
        self._terms: dict[int, Terms] = {}
        self._kept = np.arange(rows)
        self._unread = [view for view in (target, *views) if view.is_binned]
        self._rank(telling := self._unread[: TELLING_NUMBERS + 1])

        coarse = thread_map(self._coarse, views, columns_work(rows, len(views)))
        outcome = self._ranked[target] if target.is_binned else self._coarse(target)
        counts = table.row_weights.counts(rows)
        weights = table.row_weights.weights() if table.row_weights.sampled else None
        keys = [outcome, *map(self._ranked.__getitem__, telling), *coarse]
        extras = [None if weights is None else weights.astype(np.float32).view(np.int32), *related]
        digests = row_digests(
            [*(key.states for key in keys), *(x for x in extras if x is not None)], rows
        )
        bits = len(outcome.sizes).bit_length()
        digests = digests >> bits | outcome.states.astype(np.uint64) << 64 - bits
        _, self._kept, merged = np.unique(digests, return_index=True, return_inverse=True)
        self.counts = np.bincount(merged, counts)
        self.masses = np.bincount(merged, self._all_masses)
        self.related = [None if numbers is None else numbers[self._kept] for numbers in related]
        self._ranked = {view: self._of_kept(found) for view, found in self._ranked.items()}
        self.target = Terms(self._of_kept(outcome))

        self.codes = np.empty((len(views), len(self._kept)), np.uint8)
        self.screened: list[Terms] = [self.target] * len(views)

        def narrow(at: int) -> None:
            whole = coarse[at]
            variable = whole.commonest(SCREENED_STATES)
            self.codes[at] = variable.states.take(self._kept)
            self.screened[at] = Terms(Variable(self.codes[at], variable.sizes, variable.levels))
            if not views[at].is_binned:
                own = self.screened[at] if variable is whole else Terms(self._of_kept(whole))
                self._terms[at] = own

        thread_map(narrow, range(len(views)), columns_work(rows, len(views)))

    def terms(self, wanted: Sequence[int]) -> list[Terms]:
        """These views at their finest."""
        new = [at for at in wanted if at not in self._terms]
        self._rank([self.views[at] for at in new if self.views[at] not in self._ranked])
        self._terms |= {at: Terms(self._ranked[self.views[at]]) for at in new}
        return [self._terms[at] for at in wanted]

    def _of_kept(self, variable: Variable) -> Variable:
        return Variable(variable.states.take(self._kept), variable.sizes, variable.levels)

    def _coarse(self, view: View) -> Variable:
        if len(view.readings) == 1:
            return self._variable(view.readings[0], view.ordered)
        bins = 2 ** int(np.log2(self._all_masses.sum() / ROWS_A_CELL).clip(2, 6) / 2)
        sides = [
            side.coarsened(bins, even=True) if side.levels > 2 * bins else side
            for side in (self._variable(reading, reading.ordered) for reading in view.readings)
        ]
        joint = joint_codes([side.commonest(SCREENED_STATES).codes for side in sides])
        return _narrowed(Variable.of_codes(joint, self._all_masses))

    def _variable(self, reading: Reading, ordered: bool) -> Variable:
        codes, levels = self._table[reading], reading.coder.levels * ordered
        if self._table.row_weights.plain and reading.masses.all():
            return Variable(codes.array, reading.masses, levels)
        return _narrowed(Variable.of_codes(codes, self._all_masses, levels))

    def _rank(self, views: list[View]) -> None:
        """The next best numbers are taken along: to keep threads busy, or save reading a file."""
        if not views:
            return
        along = thread_count() if self._in_memory else READ_CELLS // len(self._all_masses)
        views = [*dict.fromkeys(views + self._unread[:along])][: max(along, len(views))]
        self._unread = list(filterfalse(set(views).__contains__, self._unread))

        def rank(column: Column) -> Variable:
            fine = Variable.of_numbers(column, self._all_masses).coarsened(FINE_RANKS)
            return self._of_kept(_narrowed(fine))

        columns = self._table.columns([view.readings[0].name for view in views])
        work = columns_work(len(self._all_masses), 10 * len(views))
        self._ranked |= dict(zip(views, thread_map(rank, columns, work), strict=True))


def _narrowed(variable: Variable) -> Variable:
    states = variable.states.astype(narrowest(len(variable.sizes)), copy=False)
    return Variable(states, variable.sizes, variable.levels)
