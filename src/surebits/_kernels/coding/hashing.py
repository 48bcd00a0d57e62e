"""Number the distinct values of a column, in order of first sight, with a hash table.

The table is ``slots``, which hold a code plus one, over ``entries[code]``. An entry starts with
the two words that are hashed: a number and 0; text of up to 15 bytes and its length; or a digest
of longer text and its length. For text the address and length of its bytes follow.
"""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from surebits._kernels.compiler import inline_step, inplace_kernel, intrinsic, kernel

SHORT = 15
_ODD = np.uint64(0x9E3779B97F4A7C15)
_OTHER = np.uint64(0xD6E8FEB86659FD93)
_HALF = np.uint64(32)
_MASKS = np.array(
    [[(1 << 8 * min(n, 8)) - 1, (1 << 8 * max(n - 8, 0)) - 1] for n in range(SHORT + 1)], np.uint64
)


class Layout(IntEnum):
    """How a row's bytes are found."""

    OFFSETS_32 = 0
    OFFSETS_64 = 1
    VIEWS = 2
    FIXED = 3


class Text(NamedTuple):
    """Rows of text in somebody else's memory, which the caller keeps alive."""

    layout: int
    rows: int
    first: int  # address of the first row's offset or view; the width for fixed rows
    buffers: np.ndarray  # int64, [buffer, (address, end)]; for views the views come last


def _reader(name: str) -> Any:
    @intrinsic
    def read(context: Any, address: Any) -> Any:
        from numba import types

        kind = getattr(types, name)

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pointer = context.get_value_type(kind).as_pointer()
            return builder.load(builder.inttoptr(arguments[0], pointer), align=1)

        return kind(types.int64), generate

    return read


read_byte, read_int32, read_int64, read_word = map(_reader, ("uint8", "int32", "int64", "uint64"))


@inline_step
def mix(first: np.uint64, second: np.uint64) -> np.uint64:
    """A digest of two words, whose high half depends on every bit of both."""
    word = (first ^ (first >> _HALF)) * _ODD + second
    return (word ^ (word >> _HALF)) * _OTHER


@inline_step
def _locate(text: Text, row: int) -> tuple[int, int, int]:
    """Where a row's bytes start, how many there are, and where readable memory ends."""
    if text.layout == Layout.VIEWS:
        view = text.first + 16 * row
        length = read_int32(view)
        if length <= 12:
            return view + 4, length, text.buffers[-1, 1]
        buffer = np.uint32(read_int32(view + 8))
        return text.buffers[buffer, 0] + read_int32(view + 12), length, text.buffers[buffer, 1]
    if text.layout == Layout.OFFSETS_32:
        start, stop = read_int32(text.first + 4 * row), read_int32(text.first + 4 * row + 4)
    elif text.layout == Layout.OFFSETS_64:
        start, stop = read_int64(text.first + 8 * row), read_int64(text.first + 8 * row + 8)
    else:
        start, stop = text.first * row, text.first * (row + 1)
    return text.buffers[0, 0] + start, stop - start, text.buffers[0, 1]


@inline_step
def text_words(address: int, length: int, end: int) -> tuple[np.uint64, np.uint64]:
    """The two words that stand for some bytes."""
    if length > SHORT:
        last = address + length - 16
        digest = mix(read_word(last), read_word(last + 8))
        while True:  # once for up to 32 bytes; a counted loop would be vectorised, and slower
            digest = (digest ^ (digest >> _HALF)) + mix(read_word(address + 8), read_word(address))
            address += 16
            if address >= last:
                break
            digest *= _ODD
        return digest, np.uint64(length) | np.uint64(255 << 56)
    if address + 16 <= end:
        first = read_word(address) & _MASKS[np.uint32(length), 0]
        second = read_word(address + 8) & _MASKS[np.uint32(length), 1]
    else:
        first = second = np.uint64(0)
        for i in range(length):
            byte = np.uint64(read_byte(address + i)) << np.uint64(8 * (i & 7))
            first, second = (first | byte, second) if i < 8 else (first, second | byte)
    return first, second | np.uint64(length << 56)


@inline_step
def same_long_text(one: int, other: int, length: int) -> bool:
    """Whether two runs of at least 16 bytes are equal."""
    at = length - 16
    while True:
        here, there = one + max(at, 0), other + max(at, 0)
        if (read_word(here) ^ read_word(there)) | (read_word(here + 8) ^ read_word(there + 8)):
            return False
        if at <= 0:
            return True
        at -= 16


@inplace_kernel
def index_text(
    text: Text, start: int, slots: np.ndarray, entries: np.ndarray, size: int, codes: np.ndarray
) -> tuple[int, int]:
    """Code rows from ``start`` on until ``entries`` is full. Returns the next row and the size."""
    mask = np.uint64(slots.size - 1)
    for row in range(start, text.rows):
        address, length, end = _locate(text, row)
        first, second = text_words(address, length, end)
        slot = (mix(first, second) >> _HALF) & mask
        while True:
            code = np.uint32(slots[slot] - 1)
            if slots[slot] == 0:
                if size == len(entries):
                    return row, size
                code = np.uint32(size)
                entries[code, 0], entries[code, 1] = first, second
                entries[code, 2], entries[code, 3] = address, length
                slots[slot] = size = size + 1
                break
            if (entries[code, 0] == first) & (entries[code, 1] == second) and (
                length <= SHORT or same_long_text(address, np.int64(entries[code, 2]), length)
            ):
                break
            slot = (slot + np.uint64(1)) & mask
        codes[np.uint64(row)] = code
    return text.rows, size


@inplace_kernel
def index_words(
    words: np.ndarray,
    start: int,
    slots: np.ndarray,
    entries: np.ndarray,
    size: int,
    codes: np.ndarray,
) -> tuple[int, int]:
    """As ``index_text``, for 64-bit words. An entry's last word is the row of first sight."""
    mask = np.uint64(slots.size - 1)
    for row in range(start, words.size):
        word = words[np.uint64(row)]
        slot = (mix(word, np.uint64(0)) >> _HALF) & mask
        while slots[slot] and entries[np.uint32(slots[slot] - 1), 0] != word:
            slot = (slot + np.uint64(1)) & mask
        if slots[slot] == 0:
            if size == len(entries):
                return row, size
            entries[size, 0], entries[size, 1], entries[size, 2] = word, 0, row
            slots[slot] = size = size + 1
        codes[np.uint64(row)] = slots[slot] - 1
    return words.size, size


@inplace_kernel
def fill_slots(entries: np.ndarray, size: int, slots: np.ndarray) -> None:
    """Enter the first ``size`` entries in an empty table."""
    mask = np.uint64(slots.size - 1)
    for code in range(size):
        slot = (mix(entries[code, 0], entries[code, 1]) >> _HALF) & mask
        while slots[slot]:
            slot = (slot + np.uint64(1)) & mask
        slots[slot] = code + 1


@inplace_kernel
def copy_text(entries: np.ndarray, offsets: np.ndarray, data: np.ndarray) -> None:
    """Write the entries' text at Arrow's offsets."""
    for code in range(len(entries)):
        address, start = np.int64(entries[code, 2]), offsets[code]
        for i in range(offsets[code + 1] - start):
            data[np.uint64(start + i)] = read_byte(address + i)


@kernel
def text_digests(text: Text) -> np.ndarray:
    """A digest of each row that is the same in every process."""
    digests = np.empty(text.rows, np.uint64)
    for row in range(text.rows):
        address, length, end = _locate(text, row)
        first, second = text_words(address, length, end)
        digests[row] = mix(mix(first, second), _ODD)
    return digests


@kernel
def word_digests(words: np.ndarray) -> np.ndarray:
    """A digest of each word that is the same in every process."""
    digests = np.empty(words.size, np.uint64)
    for i in range(words.size):
        digests[i] = mix(mix(words[i], _OTHER), _ODD)
    return digests
