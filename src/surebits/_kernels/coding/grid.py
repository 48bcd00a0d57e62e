"""Floats as words that sort, and the grid that stands in for too many distinct ones."""

from typing import NamedTuple

import numpy as np

from surebits._kernels.coding.hashing import mix
from surebits._kernels.coding.quantiles import count_at_most
from surebits._kernels.compiler import inline_step, inplace_kernel, kernel, step
from surebits._kernels.counting.integers import Integers, write_block

FEW_PAGES = 8  # so many are each compared with a whole block, in vector registers
BLOCK = 512
_u, _SIGN, _NAN = np.uint64, np.uint64(1 << 63), np.uint64(2**64 - 1)


class Pages(NamedTuple):
    """Stretches of the number line, each with the least and greatest key seen in it."""

    borders: np.ndarray  # uint64, the key where each later page starts
    lows: np.ndarray  # uint64, [page]
    highs: np.ndarray  # uint64, [page]


@inline_step
def _key(value: float) -> np.uint64:
    """A word that sorts as the float does, with every NaN last. Adding 0 joins the two zeros."""
    bits = np.float64(value + 0.0).view(np.int64)
    return _u(bits ^ (bits >> 63)) ^ (_SIGN & ~_u(bits)) if value == value else _NAN


@kernel
def float_keys(values: np.ndarray) -> np.ndarray:
    """Whole numbers that sort as the floats do, with every NaN last."""
    keys = np.empty(values.size, np.int64)
    for i in range(values.size):
        keys[i] = np.int64(_key(values[i]) ^ _SIGN)
    return keys


@kernel
def surely_more_values(words: np.ndarray, limit: int) -> bool:
    """Whether more than ``limit`` differ, as shown by their hashes alone. It may miss a few."""
    seen, found = np.zeros(2**14, np.uint64), 0
    for word in words:
        place = mix(word, _SIGN) >> np.uint64(44)
        line, bit = place >> np.uint64(6), np.uint64(1) << (place & np.uint64(63))
        found, seen[line] = found + (not seen[line] & bit), seen[line] | bit
    return found > limit


@step
def _read_keys(values: np.ndarray, start: int, keys: np.ndarray) -> None:
    block = values[start:]
    for i in range(keys.size):
        keys[i] = _key(block[i])


@kernel
def widen_pages(values: np.ndarray, pages: Pages) -> None:
    """Stretch each page's range over the values that fall in it. Most blocks stretch none."""
    (borders, lows, highs), scratch = pages, np.empty(BLOCK, np.uint64)
    for start in range(0, values.size, BLOCK):
        keys = scratch[: values.size - start]
        _read_keys(values, start, keys)
        outside = keys.size
        for page in range(len(lows) if len(lows) <= FEW_PAGES else 0):
            outside -= _count_between(keys, lows[page], highs[page])
        if not outside or outside == _count_between(keys, _NAN, _NAN):
            continue
        least, beyond = _NAN, _u(0)
        for i in range(keys.size):  # NaN wraps around
            least, beyond = min(least, keys[i]), max(beyond, keys[i] + _u(1))
        if count_at_most(borders, least) == count_at_most(borders, beyond - _u(1)):  # as if sorted
            keys = scratch[:2]
            keys[0], keys[1] = least, beyond - _u(1)
        for key in keys:
            page = _u(count_at_most(borders, key))
            if (key < lows[page] or key > highs[page]) and key != _NAN:
                lows[page], highs[page] = min(lows[page], key), max(highs[page], key)


@inline_step
def _count_between(keys: np.ndarray, low: np.uint64, high: np.uint64) -> int:
    count = 0
    for i in range(keys.size if low <= high else 0):
        count += keys[i] - low <= high - low
    return count


@inplace_kernel
def add_votes(values: np.ndarray, rows: np.ndarray, borders: np.ndarray, votes: np.ndarray) -> None:
    """Add each value's rows to ``votes[page]``, each with a sign from one bit of its hash.

    Many values cancel out, whereas one that dominates a page shows in every sum.
    """
    for i in range(values.size):
        key = _key(values[i])
        if key != _NAN:
            page, signs = count_at_most(borders, key), np.int64(mix(key, _SIGN) >> _u(40))
            for bit in range(votes.shape[1]):
                votes[page, bit] += rows[i] * (2 * (signs >> bit & 1) - 1)


@kernel
def assign_buckets(
    values: np.ndarray, lows: np.ndarray, shifts: np.ndarray, bases: np.ndarray, out: Integers
) -> None:
    """Write each value's key, shifted as its page is, plus its page's base.

    ``lows`` are those of the occupied pages, and then of one more for NaN.
    """
    scratch, found = np.empty(BLOCK, np.uint64), np.empty(BLOCK, np.uint64)
    for start in range(0, values.size, BLOCK):
        keys, buckets = scratch[: values.size - start], found[: values.size - start]
        _read_keys(values, start, keys)
        for page in range(len(lows) if len(lows) <= FEW_PAGES else 0):
            low, shift, base = lows[page], shifts[page], bases[page]
            for i in range(keys.size):
                before = buckets[i]
                buckets[i] = (keys[i] >> shift) + base if keys[i] >= low else before
        for i in range(keys.size if len(lows) > FEW_PAGES else 0):
            own = _u(count_at_most(lows, keys[i]) - 1)
            buckets[i] = (keys[i] >> shifts[own]) + bases[own]
        write_block(out, start, buckets)
