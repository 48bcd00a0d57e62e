"""CSV, TSV and their like, as columns of text."""

import codecs
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from surebits._kernels.text.fields import Stop
from surebits.io.arrow import TEXT, text_array
from surebits.io.base import Batch, Expected, Part
from surebits.io.files.dialect import find_delimiter
from surebits.io.files.grid import Grid
from surebits.io.files.layout import EXCEL_GROUP, EXCEL_ROWS, HEAD_ROWS, first_ragged
from surebits.io.files.rows import Dialect, Rows, whole_rows
from surebits.io.files.streams import MB, Block, File, NoRowsError
from surebits.io.options import ReadOptions
from surebits.support.messages import plural
from surebits.support.threads import thread_count

HEAD_BYTES = MB
BLOCK_BYTES = (16 * MB, 48 * MB)  # between these, a megabyte for each column
WIDE_BYTES = 256 * MB  # for all threads, where blocks of that size would have few rows

_SPARK_PART = re.compile(r"\bpart-\d{5}-[-.\w]+\.csv[.\w]*$")
_QUOTE_ADVICE = "If quotes are ordinary characters here, use quoting=False (--no-quoting)."
_QUOTE_FAULTS = {
    Stop.OPEN_QUOTE: "has a quote that is never closed",
    Stop.AFTER_QUOTE: "has a quote that is not closed at the end of a field",
}


class DelimitedFile(Grid):
    """Cuts a file into blocks at row ends; each is split into columns when its part loads."""

    def __init__(self, file: File, options: ReadOptions) -> None:
        self._file, quoting, skip = file, options.get("quoting", True), options.get("skip_rows")
        with file.open() as (stream, _):
            head = stream.read(HEAD_BYTES)
        self._skipped = skip or 0
        self._start = len(codecs.BOM_UTF8) * head.startswith(codecs.BOM_UTF8)
        lines = head[self._start :].splitlines(keepends=True) if skip and head else []
        if lines and self._skipped >= len(lines):
            raise ValueError(f"No header follows the {skip:,} lines of skip_rows (--skip-rows).")
        self._start += sum(map(len, lines[:skip]))
        sample = head[self._start :][: HEAD_BYTES // 8]
        if not (delimiter := options.get("delimiter") or find_delimiter(sample, quoting)):
            raise ValueError(
                f"Cannot tell what separates the fields of {file.label}; "
                "set the delimiter (--delimiter)."
            )
        spark, partition = bool(_SPARK_PART.search(file.path)), "=" in Path(file.path).parent.name
        self.dialect = Dialect(delimiter, quoting, spark, spark or partition)
        first = next(self._blocks(HEAD_BYTES))
        rows, self._least_block = self._rows(first), 2 * max(len(first.data), HEAD_BYTES)
        if len(rows) < HEAD_ROWS:
            self._check_quotes(rows, first)
        if not len(rows):
            raise NoRowsError(file)
        super().__init__(rows[:HEAD_ROWS].cells(), options)
        self._short: dict[int, int] = {}  # rows without their last, empty fields, by block

    def parts(self, columns: Sequence[str]) -> Iterator[Part]:
        size = int(np.clip(MB * len(self.names), *BLOCK_BYTES))
        tall = HEAD_BYTES // 16 * len(self.names)  # each block has a fixed cost for each column
        size = max(size, min(tall, WIDE_BYTES // max(thread_count(), 2)))
        if not self._file.packing():  # a middling file is shared out, in blocks that are still tall
            share = self._file.size // thread_count() + HEAD_BYTES // 8
            size = min(size, max(share, 2 * tall))
        # The first blocks hold the whole header, and soon show what to expect of the others.
        first = [max(min(size, 2 * tall), self._least_block)] * thread_count()
        blocks = self._blocks(max(size, self._least_block), first)
        return (Part(partial(self._load, [b], columns), b.share) for b in blocks)

    def notes(self) -> list[str]:
        short = sum(self._short.values())
        said = f"{short:,} rows end early, as Excel saves them; the rest is missing."
        return super().notes() + [said] * bool(short)

    def _blocks(self, size: int, first: Sequence[int] = ()) -> Iterator[Block]:
        cut = partial(whole_rows, dialect=self.dialect)
        return self._file.blocks(
            chain(first, repeat(size)),
            cut,
            self._start,
            f"is a quote never closed? {_QUOTE_ADVICE}",
        )

    def _rows(self, block: Block) -> Rows:
        try:
            text_array(np.array([0, len(block.data)]), block.data).validate(full=True)
        except pa.ArrowInvalid:
            self._file.decode(block)  # which names the line
        return Rows(block.data, self.dialect)

    def _body(self, block: Block) -> Rows:
        return self._rows(block)[self._layout.rows_above * (block.position == self._start) :]

    def _load(self, held: list[Block], columns: Sequence[str]) -> Batch:
        block = held.pop()  # so that the part does not keep its bytes alive
        rows, width, expected = self._body(block), len(self._layout.names), self.expected

        def fault(row: int, problem: str) -> ValueError:
            return self._file.fault(block.position, rows.before(row), problem)

        def read(types: Mapping[int, pa.DataType]) -> Any:
            try:
                texts = rows.columns(types, width, decimal=expected.decimal)
            except pa.ArrowInvalid:  # a cell is not as expected, and more will follow
                self.expected, types = Expected(), dict.fromkeys(types, TEXT)
                texts = rows.columns(types, width)
            if texts is None:
                self._check_widths(widths := rows.widths(), rows, block)
                texts = rows.columns(dict.fromkeys(types, TEXT), width, widths)
            self._check_quotes(rows, block)
            return texts

        self._bare[block.position] = rows.bare
        last = rows[-1:].cells()[0] if block.last and len(rows) else None
        return self._batch(columns, read, last, block.position == self._start, fault)

    def _check_widths(self, widths: np.ndarray, rows: Rows, block: Block) -> None:
        """Refuse the rows that lack a field for each column, unless Excel left those off."""
        width, late = len(self._layout.names), block.position + rows.starts() >= self._sound_bytes
        if len(ragged := np.flatnonzero((widths > width) | ((widths < width) & late))):
            row = ragged[0]
            raise self._file.fault(
                block.position,
                rows.before(row),
                f"has {plural(widths[row], 'field')}, not {width:,}, and starts "
                f"{rows[row : row + 1].cells()[0][0][:30]!r}. Mend it, or set the delimiter "
                f"(--delimiter, now {self.dialect.delimiter!r}) or skip_rows (--skip-rows).",
            )
        self._short[block.position] = int(np.count_nonzero(widths < width))

    @cached_property
    def _sound_bytes(self) -> int:
        """Up to here, every row is whole or is short as Excel would save it."""
        if self.dialect.delimiter == " ":
            return 0
        widths, starts = np.empty(0, np.int32), np.empty(0, np.int64)
        skipped, ragged = self._skipped + max(self._layout.rows_above, 1), 0
        for block in self._blocks(self._least_block):
            rows = self._body(block)
            widths, skipped = np.append(widths, rows.widths()), skipped + rows.bare
            starts = np.append(starts, block.position + rows.starts())
            if len(widths):
                ragged = first_ragged(widths[:EXCEL_ROWS], len(self._layout.names), skipped)
            if ragged + EXCEL_GROUP < len(widths):
                break
        return int(np.append(starts, starts.max(initial=0) + 1)[ragged])

    def _check_quotes(self, rows: Rows, block: Block) -> None:
        if rows.stop != Stop.END:
            problem = f"{_QUOTE_FAULTS[rows.stop]}. {_QUOTE_ADVICE}"
            raise self._file.fault(block.position, rows.before(len(rows)), problem)
