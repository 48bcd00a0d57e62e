"""What delimited text and sheets share: rows of cells, some of which are not data."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surebits.io.arrow import TEXT, strings, text_buffers, to_numpy
from surebits.io.base import Batch, Source
from surebits.io.files.layout import TOTAL, Row, ends_with_totals, find_layout
from surebits.io.options import ReadOptions
from surebits.support.messages import plural, quoted

_WORDS = re.compile(r"[^\W\d]{3}")


class Grid(Source):
    """Columns of text, named by the ``top`` rows that are not blank."""

    def __init__(self, top: list[Row], options: ReadOptions) -> None:
        self._layout = layout = find_layout(
            top, options.get("header", True), titles=options.get("skip_rows") is None
        )
        self._places = {name: at for at, name in enumerate(layout.names) if name}
        self.names, self.hint = list(self._places), layout.hint
        self._unnamed = [at for at, name in enumerate(layout.names) if name == ""]
        # A lone name or short ones may well be values too, as in a table of letters.
        words = [
            at for at in self._places.values() if _WORDS.search("".join(layout.header[at:][:1]))
        ]
        self._telling = words[-3:] if len(words) > 1 else []
        self._bare: dict[int, int] = {}  # rows of bare delimiters, by block
        self._totals = ""

    def notes(self) -> list[str]:
        notes = list(self._layout.notes)
        if bare := sum(self._bare.values()):
            notes.append(f"Skipped {plural(bare, 'row')} with every field empty.")
        if self._totals:
            notes.append(f"Skipped the last row, {quoted(self._totals)}, which holds totals.")
        return notes

    def _batch(
        self,
        columns: Sequence[str],
        read: Callable[[Mapping[int, pa.DataType]], list[pa.Array]],
        last: Row | None,
        whole: bool,
        fault: Callable[[int, str], ValueError],
    ) -> Batch:
        """Some rows of the body, which may end with the ``last`` and may be the ``whole`` of it."""
        every = dict.fromkeys(range(len(self._layout.names)), TEXT)
        types = dict.fromkeys([*self._unnamed, *self._telling], TEXT)
        types |= {self._places[name]: self.expected.get(name, TEXT) for name in columns}
        texts: dict[int, Any] = dict(zip(types, read(types), strict=True))
        if len(rows := self._like_header(texts)):
            same = map(_equal, read(every), self._layout.header)
            if len(rows := reduce(np.intersect1d, same, rows)):
                advice = "Remove it, or list the files that were joined instead."
                raise fault(rows[0], f"repeats the header. {advice}")
        for at in self._unnamed:
            sizes = np.diff(text_buffers(pc.utf8_trim_whitespace(texts[at]))[0])
            if sizes.any():
                raise fault(
                    sizes.nonzero()[0][0], f"has a value in field {at + 1}, which has no name."
                )
        label = next(filter(None, map(str.strip, last or ())), "")
        if TOTAL.fullmatch(label) and ends_with_totals(read(every), whole):
            self._totals, texts = label, {at: cells[:-1] for at, cells in texts.items()}
        return {name: pa.chunked_array([texts[self._places[name]]]) for name in columns}

    def _like_header(self, texts: Mapping[int, pa.Array]) -> np.ndarray:
        """The rows that share some of the header's words."""
        rows = np.empty(0, np.intp)
        for at in self._telling:
            same = _equal(texts[at], self._layout.header[at])
            if not len(rows := np.intersect1d(rows, same) if len(rows) else same):
                break
        return rows


def _equal(cells: pa.Array, text: str) -> np.ndarray:
    if cells.type != TEXT:
        return np.empty(0, np.intp)
    return np.flatnonzero(to_numpy(pc.equal(cells, strings([text])[0])))
