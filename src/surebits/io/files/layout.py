"""Which rows of a saved table are not data: titles, headers, wording, units and totals."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pyarrow as pa

from surebits.io.base import UNNAMED
from surebits.io.columns import MISSING_WORDS, holds_text, plain_values
from surebits.io.files.column import read_whole
from surebits.io.files.streams import check_names
from surebits.support.messages import plural

HEAD_ROWS = 60  # the header is looked for in the first half of these
EXCEL_GROUP, EXCEL_ROWS = 16, 2**20
MAX_DESCRIBING = 3  # rows between a survey's header and its answers
LIKE_DATA = "The header looks like data; if it is, use header=False (--no-header)."
SHORT_RUN = 12  # of a group's rows, a few may be empty

TOTAL = re.compile(r"(grand )?totals?:?|sum(me)?:?|gesamt:?|totale|totaal", re.IGNORECASE)
_NUMERIC = re.compile(r"[-+−(]?[$€£¥]?[-.]?\d[\d\s.,:/'eE+-]*[%)]?")
_BOUNDS = "<>=~≤≥ "
_BRACKETED = re.compile(r"\(.*\)|\[.*\]|-*")
_ANSWER_LABELS = {"Response", "Open-Ended Response"}  # SurveyMonkey's, under a plain question

Row = list[str]


class Layout(NamedTuple):
    """The top of a table. Empty rows are not counted."""

    names: list[str | None]  # "" for a field with no name nor, so far, a value; None for an index
    header: Row  # as it is written
    rows_above: int  # the data
    notes: list[str]
    hint: str = ""  # for when a column is not found


def find_layout(written: list[Row], header: bool, titles: bool) -> Layout:
    """Read the first rows of a table, of which there is at least one."""
    rows = [list(map(str.strip, row)) for row in written]
    top = _comment_rows(rows, header) if titles else 0
    if header and top and _is_commented_header(rows[top - 1], rows[top]):
        top -= 1
        rows[top] = rows[top][1:]
    elif header and titles:
        top += _title_rows(rows[top:])
    names, body, notes = rows[top], rows[top + 1 :], []
    for upper in range(max(top - 1, 0), min(top + 1, len(rows) - 1)) if header else ():
        if joined := _joined_names(rows[upper], rows[upper + 1], rows[upper + 2 :]):
            top, names, body = upper, joined, rows[upper + 2 :]
            notes.append("The header has two rows; names are made of both, as in 'upper: lower'.")
            break
    if top:
        notes.append(
            f"Skipped {plural(top, 'row')} above the header, from {_shown(rows[0])} on; "
            "skip_rows (--skip-rows) sets how many lines to skip."
        )
    if not header:
        return Layout([*_names([""] * len(names), rows[top:])], [], top, notes)
    for row in body[: _describing_rows(names, body)]:
        notes.append(f"Skipped a row under the header that describes the columns ({_shown(row)}).")
        body = body[1:]
    if len(body) > 2 and _holds_units(body[0], body[1:]):
        notes.append(f"Skipped the row of units under the header ({_shown(body.pop(0))}).")
    if numbers := bool(body) and _is_like(names, body[0]):
        notes.append(LIKE_DATA)
    recurs = any(name and name in below for name, below in zip(names, _columns(body), strict=False))
    # A delimiter may end the header alone, or every row but the header.
    width = _usual_width(body) if body else len(names)
    if not any(names[width:]) and not any(any(row[len(names) :]) for row in body):
        names = (names + [""] * width)[:width]
    found: list[str | None] = [*_names(names, body)]
    if levels := _index_levels(names, body):
        found[:levels] = [None] * levels
        first = "column, which has no name and holds" if levels == 1 else f"{levels} columns, as"
        notes.append(f"Left out the first {first} a saved index.")
    hint = LIKE_DATA * (numbers or recurs)
    return Layout(found, written[top], len(rows) - len(body), notes, hint)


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
        last = texts[-1].as_py().strip()
        if TOTAL.fullmatch(last):
            if last in map(str.strip, texts[:-1].to_pylist()):
                return False
        elif last and not holds_text(column := read_whole(texts)):
            values, present = plain_values(column)
            if values.dtype.kind in "if":
                values = np.nan_to_num(values) * (1 if present is None else present)
                total, rest = abs(values[-1]), abs(values[:-1].sum())
                summed |= total > 0.99 * rest and (total < 1.01 * rest or not whole)
    return summed


def _comment_rows(rows: list[Row], header: bool) -> int:
    """How many rows at the top start with ``#``, up to the last that is surely a comment."""
    comments, width = takewhile(lambda row: row[0].startswith("#"), rows[:-1]), _usual_width(rows)
    plain = (len(row) != width or (row[0] == "#" and not header) for row in comments)
    return max((at + 1 for at, is_plain in enumerate(plain) if is_plain), default=0)


def _is_commented_header(row: Row, below: Row) -> bool:
    """Whether a row is ``# x y``, as NumPy writes names above numbers."""
    return row[0] == "#" and len(row) == len(below) + 1 and _all_numbers(below)


def _title_rows(rows: list[Row]) -> int:
    """How many rows, each a comment or partly empty, come before the header."""
    width, most = _usual_width(rows), max(map(_filled, rows))
    if most > width and any(_filled(row) == width for row in rows):  # a title that has many marks
        most = width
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


def _joined_names(upper: Row, lower: Row, body: list[Row]) -> Row | None:
    """Names from two rows, if the upper one spans columns and the lower cannot name them alone."""
    gapped = any(not a and b for a, b in zip(upper[1:], lower[1:], strict=False))
    if len(upper) != len(lower) or _filled(upper) < 2 or not (gapped or _repeats(upper)):
        return None
    if not _ANSWER_LABELS.intersection(lower):
        lacking = "" in lower[bool(not upper[0]) :] and not any(map(_NUMERIC.fullmatch, upper))
        if any(map(_NUMERIC.fullmatch, lower)) or not (lacking or _repeats(lower)):
            return None
        # It is no row of data: it has a word above numbers, or nothing above the ids.
        above = [at for at, below in enumerate(_columns(body)) if _all_numbers(below)]
        if not any(
            lower[at].lower() not in MISSING_WORDS or not (at or lower[0])
            for at in above
            if at < len(lower)
        ):
            return None
    names, span = [], ""
    for label, cell in zip(upper, lower, strict=True):
        span = label or span
        parts = [span * bool(label or cell), "" if label and cell in _ANSWER_LABELS else cell]
        names.append(": ".join(filter(None, parts)))
    return names


def _describing_rows(names: Row, body: list[Row]) -> int:
    """How many rows under the header hold the wording of questions, or their ids."""
    for at, row in enumerate(body[:MAX_DESCRIBING]):
        if '"ImportId"' in row[0]:  # the last of Qualtrics' rows
            return at + 1
    count, answers = 0, body[MAX_DESCRIBING:] if len(body) > 2 * MAX_DESCRIBING else body[1:]
    while count < min(MAX_DESCRIBING, len(body) - 3) and _describes(names, body[count], answers):
        count += 1
    return count


def _describes(names: Row, row: Row, answers: list[Row]) -> bool:
    """Whether a row has a text for most columns, of another sort than the answers under it."""
    if row == names or len(set(row) - {""}) < 0.75 * _filled(names):
        return False
    cells, numbers, choices, questions = list(filter(None, row)), 0, 0, 0
    for cell, below in zip(row, _columns(answers), strict=False):
        if cell:
            if (
                cell in below
                or cell.lower() in MISSING_WORDS
                or _NUMERIC.fullmatch(cell.strip(_BOUNDS))
            ):
                return False
            numbers += _all_numbers(below)
            choices += _all_numbers(below) or 4 * len(set(below)) <= len(below)
            questions += cell.endswith("?") and not any(text.endswith("?") for text in below)
    worded = 2 * sum(" " in cell or cell in names for cell in cells) > len(cells)
    coded = numbers > 0 and not any(map(str.isalpha, cells))
    plain = questions + (numbers > 0) > 1 or ((worded or coded) and choices + (numbers > 0) > 2)
    plain |= numbers > 1 and any(" " in cell for cell in cells) and numbers < len(cells)
    return plain and not all(map(_BRACKETED.fullmatch, cells))


def _repeats(row: Row) -> bool:
    return len(set(row) - {""}) < _filled(row)


def _index_levels(names: Row, body: list[Row]) -> int:
    """How many first columns are pandas' row numbers or R's, which the header does not name."""
    unnamed = list(takewhile(UNNAMED.fullmatch, names))
    if len(unnamed) == len(names):
        return 0
    columns = islice(_columns(body), len(unnamed))
    return len(list(takewhile(lambda cells: all(map(str.isdecimal, cells)), columns)))


def _columns(rows: list[Row]) -> Iterator[tuple[str, ...]]:
    return zip(*rows, strict=False)


def _all_numbers(cells: Sequence[str]) -> bool:
    """Whether some cells are numbers or dates, and the others are gaps."""
    filled = (cell for cell in cells if cell.lower() not in MISSING_WORDS)
    return all(map(_NUMERIC.fullmatch, chain([next(filled, "")], filled)))


def _holds_units(row: Row, body: list[Row]) -> bool:
    """Whether a row has short words above numbers, and nothing of substance elsewhere."""
    words = []
    for cell, below in zip(row, zip(*body, strict=False), strict=False):
        numbers = sum(_NUMERIC.fullmatch(text) is not None for text in below)
        if 2 * numbers <= _filled(below):
            if not _BRACKETED.fullmatch(cell):
                return False
        elif _NUMERIC.fullmatch(cell.strip(_BOUNDS)) or (cell and cell in below):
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
