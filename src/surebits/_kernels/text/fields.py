"""Look over delimited text for what Arrow, which splits and converts it, would misread.

It lets an unclosed quote swallow the rest of a file, takes a quote after a space for a letter,
and reads ``007`` as 7 and ``1.234`` as a fraction wherever they stand.
"""

from collections.abc import Callable
from enum import IntEnum
from functools import reduce
from typing import Any

import numpy as np

from surebits._kernels.coding.hashing import read_byte
from surebits._kernels.compiler import inline_step, inplace_kernel, intrinsic, kernel

LANES = 32  # bytes that are searched at once
LF, CR, QUOTE, SPACE, TAB, BACKSLASH = b'\n\r" \t\\'
ZERO, NINE, PLUS, MINUS, POINT, COMMA, SMALL_E, CAPITAL_E = b"09+-.,eE"
EXACT_DIGITS = 15  # a float holds every whole number of so many
SERIAL_DIGITS = 5  # spreadsheets count the days from 1954 to 2091 as 20000 to 69999


class Stop(IntEnum):
    """Why a scan ended."""

    END = 0
    OPEN_QUOTE = 1
    AFTER_QUOTE = 2  # text follows a closing quote


class Plain(IntEnum):
    """How a cell is written. ``1.234`` and ``1,234`` may also be thousands."""

    UNMARKED = 0
    SERIAL = 1  # a number that may be a date which has lost its format
    POINT_SERIAL = 2
    POINT = 3
    COMMA = 4
    POINT_OR_THOUSANDS = 5
    COMMA_OR_THOUSANDS = 6
    EMPTY = 7
    OTHER = 8
    PADDED = 9  # its first or last byte may be part of a space


def _search(*comparisons: str) -> Callable[..., int]:
    """A function that counts which of 32 bytes at an address first passes one of three tests."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        from llvmlite import ir

        vector, index = ir.VectorType(ir.IntType(8), LANES), ir.IntType(32)
        lanes = builder.load(builder.inttoptr(arguments[0], vector.as_pointer()), align=1)
        tests = []
        for comparison, byte in zip(comparisons, arguments[1:], strict=True):
            first = builder.insert_element(vector(None), byte, index(0))
            wanted = builder.shuffle_vector(first, first, ir.VectorType(index, LANES)(None))
            tests.append(builder.icmp_unsigned(comparison, lanes, wanted))
        found = builder.bitcast(reduce(builder.or_, tests), ir.IntType(LANES))
        return builder.zext(builder.cttz(found, ir.IntType(1)(0)), ir.IntType(64))

    @intrinsic
    def search(typing: Any, address: Any, a: Any, b: Any, c: Any) -> Any:
        from numba import types

        return types.int64(types.int64, types.uint8, types.uint8, types.uint8), generate

    return search


_first_of, _first_outside = _search("==", "==", "=="), _search("<", ">", ">")


@inline_step
def _next_of(at: int, end: int, a: int, b: int, c: int) -> int:
    """The address of the next a, b or c before ``end``, or else ``end``."""
    while at + LANES <= end:
        step = _first_of(at, a, b, c)
        at += step
        if step < LANES:
            return at
    while at < end and read_byte(at) != a and read_byte(at) != b and read_byte(at) != c:
        at += 1
    return min(at, end)


@inline_step
def _is_space(at: int, delimiter: int) -> bool:
    byte = read_byte(at)
    return byte <= SPACE and byte in (SPACE, TAB) and byte != delimiter


@inline_step
def _ends_field(at: int, delimiter: int) -> bool:
    return read_byte(at) == delimiter or read_byte(at) in (LF, CR)


@inline_step
def _is_blank(at: int, delimiter: int, quote: int) -> bool:
    """Whether a row holds nothing but spaces, delimiters and empty quotes."""
    while read_byte(at) not in (LF, CR):
        if read_byte(at) == quote:
            at += 1
            while _is_space(at, delimiter):
                at += 1
            if read_byte(at) != quote or read_byte(at + 1) == quote:
                return False
        elif read_byte(at) != delimiter and read_byte(at) not in (SPACE, TAB):
            return False
        at += 1
    return True


@inplace_kernel
def find_rows(
    data: np.ndarray,
    delimiter: int,
    quoting: bool,
    backslashes: bool,
    keep_bare: bool,
    spans: np.ndarray,
) -> tuple[int, int, int, int]:
    """Fill ``spans[row] = (start, line end)`` for the rows that are not blank, or not empty.

    ``data`` ends with a line end, and is mended for Arrow: an opening quote moves before any
    spaces, and with ``backslashes`` an escaped quote is doubled. Returns a ``Stop``, the rows, the
    rows of bare delimiters that were skipped, and where whole rows end.
    """
    at = base = int(np.int64(data.ctypes.data))
    end, rows, bare = base + len(data), 0, 0
    quote, escape = QUOTE if quoting else LF, BACKSLASH if backslashes else QUOTE
    while at < end:
        start, blank = at, _is_blank(at, delimiter, QUOTE if quoting else -1)
        at = _next_of(at, end, quote, LF, CR)
        while read_byte(at) == QUOTE:
            opening = at
            while opening > start and _is_space(opening - 1, delimiter):
                opening -= 1
            if opening == start or read_byte(opening - 1) == delimiter:
                if opening < at:
                    data[at - base], data[opening - base] = SPACE, QUOTE
                at = _next_of(at + 1, end, QUOTE, escape, escape)
                while at < end and (read_byte(at) != QUOTE or read_byte(at + 1) == QUOTE):
                    if read_byte(at + 1) == QUOTE:
                        data[at - base] = QUOTE
                    at = _next_of(at + 2, end, QUOTE, escape, escape)
                if at == end:
                    return Stop.OPEN_QUOTE.value, rows, bare, start - base
                while _is_space(at + 1, delimiter):
                    at += 1
                if not _ends_field(at + 1, delimiter):
                    return Stop.AFTER_QUOTE.value, rows, bare, start - base
            at = _next_of(at + 1, end, QUOTE, LF, CR)
        if blank and not (keep_bare and at > start):
            bare += _next_of(start, at, delimiter, delimiter, delimiter) < at
        else:
            spans[np.uint64(rows), 0], spans[np.uint64(rows), 1] = start - base, at - base
            rows += 1
        at += 1
    return Stop.END.value, rows, bare, len(data)


@kernel
def count_fields(data: np.ndarray, spans: np.ndarray, delimiter: int, quoting: bool) -> np.ndarray:
    """The number of fields in each row that `find_rows` has found and mended."""
    widths = np.ones(len(spans), np.int32)
    for row in range(len(spans)):
        quoted, may_open = False, quoting
        for byte in data[spans[row, 0] : spans[row, 1]]:
            if byte == QUOTE and (quoted or may_open):  # a doubled quote closes and opens again
                quoted, may_open = not quoted, True
            elif not quoted:
                widths[row] += byte == delimiter
                may_open = quoting and byte == delimiter
    return widths


@inline_step
def _after_digits(at: int, stop: int, end: int) -> int:
    """Where a run of digits ends, by ``stop`` at the latest. Memory may be read up to ``end``."""
    if at + LANES <= end:
        step = _first_outside(at, ZERO, NINE, NINE)
        if step < LANES:
            return min(at + step, stop)
    while at < stop and ZERO <= read_byte(at) <= NINE:
        at += 1
    return at


@inline_step
def _way(start: int, stop: int, end: int) -> int:
    if stop == start:
        return Plain.EMPTY.value
    first, last = read_byte(start), read_byte(stop - 1)
    if min(first, last) <= SPACE or max(first, last) > 127:
        return Plain.PADDED.value
    digit = start + (first == MINUS)
    at = mark = _after_digits(digit, stop, end)
    digits, places = mark - digit, -1
    if not 0 < digits <= EXACT_DIGITS:
        return Plain.OTHER.value
    serial = (digits == SERIAL_DIGITS) & (ZERO + 2 <= first <= ZERO + 6)
    zero_first = read_byte(digit) == ZERO
    if mark == stop:
        return Plain.OTHER.value if zero_first & (digits > 1) else Plain.UNMARKED.value + serial
    comma = read_byte(mark) == COMMA
    if comma or read_byte(mark) == POINT:
        at = _after_digits(mark + 1, stop, end)
        places = at - mark - 1
    if at == stop:
        if serial and not comma:
            return Plain.POINT_SERIAL.value
        way = Plain.POINT.value + comma + 2 * ((places == 3) & (digits <= 3) & (not zero_first))
        return way if places else Plain.OTHER.value
    if at + 1 < stop and read_byte(at) in (SMALL_E, CAPITAL_E):
        power = at + 1 + (read_byte(at + 1) in (PLUS, MINUS))
        if power < stop <= power + 3 and _after_digits(power, stop, end) == stop:
            return Plain.UNMARKED.value if places < 0 else Plain.POINT.value + comma
    return Plain.OTHER.value


@inplace_kernel
def sort_cells(data: np.ndarray, offsets: np.ndarray, ways: np.ndarray) -> int:
    """Fill in each cell's ``Plain`` way. Returns a bit for each way that occurs."""
    base, seen = int(np.int64(data.ctypes.data)), 0
    for cell in range(len(ways)):
        way = _way(base + offsets[cell], base + offsets[cell + 1], base + len(data))
        ways[cell], seen = way, seen | 1 << way
    return seen
