"""A column's entry in the schema: the ways in which it may be read."""

from dataclasses import dataclass

import numpy as np

from surebits.counting.cells import Cells, regroup
from surebits.schema.coders import Bins, Categories, Coder
from surebits.schema.values import kind_of, order_of, pick
from surebits.support.lazy import cached

MAX_CLASSES = 4096  # of whole numbers, that a target keeps apart unasked
FREE_TEXT_STATES = 32  # so many are never free text


@dataclass(frozen=True, eq=False)
class Reading:
    """One way to turn a column into states. None is chosen by looking at another column."""

    name: str
    coder: Coder
    counted: Cells  # of these states or of the finer ones
    ordered: bool = False  # whether the states, missing aside, are in order
    groups: np.ndarray | None = None  # each state's plain bin, if it is read by its ladder
    finer: "Reading | None" = None  # the reading whose groups these states are

    @cached
    def cells(self) -> Cells:
        """Its states, by whatever classes the column was counted by."""
        if self.finer is None or self.finer.groups is None:
            return self.counted
        return regroup(self.counted, self.finer.groups, self.coder.states)

    @cached
    def sizes(self) -> np.ndarray:
        """float64[layer, state]: the rows in each state, and with sampling weights Σw and Σw²."""
        return self.cells.sizes()

    @property
    def masses(self) -> np.ndarray:
        """The rows in each state, or their sampling weight."""
        return self.sizes[len(self.sizes) // 2]

    @cached
    def plain(self) -> "Reading":
        """The column in its usual bins, where this reading has finer ones."""
        coder, groups = self.coder, self.groups
        if groups is None or not isinstance(coder, Bins):
            return self
        wider = Bins(
            coder.edges[groups[1 : coder.levels] > groups[: coder.levels - 1]], coder.has_missing
        )
        return Reading(self.name, wider, self.counted, True, None, self)

    def in_order(self) -> "Reading":
        """The same states in order of value, which no order of rows can change."""
        coder = self.coder
        if not isinstance(coder, Categories) or kind_of(coder.values) != "text":
            return self
        order, lookup = order_of(coder.values), np.arange(coder.states)
        lookup[order] = np.arange(len(order))
        sorted_coder = Categories(pick(coder.values, order), coder.has_missing, coder.pooled)
        return Reading(
            self.name, sorted_coder, regroup(self.cells, lookup, coder.states), self.ordered
        )


@dataclass(frozen=True, eq=False)
class Field:
    """A column is read in its `main` way, unless one of the `alternatives` tells clearly more."""

    name: str
    kind: str  # of the values: text, truth, whole, number, date or duration
    distinct: int
    order: Reading | None = None  # by rank
    values: Reading | None = None  # as codes; if they were sampled, just the common ones
    pooled: Reading | None = None  # with one-off values, or all but placeholders, in one state
    sample: Reading | None = None  # a sample of the values that are not common, if too many
    calendar: tuple[Reading, ...] = ()
    identifier: bool = False

    @property
    def main(self) -> Reading:
        """All that an identifier can tell is whether it is filled in, or holds a placeholder."""
        main = self.pooled if self.identifier else self.order or self.values
        assert main is not None
        return main

    @property
    def whole(self) -> Reading:
        """As `main`, but an identifier with all its values, for its plain information."""
        return self.values if self.identifier and self.values else self.main

    @property
    def alternatives(self) -> tuple[Reading, ...]:
        """The other readings that are tried."""
        other = None if self.identifier else self.values if self.order else self.pooled
        return (other, *self.calendar) if other else self.calendar

    @property
    def readings(self) -> list[Reading]:
        """All that a job may ask for."""
        return [*filter(None, (self.order, self.values, self.pooled, self.sample)), *self.calendar]

    @property
    def plain(self) -> Reading:
        """One set of states, identifier or not: a quantity's usual bins, or else the values."""
        return self.order.plain if self.order else self.values or self.main

    @property
    def classes(self) -> Reading:
        """As `plain`, but whole numbers that repeat stay apart: for labels and conditions."""
        if self.values and self.distinct <= min(MAX_CLASSES, self.values.sizes[0].sum() / 2):
            return self.values
        return self.plain

    @property
    def is_free_text(self) -> bool:
        """Whether it is text whose values come less than twice each, on average."""
        rows = self.main.cells.rows.sum()
        return self.kind == "text" and self.distinct > max(rows / 2, FREE_TEXT_STATES)
