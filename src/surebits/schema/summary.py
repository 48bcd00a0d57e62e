"""All that is counted of one column: an exact tally while it is small enough, then sketches."""

from typing import NamedTuple

import numpy as np

from surebits._kernels.coding.quantiles import all_whole
from surebits._kernels.compiler import readonly
from surebits.counting.weights import RowWeights
from surebits.io.columns import Column, holds_text, plain_values, with_gaps_inline
from surebits.schema.calendar import UNITS, calendar_states, holds_dates
from surebits.schema.encoding import Encoded, TooManyValuesError, encode
from surebits.schema.sketches import HashSample, Histogram, Sampled
from surebits.schema.tally import Tally, combine, is_due, tally, tally_whole_numbers
from surebits.schema.values import finest, floats_of, joint_kind, kind_of, widest
from surebits.support.messages import quoted

EXACT_STATES = 2**20  # for what may be categories: text and whole numbers
EXACT_NUMBERS = 2**16  # for what can only be binned: other numbers and dates

_INTEGERS = "bhilqBHI"  # the types that fit in int64


class Profile(NamedTuple):
    """A finished summary. It has ``exact``, or else ``buckets``, ``sampled`` or both."""

    kind: str
    categorical: bool  # as the user declared
    exact: Tally | None
    buckets: Tally | None
    sampled: Sampled | None
    dtype: np.dtype | None  # of the values, unless they are text
    calendar: dict[str, Tally]  # of the states of each unit, if they are dates

    @property
    def line(self) -> Tally:
        """The values of numbers or dates in order, or their buckets."""
        line = self.exact or self.buckets
        assert line is not None
        return line

    @property
    def distinct(self) -> int:
        """How many values there are: an estimate if they were sampled, a floor if bucketed."""
        if self.exact:
            return len(self.exact.values)
        if not self.sampled:
            return EXACT_NUMBERS + 1
        common, _, sample, one_in = self.sampled
        return len(common.values) + len(sample.values) * one_in


class Summary:
    """A running count of one column by class, which merges in any order."""

    def __init__(self, name: str, categorical: bool, unlimited: bool = False) -> None:
        self.name, self.categorical = name, categorical
        self.unlimited = unlimited  # whether categories stay exact however many there are
        self.dtype: np.dtype | None = None
        self.calendar: dict[str, Summary] = {}
        self.rows = 0.0
        self.kinds: set[str] = set()
        self.kind = "text"  # what the values so far are
        self.exact: list[Tally] | None = []
        self.histogram: Histogram | None = None
        self.sample: HashSample | None = None

    @property
    def unsummed(self) -> int:
        """Roughly how many cells are still to be added up."""
        if self.exact is None:
            return EXACT_NUMBERS
        return sum(len(part.cells.x) for part in self.exact[1:])

    def add(
        self, column: Column, classes: Encoded, row_weights: RowWeights, *, keep_codes: bool = True
    ) -> Encoded | None:
        """Count a batch by classes that are numbered from 0, and return its codes if it can."""
        if holds_dates(column) and not self.categorical:
            for unit, states in zip(UNITS, calendar_states(column), strict=True):
                self._unit(unit).add(states, classes, row_weights, keep_codes=False)
        column = with_gaps_inline(column)
        if isinstance(column, np.ndarray) and column.dtype.kind in "Mm":
            self._meet(set(), column.dtype)
        self.rows += row_weights.total(len(column))
        plain = (
            row_weights.plain and isinstance(column, np.ndarray) and column.dtype.char in _INTEGERS
        )
        if plain and (found := tally_whole_numbers(column, classes)):
            self._add_tally(found[0])
            codes = found[1]
            return Encoded(codes, np.arange(codes.size) + codes.base) if keep_codes else None
        if self.exact is not None or self.sample is not None:
            kind = (
                only_binned(column)
                if isinstance(column, np.ndarray) and not self.categorical
                else None
            )
            try:
                encoded = encode(column, EXACT_NUMBERS if kind else np.inf)
            except TooManyValuesError:
                self._meet({str(kind)})
                self._overflow()
            else:
                self._add_tally(tally(encoded, classes, row_weights))
                return encoded
        assert self.histogram is not None
        buckets = self.histogram.add_rows(floats_of(column), classes, row_weights)
        return buckets if self.kind == "number" else None  # their bins never split a bucket

    def merge(self, other: "Summary") -> None:
        """Count another summary's rows."""
        self.rows += other.rows
        self._meet(other.kinds, other.dtype)
        for unit, summary in other.calendar.items():
            self._unit(unit).merge(summary)
        if other.exact is not None:
            for part in other.exact:
                self._add_tally(part)
            return
        self._overflow()
        if self.histogram and other.histogram:
            self.histogram.merge(other.histogram)
        if self.sample and other.sample:
            self.sample.merge(other.sample)

    def retry(self) -> "Summary | None":
        """An empty summary for a second pass, if the first has shown that one is needed."""
        self._collapse()
        histogram = self.histogram and self.histogram.retry()
        sample = self.sample and self.sample.retry()
        if not histogram and not sample:
            return None
        again = self.fresh()
        again.histogram, again.sample = histogram or again.histogram, sample or again.sample
        return again

    def fresh(self) -> "Summary":
        """An empty summary that goes straight to the sketches, if this one has come to them."""
        empty = Summary(self.name, self.categorical, self.unlimited)
        if self.exact is None:
            empty._meet(self.kinds, self.dtype)
            empty.exact = None
            empty.histogram = self.histogram and Histogram(self.histogram.grid.fresh())
            empty.sample = self.sample and HashSample(self.sample.zeros, self.sample.spared)
        return empty

    def profile(self) -> Profile:
        """The counts, once at least one batch is in."""
        self._collapse()
        return Profile(
            self.kind,
            self.categorical,
            self.exact[0] if self.exact else None,
            self.histogram.total() if self.histogram else None,
            self.sample.total() if self.sample else None,
            self.dtype,
            {unit: summary.profile().line for unit, summary in self.calendar.items()},
        )

    def _meet(self, kinds: set[str], dtype: np.dtype | None = None) -> None:
        self.kinds |= kinds
        self.kind = joint_kind(self.kinds, f"Column {quoted(self.name)}")
        if dtype is not None and dtype != self.dtype:
            self.dtype = dtype if self.dtype is None else finest(self.dtype, dtype)

    def _unit(self, unit: str) -> "Summary":
        return self.calendar.setdefault(unit, Summary(unit, categorical=True))

    def _may_be_categories(self) -> bool:
        return self.categorical or self.kind in ("text", "whole")

    def _add_tally(self, part: Tally) -> None:
        if (kind := kind_of(part.values)) == "number":  # a dictionary's fractions may go unused
            part = part._replace(values=widest(part.values))
            kind = kind_of(part.values)
        if len(part.values):
            self._meet({kind}, getattr(part.values, "dtype", None))
        if self.exact is None:
            self._overflow()
            for sketch in (self.histogram, self.sample):
                if sketch:
                    sketch.add(part)
            return
        self.exact.append(part)
        if self._too_many(part):
            self._overflow()
        elif len(self.exact) > 1 and is_due(self.exact):
            self._collapse()

    def _too_many(self, part: Tally) -> bool:
        size = len(part.values)
        if not self._may_be_categories():
            return size > EXACT_NUMBERS
        return size > EXACT_STATES and not self.unlimited

    def _collapse(self) -> None:
        if self.exact:
            self.exact = [combine(self.exact)]
            if self._too_many(self.exact[0]):
                self._overflow()

    def _overflow(self) -> None:
        """Move to the sketches that suit the column's kind as it now stands."""
        if self.exact is not None:
            pile, self.exact = self.exact, None
            self.histogram = None if self.categorical or self.kind == "text" else Histogram()
            self.sample = HashSample() if self._may_be_categories() else None
            for part in pile:
                self._add_tally(part)
        if not self._may_be_categories():
            self.sample = None


def only_binned(column: Column) -> str | None:
    """The kind of a column of dates or of fractions, which need not be coded past a limit."""
    if holds_text(column):
        return None
    kind = kind_of(data := plain_values(with_gaps_inline(column))[0])
    whole = kind == "number" and all_whole(readonly(data.astype(np.float64, copy=False)))
    return None if whole or kind in ("whole", "truth") else kind
