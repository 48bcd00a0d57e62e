"""Read plainly written numbers, such as -12.5 or 12,5. Other spellings are left to the caller."""

from enum import IntEnum
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from surebits._kernels.coding.hashing import read_byte, read_word
from surebits._kernels.compiler import inline, kernel

ZERO, NINE, PLUS, MINUS, POINT, COMMA, SMALL_E, CAPITAL_E = b"09+-.,eE"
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
    LONG = 6  # a point with an exponent or many digits, which is checked but not read
    OTHER = 7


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
    remainder = _multiply_add(-quotient, scale, high)  # type: ignore[call-arg, var-annotated]
    return quotient + (remainder + (digits - int(high))) / scale


@inline
def _eight_digits(word: np.uint64) -> int:
    """The number that eight bytes spell, or -1: neighbours are joined in pairs, three times."""
    digits = np.int64(word) ^ 0x3030303030303030
    if ((digits + 0x0606060606060606) | digits) & ~0x0F0F0F0F0F0F0F0F:
        return -1
    pairs = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF
    fours = (pairs * 100 + (pairs >> 16)) & 0x0000FFFF0000FFFF
    return int((fours * 10_000 + (fours >> 32)) & 0xFFFFFFFF)


@inline
def _read_digits(at: int, stop: int, digits: Any) -> tuple[int, int]:
    """Append the run of digits at an address to ``digits``, while they fit. Also its end."""
    while at + 8 <= stop and digits < 10 ** (MAX_DIGITS - 8):
        eight = _eight_digits(read_word(at))
        if eight < 0:
            break
        at, digits = at + 8, digits * 10**8 + eight
    while at < stop and digits < 10 ** (MAX_DIGITS - 1) and ZERO <= read_byte(at) <= NINE:
        at, digits = at + 1, digits * 10 + (read_byte(at) - ZERO)
    return at, digits


@inline
def _ends_number(at: int, stop: int) -> bool:
    """Whether only digits and perhaps an exponent remain."""
    while at < stop and ZERO <= read_byte(at) <= NINE:
        at += 1
    if at + 1 < stop and read_byte(at) in (SMALL_E, CAPITAL_E):
        first = at + 1 + (read_byte(at + 1) in (PLUS, MINUS))
        return first < stop <= first + 3 and _read_digits(first, stop, np.int64(0))[0] == stop
    return at == stop


@inline
def _read_cell(start: int, stop: int) -> tuple[float, int]:
    if stop == start:
        return np.nan, Plain.EMPTY.value
    negative = read_byte(start) == MINUS
    start, sign = start + negative, 1.0 - 2.0 * negative
    mark, digits = _read_digits(start, stop, np.int64(0))
    if mark == start:
        return np.nan, Plain.OTHER.value
    zero_first, places = read_byte(start) == ZERO, stop - mark - 1
    if mark == stop:
        if digits <= MAX_WHOLE and not (zero_first & (stop - start > 1)):
            return sign * digits, Plain.WHOLE.value
    elif read_byte(mark) in (POINT, COMMA) and places > 0:
        end, digits = _read_digits(mark + 1, stop, digits)
        if end == stop and places <= MAX_PLACES:
            thousands = (places == 3) & (mark - start <= 3) & (not zero_first)
            way = Plain.POINT.value + (read_byte(mark) == COMMA) + 2 * thousands
            return sign * _nearest(digits, places), way
        if read_byte(mark) == POINT and _ends_number(end, stop):
            return np.nan, Plain.LONG.value
    return np.nan, Plain.OTHER.value


@kernel
def read_plain(data: np.ndarray, offsets: np.ndarray, values: np.ndarray, ways: np.ndarray) -> None:
    """Fill in each cell's ``Plain`` way, and its value with any mark as the decimal, or NaN."""
    address = np.int64(data.ctypes.data)
    for cell in range(len(values)):
        values[cell], ways[cell] = _read_cell(address + offsets[cell], address + offsets[cell + 1])
