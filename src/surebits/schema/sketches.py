"""Bounded stand-ins for the tally of a column with too many values.

Both end the same however the rows are ordered, batched or shared among workers.
"""

from typing import NamedTuple

import numpy as np

from surebits.counting.weights import RowWeights
from surebits.io.hashed import digests
from surebits.schema.binning import Grid
from surebits.schema.encoding import Encoded, places_in, unite
from surebits.schema.tally import Tally, add_up, combine, is_due, tally
from surebits.schema.values import Values, as_floats, pick

SAMPLED_VALUES = 2**18
# A value with this share of the rows is counted exactly, whatever its hash.
COMMON_SHARE = 2**-12


class Histogram:
    """Numbers counted by the buckets of a grid. Its tallies' values are the buckets' least."""

    def __init__(self, grid: Grid | None = None) -> None:
        self.grid = grid or Grid()
        self.pile: list[Tally] = []

    def add_rows(self, numbers: np.ndarray, classes: Encoded, row_weights: RowWeights) -> Encoded:
        """Count a batch of floats, and give their buckets."""
        self.grid.widen(numbers, lambda: row_weights.counts(len(numbers)))
        self._push(tally(buckets := Encoded(*self.grid.assign(numbers)), classes, row_weights))
        return buckets

    def add(self, exact: Tally) -> None:
        """Count the rows of an exact tally."""
        numbers = as_floats(exact.values) if len(exact.values) else np.empty(0)
        self.grid.widen(numbers, exact.value_rows)
        self._push(self._rebucket([exact._replace(values=numbers)]))

    def merge(self, other: "Histogram") -> None:
        """Count another histogram's rows."""
        self.grid.merge(other.grid)
        for part in other.pile:
            self._push(part)

    def total(self) -> Tally:
        """All rows so far, on the grid as it now stands."""
        if len(self.pile) > 1:
            self.pile = [self._rebucket(self.pile)]
        return self.pile[0]

    def retry(self) -> "Histogram | None":
        """An empty histogram for a second pass, if this one is too coarse somewhere."""
        total = self.total()
        finer = self.grid.finer(total.values, total.value_rows())
        return Histogram(finer) if finer else None

    def _push(self, part: Tally) -> None:
        self.pile.append(part)
        if is_due(self.pile):
            self.total()

    def _rebucket(self, parts: list[Tally]) -> Tally:
        buckets, leasts = self.grid.assign(np.concatenate([part.values for part in parts]))
        ends = np.cumsum([len(part.values) for part in parts[:-1]], dtype=np.int64)
        return add_up(parts, leasts, np.split(buckets.array, ends))


class Sampled(NamedTuple):
    """What is known of a column whose values were sampled."""

    common: Tally  # the common values and the missing rows, exactly
    others: Tally  # all other rows, exactly, in one state
    sample: Tally  # one in ``one_in`` of the other values, each with all of its rows
    one_in: int


class HashSample:
    """The values whose hash starts with enough zero bits, and the common ones.

    Common values may have been dropped before they were known to be common. So the first pass
    only finds suspects, and a second pass, where there are any, counts them.
    """

    def __init__(self, zeros: int = 0, spared: Values | None = None) -> None:
        self.zeros = zeros
        self.spared = spared
        self.pile: list[Tally] = []
        self.dropped: list[Tally] = []
        self.rows = 0.0
        # Each suspect's rows beyond a quarter of the common share, summed over batches. A common
        # value's sum is at least three quarters of that share, less the little that pruning takes.
        self.suspects: list[tuple[Values, np.ndarray]] = []

    def add(self, exact: Tally) -> None:
        """Count the rows of an exact tally."""
        rows = float(exact.cells.rows.sum())
        self.rows += rows
        if self.spared is None:
            excess = exact.value_rows() - rows * COMMON_SHARE / 4
            found = np.flatnonzero(excess > 0)
            self._suspect([(pick(exact.values, found), excess[found])])
        self._push(exact)

    def merge(self, other: "HashSample") -> None:
        """Count another sample's rows."""
        self.zeros = max(self.zeros, other.zeros)
        self.rows += other.rows
        self.dropped += other.dropped
        self._suspect(other.suspects)
        for part in other.pile:
            self._push(part)

    def retry(self) -> "HashSample | None":
        """An empty sample for a second pass, if a common value may have been dropped."""
        if not self.suspects:
            return None
        values, excess = self._sum_suspects()
        likely = np.flatnonzero(excess >= self.rows * COMMON_SHARE / 2)
        return HashSample(self.zeros, pick(values, likely)) if len(likely) else None

    def total(self) -> Sampled:
        """All rows so far."""
        kept = self._collapse()
        common = kept.value_rows() >= self.rows * COMMON_SHARE
        return Sampled(
            kept.only(common, missing=True),
            combine([*self.dropped, kept.only(~common, missing=False).pooled()]),
            kept.only(~common & self._drawn(_digests(kept.values)), missing=False),
            1 << self.zeros,
        )

    def _drawn(self, hashes: np.ndarray) -> np.ndarray:
        return hashes <= np.uint64(2**64 - 1 >> self.zeros)

    def _push(self, part: Tally) -> None:
        self.pile.append(self._thin(part))
        if is_due(self.pile):
            self._collapse()

    def _collapse(self) -> Tally:
        self.pile = [self._thin(combine(self.pile))]
        return self.pile[0]

    def _thin(self, part: Tally) -> Tally:
        hashes = _digests(part.values)
        while np.count_nonzero(kept := self._drawn(hashes)) > SAMPLED_VALUES:
            self.zeros += 1
        if self.spared is not None:
            kept |= places_in(self.spared, part.values) >= 0
        if kept.all():
            return part
        self.dropped = [combine([*self.dropped, part.only(~kept, missing=False).pooled()])]
        return part.only(kept, missing=True)

    def _suspect(self, more: list[tuple[Values, np.ndarray]]) -> None:
        self.suspects += [found for found in more if len(found[1])]
        if sum(len(excess) for _, excess in self.suspects) > 2 * SAMPLED_VALUES:
            # Misra and Gries: lowering all by the k-th largest takes at most rows / k from any.
            values, excess = self._sum_suspects()
            if len(excess) > SAMPLED_VALUES:
                excess -= np.partition(excess, -SAMPLED_VALUES)[-SAMPLED_VALUES]
            left = np.flatnonzero(excess > 0)
            self.suspects = [(pick(values, left), excess[left])]

    def _sum_suspects(self) -> tuple[Values, np.ndarray]:
        values, places = unite([values for values, _ in self.suspects])
        excess = np.concatenate([excess for _, excess in self.suspects])
        return values, np.bincount(np.concatenate(places), excess, len(values)).astype(np.float64)


def _digests(values: Values) -> np.ndarray:
    """Numbers are hashed as floats, which some batches may hold them as."""
    return digests(as_floats(values) if isinstance(values, np.ndarray) else values)
