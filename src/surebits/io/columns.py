"""Whatever users hold a column in becomes a NumPy or an Arrow array."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from surebits.io.arrow import from_numpy, in_one_piece, is_text, strings, to_numpy, valid_rows
from surebits.io.hashed import index_fixed, index_words
from surebits.support.messages import quoted

# NumPy holds numbers, dates and truth values, with NaN and NaT as missing. Arrow holds those, text
# and dictionaries, with null as missing too. A dictionary's entries may repeat or be null.
Column: TypeAlias = np.ndarray | pa.ChunkedArray

# In a column of numbers these are missing, in any letter case. In text they are words.
MISSING_WORDS = frozenset(
    ["", "-", "--", ".", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "none", "null", "\\n"]
)

SAMPLED_OBJECTS = 512
MONTH_SECONDS = 2_629_746  # on average, where a duration counts months

_NOT_OF_ONE_TYPE = (pa.ArrowException, OverflowError, TypeError, ValueError)
_MISSING_TYPES = ("NoneType", "NAType", "NaTType")
_FAMILIES: dict[str, Any] = {
    "text": str,
    "bytes": bytes,
    "truth": (bool, np.bool_),
    "time": (datetime, np.datetime64),
    "date": date,
    "duration": (timedelta, np.timedelta64),
    "clock": time,
    "number": Real,
    "decimal": Decimal,
}


def as_column(values: Any, name: str) -> Column:
    """A list, or a NumPy, pandas, Polars or Arrow column, in a form that can be encoded."""
    try:
        return _convert(values)
    except (TypeError, pa.ArrowInvalid) as error:
        raise ValueError(f"Cannot use {quoted(name)} as a column: {error}.") from error


def _convert(values: Any) -> Column:
    if isinstance(values, np.ndarray):
        return _from_numpy(values)
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return _from_arrow(values if isinstance(values, pa.ChunkedArray) else _chunked(values))
    shape: Any = getattr(values, "shape", ())
    if len(shape) > 1:
        return _from_numpy(np.asarray(values) if shape[1] == 1 else np.empty((0, *shape[1:])))
    if shape and type(values).__module__.startswith("pandas"):
        return _from_pandas(values)
    if str(getattr(values, "dtype", "")) == "Object":  # Polars would hand over their addresses
        return _from_objects(values.to_list())
    if hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__"):
        return _from_arrow(pa.chunked_array(values))
    if hasattr(values, "__array__"):
        return _from_numpy(np.asarray(values))
    if isinstance(values, str | bytes | Mapping | set) or not isinstance(values, Iterable):
        raise TypeError(f"it is of type {type(values).__name__}, not a list or an array")
    return _from_objects(values if isinstance(values, list) else list(values))


def _from_numpy(array: np.ndarray) -> Column:
    if array.ndim == 2 and array.shape[1] == 1:
        array = array.reshape(-1)
    if array.ndim != 1:
        raise TypeError(f"it has {array.ndim} dimensions, not one")
    if type(array) is not np.ndarray and np.ma.is_masked(array):
        return _from_objects(
            np.where(np.ma.getmaskarray(array), np.array(None), array.astype(object))
        )
    array = np.asarray(array)
    if array.dtype.kind in "biufMm":
        return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))
    if array.dtype.kind in "US":
        codes, firsts = index_fixed(array)
        return dictionary(codes, _typed(array[firsts].astype(object)))
    return _from_objects(array.astype(object, copy=False))


def _from_pandas(series: Any) -> Column:
    if isinstance(series.dtype, np.dtype):
        return _from_numpy(np.asarray(series))
    array = getattr(series, "array", series)
    if series.dtype.name == "category":
        entries = _typed(np.asarray(array.categories, object))
        return dictionary(array.codes, entries, array.codes >= 0)
    if series.dtype.name.startswith("period"):
        return _from_numpy(np.asarray(array.to_timestamp()))
    if series.dtype.name.startswith("interval"):  # an end stands for one that is open to infinity
        left, middle, right = (np.asarray(at) for at in (array.left, array.mid, array.right))
        if middle.dtype.kind == "f":
            above = np.nextafter(left, np.inf)  # or the two sides of one cut would merge
            middle = np.where(np.isinf(left), right, np.where(np.isinf(right), above, middle))
        return _from_numpy(middle)
    in_arrow = getattr(series.dtype, "storage", None) == "pyarrow"
    if in_arrow or hasattr(series.dtype, "tz") or hasattr(series.dtype, "numpy_dtype"):
        return _convert(pa.array(array))
    return _from_numpy(np.asarray(array))


def _from_arrow(column: pa.ChunkedArray) -> Column:
    kind = column.type
    if pa.types.is_dictionary(kind):
        if _is_plain(kind.value_type):
            return column
        return _from_arrow(column.cast(kind.value_type))
    if _is_plain(kind):
        return column
    if getattr(kind, "extension_name", "") in ("pandas.period", "pandas.interval"):
        return _from_pandas(column.to_pandas())
    if isinstance(kind, pa.BaseExtensionType):
        return _from_arrow(pa.chunked_array([c.storage for c in column.chunks], kind.storage_type))
    if pa.types.is_null(kind):
        return np.full(len(column), np.nan)
    if pa.types.is_interval(kind):
        return from_intervals(column, [("months", "i4"), ("days", "i4"), ("rest", "m8[ns]")])
    if pa.types.is_fixed_size_binary(kind):
        return column.cast(pa.large_binary())
    if pa.types.is_decimal(kind):
        return _from_decimals(column)
    if pa.types.is_nested(kind) and not pa.types.is_run_end_encoded(kind):
        raise TypeError(f"it holds nested values ({kind}); flatten it or leave it out")
    return _convert(column.to_pylist())


def _is_plain(kind: pa.DataType) -> bool:
    return (pa.types.is_primitive(kind) or is_text(kind)) and not (
        pa.types.is_null(kind) or pa.types.is_interval(kind)
    )


def _from_decimals(column: pa.ChunkedArray) -> Column:
    """Through text, which rounds to the float that the same digits in a file would give."""
    digits = column.cast(pa.large_string())
    if column.type.scale:
        floats = digits.cast(pa.float64())
        values, present = plain_values(floats)
        if not (abs(values if present is None else values[present]) >= 2.0**53).any():
            return floats
        try:  # long ids, which floats would merge
            digits = column.cast(pa.decimal256(76, 0)).cast(pa.large_string())
        except pa.ArrowInvalid:
            return floats
    for whole in (pa.int64(), pa.uint64()):
        with suppress(pa.ArrowInvalid):
            return digits.cast(whole)
    return digits  # whole numbers too long for 64 bits are codes


def from_intervals(column: pa.ChunkedArray, layout: list[tuple[str, str]]) -> Column:
    """Durations, from records of so many months, days and a rest."""
    array = in_one_piece(column)
    stored = np.frombuffer(array.buffers()[1] or b"", layout, array.offset + len(array))[
        array.offset :
    ]
    seconds = (
        stored["months"].astype(np.int64) * MONTH_SECONDS + stored["days"].astype(np.int64) * 86_400
    )
    rest = stored["rest"].astype("m8[ms]") if stored["rest"].dtype.kind == "u" else stored["rest"]
    return _chunked(from_numpy(seconds.view("m8[s]") + rest.astype("m8[us]"), valid_rows(array)))


def _from_objects(items: np.ndarray | list[Any]) -> Column:
    """Convert each distinct object once where rows share them, and else all in one call."""
    sample = items[:: len(items) // SAMPLED_OBJECTS + 1]
    shared = len(items) > SAMPLED_OBJECTS and len(set(map(id, sample))) < 0.9 * len(sample)
    if not shared and (plain := plainly_typed(items)) is not None:
        return _chunked(plain)
    objects = np.fromiter(items, object, len(items)) if isinstance(items, list) else items
    if shared:
        addresses = np.frombuffer(np.ascontiguousarray(objects).data.cast("B"), np.intp)
        if found := index_words(addresses, max(len(objects) // 8, 4096)):
            return dictionary(found[0], _typed(objects[found[1]]))
    return _chunked(_typed(objects))


def plainly_typed(items: np.ndarray | list[Any]) -> pa.Array | None:
    """Strings alone, or numbers alone: the types to which Arrow converts nothing else."""
    with suppress(*_NOT_OF_ONE_TYPE):
        array = pa.array(items, from_pandas=True)
        if isinstance(array, pa.Array) and array.type in (pa.string(), pa.int64(), pa.float64()):
            return array
    return None


def _typed(objects: np.ndarray) -> pa.Array:
    """Objects in the Arrow type that keeps unequal ones apart."""
    if (plain := plainly_typed(objects)) is not None:
        return plain
    kinds = _kinds(objects)
    if len(kinds) > 1:  # NaN is missing among values of any type
        gaps = [isinstance(value, float | np.floating) and value != value for value in objects]
        objects = np.where(gaps, np.array(None), objects)
        kinds = _kinds(objects)
    if kinds in ({np.datetime64}, {np.timedelta64}):  # Arrow converts few of their units
        times: np.ndarray = np.array([None if is_missing(v) else v for v in objects], kinds.pop())
        return from_numpy(times, ~np.isnat(times))
    if {kind.__name__ for kind in kinds} == {"Period"}:
        return _typed(np.array([getattr(v, "start_time", None) for v in objects], object))
    families = set(map(_family, kinds))
    if families == {"number", "text"}:
        words = np.array([isinstance(value, str) for value in objects])
        if {word.strip().lower() for word in objects[words]} <= MISSING_WORDS:
            objects, families = np.where(words, np.array(None), objects), {"number"}
    if len(families) <= 1 and "other" not in families:
        finest = families == {"time"} and any(getattr(v, "nanosecond", 0) > 0 for v in objects)
        unsigned = [pa.uint64()] * all(issubclass(kind, Integral) for kind in kinds)
        for kind in (pa.timestamp("ns") if finest else None, *unsigned):
            with suppress(*_NOT_OF_ONE_TYPE):  # too large for any, they differ by their spelling
                typed = _from_arrow(_chunked(pa.array(objects, kind, from_pandas=True)))
                return (
                    from_numpy(typed) if isinstance(typed, np.ndarray) else typed.combine_chunks()
                )
    spelled = strings(_spelling(value, tagged=len(kinds) > 1) for value in objects)
    present = np.array([not is_missing(value) for value in objects])
    return spelled.take(from_numpy(np.arange(len(objects)), present))


def _kinds(objects: np.ndarray) -> set[type]:
    return {kind for kind in set(map(type, objects)) if kind.__name__ not in _MISSING_TYPES}


def _family(kind: type) -> str:
    return next((name for name, kinds in _FAMILIES.items() if issubclass(kind, kinds)), "other")


def is_missing(value: Any) -> bool:
    """Whether an object is None, NaN, NaT or pandas' NA."""
    return type(value).__name__ in _MISSING_TYPES or (
        isinstance(value, float | np.generic | Decimal) and bool(value != value)
    )


def _spelling(value: Any, *, tagged: bool) -> str:
    """Text for a value. In a mixed column it is tagged, so that ``7`` and ``"7"`` differ."""
    if isinstance(value, str):
        return value
    if type(value).__hash__ is None:
        raise TypeError(f"it holds a {type(value).__name__}; flatten it or leave it out")
    if isinstance(value, float | np.floating) and float(value).is_integer():
        value = int(value)
    family = _family(type(value))
    tag = type(value).__name__ if family == "other" else family
    return f"{value} ‹{tag}›" if tagged else str(value)


def _chunked(array: pa.Array) -> pa.ChunkedArray:
    return pa.chunked_array([array])


def dictionary(codes: np.ndarray, entries: pa.Array, valid: np.ndarray | None = None) -> Column:
    """A column whose rows are ``entries[codes]``, or missing where ``valid`` is false."""
    indices = from_numpy(codes, None if valid is None or valid.all() else valid)
    return _chunked(pa.DictionaryArray.from_arrays(indices, entries, safe=False))


def is_declared_categorical(values: Any) -> bool:
    """Whether a user's column has a type that says that its values are categories."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return pa.types.is_dictionary(values.type)
    return hasattr(getattr(values, "dtype", None), "ordered")


def holds_text(column: Column) -> bool:
    """Whether a column's values are strings or bytes."""
    return not isinstance(column, np.ndarray) and is_text(
        getattr(column.type, "value_type", column.type)
    )


def plain_values(column: Column) -> tuple[np.ndarray, np.ndarray | None]:
    """A column that is not text in NumPy, and which rows are present if any are null or NaT."""
    if isinstance(column, np.ndarray):
        present = ~np.isnat(column) if column.dtype.kind in "Mm" else None
        return column, None if present is None or present.all() else present
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    array = in_one_piece(column)
    return to_numpy(array), valid_rows(array) if array.null_count else None


def with_gaps_inline(column: Column) -> Column:
    """The column in NumPy, with floats as float64, if NaN or NaT can stand for its nulls."""
    if not isinstance(column, np.ndarray):
        kind = column.type
        whole = pa.types.is_integer(kind) and not column.null_count
        if not (whole or pa.types.is_floating(kind) or pa.types.is_temporal(kind)):
            return column
        column, present = plain_values(column)
        if present is not None:
            gap = np.array(np.nan if column.dtype.kind == "f" else "NaT", column.dtype)
            column = np.where(present, column, gap)
    return column.astype(np.float64, copy=False) if column.dtype.kind == "f" else column


def take_rows(column: Column, rows: np.ndarray) -> Column:
    """The given rows of a column."""
    if isinstance(column, np.ndarray):
        return column.take(rows)
    if column.type in (pa.string_view(), pa.binary_view()):
        column = column.cast(pa.large_binary())
    return column.take(from_numpy(rows))
