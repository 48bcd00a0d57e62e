"""A list of tokens for each row becomes codes and the value of each."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import chain
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from surebits.io.arrow import from_numpy, is_text, strings, text_array, to_numpy
from surebits.schema.encoding import encode
from surebits.schema.values import Values

_BINARY = (pa.binary(), pa.large_binary(), pa.binary_view())
_LISTS = (
    pa.ListType,
    pa.LargeListType,
    pa.FixedSizeListType,
    pa.ListViewType,
    pa.LargeListViewType,
)


class Lists(NamedTuple):
    """Row ``i`` holds ``values[codes[starts[i]:stops[i]]]``.

    Values are whole numbers, or text whose type is ``large_binary`` if it was given as bytes.
    """

    starts: np.ndarray
    stops: np.ndarray
    codes: np.ndarray
    values: Values


def as_rows(rows: Any, what: str) -> list[Any] | pa.ChunkedArray:
    """Any column or iterable, in Arrow if it is held that way and as a list if not."""
    if isinstance(rows, str | bytes | dict | set) or not hasattr(rows, "__iter__"):
        raise ValueError(f"The {what} must be a list or a column, not a {type(rows).__name__}.")
    if hasattr(rows, "columns"):
        raise ValueError(f"The {what} must be one column, not a table.")
    if type(rows).__module__.startswith("pandas"):
        in_arrow = getattr(rows.dtype, "storage", None) == "pyarrow"
        rows = pa.array(rows) if in_arrow else np.asarray(rows)
    if isinstance(rows, np.ndarray) and rows.ndim == 1 and rows.dtype in (np.int32, np.int64):
        rows = from_numpy(rows)
    if not isinstance(rows, pa.Array) and not hasattr(rows, "__arrow_c_stream__"):
        return rows.tolist() if isinstance(rows, np.ndarray) else list(rows)
    column = pa.chunked_array([rows] if isinstance(rows, pa.Array) else rows)
    if holds_lists(column) and column.type.value_type == pa.string_view():
        return column.cast(pa.large_list(pa.large_string()))  # Arrow cannot pick rows of views
    return column


def python_rows(rows: Any, what: str) -> list[Any]:
    """Any column or iterable as a list."""
    held = as_rows(rows, what)
    return held if isinstance(held, list) else held.to_pylist()


def holds_lists(column: pa.ChunkedArray) -> bool:
    """Whether an Arrow column has a list in each row."""
    return isinstance(column.type, _LISTS)


def list_lengths(column: pa.ChunkedArray) -> np.ndarray:
    """How many tokens each row of an Arrow column holds; a null holds none."""
    from pyarrow.compute import list_value_length

    return to_numpy(list_value_length(column).fill_null(0).combine_chunks())


def encode_lists(rows: Sequence[Collection[Any]] | pa.ChunkedArray) -> Lists:
    """Code lists of strings, of bytes or of whole numbers.

    >>> lists = encode_lists([["b", "a"], [], ["b"]])
    >>> lists.stops.tolist(), lists.codes.tolist(), tokens_of(lists.values).tolist()
    ([2, 2, 3], [0, 1, 0], ['b', 'a'])
    """
    if isinstance(rows, pa.ChunkedArray):
        from pyarrow.compute import list_flatten

        lengths, (codes, values) = list_lengths(rows), encode_tokens(list_flatten(rows))
    else:
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        codes, values = encode_tokens(list(chain.from_iterable(rows)))
    stops = np.cumsum(lengths, dtype=np.int64)
    return Lists(stops - lengths, stops, codes, values)


def encode_tokens(tokens: list[Any] | pa.ChunkedArray) -> tuple[np.ndarray, Values]:
    """int32 codes of tokens, and the value of each. Values that are numbers may go unused."""
    if isinstance(tokens, list):
        values = as_values(tokens)
        tokens = pa.chunked_array(
            [from_numpy(values) if isinstance(values, np.ndarray) else values]
        )
    kind = tokens.type.value_type if pa.types.is_dictionary(tokens.type) else tokens.type
    if tokens.null_count or not (is_text(kind) or pa.types.is_integer(kind)):
        return encode_tokens(tokens.to_pylist())  # which says what is wrong
    codes, values = encode(tokens)
    own = np.subtract(codes.array, codes.base, dtype=np.int64).astype(np.int32)
    return own, values.view(pa.large_binary()) if kind in _BINARY else values


def as_values(tokens: Collection[Any]) -> Values:
    """Python tokens, which must all be strings, all bytes or all whole numbers."""
    with suppress(TypeError):
        texts = split_text("\0".join(tokens).encode(errors="surrogatepass") + b"\0", b"\0")
        return texts if len(texts) == len(tokens) else strings(tokens)  # some hold a NUL
    kinds = set(map(type, tokens))
    if all(issubclass(kind, bytes) for kind in kinds):
        offsets = np.cumsum([0, *map(len, tokens)], dtype=np.int64)
        return text_array(offsets, b"".join(tokens)).view(pa.large_binary())
    if not all(issubclass(kind, Integral | np.bool_) for kind in kinds):
        found = " and ".join(sorted(kind.__name__ for kind in kinds))
        raise ValueError(f"Tokens must be all strings or all whole numbers, not {found}.")
    try:
        return np.fromiter(map(int, tokens), np.int64, len(tokens))
    except OverflowError as error:
        raise ValueError("A token is too large for a 64-bit integer; pass strings.") from error


def are_bytes(values: Values) -> bool:
    """Whether tokens were given as bytes."""
    return not isinstance(values, np.ndarray) and values.type == pa.large_binary()


def refuse_bytes(values: Values) -> None:
    """Results name their tokens, which bytes cannot do."""
    if are_bytes(values):
        raise ValueError("Tokens must be strings or whole numbers, not bytes; decode them.")


def tokens_of(values: Values) -> np.ndarray:
    """Values as they were given: whole numbers, or an array of strings or of bytes."""
    if isinstance(values, np.ndarray):
        return values
    try:
        tokens = values.to_pylist()
    except UnicodeDecodeError:  # Python's strings may hold lone surrogates, and Arrow's may not
        tokens = [raw.decode(errors="surrogatepass") for raw in values.view(_BINARY[1]).to_pylist()]
    return np.fromiter(tokens, object, len(tokens))


def split_text(lines: bytes, end: bytes) -> pa.Array:
    """The pieces of text that each end in the given byte, without it."""
    data = np.frombuffer(lines, np.uint8)
    ends = np.flatnonzero(data == end[0])
    return text_array(np.append(0, ends - np.arange(len(ends))), lines.translate(None, end))
