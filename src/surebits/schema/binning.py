"""Equal-count bins, chosen without the label, and the grid that they are cut from at scale."""

from collections.abc import Callable
from numbers import Integral
from typing import Literal

import numpy as np

from surebits._kernels.coding.grid import Pages, add_votes, assign_buckets, widen_pages
from surebits._kernels.compiler import readonly
from surebits._kernels.counting.integers import integers
from surebits.counting.codes import Codes, narrowest

BinCount = int | Literal["auto"]

MAX_AUTO_BINS = 32
MAX_BINS = 10_000
GRID_BUCKETS = 2**16
# A cut is off by at most half a bucket, so lighter buckets than this keep it within 0.05% of rank.
MAX_BUCKET_SHARE = 0.001
MAX_DEPTH = 6  # each step resolves about eight more of a float's 52 bits
# Each sign has a page. So has 0, and so have the sizes that are more often marks than measurements.
FIRST_BORDERS = np.array([-(2.0**64), -(2.0**-64), 0.0, 5e-324, 2.0**-64, 2.0**64])


def check_bins(bins: object) -> None:
    """Refuse anything but ``"auto"`` or a usable number of bins."""
    whole = isinstance(bins, Integral) and not isinstance(bins, bool)
    if not (1 <= int(bins) <= MAX_BINS if whole else isinstance(bins, str) and bins == "auto"):  # type: ignore[call-overload]
        raise ValueError(
            f"bins must be 'auto' or a whole number from 1 to {MAX_BINS:,}, not {bins!r}."
        )


def bin_count(counts: np.ndarray, bins: BinCount) -> int:
    """How many bins values with these counts get. ``"auto"`` is the cube root of the rows."""
    return (
        min(max(round(counts.sum() ** (1 / 3)), 2), MAX_AUTO_BINS) if bins == "auto" else int(bins)
    )


class Grid:
    """About 65,536 buckets at most over the floats seen so far, which no order of rows can change.

    The pages that hold several values share the buckets equally, and each spreads its share over
    its own range by dropping low bits. So buckets only ever merge as more numbers are seen, and
    two grids merge by joining their ranges.
    """

    def __init__(self, borders: np.ndarray | None = None, depth: int = 0) -> None:
        borders = _keys(FIRST_BORDERS) if borders is None else borders
        size = len(borders) + 1
        self.pages = Pages(borders, np.full(size, _LAST), np.zeros(size, np.uint64))
        self.depth = depth  # how often it was made finer
        self.votes = np.zeros((size, 16))  # taken only in finer grids

    def widen(self, numbers: np.ndarray, rows: Callable[[], np.ndarray]) -> None:
        """Cover these numbers too. ``rows`` gives how many rows each stands for."""
        widen_pages(readonly(numbers), self.pages)
        if self.depth:
            add_votes(readonly(numbers), readonly(rows()), self.pages.borders, self.votes)

    def merge(self, other: "Grid") -> None:
        """Cover another grid's numbers too."""
        np.minimum(self.pages.lows, other.pages.lows, out=self.pages.lows)
        np.maximum(self.pages.highs, other.pages.highs, out=self.pages.highs)
        self.votes += other.votes

    def fresh(self) -> "Grid":
        """An empty grid with the same pages."""
        return Grid(self.pages.borders, self.depth)

    def assign(self, numbers: np.ndarray) -> tuple[Codes, np.ndarray]:
        """The bucket of each covered number, with NaN last, and each bucket's least number."""
        used, shifts, sizes = self._layout()
        lows, starts = np.append(self.pages.lows[used], _LAST), np.cumsum([0, *sizes])
        shifts = np.append(shifts, np.uint64(0))
        bases, size = starts.astype(np.uint64) - (lows >> shifts), int(starts[-1])
        buckets = np.empty(len(numbers), narrowest(size + 2))
        assign_buckets(readonly(numbers), lows, shifts, bases, integers(buckets))
        leasts = np.arange(size, dtype=np.uint64)
        for page, keys in enumerate(np.split(leasts, starts[1:])[:-1]):
            keys -= bases[page]
            keys <<= shifts[page]
            keys[0] = lows[page]
            keys ^= _SIGN if lows[page] >= _SIGN else _LAST  # the floats' own bits
        return Codes(buckets, size + 1), leasts.view(np.float64)

    def finer(self, leasts: np.ndarray, counts: np.ndarray) -> "Grid | None":
        """An empty grid that splits this one's heavy buckets, unless each is about one value.

        The heaviest become pages of their own, and so does each bucket that holds a 32nd
        quantile, which leaves the pages between them light.
        """
        if counts.max(initial=0) <= MAX_BUCKET_SHARE * counts.sum():
            return None
        used, shifts, _ = self._layout()
        keys, borders, below = _keys(leasts), self.pages.borders, np.cumsum(counts)
        pages = borders.searchsorted(keys, "right")
        shift = shifts[used.searchsorted(pages)]
        spread = (counts - np.abs(self.votes).min(axis=1)[pages]) * (shift > 0)
        heavy = np.flatnonzero(spread > MAX_BUCKET_SHARE * below[-1])
        if not len(heavy) or self.depth == MAX_DEPTH:
            return None
        marked = np.append(
            heavy[np.argsort(-spread[heavy], kind="stable")[:MAX_AUTO_BINS]],
            below.searchsorted(below[-1] * np.arange(1, MAX_AUTO_BINS) / MAX_AUTO_BINS),
        )
        starts, shift = keys[marked] >> shift[marked], shift[marked]
        borders = np.unique(np.concatenate([borders, starts << shift, (starts + 1) << shift]))
        return Grid(borders, self.depth + 1)

    def _layout(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The occupied pages, the bits that each drops, and its number of buckets."""
        used = np.flatnonzero(self.pages.lows <= self.pages.highs)
        lows, highs = self.pages.lows[used], self.pages.highs[used]
        bits = (GRID_BUCKETS // max(int(np.sum(lows < highs)), 1)).bit_length() - 1
        needed = np.frexp((highs - lows).astype(np.float64))[1]
        shifts = np.maximum(needed - bits, 0).astype(np.uint64)
        shifts += ((highs >> shifts) - (lows >> shifts)) >> bits
        return used, shifts, ((highs >> shifts) - (lows >> shifts)).astype(np.int64) + 1


_SIGN, _LAST = np.uint64(1 << 63), np.uint64(2**64 - 1)


def _keys(floats: np.ndarray) -> np.ndarray:
    bits = floats.view(np.uint64)
    return np.where(bits >= _SIGN, ~bits, bits | _SIGN)
