"""A result's table as text for people."""

import math
import shutil
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TextIO

import numpy as np

from surebits.support.messages import plural

Table = Mapping[str, Any]  # columns by name, each with a length and slices

WIDEST_NAME, NARROWEST_NAME = 48, 12  # terminal cells
BAR_WIDTH = 12
PROSE_WIDTH = 100
GAP = "  "

MEASURES = ("score", "gain", "strength", "bits")
_NAMES = ("name", "points_to")  # shown as they are, even if they are numbers
_COUNTS = ("states", "count")
_SHARES = ("share", "frequency")  # how the names of columns of proportions end
# These go first on a narrow terminal.
_EXPENDABLE = ("states", "meaning", "information", "chance", "reading", "alone", "given", "p_value")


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
        return ["" if value is None else label(value) for value in values]
    if name == "p_value":
        return ["<1e-99" if p < 1e-99 else f"{p:.2g}" if p >= 1e-3 else f"{p:.0e}" for p in values]
    if name.endswith(_SHARES):
        return [f"{value:z.1%}" for value in values]
    whole = name in _COUNTS and all(value % 1 == 0 for value in values)
    return [f"{value:z,.{0 if whole else decimals}f}" for value in values]


def label(value: Any) -> str:
    """A name, token or class as people read it; an empty one can be seen too."""
    text = as_text(value)
    return printable(text) if text.strip(" ") else f'"{text}"'


def table_text(
    title: str, table: Table, notes: Sequence[str], rows: int | None, stream: TextIO | None
) -> str:
    """The title, the leading rows and the notes, to suit the stream's width and encoding."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    on_terminal = stream is not None and stream.isatty()
    width = shutil.get_terminal_size().columns if on_terminal else math.inf
    lines, hidden = _grid(first_rows(table, rows), width, encoding)
    if rows is not None and row_count(table) > rows:
        lines.append(f"... and {plural(row_count(table) - rows, 'more row')}")
    if hidden:
        notes = [*notes, f"A wider terminal would also show: {', '.join(hidden)}."]

    def prose(text: str, first: str = "", rest: str = "") -> str:
        wrapper = textwrap.TextWrapper(int(min(width, PROSE_WIDTH)), first, rest)
        return wrapper.fill(_encodable(printable(text), encoding))

    parts = [prose(title), "\n".join(lines), "\n".join(prose(note, "- ", "  ") for note in notes)]
    return "\n\n".join(filter(None, parts))


def _encodable(text: str, encoding: str) -> str:
    return text if text.isascii() else text.encode(encoding, "backslashreplace").decode(encoding)


def _grid(table: dict[str, list[Any]], width: float, encoding: str) -> tuple[list[str], list[str]]:
    """The lines of the table, and the columns for which there was no room."""
    from rich.cells import cell_len, set_cell_size

    if not row_count(table):
        return [], []
    unicode = _encodable("▏…", encoding) == "▏…"
    cells: dict[str, list[str]] = {}
    for name, texts in formatted(table).items():
        cells[name] = [_encodable(text, encoding) for text in [name, *texts]]
        if name == measure_of(table):
            cells[""] = ["", *_bars(table[name], unicode)]
    numeric = {name for name, values in table.items() if is_numeric(values)}
    widths = {
        name: min(max(map(len if name in numeric else cell_len, set(texts))), WIDEST_NAME)
        for name, texts in cells.items()
    }
    hidden = _squeeze(widths, numeric, width)

    def padded(name: str) -> list[str]:
        if name in numeric:
            return [cell.rjust(widths[name]) for cell in cells[name]]
        cut = {c: shortened(c, widths[name], "…" if unicode else "..") for c in set(cells[name])}
        fitted = {cell: set_cell_size(text, widths[name]) for cell, text in cut.items()}
        return [fitted[cell] for cell in cells[name]]

    columns = map(padded, widths)
    return [GAP.join(row).rstrip() for row in zip(*columns, strict=True)], hidden


def _squeeze(widths: dict[str, int], numeric: set[str], room: float) -> list[str]:
    """Drop the columns that matter least, then cut the widest text, until the table fits."""

    def too_wide() -> bool:
        return sum(widths.values()) + len(GAP) * (len(widths) - 1) > room

    hidden = [name for name in _EXPENDABLE if name in widths and too_wide() and widths.pop(name)]
    while too_wide():
        widest = max(widths, key=lambda name: (name not in numeric, widths[name]))
        if widest in numeric or widths[widest] <= NARROWEST_NAME:
            break
        widths[widest] -= 1
    return hidden


def _bars(values: Sequence[float], unicode: bool) -> list[str]:
    if not unicode:
        return ["#" * length for length in bar_lengths(values, BAR_WIDTH)]
    return ["█" * (n // 8) + " ▏▎▍▌▋▊▉"[n % 8].strip() for n in bar_lengths(values, 8 * BAR_WIDTH)]
