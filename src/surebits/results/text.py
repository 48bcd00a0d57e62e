"""A result's table as text for people."""

import math
import shutil
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, TextIO

import numpy as np

from surebits.support.messages import plural

Table = Mapping[str, Sequence[Any] | np.ndarray]

WIDEST_NAME, NARROWEST_NAME = 40, 12  # terminal cells
BAR_WIDTH = 12
PROSE_WIDTH = 100
GAP = "  "

MEASURES = ("score", "gain", "strength", "bits")  # the first that a table has gets the bars
_SHARES = ("share", "frequency")  # how the names of columns of proportions end
_EXPENDABLE = ("states", "information", "chance", "reading", "p_value")  # on a narrow terminal


def first_rows(table: Table, rows: int | None = None) -> dict[str, list[Any]]:
    """The leading rows, or all, as lists of Python's own values."""
    return {
        name: values[:rows].tolist() if isinstance(values, np.ndarray) else list(values[:rows])
        for name, values in table.items()
    }


def row_count(table: Table) -> int:
    """How many rows the table has."""
    return max(map(len, table.values()), default=0)


def printable(text: str) -> str:
    r"""The text with control characters, and others that cannot be seen, spelled out.

    >>> print(printable("größe\x1b[2J\n"))
    größe\x1b[2J\n
    """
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
    return bool(values) and all(
        isinstance(value, int | float) and not isinstance(value, bool) for value in values
    )


def formatted(name: str, values: Sequence[Any]) -> list[str]:
    """A column's values as people read them.

    >>> formatted("score", [0.25, -1e-9]), formatted("p_value", [0.0312, 1e-40])
    (['0.2500', '0.0000'], ['0.031', '1e-40'])
    """
    if not is_numeric(values):
        return [_word(value) for value in values]
    if name == "p_value":
        return ["<1e-99" if p < 1e-99 else f"{p:.2g}" if p >= 1e-3 else f"{p:.0e}" for p in values]
    if name.endswith(_SHARES):
        return [f"{value:z.1%}" for value in values]
    largest = max(map(abs, filter(math.isfinite, values)), default=0)
    if name not in (*MEASURES, "information", "chance") and all(v % 1 == 0 for v in values):
        return [f"{value:,.0f}" for value in values]
    decimals = 1 if largest >= 100 else 6 if 1e-6 < largest < 1e-3 else 4
    return [f"{value:z,.{decimals}f}" for value in values]


def _word(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else printable(str(value)) or '""'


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
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _grid(table: dict[str, list[Any]], width: float, encoding: str) -> tuple[list[str], list[str]]:
    """The lines of the table, and the columns for which there was no room."""
    from rich.cells import cell_len

    if not row_count(table):
        return [], []
    unicode = _encodable("▏…", encoding) == "▏…"
    measure = next((name for name in MEASURES if name in table), None)
    cells: dict[str, list[str]] = {}
    for name, values in table.items():
        cells[name] = [_encodable(c, encoding) for c in [printable(name), *formatted(name, values)]]
        if name == measure:
            cells[""] = ["", *_bars(values, unicode)]
    numeric = {name for name, values in table.items() if is_numeric(values)}
    widths = {name: min(max(map(cell_len, cells[name])), WIDEST_NAME) for name in cells}
    hidden = _squeeze(widths, numeric, width)

    def padded(name: str, cell: str) -> str:
        cell = shortened(cell, widths[name], "…" if unicode else "..")
        padding = " " * (widths[name] - cell_len(cell))
        return padding + cell if name in numeric else cell + padding

    columns = ([padded(name, cell) for cell in cells[name]] for name in widths)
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
    longest = max(values)
    eighths = [round(8 * BAR_WIDTH * v / longest) if v > 1e-9 else 0 for v in values]
    if unicode:
        return ["█" * (n // 8) + " ▏▎▍▌▋▊▉"[n % 8].strip() for n in eighths]
    return ["#" * round(n / 8) for n in eighths]
