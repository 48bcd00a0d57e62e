"""A table's rows in batches, and its values as people read them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from surebits.schema.values import as_floats, labels_of

Table = Mapping[str, Any]  # columns by name, each with a length and slices

BATCH_ROWS = 4096

MEASURES = ("score", "gain", "strength", "bits")
_NAMES = ("name", "points_to")  # shown as they are, even if they are numbers
_COUNTS = ("states", "count")
_UNITS = (("D", 86400), ("m", 60), ("s", 1))  # of time, in seconds
_SHARES = ("share", "frequency")  # how the names of columns of proportions end


@dataclass(frozen=True)
class Coded:
    """A long column of few values, which are looked up a slice at a time."""

    values: np.ndarray
    codes: np.ndarray

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice) -> np.ndarray:
        return self.values[self.codes[rows]]


def first_rows(table: Table, rows: int | None = None) -> dict[str, list[Any]]:
    """The leading rows, or all, as lists of Python's own values."""
    return {name: _listed(values[:rows]) for name, values in table.items()}


def records(table: Table, rows: int | None = None) -> list[dict[str, Any]]:
    """The same rows as `first_rows`, each with its values by name."""
    columns = first_rows(table, rows)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def batches(table: Table, rows: int | None = None) -> Iterator[dict[str, list[Any]]]:
    """The same rows as `first_rows`, a few thousand at a time."""
    count = len(range(row_count(table))[:rows])
    for start in range(0, count, BATCH_ROWS):
        span = slice(start, min(start + BATCH_ROWS, count))
        yield {name: _listed(values[span]) for name, values in table.items()}


def each(spell: Callable[[Any], str], values: Sequence[Any]) -> list[str]:
    """``spell`` of each value. Text that repeats is spelled once."""
    if set(map(type, values)) == {str}:
        spell = {text: spell(text) for text in set(values)}.__getitem__
    return list(map(spell, values))


def _listed(values: Any) -> list[Any]:
    return values.tolist() if isinstance(values, np.ndarray) else list(values)


def row_count(table: Table) -> int:
    """How many rows the table has."""
    return max(map(len, table.values()), default=0)


def measure_of(table: Table) -> str | None:
    """The column that gets the bars, if there are rows to compare."""
    return next((name for name in MEASURES if name in table and len(table[name]) > 1), None)


def bar_lengths(values: Sequence[float], longest: int) -> list[int]:
    """In proportion to the values. What is above 0 only by rounding has no length."""
    largest = max(values, default=0)
    return [round(longest * value / largest) if value > 1e-9 else 0 for value in values]


def as_text(value: Any) -> str:
    """A name or token of any type as a string."""
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def printable(text: str) -> str:
    r"""The text with control characters, and others that cannot be seen, spelled out.

    >>> print(printable("größe\x1b[2J\n"))
    größe\x1b[2J\n
    """
    if text.isprintable():
        return text
    joiners = "\u200c\u200d"  # part of the spelling in Persian, Indic scripts and emoji
    return "".join(c if c.isprintable() or c in joiners else ascii(c)[1:-1] for c in text)


def shortened(text: str, width: int, mark: str = "…") -> str:
    """At most ``width`` cells of the text. The middle goes, as long names often differ at the end.

    >>> shortened("temperature_of_sensor_17", 16)
    'temperatur…or_17'
    """
    from rich.cells import cell_len, set_cell_size

    if cell_len(text) <= width:
        return text
    end = set_cell_size(text[::-1], width // 3).rstrip()[::-1]
    return set_cell_size(text, width - cell_len(end + mark)).rstrip() + mark + end


def is_numeric(values: Sequence[Any]) -> bool:
    """Whether a column holds numbers, and so lines up on the right."""
    kinds = set(map(type, values))
    return bool(kinds) and bool not in kinds and all(issubclass(k, int | float) for k in kinds)


def formatted(table: Mapping[str, Sequence[Any]]) -> dict[str, list[str]]:
    """The values as people read them. All the columns of bits have the same decimals.

    >>> formatted({"score": [0.25, -1e-9], "p_value": [0.0312, 1e-40]})
    {'score': ['0.2500', '0.0000'], 'p_value': ['0.031', '1e-40']}
    """
    largest = max(map(abs, table.get(measure_of(table) or "", ())), default=0)
    decimals = 1 if largest >= 100 else 6 if 1e-6 < largest < 1e-3 else 4
    return {name: _formatted(name, values, decimals) for name, values in table.items()}


def _formatted(name: str, values: Sequence[Any], decimals: int) -> list[str]:
    if name == "decided":
        return ["yes" if value else "no" for value in values]
    if not is_numeric(values) or name in _NAMES:
        return each(_cell, values)
    if name == "p_value":
        return ["<1e-99" if p < 1e-99 else f"{p:.2g}" if p >= 1e-3 else f"{p:.0e}" for p in values]
    if name == "correlation":
        return [f"{value:z.2f}" for value in values]
    if name.endswith(_SHARES):
        return [f"{value:z.1%}" for value in values]
    if name == "row" and isinstance(values[0], int):
        return list(map(str, values))
    whole = name in _COUNTS and all(value % 1 == 0 for value in values)
    return [f"{value:z,.{0 if whole else decimals}f}" for value in values]


def percent(share: float) -> str:
    """Whole percents, or as many digits as keep a share from reading as none or all.

    >>> [percent(share) for share in (0.384, 0.042, 0.00013, 0.997)]
    ['38%', '4.2%', '0.01%', '99.7%']
    """
    if 0 < share < 0.00095:
        return f"{share:.2%}" if share >= 0.00005 else "<0.01%"
    near_an_end = 0 < share < 0.095 or 0.995 <= share < 0.9995
    return f"{share:.1%}" if near_an_end else f"{max(share, 0):.0%}"


def spelled(values: np.ndarray, digits: int = 3) -> list[str]:
    """Numbers, dates or durations, rounded to so many digits of their spread.

    >>> spelled(np.array([1250.44, 98765.4])), spelled(np.array([0.12345, 0.5]))
    (['1,250', '98,765'], ['0.123', '0.500'])
    """
    if values.dtype.kind in "iub":
        return [f"{value:,}" for value in values.tolist()]
    floats = as_floats(values)
    finite = np.unique(floats[np.isfinite(floats)])
    gaps = np.diff(finite) if len(finite) > 1 else np.abs(finite[finite != 0])
    spread = float(np.median(gaps)) * len(gaps) if len(gaps) else 1.0  # whatever a far tail does
    if values.dtype.kind in "Mm":
        unit = next((u for u, seconds in _UNITS if spread >= seconds * 10 ** (digits - 2)), "us")
        return labels_of(values.astype(f"{values.dtype.kind}8[{unit}]"))
    decimals = digits - 1 - int(np.floor(np.log10(spread)))
    if not -12 < decimals < 9:
        return [f"{value:.{digits + 1}g}" for value in floats.tolist()]
    decimals = max(decimals, 0) if (finite % 1).any() else 0
    return [f"{value:z,.{decimals}f}" for value in floats.tolist()]


def _cell(value: Any) -> str:
    return "" if value is None else label(value)


def label(value: Any) -> str:
    """A name, token or class as people read it; an empty one can be seen too."""
    text = as_text(value)
    return printable(text) if text.strip(" ") else f'"{text}"'
