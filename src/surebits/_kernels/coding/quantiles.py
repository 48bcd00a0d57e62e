"""Equal-count cuts of values in order, and the bin that each number falls in."""

import numpy as np

from surebits._kernels.compiler import inline_step, inplace_kernel, kernel, routine, step

LOW, HIGH, OWED = range(3)  # of a stretch of values, and the bins that it is owed
FINE_BINS, FEW_VALUES = 24, 32
# The share of the rows beyond each cut of a tail, and the fewest rows that are worth one.
TAIL_CUTS = ((2.0**-14, 50), (2.0**-12, 50), *((2.0**-power, 3) for power in (10, 9, 8, 7, 6, 4)))


@kernel
def equal_count_starts(counts: np.ndarray, bins: int) -> np.ndarray:
    """Mark the values, in order and with these counts, that start one of at most ``bins`` bins."""
    starts, below = np.zeros(counts.size, np.uint8), np.empty(counts.size + 1)
    _mark_bins(below, _accumulate(counts, below), bins, starts, np.int64(1))
    return starts


@kernel
def fine_starts(counts: np.ndarray, bins: int) -> np.ndarray:
    """Mark with 2 the values that start one of ``bins`` bins, and with 1 those that split them.

    Bins are split into about FINE_BINS in all, or into their values if there are hardly more.
    The two ends are split further, ever closer to the extremes.
    """
    parts = len(counts) if len(counts) <= FEW_VALUES else -(-FINE_BINS // bins) * bins
    starts, below = np.zeros(counts.size, np.uint8), np.empty(counts.size + 1)
    heaviest, total = _accumulate(counts, below), below[-1]
    _mark_bins(below, heaviest, parts, starts, np.int64(1))
    for end in (0, 1):
        passed, beyond = 0, 0.0
        for share, least in TAIL_CUTS:
            while share * total >= least and passed < len(counts) - 1:
                count = counts[-1 - passed if end else passed]
                if beyond + count / 2 >= share * total:
                    starts[-passed if end else passed] = 1
                    break
                passed, beyond = passed + 1, beyond + count
    _mark_bins(below, heaviest, bins, starts, np.int64(2))
    return starts


@step
def _accumulate(counts: np.ndarray, below: np.ndarray) -> float:
    """Write the sum of the counts before each value, and give the most that one value adds."""
    below[0] = total = heaviest = 0.0
    for i in range(counts.size):
        below[i + 1] = more = total + counts[i]
        total, heaviest = more, max(heaviest, more - total)
    return heaviest


@routine
def _mark_bins(
    below: np.ndarray, heaviest: float, bins: int, starts: np.ndarray, mark: int
) -> None:
    """Cut each stretch into its bins, or into pieces that are owed bins in their turn."""
    bins = min(bins, starts.size)
    pieces, stretches = np.empty(2 * bins + 2, np.int64), np.empty((bins + 1, 3), np.int64)
    stretches[0, LOW], stretches[0, HIGH], stretches[0, OWED] = 0, starts.size, bins
    waiting = min(bins, 1)
    while waiting:
        waiting -= 1
        low, high, owed = (
            stretches[waiting, LOW],
            stretches[waiting, HIGH],
            stretches[waiting, OWED],
        )
        starts[low], found = mark, 1
        if high - low <= owed:
            for i in range(low, high):
                starts[i] = mark
            continue
        if owed > 1 and heaviest > (below[high] - below[low]) / owed:
            found = _split_at_heavy(below, low, high, owed, pieces)
        if found == 1:
            _cut_evenly(below, low, high, owed, starts, mark)
        else:
            _share_bins(below, pieces, owed, stretches[waiting : waiting + found])
            waiting += found


@step
def _split_at_heavy(below: np.ndarray, low: int, high: int, bins: int, pieces: np.ndarray) -> int:
    """Write the starts of each value heavier than a bin and of the stretches between them."""
    size = (below[high] - below[low]) / bins
    found, after_heavy = 0, True
    for i in range(low, high):
        heavy = below[i + 1] - below[i] > size
        if heavy or after_heavy:
            pieces[found] = i
            found += 1
        after_heavy = heavy
    pieces[found] = high
    while found > bins:  # too few bins to part them all: join the lightest two neighbours
        lightest, least = 0, np.inf
        for piece in range(1, found):
            mass = below[pieces[piece + 1]] - below[pieces[piece - 1]]
            if mass < least:
                lightest, least = piece, mass
        for piece in range(lightest, found):
            pieces[piece] = pieces[piece + 1]
        found -= 1
    return found


@step
def _share_bins(below: np.ndarray, pieces: np.ndarray, bins: int, stretches: np.ndarray) -> None:
    """Give each piece a bin, and each further bin to the piece whose bins are heaviest."""
    for piece in range(len(stretches)):
        stretches[piece, LOW], stretches[piece, HIGH] = pieces[piece], pieces[piece + 1]
        stretches[piece, OWED] = 1
    for _ in range(bins - len(stretches)):
        neediest, most = 0, -1.0
        for piece in range(len(stretches)):
            low, high, owed = pieces[piece], pieces[piece + 1], stretches[piece, OWED]
            if owed < high - low and (below[high] - below[low]) / owed > most:
                neediest, most = piece, (below[high] - below[low]) / owed
        stretches[neediest, OWED] += 1


@step
def _cut_evenly(
    below: np.ndarray, low: int, high: int, bins: int, starts: np.ndarray, mark: int
) -> None:
    """Cut at the gap between values that is nearest to each quantile."""
    for cut in range(1, bins):
        wanted = below[low] + (below[high] - below[low]) * cut / bins
        at = low + max(count_at_most(below[low:high], wanted) - 1, 0)
        starts[at + (at + 1 < high and below[at + 1] - wanted < wanted - below[at])] = mark


@inline_step
def count_at_most(edges: np.ndarray, value: float) -> int:
    """How many of at least one sorted edges do not exceed ``value``, without a branch."""
    low, size = 0, edges.size
    while size > 1:
        half = size >> 1
        low += half * (edges[np.uint64(low + half - 1)] <= value)
        size -= half
    return low + (edges[np.uint64(low)] <= value)


@kernel
def assign_bins(values: np.ndarray, edges: np.ndarray, codes: np.ndarray) -> None:
    """Each value's bin, from at least one edge; NaN gets the code after the last bin.

    A block of values takes each step of the bisection together, in vector registers.
    """
    lows = np.empty(512, np.uint64)
    for start in range(0, values.size, lows.size):
        block, out, size = values[start : start + lows.size], codes[start:], edges.size
        lows[:] = 0
        while size > 1:
            half = np.uint64(size >> 1)
            middles = edges[(size >> 1) - 1 :]
            for i in range(block.size):
                lows[i] += half * np.uint64(middles[lows[i]] <= block[i])
            size -= size >> 1
        for i in range(block.size):
            found = lows[i] + np.uint64(edges[lows[i]] <= block[i])
            out[i] = found if block[i] == block[i] else np.uint64(edges.size + 1)


@inplace_kernel
def all_whole(values: np.ndarray) -> bool:
    """Whether every float but NaN is a whole number, and small enough to be an exact one."""
    for value in values:
        if value == value and (abs(value) > 2.0**53 or value != np.floor(value)):
            return False
    return True
