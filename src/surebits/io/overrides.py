"""What ``missing`` and ``as_text`` ask of the columns of any source."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from surebits.io.arrow import from_numpy, in_one_piece, strings, to_numpy
from surebits.io.columns import Column, holds_text, plain_values
from surebits.io.options import ReadOptions
from surebits.support.messages import as_list, find_name


class Overrides(NamedTuple):
    """Further values that are gaps, in any column or in one, and the columns that are text."""

    everywhere: tuple[str, ...] = ()
    by_column: Mapping[str, tuple[str, ...]] = {}
    as_text: frozenset[str] = frozenset()
    dates: frozenset[str] = frozenset()  # text in which a pass has found nothing else

    @classmethod
    def of(cls, options: ReadOptions, names: Collection[str]) -> "Overrides":
        """From the options. Among listed values, ``age=99`` is for a column ``age`` alone."""
        if not options:
            return cls()
        missing, known = options.get("missing"), dict.fromkeys(names)
        pairs: list[tuple[str | None, Any]] = []
        if isinstance(missing, Mapping):
            pairs = [(find_name(n, known), v) for n in missing for v in as_list(missing[n])]
        else:
            for value in map(str, as_list(missing)):
                name, mark, own = value.rpartition("=")
                meant = mark and get_close_matches(
                    name.casefold(), [*map(str.casefold, known)], 1, 0.8
                )
                pairs.append((find_name(name, known), own) if meant else (None, value))
        found: dict[Any, tuple[str, ...]] = {}
        for column, value in pairs:
            found[column] = (*found.get(column, ()), str(value))
        as_text = frozenset(find_name(name, known) for name in as_list(options.get("as_text")))
        return cls(found.pop(None, ()), found, as_text)

    def missing(self, name: str) -> tuple[str, ...]:
        """The further values that are gaps in a column."""
        return self.everywhere + self.by_column.get(name, ())

    def apply(self, name: str, column: Column) -> Column:
        """A batch of a column as it is to be counted."""
        if name in self.dates:
            return as_dates(self._replace(dates=frozenset()).apply(name, column))
        missing = self.missing(name)
        if not len(column) or not (missing or (name in self.as_text and not holds_text(column))):
            return column
        if not isinstance(column, np.ndarray) and pa.types.is_nested(column.type):
            return column
        if not isinstance(column, np.ndarray) and pa.types.is_dictionary(column.type):
            return pa.chunked_array(
                pa.DictionaryArray.from_arrays(chunk.indices, self._plain(name, chunk.dictionary))
                for chunk in column.chunks
            )
        return pa.chunked_array([self._plain(name, column)])

    def _plain(self, name: str, values: Any) -> pa.Array:
        column = pa.chunked_array([values]) if isinstance(values, pa.Array) else values
        if holds_text(column):
            return _blank_text(column, self.missing(name))
        array = _blank_values(column, self.missing(name))
        return array.cast(pa.large_string()) if name in self.as_text else array


def as_dates(column: Column) -> Column:
    """Text as a file's would be read, if it holds only dates that start with the year, and gaps.

    Any other column comes back as it is. Day or month first could differ from batch to batch.
    """
    if isinstance(column, np.ndarray) or not holds_text(column):
        return column
    from surebits.io.files.column import TextColumn

    try:
        texts = in_one_piece(column.cast(pa.large_string())).fill_null(strings([""])[0])
    except pa.ArrowInvalid:  # bytes
        return column
    evidence = (cells := TextColumn(texts)).evidence()
    filled = [form for form in evidence.cells if form.kind not in ("empty", "gap word")]
    if any(form.kind != "date" or form.styles for form in filled):
        return column
    return cells.read(evidence.verdict().conversions[0]) if filled else np.full(len(texts), np.nan)


def _blank_text(column: Any, missing: Sequence[str]) -> pa.Array:
    import pyarrow.compute as pc

    texts = column.cast(pa.large_binary())
    tagged = [f"{value} ‹number›" for value in missing]  # as in a column of mixed objects
    named = pc.is_in(texts, strings([*missing, *tagged]).view(pa.large_binary()))
    return in_one_piece(pc.if_else(named, pa.nulls(1, texts.type)[0], texts)).view(
        pa.large_string()
    )


def _blank_values(column: Any, missing: Sequence[str]) -> pa.Array:
    """Markers are rounded as the column's values were, so -999.9 matches in 32 bits too."""
    data, present = plain_values(column)
    zone = getattr(getattr(column, "type", None), "tz", None)
    kept = data == data if present is None else present & (data == data)
    for marker in missing:
        with suppress(ValueError, ArithmeticError), np.errstate(over="raise"):
            kept &= ~_equal(data, marker.strip().replace("−", "-"), zone)
    array = from_numpy(data, kept)
    return array.view(column.type) if zone else array


def _equal(data: np.ndarray, marker: str, zone: str | None) -> np.ndarray:
    kind = data.dtype.kind
    if kind == "f":
        return data == data.dtype.type(float(marker))
    if kind in "iu":
        if (number := Decimal(marker)).adjusted() > 20 or number != int(number):
            raise ValueError
        return data == int(number)
    if kind == "b":
        return data == ("false", "true").index(marker.lower())
    from surebits.io.files.column import read_whole

    time: Any = read_whole(strings([marker]))
    if holds_text(time) or (value := plain_values(time)[0]).dtype.kind != kind:
        raise ValueError
    if zone and not getattr(time.type.value_type, "tz", None):
        from pyarrow.compute import local_timestamp

        zoned = from_numpy(data).view(pa.timestamp(np.datetime_data(data.dtype)[0], zone))
        data = to_numpy(local_timestamp(zoned))
    return data.astype(f"{kind}8[us]") == value[0]
