"""CSV, TSV and their like, as columns of text."""

import codecs
import csv
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from surebits._kernels.text.fields import LF, Stop
from surebits.io.arrow import text_array
from surebits.io.base import Batch, Part, Source
from surebits.io.files.layout import (
    EXCEL_GROUP,
    EXCEL_ROWS,
    HEAD_ROWS,
    TOTAL,
    ends_with_totals,
    find_layout,
    first_ragged,
)
from surebits.io.files.rows import Dialect, Rows, scratch, whole_rows
from surebits.io.files.spellings import text_buffers
from surebits.io.files.streams import File, check_width
from surebits.io.options import ReadOptions
from surebits.support.messages import plural, quoted
from surebits.support.threads import thread_count

MB = 2**20
HEAD_BYTES = MB
BLOCK_BYTES = (8 * MB, 48 * MB)  # between these, a megabyte for each column
WIDE_BYTES = 256 * MB  # for all threads, where blocks of that size would have few rows
MAX_ROW_BYTES = 128 * MB
DELIMITERS = "\t;|,"  # the first wins a tie, since the last may be a decimal mark

_WORDS = re.compile(r"[^\W\d]{3}")
_QUOTE_ADVICE = "If quotes are ordinary characters here, use quoting=False (--no-quoting)."
_QUOTE_FAULTS = {
    Stop.OPEN_QUOTE: "has a quote that is never closed",
    Stop.AFTER_QUOTE: "has a quote that is not closed at the end of a field",
}


class Block(NamedTuple):
    """Whole rows."""

    data: np.ndarray
    position: int  # in the decompressed and decoded file
    share: float
    last: bool


class DelimitedFile(Source):
    """Cuts a file into blocks at row ends; each is split into columns when its part loads."""

    def __init__(self, file: File, options: ReadOptions) -> None:
        self._file, self._encoding = file, options.get("encoding")
        quoting, skip = options.get("quoting", True), options.get("skip_rows")
        with file.open(self._encoding) as (stream, _):
            head = stream.read(HEAD_BYTES)
        self._skipped, self._start = (
            skip or 0,
            len(codecs.BOM_UTF8) * head.startswith(codecs.BOM_UTF8),
        )
        lines = head[self._start :].splitlines(keepends=True) if skip else []
        if skip and skip >= len(lines):
            raise ValueError(f"No header follows the {skip:,} lines of skip_rows (--skip-rows).")
        self._start += sum(map(len, lines[:skip]))
        self.delimiter = options.get("delimiter") or self._sniff(head[self._start :], quoting)
        self._dialect = Dialect(ord(self.delimiter), quoting)
        first = next(self._blocks(HEAD_BYTES))
        rows, self._least_block = self._rows(first), 2 * max(len(first.data), HEAD_BYTES)
        if len(rows) < HEAD_ROWS:
            self._check_quotes(rows, self._start)
        if not len(rows):
            raise ValueError(f"There are no rows in {file.label}: it is empty.")
        check_width(rows.widths().max())
        top = [rows.cells(row) for row in range(min(len(rows), HEAD_ROWS))]
        self._layout = find_layout(top, options.get("header", True), titles=skip is None)
        self._places = {name: at for at, name in enumerate(self._layout.names) if name}
        self.names = list(self._places)
        self._bare: dict[int, int] = {}  # rows of bare delimiters, by block
        self._short: dict[int, int] = {}  # rows without their last, empty fields, by block
        self._totals = ""

    def parts(self, columns: Sequence[str]) -> Iterator[Part]:
        size = int(np.clip(MB * len(self.names), *BLOCK_BYTES))
        tall = HEAD_BYTES // 16 * len(self.names)  # each block has a fixed cost for each column
        size = max(size, min(tall, WIDE_BYTES // max(thread_count(), 2)))
        if not self._file.packing():  # a middling file is shared out, in blocks that are still tall
            share = self._file.size // thread_count() + HEAD_BYTES // 8
            size = min(size, max(share, 2 * tall))
        blocks = self._blocks(max(size, self._least_block))  # the first holds the whole header
        return (Part(partial(self._load, [b], columns), b.share) for b in blocks)

    def notes(self) -> list[str]:
        notes = list(self._layout.notes)
        if bare := sum(self._bare.values()):
            notes.append(f"Skipped {plural(bare, 'row')} with every field empty.")
        if short := sum(self._short.values()):
            notes.append(f"{short:,} rows end early, as Excel saves them; the rest is missing.")
        if self._totals:
            notes.append(f"Skipped the last row, {quoted(self._totals)}, which holds totals.")
        return notes

    def _sniff(self, head: bytes, quoting: bool) -> str:
        """The delimiter that nearly every line has, outside quotes. One column needs none."""
        text = head[: HEAD_BYTES // 8].decode("latin-1")
        text = re.sub(r'"[^"]*"', "", text) if quoting else text
        lines = re.split("[\r\n]+", text.strip("\r\n"), maxsplit=HEAD_ROWS)[:HEAD_ROWS]
        marks = ["".join(mark for mark in DELIMITERS if mark in line) for line in lines]
        usual = max(filter(None, marks), key=marks.count, default="")
        if not marks[0] and marks.count("") >= 0.75 * len(marks):
            return ","
        marks = [line for line in marks if set(line) & set(usual)]  # titles have no say
        sniffer = csv.Sniffer()
        sniffer.preferred = list(DELIMITERS)
        try:
            return sniffer.sniff("\n".join(marks), DELIMITERS).delimiter
        except csv.Error:
            raise ValueError(
                f"Cannot tell what separates the fields of {self._file.label}; "
                "set the delimiter (--delimiter)."
            ) from None

    def _blocks(self, size: int) -> Iterator[Block]:
        with self._file.open(self._encoding) as (stream, done):
            stream.read(self._start)
            position, shared, rest = self._start, 0.0, scratch(0)
            while len(rest) <= MAX_ROW_BYTES:
                data = scratch(max(size, min(2 * len(rest), MAX_ROW_BYTES + size)) + 1)
                data[: len(rest)] = rest
                filled = len(rest)
                while filled < len(data) - 1 and (more := stream.readinto(data[filled:-1].data)):
                    filled += more
                if filled < len(data) - 1:
                    data[filled] = LF
                    yield Block(data[: filled + 1], position, 1 - shared, last=True)
                    return
                # Some bytes are held back, so that the last row is in the last block.
                end = whole_rows(data[: filled - size // 1024], self._dialect)
                rest = data[end:filled].copy()
                if end:
                    share = done() - shared
                    yield Block(data[:end], position, share, last=False)
                    position, shared = position + end, shared + share
        limit = f"starts a row of over {MAX_ROW_BYTES // MB} MB; is a quote never closed?"
        raise self._fault(position, f"{limit} {_QUOTE_ADVICE}")

    def _rows(self, block: Block) -> Rows:
        try:
            text_array(np.array([0, len(block.data)]), block.data).validate(full=True)
        except pa.ArrowInvalid:
            text = codecs.decode(block.data.data, "utf-8", "surrogateescape")
            valid = re.split("[\udc80-\udcff]", text, maxsplit=1)[0]
            advice = "set the encoding (--encoding), such as 'cp1252' or 'utf-16'"
            position = block.position + len(valid.encode())
            raise self._fault(position, f"is not UTF-8 text; {advice}.") from None
        return Rows(block.data, self._dialect)

    def _body(self, block: Block) -> Rows:
        rows = self._rows(block)
        if block.position == self._start:
            rows.keep(self._layout.rows_above, len(rows))
        return rows

    def _load(self, held: list[Block], columns: Sequence[str]) -> Batch:
        block = held.pop()  # so that the part does not keep its bytes alive
        rows, names = self._body(block), self._layout.names
        self._square(rows, block.position)
        # A lone name or short ones may well be values too, as in a table of letters.
        if len([*filter(_WORDS.search, names)]) > 1 and (row := rows.find(names)) is not None:
            problem = "repeats the header. Remove it, or list the files that were joined instead."
            raise self._fault(block.position + rows.positions()[row], problem)
        self._bare[block.position] = rows.bare
        if block.last and len(rows):
            self._drop_totals(rows, len(names), whole=block.position == self._start)
        unnamed = [at for at, name in enumerate(names) if not name]
        texts = rows.columns([*(self._places[name] for name in columns), *unnamed], len(names))
        for at, cells in zip(unnamed, texts[len(columns) :], strict=True):
            if len(filled := np.flatnonzero(np.diff(text_buffers(cells)[0]))):
                position = block.position + rows.positions()[filled[0]]
                raise self._fault(position, f"has a value in field {at + 1}, which has no name.")
        return {
            name: pa.chunked_array([cells]) for name, cells in zip(columns, texts, strict=False)
        }

    def _drop_totals(self, rows: Rows, width: int, whole: bool) -> None:
        label = next(filter(None, rows.cells(len(rows) - 1)))
        if TOTAL.fullmatch(label) and ends_with_totals(rows.columns(range(width), width), whole):
            self._totals = label
            rows.keep(0, len(rows) - 1)

    def _square(self, rows: Rows, position: int) -> None:
        """See that every row has a field for each column."""
        widths, width = rows.widths(), len(self._layout.names)
        check_width(widths.max(initial=0))
        if len(odd := np.flatnonzero(widths != width)):
            starts = position + rows.positions()
            if len(ragged := odd[starts[odd] >= self._sound_bytes]):
                row = ragged[0]
                raise self._fault(
                    starts[row],
                    f"has {plural(widths[row], 'field')}, not {width:,}, and starts "
                    f"{rows.cells(row)[0][:30]!r}. Mend it, or set the "
                    f"delimiter (--delimiter, now {self.delimiter!r}) or skip_rows (--skip-rows).",
                )
            self._short[position] = len(odd)
            rows.pad(width)
        self._check_quotes(rows, position)

    @cached_property
    def _sound_bytes(self) -> int:
        """Up to here, every row is whole or is short as Excel would save it."""
        widths, starts = np.empty(0, np.int32), np.empty(0, np.int64)
        skipped, ragged = self._skipped + max(self._layout.rows_above, 1), 0
        for block in self._blocks(max(BLOCK_BYTES[0], self._least_block)):
            rows = self._body(block)
            widths, skipped = np.append(widths, rows.widths()), skipped + rows.bare
            starts = np.append(starts, block.position + rows.positions())
            if len(widths):
                ragged = first_ragged(widths[:EXCEL_ROWS], len(self._layout.names), skipped)
            if ragged + EXCEL_GROUP < len(widths):
                break
        return int(np.append(starts, starts[-1] + 1)[ragged])

    def _check_quotes(self, rows: Rows, position: int) -> None:
        if rows.stop != Stop.END:
            raise self._fault(position + rows.end, f"{_QUOTE_FAULTS[rows.stop]}. {_QUOTE_ADVICE}")

    def _fault(self, position: int, problem: str) -> ValueError:
        """An error that names the line of a position, which takes reading up to there again."""
        line, before = 1, b""
        with self._file.open(self._encoding) as (stream, _):
            while text := stream.read(min(position, 8 * MB)):
                pairs = (before + text).count(b"\r\n")
                line += text.count(b"\n") + text.count(b"\r") - pairs
                position, before = position - len(text), text[-1:]
        return ValueError(f"Line {line} of {self._file.label} {problem}")
