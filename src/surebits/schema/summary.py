"""All that is counted of one column: an exact tally while it is small enough, then sketches."""

from typing import NamedTuple

import numpy as np

from surebits._kernels.coding.quantiles import all_whole
from surebits._kernels.compiler import readonly
from surebits.counting.weights import RowWeights
from surebits.io.columns import Column, plain_values, with_gaps_inline
from surebits.schema.encoding import Encoded, TooManyValuesError, encode
from surebits.schema.sketches import HashSample, Histogram, Sampled
from surebits.schema.tally import Tally, combine, is_due, tally, tally_whole_numbers
from surebits.schema.values import joint_kind, kind_of, on_line, widest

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


class Summary:
    """A running count of one column by class, which merges in any order."""

    def __init__(self, name: str, categorical: bool) -> None:
        self.name, self.categorical = name, categorical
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
        column = with_gaps_inline(column)
        self.rows += row_weights.total(len(column))
        plain = (
            row_weights.plain and isinstance(column, np.ndarray) and column.dtype.char in _INTEGERS
        )
        if plain and (found := tally_whole_numbers(column, classes)):
            self._add_tally(found[0])
            codes = found[1]
            return Encoded(codes, np.arange(codes.size) + codes.base) if keep_codes else None
        if self.exact is not None or self.sample is not None:
            kind = None if self.categorical else _only_binned(column)
            try:
                encoded = encode(column, EXACT_NUMBERS if kind else np.inf)
            except TooManyValuesError:
                self._meet({str(kind)})
                self._overflow()
            else:
                self._add_tally(tally(encoded, classes, row_weights))
                return encoded
        assert self.histogram is not None
        self.histogram.add_rows(_numbers(column), classes, row_weights)
        return None

    def merge(self, other: "Summary") -> None:
        """Count another summary's rows."""
        self.rows += other.rows
        self._meet(other.kinds)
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
        empty = Summary(self.name, self.categorical)
        if self.exact is None:
            empty._meet(self.kinds)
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
        )

    def _meet(self, kinds: set[str]) -> None:
        self.kinds |= kinds
        self.kind = joint_kind(self.kinds, f"Column {self.name!r}")

    def _may_be_categories(self) -> bool:
        return self.categorical or self.kind in ("text", "whole")

    def _add_tally(self, part: Tally) -> None:
        if (kind := kind_of(part.values)) == "number":  # a dictionary's fractions may go unused
            part = part._replace(values=widest(part.values))
            kind = kind_of(part.values)
        if len(part.values):
            self._meet({kind})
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
        return size > EXACT_NUMBERS and (size > EXACT_STATES or not self._may_be_categories())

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


def _only_binned(column: Column) -> str | None:
    """The kind of a plain array of dates or of fractions, which need not be coded past a limit."""
    if not isinstance(column, np.ndarray) or (kind := kind_of(column)) in ("whole", "truth"):
        return None
    return None if kind == "number" and all_whole(readonly(column)) else kind


def _numbers(column: Column) -> np.ndarray:
    data, present = plain_values(column)
    return on_line(data) if present is None else np.where(present, on_line(data), np.nan)
