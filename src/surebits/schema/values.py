"""The distinct values of a column: their kind, order, labels, and place on a number line."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from surebits._kernels.coding.quantiles import all_whole
from surebits._kernels.compiler import readonly
from surebits.io.arrow import from_numpy, to_numpy

# Text is an Arrow large_string array. All else is NumPy: int64 where every number is whole
# (uint64 where that is too small), else float64; dates; durations; truth values.
Values: TypeAlias = np.ndarray | pa.Array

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
    if not isinstance(values, np.ndarray):
        from pyarrow.compute import array_sort_indices

        return to_numpy(array_sort_indices(values)).view(np.int64)
    return values.argsort()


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
        return [str(value) for value in values.astype("m8[us]").tolist()]
    return [str(value).removesuffix(".0") for value in values.tolist()]


def on_line(data: np.ndarray) -> np.ndarray:
    """Numbers as floats, and dates and durations as seconds, whatever unit they are stored in."""
    if data.dtype.kind not in "Mm":
        return data.astype(np.float64, copy=False)
    if np.datetime_data(data.dtype)[0] in ("Y", "M"):
        data = data.astype(f"{data.dtype.kind}8[s]")
    return (data - np.zeros((), data.dtype)) / np.timedelta64(1, "s")


def off_line(numbers: np.ndarray, kind: str) -> np.ndarray:
    """The least value of a kind that ``on_line`` puts at or above each number."""
    if kind in ("date", "duration"):
        return (
            np.ceil(numbers * 1e6).astype(np.int64).view("M8[us]" if kind == "date" else "m8[us]")
        )
    return widest(np.ceil(numbers)) if kind == "whole" else numbers
