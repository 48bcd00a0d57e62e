"""Cut UTF-8 text into words, by a table of what kind each character is."""

import numpy as np

from surebits._kernels.lean import inline_step, lean

# A run of letters, or of katakana, is a word. A single is one by itself. A mark joins the word
# before it, if there is one.
GAP, LETTER, KATAKANA, SINGLE, MARK = range(5)

_LOWER = np.frombuffer(bytes(range(128)).lower(), np.uint8)
_LEAST_CODE = np.array([0, 0, 0x80, 0x800, 0x10000])  # for a sequence of so many bytes


@lean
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
                code, width = _decode(text, at, end)
                kind = np.int64(kinds[np.uint64(code)])
                for i in range(width):
                    letters[np.uint64(size + i)] = text[np.uint64(at + i)]
                size += width * ((last if kind == MARK else kind) != GAP)
                if kind == MARK:
                    at += width
                    continue
            words += (kind != GAP) & ((kind != last) | (kind == SINGLE))
            at, last = at + width, kind
    firsts[len(bounds) - 1], offsets[words] = words, size


@inline_step
def _decode(text: np.ndarray, at: int, end: int) -> tuple[int, int]:
    """The code point and width of a sequence of several bytes. A malformed byte reads as NUL."""
    lead = np.int64(text[np.uint64(at)])
    width = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    if lead < 0xC0 or at + width > end:
        return 0, 1
    code = lead & (0xFF >> width)
    for i in range(1, width):
        bits = np.int64(text[np.uint64(at + i)]) ^ 0x80
        if bits >= 64:
            return 0, 1
        code = code << 6 | bits
    return (code, width) if _LEAST_CODE[width] <= code <= 0x10FFFF else (0, 1)
