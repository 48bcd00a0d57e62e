"""Equal-count cuts, and the grid that stands in for numbers with too many distinct values."""

from typing import NamedTuple

import numpy as np

from surebits._kernels.coding.hashing import mix
from surebits._kernels.compiler import inline_step, inplace_kernel, kernel, routine, step

OCTAVE_SHIFT = 52  # a float's sign and exponent lie above this bit
_u, _SIGN = np.uint64, np.uint64(1 << 63)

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


@kernel
def surely_more_values(words: np.ndarray, limit: int) -> bool:
    """Whether more than ``limit`` differ, as shown by their hashes alone. It may miss a few."""
    seen, found = np.zeros(2**14, np.uint64), 0
    for word in words:
        place = mix(word, _SIGN) >> np.uint64(44)
        line, bit = place >> np.uint64(6), np.uint64(1) << (place & np.uint64(63))
        found, seen[line] = found + (not seen[line] & bit), seen[line] | bit
    return found > limit


class Pages(NamedTuple):
    """Stretches of the number line, each with the least and greatest key seen in it."""

    borders: np.ndarray  # uint64, the key where each later page starts; none for one an octave
    lows: np.ndarray  # uint64, [page]
    highs: np.ndarray  # uint64, [page]


@inline_step
def _key(value: float) -> np.uint64:
    """A word that sorts as the float does. Adding 0 joins the two zeros."""
    bits = np.float64(value + 0.0).view(np.int64)
    return np.uint64(bits ^ (bits >> 63)) ^ (_SIGN & ~np.uint64(bits))


@kernel
def float_keys(values: np.ndarray) -> np.ndarray:
    """Whole numbers that sort as the floats do, with every NaN last."""
    keys = np.empty(values.size, np.int64)
    for i in range(values.size):
        keys[i] = np.int64(_key(values[i]) ^ _SIGN) if values[i] == values[i] else 2**63 - 1
    return keys


@inline_step
def _page(borders: np.ndarray, key: np.uint64) -> np.uint64:
    if borders.size:
        return np.uint64(count_at_most(borders, key))
    return key >> np.uint64(OCTAVE_SHIFT)


@kernel
def widen_pages(values: np.ndarray, pages: Pages) -> None:
    """Stretch each page's range over the values that fall in it."""
    borders, lows, highs = pages
    keys, places = np.empty(1024, np.uint64), np.empty(1024, np.uint64)
    for start in range(0, values.size, keys.size):
        block = values[start : start + keys.size]
        for i in range(block.size):
            keys[i] = _key(block[i])
            places[i] = keys[i] >> _u(OCTAVE_SHIFT)
        for i in range(block.size if borders.size else 0):
            places[i] = count_at_most(borders, keys[i])
        for i in range(block.size):
            key, page = keys[i], places[i]
            if (key < lows[page] or key > highs[page]) and block[i] == block[i]:
                lows[page], highs[page] = min(lows[page], key), max(highs[page], key)


@inplace_kernel
def add_votes(values: np.ndarray, rows: np.ndarray, borders: np.ndarray, votes: np.ndarray) -> None:
    """Add each value's rows to ``votes[page]``, each with a sign from one bit of its hash.

    Many values cancel out, whereas one that dominates a page shows in every sum.
    """
    for i in range(values.size):
        if values[i] == values[i]:
            key = _key(values[i])
            page, signs = _page(borders, key), np.int64(mix(key, _SIGN) >> np.uint64(40))
            for bit in range(votes.shape[1]):
                votes[page, bit] += rows[i] * (2 * (signs >> bit & 1) - 1)


@kernel
def assign_buckets(
    values: np.ndarray, borders: np.ndarray, shifts: np.ndarray, bases: np.ndarray, missing: int
) -> np.ndarray:
    """Each value's bucket: its key, shifted as its page is, plus its page's base."""
    buckets = np.empty(values.size, np.int32)
    if borders.size:
        for i in range(values.size):
            key = _key(values[i])
            page = _page(borders, key)
            buckets[i] = (
                (key >> shifts[page]) + bases[page] if values[i] == values[i] else _u(missing)
            )
        return buckets
    keys = np.empty(1024, np.uint64)
    for start in range(0, values.size, keys.size):  # the first and last loops are vectorised
        block, out = values[start : start + keys.size], buckets[start:]
        for i in range(block.size):
            keys[i] = _key(block[i])
        for i in range(block.size):
            page = keys[i] >> _u(OCTAVE_SHIFT)
            out[i] = (keys[i] >> shifts[page]) + bases[page]
        for i in range(block.size):
            out[i] = out[i] if block[i] == block[i] else np.int32(missing)
    return buckets
