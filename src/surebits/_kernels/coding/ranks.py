"""A few order statistics of many numbers, without sorting them all."""

import numpy as np

from surebits._kernels.compiler import kernel

BUCKETS = 4096


@kernel
def near_ranks(values: np.ndarray, low: float, scale: float, ranks: np.ndarray) -> np.ndarray:
    """Some values, among which are those of these rising ranks. NaN has no rank.

    Each rank is replaced by its place among those, once they are sorted. Any ``low`` and positive
    ``scale`` will do; few are given if ``(value − low) · scale`` mostly lies within the `BUCKETS`.
    """
    buckets, sizes = np.empty(len(values), np.uint16), np.zeros(BUCKETS + 1, np.int64)
    for i in range(len(values)):
        place = min(max((values[i] - low) * scale, 0.0), BUCKETS - 1.0)
        buckets[i] = np.int32(place if values[i] == values[i] else BUCKETS)
    for bucket in buckets:
        sizes[bucket] += 1
    wanted, at, below, taken = np.zeros(BUCKETS + 1, np.bool_), 0, 0, 0
    for bucket in range(BUCKETS):
        while at < len(ranks) and ranks[at] < below + sizes[bucket]:
            wanted[bucket] = True
            ranks[at] += taken - below
            at += 1
        below += sizes[bucket]
        taken += sizes[bucket] * wanted[bucket]
    found, taken = np.empty(taken + 1), 0
    for i in range(len(values)):
        found[taken] = values[i]
        taken += wanted[buckets[i]]
    return found[:taken]
