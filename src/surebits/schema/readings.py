"""The label-blind ways to read a column as states, and the rules that say which apply."""

from typing import NamedTuple

import numpy as np

from surebits.counting.cells import Cells, regroup
from surebits.schema.binning import BinCount, equal_count_bins
from surebits.schema.coders import Bins, Categories
from surebits.schema.encoding import places_in
from surebits.schema.summary import EXACT_NUMBERS, EXACT_STATES, Profile
from surebits.schema.tally import Tally, add_up
from surebits.schema.values import off_line, pick

ALWAYS_CODES = 10  # so few whole numbers are codes however few the rows
MAX_CODES = 32
MAX_CLASSES = 4096
ROWS_PER_CODE = 5

IDENTIFIER_SHARE = 0.9  # of the rows have a value of their own
IDENTIFIER_SPAN = 2  # whole numbers lie within so many steps for each of them
PLACEHOLDER_SHARE = 0.001  # in an identifier, a value this common is a placeholder such as "none"


class Reading(NamedTuple):
    """A coder, and the column's cells in its states."""

    coder: Categories | Bins
    cells: Cells


def distinct_values(profile: Profile) -> int:
    """How many values there are: an estimate if they were sampled, a floor if only bucketed."""
    if profile.exact:
        return len(profile.exact.values)
    if not profile.sampled:
        return EXACT_NUMBERS + 1
    common, _, sample, one_in = profile.sampled
    return len(common.values) + len(sample.values) * one_in


def is_identifier(profile: Profile, rows: float) -> bool:
    """Whether nearly every row has its own value, as text or as near-consecutive whole numbers."""
    distinct = distinct_values(profile)
    if distinct < max(rows / 2, 3):
        return False
    if profile.kind == "text" or profile.categorical:
        return distinct >= IDENTIFIER_SHARE * rows
    line = profile.exact or profile.buckets
    if profile.kind != "whole" or line is None:
        return False
    counts = line.value_rows()
    if distinct < IDENTIFIER_SHARE * counts.sum():  # a row number may have gaps
        return False
    # The ends are left out, since a total or a sentinel may stand among row numbers.
    low, high = np.cumsum(counts).searchsorted(counts.sum() * np.array([0.01, 0.99]))
    inner = line.values[low : high + 1]
    step = int(np.gcd.reduce(np.diff(inner))) if profile.exact else 1
    return int(inner[-1]) - int(inner[0]) < IDENTIFIER_SPAN * distinct * step


def are_codes(profile: Profile, rows: float, bins: BinCount) -> bool:
    """Whether the values are names of states, as against quantities.

    Numbers and dates are codes when there are at most 32 and they repeat, five rows to a value
    on average. Up to ten whole numbers always are. Asking for some number of bins overrides
    this for all but whole numbers.
    """
    if profile.categorical or profile.kind in ("text", "truth"):
        return True
    distinct = distinct_values(profile)
    repeat = distinct <= min(MAX_CODES, rows / ROWS_PER_CODE)
    if profile.kind == "whole":
        return repeat or distinct <= ALWAYS_CODES
    return repeat and bins == "auto"


def may_be_classes(profile: Profile, rows: float) -> bool:
    """Whether a target's numbers could be classes, which bins would merge.

    A quantity has one-off values in its tails. Classes have none, or are numbered from 0 or 1.
    """
    distinct = distinct_values(profile)
    most = MAX_CLASSES if profile.kind == "whole" else MAX_CODES
    if not profile.exact or distinct > min(most, rows / 2):
        return False
    values = profile.exact.values
    numbered = profile.kind == "whole" and values[0] in (0, 1) and values[-1] <= 1.05 * distinct
    return bool(numbered or profile.exact.value_rows().min() > 1)


def plain_reading(profile: Profile, rows: float, bins: BinCount) -> Reading:
    """The one reading for a job that has no target to compare readings by."""
    return as_categories(profile) if are_codes(profile, rows, bins) else binned(profile, bins)


def target_reading(profile: Profile, rows: float, bins: BinCount) -> Reading:
    """As the plain reading, but what may be classes is binned only if bins are asked for."""
    if not (are_codes(profile, rows, bins) or (bins == "auto" and may_be_classes(profile, rows))):
        return binned(profile, bins)
    if not profile.exact:
        raise ValueError(f"The target has more than {EXACT_STATES:,} classes, which is the limit.")
    coder = Categories(profile.exact.values).in_order()
    places = places_in(coder.values, profile.exact.values)
    return Reading(coder, regroup(profile.exact.cells, places, coder.states))


def all_readings(profile: Profile, rows: float, bins: BinCount) -> list[Reading]:
    """Each sensible reading, the plain one first. Values that were sampled come pooled."""
    codes = are_codes(profile, rows, bins)
    found = [] if codes else [binned(profile, bins)]
    if not codes and profile.kind != "whole":
        return found
    categories = as_categories(profile)
    if not found or not profile.exact or found[0].coder.states < categories.coder.states:
        found.append(categories)
    if profile.exact and np.count_nonzero(rare := profile.exact.value_rows() <= 1) > 1:
        found.append(pooled(profile.exact, rare))
    return found


def placeholders(profile: Profile, rows: float) -> Reading:
    """All that an identifier can tell: whether it is filled in, or holds a placeholder."""
    if not profile.exact:
        return as_categories(profile)
    common = max(PLACEHOLDER_SHARE * rows, ROWS_PER_CODE)
    return pooled(profile.exact, profile.exact.value_rows() < common)


def as_categories(profile: Profile) -> Reading:
    """A state for each value; where values were sampled, for each common one."""
    if exact := profile.exact:
        return Reading(Categories(exact.values, exact.has_missing), exact.cells)
    assert profile.sampled is not None
    common, others, _, _ = profile.sampled
    size = len(common.values)
    states = np.arange(size + 1, dtype=np.int32)
    total = add_up([common, others._replace(values=states[:1])], states, [states[:-1], states[-1:]])
    return Reading(Categories(common.values, common.has_missing, pooled=True), total.cells)


def pooled(exact: Tally, rare: np.ndarray) -> Reading:
    """The rare values in one state, and the others as they are."""
    kept = np.flatnonzero(~rare)
    coder = Categories(pick(exact.values, kept), exact.has_missing, pooled=True)
    groups = np.full(len(rare) + 1, len(kept), np.int32)
    groups[kept], groups[-1] = np.arange(len(kept)), len(kept) + 1
    return Reading(coder, regroup(exact.cells, groups, coder.states))


def binned(profile: Profile, bins: BinCount) -> Reading:
    """Equal-count bins."""
    line = profile.exact or profile.buckets
    assert line is not None
    return cut(profile, equal_count_bins(line.value_rows(), bins))


def cut(profile: Profile, groups: np.ndarray) -> Reading:
    """The bins that put each of the ordered values, or buckets, in the given one."""
    line = profile.exact or profile.buckets
    assert line is not None
    edges = line.values[groups.searchsorted(np.arange(1, groups[-1] + 1, dtype=groups.dtype))]
    coder = Bins(edges if profile.exact else off_line(edges, profile.kind), line.has_missing)
    return Reading(coder, regroup(line.cells, np.append(groups, len(edges) + 1), coder.states))


def describe(coder: Categories | Bins) -> str:
    """How a column was read, in a few words."""
    if isinstance(coder, Bins):
        return f"{len(coder.edges) + 1} bins" if len(coder.edges) else "1 bin"
    return "rare values pooled" if coder.pooled else "categories"


def approximations(name: str, profile: Profile) -> list[str]:
    """What was not counted exactly in a column, in plain words."""
    if not profile.sampled:
        return []
    return [
        f"{name!r} has about {distinct_values(profile):,} values, more than the {EXACT_STATES:,} "
        f"that are held. Common ones were counted exactly, and the rest pooled or sampled by hash "
        f"(1 in {profile.sampled.one_in})."
    ]
