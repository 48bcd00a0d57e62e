"""Tables that are already in memory."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from surebits.counting.codes import narrowest, transpose, whole_range
from surebits.io.base import Part, Source
from surebits.io.columns import Column, as_column, is_declared_categorical
from surebits.support.messages import listed, quoted
from surebits.support.threads import thread_count

MAX_PART_ROWS = 2**22
WIDE_FRAME, SHORT_FRAME = 256, 2**14  # columns; and rows, of which more are not worth a copy
MAX_INDEXES = 8  # different ones that are compared with each other


class MemorySource(Source):
    """A frame, an Arrow stream, a mapping of columns or a 2-D array."""

    in_memory = True

    def __init__(self, data: Any) -> None:
        names, columns = _named_columns(data)
        if _is_wide_frame_of_floats(data):  # pandas takes 30 µs to hand out each column
            columns = _transposed(data := data.to_numpy())
        self.names = list(map(str, names))
        self.given = dict(zip(self.names, columns, strict=True))  # as the user holds them
        if len(self.given) < len(self.names):
            repeated = [name for name, count in Counter(self.names).items() if count > 1]
            raise ValueError(f"Column names are repeated: {listed(repeated)}. Rename them.")
        self._columns: dict[str, Column] = {}
        if type(data) is np.ndarray and data.dtype.isnative and data.dtype.kind in "biuf":
            self._columns = dict(self.given)  # which spares a wide one a look at each column
            return
        self.categorical = frozenset(
            n for n, values in self.given.items() if is_declared_categorical(values)
        )

    def columns(self, names: Sequence[str]) -> dict[str, Column]:
        """Whole columns, converted on first use."""
        for name in names:
            if name not in self._columns:
                self._columns[name] = as_column(self.given[name], name)
        found = {name: self._columns[name] for name in names}
        if len(lengths := {len(column): name for name, column in found.items()}) > 1:
            some = [f"{quoted(name)} has {rows:,}" for rows, name in list(lengths.items())[:2]]
            raise ValueError(f"Unequal lengths: {some[0]} rows but {some[1]}.")
        return found

    def parts(self, columns: Sequence[str]) -> Iterator[Part]:
        whole = self.columns(columns)
        rows = len(next(iter(whole.values()), ()))
        if rows <= MAX_PART_ROWS:
            yield Part(lambda: whole, 1.0)
            return
        count = -(-rows * 2 // (MAX_PART_ROWS * thread_count())) * thread_count()
        for start, stop in pairwise(rows * i // count for i in range(count + 1)):
            yield Part(partial(_slices, whole, start, stop), 1 / count)


def check_aligned(given: Mapping[str, Any]) -> None:
    """Refuse pandas objects, by what to call them, that hold the same index in different orders."""
    indexes = {
        what: item.index
        for what, item in given.items()
        if hasattr(item, "iloc") and not hasattr(item, "dask")
    }
    for (one, first), (other, second) in combinations(_different(indexes), 2):
        if len(first) == len(second) and first.isin(second).all() and second.isin(first).all():
            raise ValueError(
                f"The pandas indexes of {one} and {other} hold the same labels in another order. "
                "To pair rows by label, reorder one with .loc[other.index]; to pair them by "
                "position, pass it as .to_numpy() or use .reset_index(drop=True) on both."
            )


def _different(indexes: Mapping[str, Any]) -> list[tuple[str, Any]]:
    found: list[tuple[str, Any]] = []
    for what, index in indexes.items():
        if len(found) < MAX_INDEXES and not any(index.equals(known) for _, known in found):
            found.append((what, index))
    return found


def _slices(columns: Mapping[str, Column], start: int, stop: int) -> dict[str, Column]:
    return {name: column[start:stop] for name, column in columns.items()}


def _is_wide_frame_of_floats(data: Any) -> bool:
    if not hasattr(data, "iloc") or len(data.columns) < WIDE_FRAME or len(data) > SHORT_FRAME:
        return False
    dtype, *others = set(data.dtypes)
    return not others and isinstance(dtype, np.dtype) and dtype.kind == "f"


def _named_columns(data: Any) -> tuple[Iterable[Any], Iterable[Any]]:
    if isinstance(data, Mapping) or (hasattr(data, "iloc") and hasattr(data, "columns")):
        return data.keys(), (column for _, column in data.items())
    if isinstance(data, np.ndarray) and data.dtype.names:
        return data.dtype.names, (data[name] for name in data.dtype.names)
    if hasattr(data, "get_columns") and any(kind.is_object() for kind in data.dtypes):
        return data.columns, (
            c.to_list() if c.dtype.is_object() else pa.chunked_array(c) for c in data
        )
    if hasattr(data, "__arrow_c_stream__") and not hasattr(data, "dtype"):
        table = (
            data
            if isinstance(data, pa.Table)
            else pa.RecordBatchReader.from_stream(data).read_all()
        )
        return table.column_names, table.columns
    if isinstance(data, np.ndarray) and data.ndim == 2:
        return range(data.shape[1]), _transposed(data)
    raise ValueError(
        f"Cannot read a table from this {type(data).__name__}. Pass a path, a data frame, "
        "a dict of columns or a 2-D NumPy array."
    )


def _transposed(matrix: np.ndarray) -> np.ndarray:
    """Columns that are contiguous, and narrow where they hold small whole numbers."""
    if np.ma.isMaskedArray(matrix):
        return matrix.T
    matrix, dtype = np.asarray(matrix), matrix.dtype
    if not (
        matrix.size
        and matrix.flags.c_contiguous
        and dtype.isnative
        and dtype.char in "?bBhHiIlLqQfd"
    ):
        return matrix.T
    if dtype.kind in "iu" and dtype.itemsize > 1:
        low, high = whole_range(matrix.reshape(-1))
        dtype = np.dtype(narrowest(high + 1)) if low >= 0 and high < 2**16 else dtype
    return transpose(matrix, dtype)
