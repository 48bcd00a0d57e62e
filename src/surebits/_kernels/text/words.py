"""Cut UTF-8 text into words, by a table of what kind each character is."""

import numpy as np

from surebits._kernels.compiler import inline_step, inplace_kernel

# A run of letters, or of katakana, is a word. A single is one by itself. A mark joins the word
# before it, if there is one.
GAP, LETTER, KATAKANA, SINGLE, MARK = range(5)

_LOWER = np.frombuffer(bytes(range(128)).lower(), np.uint8)
# By how many bytes follow the first: where such first bytes end, and the least code point.
_NEXT_LEAD = np.array([0xC0, 0xE0, 0xF0, 0xF8])
_LEAST_CODE = np.array([0, 0x80, 0x800, 0x10000])


@inplace_kernel
def split_words(
    text: np.ndarray,
    bounds: np.ndarray,
    kinds: np.ndarray,
    letters: np.ndarray,
    offsets: np.ndarray,
    firsts: np.ndarray,
) -> None:
    """Copy the words of each ``text[bounds[i]:bounds[i + 1]]`` end to end into ``letters``.

    ASCII comes out in lower case. ``offsets`` gets where each word starts and ``firsts`` each
    document's first word, and both get a last entry for the end.
    """
    words = size = 0
    for document in range(len(bounds) - 1):
        firsts[document], at, end, last = words, bounds[document], bounds[document + 1], GAP
        while at < end:
            offsets[np.uint64(words)] = size  # stands only if a word starts: this needs no branch
            byte = text[np.uint64(at)]
            if byte < 128:
                kind, width = np.int64(kinds[byte]), 1
                letters[np.uint64(size)] = _LOWER[byte]
                size += kind != GAP
            else:
                code, width = _copy_character(text, at, end, letters, size)
                kind = np.int64(kinds[np.uint64(code)])
                size += width * ((last if kind == MARK else kind) != GAP)
                if kind == MARK:
                    at += width
                    continue
            words += (kind != GAP) & ((kind != last) | (kind == SINGLE))
            at, last = at + width, kind
    firsts[len(bounds) - 1], offsets[words] = words, size


@inline_step
def _copy_character(
    text: np.ndarray, at: int, end: int, letters: np.ndarray, size: int
) -> tuple[int, int]:
    """The code point and width of a sequence of several bytes. A malformed byte reads as NUL."""
    letters[np.uint64(size)] = lead = text[np.uint64(at)]
    code = np.int64(lead)
    for i in range(1, 4):
        if at + i == end or text[np.uint64(at + i)] >> 6 != 2:
            break
        letters[np.uint64(size + i)] = byte = text[np.uint64(at + i)]
        code = code << 6 | (np.int64(byte) & 63)
        if lead < _NEXT_LEAD[i]:
            code -= _NEXT_LEAD[i - 1] << 6 * i
            return (code, i + 1) if _LEAST_CODE[i] <= code <= 0x10FFFF else (0, 1)
    return 0, 1
