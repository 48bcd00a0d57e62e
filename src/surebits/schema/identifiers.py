"""What an identifier is, for every job."""

import re

import numpy as np

from surebits.schema.summary import Profile

UNIQUE_SHARE = 0.9  # an identifier has so many values for each row
RUN_SPAN = 2  # numbers run without gaps if they lie within so many steps for each of them

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#")
_NUMBERING = re.compile(r"#|idx|index|key|no|nr|num|number|row|rowid|serial|uid")


def is_identifier(name: str, profile: Profile, rows: float) -> bool:
    """Whether nearly every row has its own value, and that is text or the number of the row.

    Whole numbers number the rows if they are called an ID; or if they run without gaps, and
    either start at 0 or 1 or are named as a numbering, which may go in larger steps.
    """
    if profile.kind == "text" or profile.categorical:
        return profile.distinct >= max(UNIQUE_SHARE * rows, 3)
    if not _are_unique(profile, rows):
        return False
    words = [word.lower() for word in _WORD.findall(name)]
    if "id" in words:
        return True
    if words and _NUMBERING.fullmatch(words[-1]):
        step = int(np.gcd.reduce(np.diff(profile.exact.values[1:-1]))) if profile.exact else 1
        return _run(profile, max(step, 1)) is not None
    found = _run(profile)
    return found is not None and 0 <= found[0] <= 1 + (found[1] - found[0]) / 20


def runs_without_gaps(profile: Profile, rows: float) -> bool:
    """Whether whole numbers are nearly consecutive, with one row each, as years may be."""
    return _are_unique(profile, rows) and _run(profile) is not None


def _are_unique(profile: Profile, rows: float) -> bool:
    """Up to half of the rows may have no number."""
    if profile.kind != "whole" or profile.categorical or profile.distinct < max(rows / 2, 3):
        return False
    return bool(profile.distinct >= UNIQUE_SHARE * profile.line.value_rows().sum())


def _run(profile: Profile, step: int = 1) -> tuple[float, float] | None:
    """Where a run starts and ends. The extremes are left out, as a total may stand among them."""
    below = np.cumsum(profile.line.value_rows())
    low, high = profile.line.values[below.searchsorted(below[-1] * np.array([0.01, 0.99]))].tolist()
    return (low, high) if high - low < RUN_SPAN * profile.distinct * step else None
