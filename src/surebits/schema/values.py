"""The distinct values of a column: their kind, order, labels, and place on a number line."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from surebits._kernels.coding.calendar import as_seconds
from surebits._kernels.coding.quantiles import all_whole
from surebits._kernels.compiler import readonly
from surebits.counting.codes import sort_order
from surebits.io.arrow import from_numpy, text_buffers, to_numpy
from surebits.io.columns import Column, plain_values

# Text is an Arrow large_string array. All else is NumPy: int64 where every number is whole
# (uint64 where that is too small), else float64; dates; durations; truth values.
Values: TypeAlias = np.ndarray | pa.Array

MANY_WORDS = 1000  # from here, sorting by their first bytes first is several times as fast

_KINDS = {"i": "whole", "u": "whole", "f": "number", "M": "date", "m": "duration", "b": "truth"}


def kind_of(values: Values) -> str:
    """``text``, ``truth``, ``whole``, ``number``, ``date`` or ``duration``."""
    return _KINDS[values.dtype.kind] if isinstance(values, np.ndarray) else "text"


def widest(numbers: np.ndarray) -> np.ndarray:
    """Numbers in the one type that their values call for, however they were stored."""
    if numbers.dtype.kind == "f":
        numbers = numbers.astype(np.float64, copy=False)
        return numbers.astype(np.int64) if all_whole(readonly(numbers)) else numbers
    if numbers.dtype.kind in "iu" and not (numbers.dtype == np.uint64 and (numbers >> 63).any()):
        return numbers.astype(np.int64, copy=False)
    return numbers


def pick(values: Values, positions: np.ndarray) -> Values:
    """The values at some positions."""
    return values.take(positions if isinstance(values, np.ndarray) else from_numpy(positions))


def order_of(values: Values) -> np.ndarray:
    """The positions that sort distinct values; text sorts by code point."""
    if isinstance(values, np.ndarray):
        return values.argsort()
    if len(values) < MANY_WORDS:
        return _order_of_text(values)
    offsets, data = text_buffers(values)
    padded = np.concatenate([data, np.zeros(8, np.uint8)])
    keys = np.ndarray(len(data) + 1, ">u8", padded, strides=(1,))[offsets[:-1]].astype(np.uint64)
    spare = np.maximum(64 - 8 * np.diff(offsets), 0).view(np.uint64)  # bits of the next text
    keys = (keys >> spare << spare >> np.uint64(1)).view(np.int64)
    order = sort_order(keys)
    same = np.diff(keys.take(order)) == 0
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
    order[tied] = order[tied].take(_order_of_text(pick(values, order[tied])))
    return order


def _order_of_text(texts: pa.Array) -> np.ndarray:
    from pyarrow.compute import array_sort_indices

    return to_numpy(array_sort_indices(texts)).view(np.int64)


def joint_kind(kinds: set[str], column: str = "A column") -> str:
    """The kind of a column whose batches have these kinds."""
    kinds = kinds - {"whole"} if "number" in kinds else kinds
    if len(kinds) > 1:
        raise ValueError(
            f"{column} holds values of different kinds: {' and '.join(sorted(kinds))}."
        )
    return next(iter(kinds), "text")


def concatenate(parts: Sequence[Values]) -> Values:
    """Values of one kind, end to end. Empty parts may be of any kind."""
    parts = [part for part in parts if len(part)] or parts[:1]
    if joint_kind({kind_of(part) for part in parts}) == "text":
        return pa.concat_arrays(parts)
    if {part.dtype.kind for part in parts} == {"i", "u"} and min(p.min() for p in parts) >= 0:
        return np.concatenate(parts, dtype=np.uint64, casting="unsafe")
    return np.concatenate(parts)


def labels_of(values: Values) -> list[str]:
    """Each value as people would write it."""
    if not isinstance(values, np.ndarray):
        raw = values.view(pa.large_binary()).to_pylist()
        return [text.decode(errors="backslashreplace") for text in raw]
    if values.dtype.kind == "M":
        return np.datetime_as_string(values, unit="auto").tolist()
    if values.dtype.kind == "m":
        micros = values.astype("m8[us]")
        nanos = (values - micros).astype("m8[ns]").view(np.int64).clip(0).tolist()
        return [
            f"{value}{'' if value.microseconds else '.000000'}{rest:03}" if rest else str(value)
            for value, rest in zip(micros.tolist(), nanos, strict=True)
        ]
    return [str(value).removesuffix(".0") for value in values.tolist()]


def as_floats(data: np.ndarray) -> np.ndarray:
    """Numbers as floats, and dates and durations as seconds, whatever unit they are stored in."""
    if data.dtype.kind not in "Mm":
        return data.astype(np.float64, copy=False)
    data = data.astype(np.result_type(data, f"{data.dtype.kind}8[s]"), copy=False)
    ticks = np.timedelta64(1, "s") // np.ones((), data.dtype.str.replace("M", "m"))
    return as_seconds(readonly(data.view(np.int64).ravel()), int(ticks)).reshape(data.shape)


def from_floats(floats: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """The least value of a type that `as_floats` puts at or above each float.

    Floats are too coarse for late dates and long numbers, so this is found by bisection.
    """
    if dtype.kind == "f":
        return floats
    dtype = np.result_type(dtype, f"{dtype.kind}8[us]") if dtype.kind in "Mm" else dtype
    zero = np.uint64(0 if dtype.kind == "u" else 2**63)  # flipping it makes signed types sort
    below = np.zeros(len(floats), np.uint64)
    for bit in range(63, -1, -1):
        tried = below | np.uint64(1 << bit)
        below = np.where(as_floats((tried ^ zero).view(dtype)) < floats, tried, below)
    return ((below + np.uint64(1)) ^ zero).view(dtype)


def floats_of(column: Column) -> np.ndarray:
    """`as_floats` of a column that is not text, with NaN for its gaps."""
    data, present = plain_values(column)
    return as_floats(data) if present is None else np.where(present, as_floats(data), np.nan)


def finest(first: np.dtype, second: np.dtype) -> np.dtype:
    """The type that holds the values of two batches."""
    with suppress(TypeError):  # values of different kinds are refused elsewhere
        return np.result_type(first, second)
    return first
