"""The one place that says how a column may be read."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from surebits._kernels.coding.quantiles import FEW_VALUES, equal_count_starts, fine_starts
from surebits.counting.cells import Cells, merge_runs, regroup
from surebits.io.columns import holds_text
from surebits.io.overrides import as_dates
from surebits.schema.binning import BinCount, bin_count
from surebits.schema.calendar import UNITS, Calendar
from surebits.schema.coders import Bins, Categories
from surebits.schema.fields import Field, Reading
from surebits.schema.identifiers import UNIQUE_SHARE, is_identifier
from surebits.schema.summary import Profile
from surebits.schema.tally import Tally, add_up
from surebits.schema.values import from_floats, labels_of, pick

ALWAYS_STATES = 10  # so few values are never merged unasked, however few the rows
ROWS_A_STATE = 5  # nor are FEW_VALUES that have so many rows each on average, or all repeat
PLACEHOLDER_SHARE = 0.001  # in an identifier, a value this common is a placeholder such as "none"
ONE_OFF_SHARE = 0.05  # of the rows must have one-off values for pooling them to matter

_YEAR = re.compile(r"\d{4}[-/]\d\d?[-/]")


def classify(
    name: str, profile: Profile, rows: float, bins: BinCount, *, numeric: bool, identify: bool
) -> Field:
    """``numeric`` says that it is a quantity; ``identify``, that it may be an identifier."""
    kind, distinct = profile.kind, profile.distinct
    codes = profile.categorical or kind == "text"
    identifier = identify and not numeric and is_identifier(name, profile, rows)
    order = None if codes else _order(name, profile, rows, bins, numeric)
    found = Field(name, kind, distinct, order, identifier=identifier)
    if profile.calendar and bins == "auto" and not (numeric or codes):
        return replace(found, calendar=_calendar(name, profile.calendar))
    if not (codes or identifier or (bins == "auto" and not numeric and _may_be_codes(profile))):
        return found
    values = _values(name, profile)
    if distinct == 2 and not profile.sampled:  # two values have an order, which gives a sign
        values = replace(values.in_order(), ordered=True)
    pooled = sample = None
    if profile.sampled:
        drawn = profile.sampled.sample
        pooled = values if identifier else None
        sample = Reading(
            name, Categories(drawn.values, values.coder.has_missing, True), drawn.cells
        )
    elif profile.exact and (identifier or (codes and identify)):
        sizes = values.sizes[0, :distinct]
        rare = sizes < max(PLACEHOLDER_SHARE * rows, ROWS_A_STATE) if identifier else sizes <= 1
        if identifier or np.count_nonzero(rare) > max(ONE_OFF_SHARE * rows, 1):
            pooled = _pooled(name, profile.exact, rare)
    return Field(name, kind, distinct, order, values, pooled, sample, (), identifier)


def spells_dates(profile: Profile) -> bool:
    """Whether a frame or a typed file left dates as text, and more than would serve as states."""
    if profile.kind != "text" or profile.categorical or not profile.exact:
        return False
    values = profile.exact.values
    if len(values) <= FEW_VALUES or sum(map(bool, map(_YEAR.match, labels_of(values[:8])))) < 4:
        return False
    return not holds_text(as_dates(pa.chunked_array([values])))


def equal_bins(name: str, profile: Profile, bins: BinCount) -> Reading:
    """Numbers or dates in bins of equal count."""
    counts = profile.line.value_rows()
    return _cut(name, profile, equal_count_starts(counts, bin_count(counts, bins)), False)


def _order(name: str, profile: Profile, rows: float, bins: BinCount, numeric: bool) -> Reading:
    """A few values stay apart. Others are cut finely, for the ladder, unless bins are asked for."""
    distinct, auto = profile.distinct, bins == "auto"
    few = distinct <= ALWAYS_STATES or (
        distinct <= FEW_VALUES
        and (rows >= ROWS_A_STATE * distinct or profile.line.value_rows().min() > 1)
    )
    if profile.kind == "truth" or (few and not numeric and (auto or profile.kind == "whole")):
        values, _, cells = profile.line
        groups = np.arange(cells.shape[0], dtype=np.int32) if auto else None
        return Reading(name, Categories(values, profile.line.has_missing), cells, True, groups)
    if not auto:
        return equal_bins(name, profile, bins)
    counts = profile.line.value_rows()
    return _cut(
        name, profile, fine_starts(counts, distinct if few else bin_count(counts, bins)), True
    )


def _cut(name: str, profile: Profile, starts: np.ndarray, ladder: bool) -> Reading:
    """Bins that start at the ordered values, or buckets, marked; plain ones at those marked 2."""
    line, firsts = profile.line, starts.nonzero()[0]
    edges = line.values[firsts[1:]]
    if not profile.exact and profile.kind != "number" and profile.dtype is not None:
        edges = from_floats(edges, profile.dtype)
    coder = Bins(edges, line.has_missing)
    cells = merge_runs(line.cells, starts, coder.states)
    if ladder:
        return ladder_reading(name, coder, cells, starts[firsts])
    return Reading(name, coder, cells, True)


def ladder_reading(name: str, coder: Bins, cells: Cells, marks: np.ndarray) -> Reading:
    """Fine bins, of which those marked 2 start a plain one."""
    plain = np.zeros(coder.states, np.int32)
    plain[1:], plain[1 : len(marks)] = 1, marks[1:] == 2
    return Reading(name, coder, cells, True, plain.cumsum(out=plain))


def _may_be_codes(profile: Profile) -> bool:
    """Whether there are more whole numbers than their order keeps apart, and they repeat."""
    if profile.kind != "whole" or profile.distinct <= FEW_VALUES:
        return False
    return bool(profile.distinct < UNIQUE_SHARE * profile.line.value_rows().sum())


def _values(name: str, profile: Profile) -> Reading:
    """A state for each value; where values were sampled, for each common one."""
    if exact := profile.exact:
        return Reading(name, Categories(exact.values, exact.has_missing), exact.cells)
    assert profile.sampled is not None
    common, others, _, _ = profile.sampled
    states = np.arange(len(common.values) + 1, dtype=np.int32)
    total = add_up([common, others._replace(values=states[:1])], states, [states[:-1], states[-1:]])
    return Reading(name, Categories(common.values, common.has_missing, pooled=True), total.cells)


def _pooled(name: str, exact: Tally, rare: np.ndarray) -> Reading:
    """The rare values in one state, and the others as they are."""
    kept = np.flatnonzero(~rare)
    coder = Categories(pick(exact.values, kept), exact.has_missing, pooled=True)
    groups = np.full(len(rare) + 1, len(kept), np.int32)
    groups[kept], groups[-1] = np.arange(len(kept)), len(kept) + 1
    return Reading(name, coder, regroup(exact.cells, groups, coder.states))


def _calendar(name: str, units: Mapping[str, Tally]) -> tuple[Reading, ...]:
    """The units of the calendar in which the dates differ."""
    found = []
    for unit, (states, _, cells) in units.items():
        coder = Calendar(unit, bool(len(UNITS[unit]) in states))
        if len(states) - coder.has_missing > 1:
            cells = regroup(cells, states, coder.states)
            found.append(Reading(name, coder, cells, True, np.arange(coder.states, dtype=np.int32)))
    return tuple(found)
