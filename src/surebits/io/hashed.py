"""Number the distinct words or texts of a column, in order of first sight."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from surebits._kernels.coding import hashing
from surebits._kernels.coding.hashing import Layout, Text
from surebits._kernels.compiler import readonly
from surebits.io.arrow import text_array

_VIEWS = (pa.string_view(), pa.binary_view())
_LARGE = (pa.large_string(), pa.large_binary())


class _Index:
    """A hash table that grows as the kernels fill it."""

    def __init__(self, rows: int, width: int) -> None:
        self.size = 0
        self.entries = np.empty((0, width), np.uint64)
        self._grow(min(rows, 4096))

    def _grow(self, wanted: int) -> None:
        capacity = 1 << max(wanted - 1, 0).bit_length()
        entries = np.empty((capacity, self.entries.shape[1]), np.uint64)
        entries[: self.size] = self.entries[: self.size]
        self.entries = entries
        # Few collisions matter most while the table is in the cache, and its size after that.
        self.slots = np.zeros(capacity * (4 if capacity <= 2**16 else 2), np.int32)
        hashing.fill_slots(entries, self.size, self.slots)

    def add(self, index: Callable[..., Any], rows: Any, codes: np.ndarray, limit: float) -> bool:
        """Write the rows' codes, unless there turn out to be more than ``limit``."""
        row = 0
        while True:
            row, self.size = index(rows, row, self.slots, self.entries, self.size, codes)
            if row == len(codes):
                return self.size <= limit
            if self.size >= limit:
                return False
            self._grow(4 * self.size)


def index_words(words: np.ndarray, limit: float = np.inf) -> tuple[np.ndarray, np.ndarray] | None:
    """Codes of 8-byte items and the row where each first appears; None past ``limit`` of them."""
    index, codes = _Index(len(words), 3), np.empty(len(words), np.int32)
    if not index.add(hashing.index_words, readonly(words).view(np.uint64), codes, limit):
        return None
    return codes, index.entries[: index.size, 2].astype(np.int64)


def index_text(chunks: Sequence[pa.Array]) -> tuple[np.ndarray, pa.Array]:
    """Codes of the rows of text chunks, and the text of each code. Nulls count as some text."""
    rows = sum(map(len, chunks))
    index, codes, start = _Index(rows, 4), np.empty(rows, np.int32), 0
    for chunk in filter(len, chunks):
        index.add(hashing.index_text, _text(chunk), codes[start : start + len(chunk)], np.inf)
        start += len(chunk)
    entries, offsets = index.entries[: index.size], np.zeros(index.size + 1, np.int64)
    entries[:, 3].cumsum(out=offsets[1:].view(np.uint64))
    hashing.copy_text(entries, offsets, data := np.empty(offsets[-1], np.uint8))
    return codes, text_array(offsets, data)


def index_fixed(items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Codes of NumPy's fixed-width strings, and the row where each first appears."""
    items = np.ascontiguousarray(items)
    address, width = items.ctypes.data, items.itemsize
    buffers = np.array([[address, address + items.nbytes]])
    index, codes = _Index(len(items), 4), np.empty(len(items), np.int32)
    index.add(
        hashing.index_text, Text(Layout.FIXED.value, len(items), width, buffers), codes, np.inf
    )
    return codes, (index.entries[: index.size, 2].astype(np.int64) - address) // width


def digests(values: np.ndarray | pa.Array) -> np.ndarray:
    """A 64-bit digest of each value that is the same in every process."""
    if isinstance(values, np.ndarray):
        return hashing.word_digests(readonly(values).view(np.uint64))
    return hashing.text_digests(_text(values))


def _text(chunk: pa.Array) -> Text:
    _, index, *buffers = chunk.buffers()
    if chunk.type in _VIEWS:
        layout, width, buffers = Layout.VIEWS, 16, [*buffers, index]
    else:
        layout, width = (Layout.OFFSETS_64, 8) if chunk.type in _LARGE else (Layout.OFFSETS_32, 4)
    ranges = [(b.address, b.address + b.size) if b else (0, 0) for b in buffers]
    return Text(layout.value, len(chunk), index.address + width * chunk.offset, np.array(ranges))
