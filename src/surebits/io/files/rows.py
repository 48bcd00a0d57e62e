"""Blocks of delimited text: where they may be cut, and their rows, which Arrow splits."""

import codecs
import re
from collections.abc import Mapping
from copy import copy
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from surebits._kernels.text.fields import CR, LF, SPACE, TAB, Stop, count_fields, find_rows
from surebits.io.arrow import TEXT, in_one_piece
from surebits.io.columns import MISSING_WORDS
from surebits.io.files.streams import arrow_reader, check_width

WINDOW = 2**16  # bytes that are searched at a time, from the end of a block

_GAPS = [*MISSING_WORDS, *map(str.upper, MISSING_WORDS), "None", "NaT"]


class Dialect(NamedTuple):
    """How fields are set apart. A space stands for any run of spaces and tabs."""

    delimiter: str
    quoting: bool = True
    backslashes: bool = False  # whether one escapes a quote, as Spark writes them
    keep_bare: bool = False  # whether a row of empty fields is data, as in a table's parts


class Rows:
    """The rows that are not blank in some bytes, which end a line and are overwritten."""

    def __init__(self, data: np.ndarray, dialect: Dialect) -> None:
        self._data = data = _squeezed(data) if dialect.delimiter == " " else data
        self._dialect, spans = dialect, np.empty((len(data) // 2, 2), np.int32)
        stop, rows, self.bare, self.end = find_rows(
            data, ord(dialect.delimiter), *dialect[1:], spans
        )
        self.stop, self._spans = Stop(stop), spans[:rows]

    def __len__(self) -> int:
        return len(self._spans)

    def __getitem__(self, rows: slice) -> "Rows":
        some = copy(self)
        some._spans = self._spans[rows]
        return some

    def starts(self) -> np.ndarray:
        """Where each row starts."""
        return self._spans[:, 0].astype(np.int64)

    def before(self, row: int) -> bytes:
        """The text up to a row, or up to the fault that follows the last."""
        return self._data[: self._spans[row, 0] if row < len(self) else self.end].tobytes()

    def widths(self) -> np.ndarray:
        """The number of fields in each row."""
        delimiter, quoting, *_ = self._dialect
        widths = count_fields(self._data, self._spans, ord(delimiter), quoting)
        check_width(widths.max(initial=0))
        return widths

    def cells(self) -> list[list[str]]:
        """The fields of each row, of which there should be few."""
        widths = self.widths()
        most = int(widths.max(initial=1))
        columns = self.columns(dict.fromkeys(range(most), TEXT), most, widths) or ()
        rows = zip(zip(*(texts.to_pylist() for texts in columns), strict=True), widths, strict=True)
        return [list(row[:width]) for row, width in rows]

    def columns(
        self,
        types: Mapping[int, pa.DataType],
        width: int,
        widths: np.ndarray | None = None,
        decimal: str = "",
    ) -> list[pa.Array] | None:
        """The fields at some places, if every row has ``width``, or is padded from ``widths``."""
        text = self._text(tight=widths is not None)
        if widths is not None:
            ends = np.cumsum(self._spans[:, 1] - self._spans[:, 0] + 1) - 1
            text = np.insert(text, ends.repeat(width - widths), ord(self._dialect.delimiter))
        try:
            return list(map(in_one_piece, self._split(text, width, types, decimal)))
        except pa.ArrowInvalid:
            if widths is None and (self.widths() != width).any():
                return None
            raise

    def _text(self, tight: bool = False) -> np.ndarray:
        """The rows and their line ends, without the blank rows that Arrow would take for data."""
        if not len(self):
            return np.array([LF], np.uint8)
        text = self._data[self._spans[0, 0] : self._spans[-1, 1] + 1]
        gaps = self._spans[1:, 0] - self._spans[:-1, 1] - 1
        if gaps.any() and (tight or gaps.max() > 1):  # one byte can only be a line end
            lengths = np.diff((self._spans + np.array([0, 1])).ravel())
            return text[np.repeat(np.arange(len(lengths)) % 2 == 0, lengths)]
        return text

    def _split(
        self, text: np.ndarray, width: int, types: Mapping[int, pa.DataType], decimal: str
    ) -> pa.Table:
        """Arrow can lose a Ctrl-C in ``read_csv``, and in any function that it is given to call."""
        if text[:3].tobytes() == codecs.BOM_UTF8:  # which Arrow would drop
            text = np.insert(text, 0, LF)
        names, (delimiter, quoting, *_) = list(map(str, range(width))), self._dialect
        wanted = {names[place]: kind for place, kind in types.items()}
        return csv.open_csv(
            arrow_reader(text),
            csv.ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=names),
            csv.ParseOptions(
                delimiter=delimiter, quote_char=quoting and '"', newlines_in_values=True
            ),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=wanted,
                include_columns=list(wanted),
                null_values=_GAPS,
                decimal_point=decimal or ".",
            ),
        ).read_all()


def whole_rows(data: np.ndarray, dialect: Dialect) -> int:
    """How many bytes are whole rows, in a block that starts with a row."""
    end = after_last(data, b"\r\n")
    quoted = after_last(data[:end], b'"') if dialect.quoting else 0
    if not quoted:
        return end
    # No quoted field is open after a lone quote that cannot open one, so a scan may start there.
    near = max(quoted - WINDOW, 0)
    lone = rb'[^"\s\\\x%02x]"[^"]' % ord(dialect.delimiter)
    sure = re.search(lone, data[near:end][: WINDOW + 1].data)
    for start in (near + sure.start() if sure else 0, 0):
        tail = np.append(data[start:quoted], np.uint8(LF))
        if dialect.delimiter == " ":
            tail[tail == TAB] = SPACE
        spans = np.empty((len(tail) // 2, 2), np.int32)
        stop, _, _, whole = find_rows(tail, ord(dialect.delimiter), *dialect[1:], spans)
        if stop != Stop.OPEN_QUOTE:  # the block's reader will refuse any other fault
            return end
        if whole or not start:
            break
    return start + whole


def after_last(data: np.ndarray, wanted: bytes) -> int:
    """The position after the last of some bytes, or 0."""
    for stop in range(len(data), 0, -WINDOW):
        start = max(stop - WINDOW, 0)
        if found := max(map(data[start:stop].tobytes().rfind, wanted)) + 1:
            return start + found
    return 0


def _squeezed(data: np.ndarray) -> np.ndarray:
    """With one space for each run of spaces and tabs, and none at either end of a line."""
    data[data == TAB] = SPACE
    after = np.roll(data, -1)
    data = data[(data != SPACE) | ((after != SPACE) & (after != LF) & (after != CR))]
    before = np.roll(data, 1)
    return data[(data != SPACE) | ((before != LF) & (before != CR))]
