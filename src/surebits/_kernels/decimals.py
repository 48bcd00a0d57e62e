"""Read plainly written numbers, such as -12.5 or 12,5. Other spellings are left to the caller."""

from enum import IntEnum
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from surebits._kernels.compiler import inline, kernel

ZERO, MINUS, POINT, COMMA = b"0-.,"
MAX_DIGITS = 18  # without leading zeros; they fit in 63 bits
MAX_PLACES = 21
MAX_WHOLE = 2**53
_TENS = np.array([float(10**power) for power in range(MAX_PLACES + 1)])


class Plain(IntEnum):
    """How a cell is written. ``1.234`` and ``1,234`` may also be thousands."""

    EMPTY = 0
    WHOLE = 1
    POINT = 2
    COMMA = 3
    POINT_OR_THOUSANDS = 4
    COMMA_OR_THOUSANDS = 5
    OTHER = 6


@intrinsic
def _multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    signature = types.float64(types.float64, types.float64, types.float64)
    return signature, lambda context, builder, signature, arguments: builder.fma(*arguments)


@inline
def _nearest(digits: int, places: int) -> float:
    """The float nearest to digits / 10^places.

    The quotient is corrected by its remainder, which leaves an error under 2^-51 of a unit in the
    last place. Short of a tie, the true value is at least 5^-places / 2 units from a midpoint.
    """
    high, scale = float(digits), _TENS[np.uint64(places)]
    quotient = high / scale
    if digits <= MAX_WHOLE:
        return quotient
    remainder = _multiply_add(-quotient, scale, high)  # type: ignore[call-arg, var-annotated]
    return quotient + (remainder + (digits - int(high))) / scale


@inline
def _read_digits(data: np.ndarray, at: Any, stop: Any, digits: Any) -> tuple[int, int]:
    """Append a run of digits to ``digits``, while they fit. Returns where that ended too."""
    while at < stop and digits < 10 ** (MAX_DIGITS - 1):
        digit = np.uint8(data[np.uint64(at)] - ZERO)
        if digit > 9:
            break
        at, digits = at + 1, digits * 10 + digit
    return at, digits


@kernel
def read_plain(data: np.ndarray, offsets: np.ndarray, values: np.ndarray, ways: np.ndarray) -> None:
    """Fill in each cell's ``Plain`` way, and its value with any mark as the decimal, or NaN."""
    for cell in range(len(values)):
        start, stop = np.int64(offsets[cell]), np.int64(offsets[cell + 1])
        values[cell], ways[cell] = np.nan, Plain.OTHER.value if stop > start else Plain.EMPTY.value
        if stop == start:
            continue
        negative = data[np.uint64(start)] == MINUS
        start += negative
        mark, digits = _read_digits(data, start, stop, np.int64(0))
        if mark == start:
            continue
        zero_first = data[np.uint64(start)] == ZERO
        if mark == stop:
            if digits <= MAX_WHOLE and not (zero_first and stop - start > 1):
                values[cell], ways[cell] = digits * (1 - 2 * negative), Plain.WHOLE.value
            continue
        comma, places = data[np.uint64(mark)] == COMMA, int(stop - mark - 1)
        if (comma or data[np.uint64(mark)] == POINT) and 0 < places <= MAX_PLACES:
            end, digits = _read_digits(data, mark + 1, stop, digits)
            if end == stop:
                thousands = (places == 3) & (mark - start <= 3) & (not zero_first)
                values[cell] = _nearest(digits, places) * (1 - 2 * negative)
                ways[cell] = Plain.POINT.value + comma + 2 * thousands
