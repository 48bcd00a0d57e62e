"""Choose the one way in which each column is read as a node."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from surebits._kernels.stats.information import P_VALUE, SCORE
from surebits.matrix.judging import judge_among
from surebits.network.tables import CODES
from surebits.schema.calendar import Calendar
from surebits.schema.classifier import ONE_OFF_SHARE
from surebits.schema.fields import Field, Reading
from surebits.stats.dependence import SURE
from surebits.support.messages import listed, quoted
from surebits.table.scan import Survey


def node_readings(
    survey: Survey, names: Sequence[str], read_as: Mapping[str, str] | None
) -> list[Reading]:
    """The states of these columns. Those in `read_as` are codes, or a unit of the calendar.

    If that is not known, it is found from what each reading tells of the other columns.
    """
    fields = [_for_new_rows(survey.fields[name]) for name in names]
    read_as = _chosen(survey, fields) if read_as is None else read_as
    return [_unordered(f).get(read_as.get(f.name, ""), f.plain).in_order() for f in fields]


def unusual(survey: Survey, readings: Sequence[Reading]) -> dict[str, str]:
    """The `read_as` that gives these readings."""
    return {r.name: _way(r) for r in readings if survey.fields[r.name].order and not r.ordered}


def reading_notes(read_as: Mapping[str, str]) -> list[str]:
    """Which columns were not read by their order."""
    codes = [name for name, way in read_as.items() if way == CODES]
    return [f"The whole numbers in {listed(codes)} were read as codes."] * bool(codes) + [
        f"The dates in {quoted(name)} were read by their {way}."
        for name, way in read_as.items()
        if way != CODES
    ]


def _way(reading: Reading) -> str:
    return reading.coder.unit if isinstance(reading.coder, Calendar) else CODES


def _for_new_rows(field: Field) -> Field:
    """Whole numbers are no codes if new rows would bring new ones.

    The share of the rows whose value occurs once is the chance of that (Good 1953).
    """
    if not (field.order and field.values):
        return field
    rows = field.values.sizes[0]
    fresh = np.count_nonzero(rows <= 1) > ONE_OFF_SHARE * rows.sum()
    return replace(field, values=None, sample=None) if fresh or field.sample else field


def _unordered(field: Field) -> dict[str, Reading]:
    """The readings that may take the place of a column's order."""
    others = field.alternatives if field.order else ()
    return {_way(reading): replace(reading, ordered=False, groups=None) for reading in others}


def _chosen(survey: Survey, fields: Sequence[Field]) -> dict[str, str]:
    """Each pair of columns is judged as in a ranking, and sure links count for the readings used.

    Codes hold all that an order does, so one link is enough. A date takes what tells most in all.
    """
    undecided = np.array([bool(field.order and field.alternatives) for field in fields])
    if len(fields) < 2 or not undecided.any():
        return {}
    pairs = np.argwhere(np.triu(undecided | undecided[:, None], 1))
    found = judge_among(replace(survey, encoded=dict(survey.encoded)), fields, pairs, "chance")
    sure, readings = found.findings[:, P_VALUE] <= SURE / len(fields), found.ladders.readings
    bits = np.bincount(found.used[sure].ravel(), found.findings[sure, SCORE].repeat(2))
    told = dict(zip(readings, bits.round(9).tolist(), strict=False))
    chosen = {}
    for field in (field for field in fields if field.order and field.alternatives):
        best = max(field.alternatives, key=lambda reading: told.get(reading, 0))
        if told.get(best, 0) > (told.get(field.main, 0) if field.calendar else 0):
            chosen[field.name] = _way(best)
    return chosen
