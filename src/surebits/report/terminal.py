"""A table as lines of text. It is written a batch at a time, which ``rich.Table`` cannot do."""

import math
import shutil
import textwrap
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from typing import Any, TextIO

from surebits.report.text import (
    Table,
    bar_lengths,
    batches,
    each,
    formatted,
    is_numeric,
    label,
    measure_of,
    printable,
    row_count,
    shortened,
)
from surebits.support.messages import plural

WIDEST_NAME, NARROWEST_NAME = 48, 12  # terminal cells
BAR_WIDTH = 12
PROSE_WIDTH = 100
PLAIN_WIDTH = 104  # off a terminal, the `_DETAILS` give way to keep the leading rows within this
GAP = "  "

# These go first on a narrow terminal.
_DETAILS = ("from_gaps", "error", "states", "information")
_EXPENDABLE = (
    *_DETAILS,
    *("meaning", "chance", "reading", "alone", "given", "p_value", "correlation"),
)


def text_pieces(
    title: str, table: Table, notes: Sequence[str], rows: int | None, stream: TextIO | None
) -> Iterator[str]:
    """The title, the leading rows and the notes, to suit the stream's width and encoding."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    on_terminal = stream is not None and stream.isatty()
    width = shutil.get_terminal_size().columns if on_terminal else math.inf

    def encodable(text: str) -> str:
        return (
            text if text.isascii() else text.encode(encoding, "backslashreplace").decode(encoding)
        )

    def prose(text: str, first: str = "", rest: str = "") -> str:
        wrapper = textwrap.TextWrapper(
            int(min(width, PROSE_WIDTH)), first, rest, break_on_hyphens=False
        )
        return wrapper.fill(encodable(printable(text))) + "\n"

    yield prose(title) + "\n" * bool(row_count(table))
    if hidden := (yield from _grid(table, rows, width, encodable)):
        where = "A wider terminal would also show" if on_terminal else "The rows also hold"
        notes = [*notes, f"{where}: {', '.join(hidden)}."]
    if rows is not None and row_count(table) > rows:
        yield f"... and {plural(row_count(table) - rows, 'more row')}\n"
    if notes:
        yield "\n" + "".join(prose(note, "- ", "  ") for note in notes)


def _grid(
    table: Table, rows: int | None, width: float, encodable: Callable[[str], str]
) -> Generator[str, None, list[str]]:
    """Yield the lines of the table, and return the columns for which there was no room."""
    from rich.cells import cell_len, set_cell_size

    def cells_in(text: str) -> int:
        return len(text) if text.isascii() else cell_len(encodable(text))

    extremes: dict[str, list[Any]] = {name: [] for name in table}
    for batch in batches(table, rows):
        for name, values in batch.items():
            extremes[name] = _extremes(extremes[name] + values, cells_in)
    if not row_count(extremes):
        return []
    unicode, measure = encodable("▏…") == "▏…", measure_of(extremes)
    numeric = {name for name, values in extremes.items() if is_numeric(values)}

    def cells(batch: dict[str, list[Any]]) -> dict[str, list[str]]:
        """Beside the extremes, each batch gets the decimals and the bars' scale of the whole."""
        beside = {name: extremes[name] * (row_count(extremes) > 1) + batch[name] for name in batch}
        found = {}
        for name, texts in formatted(beside).items():
            found[name] = texts[-len(batch[name]) :]
            if name == measure:
                found[""] = _bars(beside[name], unicode)[-len(batch[name]) :]
        return found

    widths = {
        name: min(max(map(cells_in, [name, *texts])), WIDEST_NAME)
        for name, texts in cells(extremes).items()
    }
    hidden = _squeeze(widths, numeric, width, math.inf if rows is None else PLAIN_WIDTH)

    def fitted(size: int, text: str) -> str:
        if len(text) <= size and text.isascii():
            return text.ljust(size)
        return set_cell_size(shortened(encodable(text), size, "…" if unicode else ".."), size)

    def lines(texts: dict[str, list[str]]) -> str:
        columns = (
            [text.rjust(size) for text in texts[name]]
            if name in numeric
            else each(partial(fitted, size), texts[name])
            for name, size in widths.items()
        )
        return "".join(GAP.join(row).rstrip() + "\n" for row in zip(*columns, strict=True))

    yield lines({name: [name] for name in widths})
    yield from map(lines, map(cells, batches(table, rows)))
    return hidden


def _extremes(values: list[Any], width: Callable[[str], int]) -> list[Any]:
    """The few values that decide a column's format and width."""
    if len(values) == 1:
        return values
    if not is_numeric(values):
        return [None, max(set(values), key=lambda v: 0 if v is None else width(label(v)))]
    known = [value for value in values if value == value] or values
    return [min(known), max(known), next((value for value in known if value % 1), known[0])]


def _squeeze(widths: dict[str, int], numeric: set[str], room: float, plain: float) -> list[str]:
    """Drop the columns that matter least, then cut the widest text, until the table fits."""

    def too_wide(room: float) -> bool:
        return sum(widths.values()) + len(GAP) * (len(widths) - 1) > room

    names, aim = (_DETAILS, plain) if room == math.inf else (_EXPENDABLE, room)
    hidden = [name for name in names if name in widths and too_wide(aim) and widths.pop(name)]
    while too_wide(room):
        widest = max(widths, key=lambda name: (name not in numeric, widths[name]))
        if widest in numeric or widths[widest] <= NARROWEST_NAME:
            break
        widths[widest] -= 1
    return hidden


def _bars(values: Sequence[float], unicode: bool) -> list[str]:
    if not unicode:
        return ["#" * length for length in bar_lengths(values, BAR_WIDTH)]
    return ["█" * (n // 8) + " ▏▎▍▌▋▊▉"[n % 8].strip() for n in bar_lengths(values, 8 * BAR_WIDTH)]
