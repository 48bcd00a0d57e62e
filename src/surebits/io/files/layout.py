"""Which rows of a saved table are not data: titles, the header, units and totals."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pyarrow as pa

from surebits.io.columns import MISSING_WORDS, holds_text, plain_values
from surebits.io.files.column import read_whole
from surebits.io.files.streams import check_names
from surebits.support.messages import plural

HEAD_ROWS = 60  # the header is looked for in the first half of these
EXCEL_GROUP, EXCEL_ROWS = 16, 2**20
SHORT_RUN = 12  # of a group's rows, a few may be empty

TOTAL = re.compile(r"(grand )?totals?:?|sum(me)?:?|gesamt:?|totale|totaal", re.IGNORECASE)
_NUMERIC = re.compile(r"[-+−(]?[$€£¥]?[-.]?\d[\d\s.,:/'eE+-]*[%)]?")
_BRACKETED = re.compile(r"\(.*\)|\[.*\]|-*")

Row = list[str]


class Layout(NamedTuple):
    """The top of a table. Empty rows are not counted."""

    names: list[str]  # for each field; "" if it has neither a name nor, so far, a value
    rows_above: int  # the data
    notes: list[str]


def find_layout(rows: list[Row], header: bool, titles: bool) -> Layout:
    """Read the first rows of a table, of which there is at least one."""
    if not header:
        return Layout(_names([""] * len(rows[0]), rows), 0, [])
    top = _title_rows(rows) if titles else 0
    names, body, notes = rows[top], rows[top + 1 :], []
    if top:
        notes.append(
            f"Skipped {plural(top, 'row')} above the header, from {_shown(rows[0])} on; "
            "skip_rows (--skip-rows) sets how many lines to skip."
        )
    if units := len(body) > 2 and _holds_units(body[0], body[1:]):
        notes.append(f"Skipped the row of units under the header ({_shown(body.pop(0))}).")
    if body and _is_like(names, body[0]):
        notes.append("The header looks like data; if it is, use header=False (--no-header).")
    # A delimiter may end the header alone, or every row but the header.
    width = _usual_width(body) if body else len(names)
    if not any(names[width:]) and not any(any(row[len(names) :]) for row in body):
        names = (names + [""] * width)[:width]
    return Layout(_names(names, body), top + 1 + units, notes)


def first_ragged(widths: np.ndarray, width: int, skipped: int) -> int:
    """The first of a table's rows that has the wrong number of fields, or else their number.

    Excel saves 16 lines at a time, and leaves off the last columns where all 16 are empty. So a
    run of equally short rows is in order if it starts and ends with such a group, other than the
    header's. Up to ``skipped`` lines that are not among the rows may come before either end.
    """
    starts = np.flatnonzero(np.diff(widths, prepend=0))
    lengths, sizes = np.diff(starts, append=len(widths)), widths[starts]
    aligned = -starts % EXCEL_GROUP <= skipped
    begun = (sizes < width) & (starts > 0) & aligned
    whole = begun & np.append(aligned[1:], True) & (lengths >= SHORT_RUN)
    # Once such a run is seen, others may be cut off, by the table's end or by a ragged row.
    cut = begun & np.append(~aligned[1:] & (sizes[1:] != width), True) & whole.any()
    return int(min(starts[(sizes != width) & ~whole & ~cut], default=len(widths)))


def ends_with_totals(columns: Iterable[pa.Array], whole: bool) -> bool:
    """Whether the last of these rows has a label of its own, and a number that sums its column.

    Unless the rows are the ``whole`` table, a total may also be more than their sum.
    """
    summed = False
    for texts in columns:
        last = texts[-1].as_py()
        if TOTAL.fullmatch(last):
            if last in texts[:-1].to_pylist():
                return False
        elif last and not holds_text(column := read_whole(texts)):
            values, present = plain_values(column)
            if values.dtype.kind in "if":
                values = np.nan_to_num(values) * (1 if present is None else present)
                total, rest = abs(values[-1]), abs(values[:-1].sum())
                summed |= total > 0.99 * rest and (total < 1.01 * rest or not whole)
    return summed


def _title_rows(rows: list[Row]) -> int:
    """How many rows, each a comment or partly empty, come before the header."""
    width, most = _usual_width(rows), max(map(_filled, rows))
    for top, row in enumerate(rows[: min(HEAD_ROWS // 2, len(rows) - 1)]):
        comment = row[0].startswith("#") and len(row) != width
        after_index = len(row) == width and all(row[-_filled(row) :])
        if not comment and (2 * _filled(row) > most or after_index):
            full = next(at for at, other in enumerate(rows) if _filled(other) == most)
            if top < full and not after_index and _heads_numbers(rows[full], rows[full + 1 :]):
                return full
            lone = all(_filled(r) == 1 and (len(r) != width or width > 2) for r in rows[:top])
            data = all(map(_NUMERIC.fullmatch, row)) or (_is_like(row, rows[top + 1]) and not lone)
            return 0 if data else top
    return 0


def _heads_numbers(row: Row, body: list[Row]) -> bool:
    """Whether a row has only words, and some column under it only numbers."""
    if any(_NUMERIC.fullmatch(cell) or cell.lower() in MISSING_WORDS for cell in row):
        return False
    columns = zip(*body, strict=False)
    fits = len(body) > 2 and len(row) == _usual_width(body)
    return fits and any(all(map(_NUMERIC.fullmatch, below)) for below in columns)


def _holds_units(row: Row, body: list[Row]) -> bool:
    """Whether a row has short words above numbers, and nothing of substance elsewhere."""
    words = []
    for cell, below in zip(row, zip(*body, strict=False), strict=False):
        numbers = sum(_NUMERIC.fullmatch(text) is not None for text in below)
        if 2 * numbers <= _filled(below):
            if not _BRACKETED.fullmatch(cell):
                return False
        elif _NUMERIC.fullmatch(cell.strip("<>=~≤≥ ")) or (cell and cell in below):
            return False
        elif cell:
            words.append(cell)
    named = [word for word in words if word.lower() not in MISSING_WORDS]
    return bool(named) and (len(words) > 1 or _BRACKETED.fullmatch(named[0]) is not None)


def _names(header: Row, body: list[Row]) -> list[str]:
    names = [
        normalize("NFC", name.strip())
        or (f"column_{at + 1}" if any(any(row[at : at + 1]) for row in body) else "")
        for at, name in enumerate(header)
    ]
    check_names(names, ", or use header=False (--no-header) if the first row is data")
    return names


def _is_like(row: Row, other: Row) -> bool:
    """Whether two rows have numbers in the same place."""
    return any(
        _NUMERIC.fullmatch(a) and _NUMERIC.fullmatch(b) for a, b in zip(row, other, strict=False)
    )


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width))


def _filled(row: Sequence[str]) -> int:
    return len(row) - row.count("")


def _shown(row: Row) -> str:
    return repr(" ".join(filter(None, row))[:40])
