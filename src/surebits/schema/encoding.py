"""A column becomes whole-number codes and the value of each."""

import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from surebits._kernels.coding.grid import float_keys, surely_more_values
from surebits._kernels.compiler import readonly
from surebits.counting.cells import count_cells
from surebits.counting.codes import (
    Codes,
    look_up,
    narrowed,
    narrowest,
    one_state,
    rank_keys,
    recode,
    whole_range,
)
from surebits.io.arrow import to_numpy, valid_rows
from surebits.io.columns import Column, holds_text, plain_values
from surebits.io.hashed import index_text, index_words
from surebits.schema.values import Values, concatenate, kind_of, order_of, pick, widest
from surebits.support.threads import spans, thread_map

# Whole numbers are their own codes while their range is within this many times the rows.
RANGE_PER_ROW = 2
SAMPLE_ROWS = 2048


class Encoded(NamedTuple):
    """State ``i`` is ``values[i]``, and state ``len(values)``, if there is one, is missing.

    Values are distinct, and all but text are in order.
    """

    codes: Codes
    values: Values

    @property
    def has_missing(self) -> bool:
        """Whether there is a state for missing."""
        return self.codes.size > len(self.values)


class TooManyValuesError(Exception):
    """Encoding stopped at the limit that its caller set."""


def encode(column: Column, limit: float = np.inf) -> Encoded:
    """Codes by the quickest route, which may leave states unused.

    With a ``limit``, it may give up on numbers or dates that have more distinct values.
    """
    if not isinstance(column, np.ndarray) and pa.types.is_dictionary(column.type):
        return _encode_dictionary(column)
    if holds_text(column):
        return _encode_text(column)
    data, present = plain_values(column)
    if present is None:
        return _encode_plain(data, limit)
    codes, values = _encode_plain(data[present], limit)
    states = np.full(len(data), len(values), narrowest(len(values) + 1))
    states[present] = narrowed(codes).array
    return Encoded(Codes(states, len(values) + 1), values)


def factorize(column: Column | Encoded) -> Encoded:
    """Codes from 0 in the narrowest type, in order of value, with every state in use.

    >>> codes, values = factorize(np.array([2.5, np.nan, -1.0, 2.5]))
    >>> codes.array.tolist(), values.tolist()
    ([1, 2, 0, 1], [-1.0, 2.5])
    """
    codes, values = column if isinstance(column, Encoded) else encode(column)
    used = count_cells(codes, one_state(len(codes.array))).x
    present = used[used < len(values)]
    if not isinstance(values, np.ndarray):
        present = present[order_of(pick(values, present))]
    lookup = np.full(codes.size, len(present), np.int32)
    lookup[present] = np.arange(len(present))
    return Encoded(recode(codes, lookup, len(used)), pick(values, present))


def unite(parts: list[Values], *, sort_text: bool = False) -> tuple[Values, list[np.ndarray]]:
    """The distinct values of all parts, and where each part's values are among them."""
    joined = concatenate(parts)
    if isinstance(joined, np.ndarray):
        (places, _, _), values = factorize(joined)
    else:
        (places, _, _), values = (factorize if sort_text else encode)(pa.chunked_array([joined]))
    return values, np.split(places.astype(np.int32), np.cumsum([len(part) for part in parts[:-1]]))


def places_in(known: Values, values: Values) -> np.ndarray:
    """Where each value is among the known ones, or -1."""
    kinds = {kind_of(part).replace("whole", "number") for part in (known, values)}
    if len(kinds) > 1 or not len(known) or not len(values):
        return np.full(len(values), -1, np.int32)
    if isinstance(known, np.ndarray) and known.dtype == values.dtype:
        places = known.searchsorted(values).astype(np.int32)
        places[known.take(places, mode="clip") != values] = -1
        return places
    united, (own, places) = unite([known, values])
    lookup = np.full(len(united), -1, np.int32)
    lookup[own] = np.arange(len(own))
    return lookup.take(places)


def present_rows(column: Column) -> np.ndarray:
    """Which rows are not missing."""
    if isinstance(column, np.ndarray) or not (
        holds_text(column) or pa.types.is_dictionary(column.type)
    ):
        data, present = plain_values(column)
        return data == data if present is None else present & (data == data)
    if pa.types.is_dictionary(column.type):
        codes, values = encode(column)
        return codes.array < len(values)
    return np.concatenate([np.empty(0, np.bool_), *map(valid_rows, column.chunks)])


def _encode_plain(data: np.ndarray, limit: float) -> Encoded:
    if not len(data):
        return Encoded(Codes(np.empty(0, np.uint8), 0), widest(data))
    kind = data.dtype.kind
    if kind == "b":
        return Encoded(Codes(data.view(np.uint8), 2), np.array([False, True]))
    if kind == "f":
        return _encode_spread(data.astype(np.float64, copy=False), limit)
    if kind == "u" and data.itemsize == 8 and (data := widest(data)).dtype == np.uint64:
        return _encode_spread(data, limit)
    numbers = np.ascontiguousarray(data.view(np.int64) if kind in "Mm" else data)
    low, high = whole_range(numbers)
    if high - low >= min(max(RANGE_PER_ROW * len(data), 256), 2**31 - 2):
        return _encode_spread(widest(data), limit)
    values = np.arange(high - low + 1)
    values += low
    return Encoded(
        Codes(numbers, len(values), low), values.view(data.dtype) if kind in "Mm" else values
    )


def _encode_spread(data: np.ndarray, limit: float) -> Encoded:
    """Encode 8-byte values by sorting; if they repeat much, hash them and sort one of each."""
    if len(data) <= SAMPLE_ROWS or _repeat_little(data):
        head = readonly(data[: int(limit * 1.25) if len(data) > limit else 0]).view(np.uint64)
        if len(head) and surely_more_values(head, int(limit) + 64):
            raise TooManyValuesError
        codes, positions = rank_keys(_sort_keys(data))
        values = data.take(positions)
    else:
        found = index_words(data, limit + 64)  # NaN and 0 each have more than one bit pattern
        if found is None:
            raise TooManyValuesError
        seen = data.take(found[1])
        ranks, positions = rank_keys(_sort_keys(seen))
        codes = recode(Codes(found[0], len(seen)), ranks.array, ranks.size)
        values = seen.take(positions)
    if data.dtype.kind == "f":
        values = values[: len(values) - math.isnan(values[-1])] + 0.0  # which turns -0.0 into 0.0
    return Encoded(codes, widest(values))


def _repeat_little(data: np.ndarray) -> bool:
    """Whether a sample's repeats point to more distinct values than suit a hash table."""
    sample = data[:: len(data) // SAMPLE_ROWS][:SAMPLE_ROWS]
    found = index_words(present := sample[sample == sample])
    repeats = len(present) - len(found[1]) if found else 0
    return repeats * min(len(data) // 4, 2**17) < SAMPLE_ROWS**2 // 2


def _sort_keys(data: np.ndarray) -> np.ndarray:
    if data.dtype.kind == "f":
        return float_keys(readonly(data))
    return (data ^ np.uint64(2**63) if data.dtype.kind == "u" else data).view(np.int64)


def _encode_text(column: pa.ChunkedArray) -> Encoded:
    if column.null_count and column.type in (pa.string_view(), pa.binary_view()):
        column = column.cast(pa.large_binary())  # a null's view may point anywhere
    parts = spans(len(column), len(column) * 2)
    if len(parts) > 1 and len(index_text(column[:SAMPLE_ROWS].chunks)[1]) < SAMPLE_ROWS * 0.9:
        found = thread_map(lambda span: index_text(column[span].chunks), parts)
        values, lookups = unite([own for _, own in found])
        codes = np.empty(len(column), narrowest(len(values) + 1))
        for span, (own, _), lookup in zip(parts, found, lookups, strict=True):
            look_up(own, lookup, codes[span])
    else:  # with many values, uniting each thread's would take as long again
        codes, values = index_text(column.chunks)
    if not column.null_count:
        return Encoded(Codes(codes, len(values)), values)
    present = present_rows(column)
    return Encoded(Codes(_or_missing(codes, present, len(values)), len(values) + 1), values)


def _or_missing(codes: np.ndarray, present: np.ndarray, missing: int) -> np.ndarray:
    """``missing`` where a row is not present. Arithmetic is quicker here than ``np.where``."""
    shifted = np.subtract(codes, missing, dtype=np.int32, casting="unsafe")
    shifted *= present
    shifted += missing
    return shifted


def _encode_dictionary(column: pa.ChunkedArray) -> Encoded:
    """Encode the dictionaries' entries, and look the rows up in them."""
    chunks = [chunk for chunk in column.chunks if len(chunk)]
    dictionaries: list[pa.Array] = []
    starts, total = [], 0
    for chunk in chunks:
        if not dictionaries or not chunk.dictionary.equals(dictionaries[-1]):
            dictionaries.append(chunk.dictionary)
            total += len(chunk.dictionary)
        starts.append(total - len(chunk.dictionary))
    entries, values = encode(pa.chunked_array(dictionaries, column.type.value_type))
    lookup = np.subtract(entries.array, entries.base, dtype=np.int64).astype(np.int32)
    nulls = any(chunk.indices.null_count for chunk in chunks)
    size = len(values) + 1 if nulls else entries.size
    if len(chunks) == 1 and not nulls and np.array_equal(lookup, np.arange(size)):
        return Encoded(Codes(to_numpy(chunks[0].indices), size), values)
    codes, row = np.empty(len(column), narrowest(size)), 0
    for chunk, start in zip(chunks, starts, strict=True):
        indices, own = to_numpy(chunk.indices), lookup[start : start + len(chunk.dictionary)]
        if chunk.indices.null_count:
            indices = _or_missing(indices, valid_rows(chunk.indices), len(own))
            own = np.append(own, np.int32(len(values)))
        look_up(indices, own, codes[row : row + len(chunk)])
        row += len(chunk)
    return Encoded(Codes(codes, size), values)
