"""Notes on values that were counted as they stand, but that the user may not have meant so."""

from itertools import pairwise

import numpy as np

from surebits.io.typings import typings_note
from surebits.schema.summary import Profile
from surebits.schema.values import labels_of
from surebits.support.messages import quoted

HEAVY_SHARE, HEAVY_ROWS = 0.01, 5  # a value in fewer rows is an outlier, not a code
MAX_CODES = 3  # side by side, as in 97, 98 and 99
FAR_STEPS = 10  # times the widest step between the other values, tails aside


def oddity_notes(name: str, profile: Profile) -> list[str]:
    """A note on spellings that are kept apart, or on values that look like codes for a gap."""
    if profile.distinct < 2:
        return []
    if profile.kind == "text":
        return typings_note(name, profile.exact.values) if profile.exact else []
    line = profile.exact or profile.buckets
    if not line or profile.categorical or profile.kind not in ("whole", "number"):
        return []
    far, (x, _, (rows, *_), _) = [], line.cells
    present = rows[: x.searchsorted(np.int32(len(line.values)))]
    for step in (1, -1):
        if not _has_wide_step(line.values[::step][: MAX_CODES + 2].tolist()):
            continue
        if present[::step][: MAX_CODES * line.cells.shape[1]].sum() >= HEAVY_SHARE * present.sum():
            far += _far_values(line.values[::step], line.value_rows()[::step])
    if not far:
        return []
    shown = " and ".join(label for label, _ in far)
    return [
        f"Column {quoted(name)} has {shown} in {sum(share for _, share in far):.0%} of its values, "
        "far from the rest; if that means a gap, name it in missing (--missing)."
    ]


def _as_typed(codes: np.ndarray) -> np.ndarray:
    """Fractions that were stored in 32 bits, by their shortest digits."""
    if codes.dtype.kind != "f" or abs(codes).max() >= 2**24:
        return codes
    short = codes.astype(np.float32)
    return np.where(short == codes, short.astype(str).astype(np.float64), codes)


def _has_wide_step(ends: list[float]) -> bool:
    """A quick look at the outermost values, which most columns fail."""
    steps = [abs(b - a) for a, b in pairwise(ends)]
    return any(outer > 2 * inner for outer, inner in pairwise(steps))


@np.errstate(over="ignore")
def _far_values(values: np.ndarray, rows: np.ndarray) -> list[tuple[str, float]]:
    """The heavy ones of the first few values, and their shares, if a gulf lies behind those."""
    total = rows.sum()
    heavy = (rows[:MAX_CODES] >= max(HEAVY_SHARE * total, HEAVY_ROWS)) & (values[:MAX_CODES] != 0)
    for codes in range(min(MAX_CODES, len(values) - 2), 0, -1):
        if heavy[:codes].any() and np.isfinite(values[: codes + 2]).all():
            rest, below = values[codes:].astype(np.float64), rows[codes:].cumsum()
            low, first, third, high = below.searchsorted(
                below[-1] * np.array([0.05, 0.25, 0.75, 0.95])
            )
            middle = rest[low : high + 1] if high > low else rest
            if np.isfinite(middle).all():
                least = max(
                    FAR_STEPS * abs(np.diff(middle)).max(), abs(rest[third] - rest[first]) / 2
                )
                if abs(rest[0] - values[codes - 1]) >= least:
                    found = np.flatnonzero(heavy[:codes])
                    return list(
                        zip(labels_of(_as_typed(values[found])), rows[found] / total, strict=True)
                    )
    return []
