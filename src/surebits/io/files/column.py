"""One column of one batch of text: its cells' forms, and their values under a conversion."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surebits._kernels.compiler import readonly
from surebits._kernels.text.decimals import Plain, read_plain
from surebits.counting.cells import count_cells
from surebits.counting.codes import Codes, one_state
from surebits.io.arrow import from_numpy, strings, to_numpy
from surebits.io.columns import Column, dictionary
from surebits.io.files.kinds import FEW_VALUES, GAPS, Conversion, Evidence
from surebits.io.files.spellings import Form, Group, find_groups, text_buffers
from surebits.io.hashed import index_text

SAMPLE = 2048  # cells that show whether values repeat enough to be read once each

_SPACES = " \t\xa0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff"
_PLAIN_FORMS = {
    Plain.EMPTY: Form("empty"),
    Plain.WHOLE: Form("number"),
    Plain.POINT: Form("number", (".",), "fraction"),
    Plain.COMMA: Form("number", (",",), "fraction"),
    Plain.POINT_OR_THOUSANDS: Form("number", (".", ","), "fraction"),
    Plain.COMMA_OR_THOUSANDS: Form("number", (",", "."), "fraction"),
}


class TextColumn:
    """Row ``i`` holds ``entries[codes[i]]``, or ``entries[i]`` where few values repeat."""

    def __init__(self, texts: pa.Array, missing: Sequence[str] = ()) -> None:
        self.codes: np.ndarray | None = None
        self.entries, self.missing = texts, missing
        codes, entries = index_text([texts[:SAMPLE]])
        if len(texts) <= SAMPLE:
            self.codes, self.entries = codes, entries
        elif len(entries) < 0.75 * SAMPLE:
            self.codes, self.entries = index_text([texts])
        offsets, data = text_buffers(self.entries)
        if data[offsets[0] : offsets[-1]].max(initial=0) > 127:  # plain spaces are already gone
            self.entries = pc.utf8_trim(self.entries, _SPACES)

    def starts_with_numbers(self) -> bool:
        """A quick hint, from the first few bytes."""
        offsets, data = text_buffers(self.entries)
        return not data[offsets[0] :][:64].tobytes().strip(b"0123456789.,-")

    def evidence(self, known: Evidence | None = None) -> Evidence:
        """The cells by form, with such examples as ``known`` lacks."""
        repeats = None
        if self.codes is not None:
            states = Codes(self.codes, len(self.entries))
            repeats = count_cells(states, one_state(len(self.codes))).rows
        evidence = Evidence()
        for form, cells in self._forms():
            count = len(cells) if repeats is None else int(repeats[cells].sum())
            wanted = known is None or known.wants_examples(form)
            evidence.add(form, count, self._distinct(cells) if wanted else ())
        return evidence

    def read(self, conversion: Conversion) -> Column:
        """The column, in which a cell that does not fit the conversion is missing."""
        entries = self._text() if conversion.kind == "text" else self._values(conversion)
        if conversion.with_words:
            entries = self._with_words(entries, conversion)
        return (
            pa.chunked_array([entries]) if self.codes is None else dictionary(self.codes, entries)
        )

    def _forms(self) -> Iterator[tuple[Form, np.ndarray]]:
        _, ways = self._plain
        spelled = ways.tobytes()
        for way, form in _PLAIN_FORMS.items():
            if way in spelled:
                yield form, np.flatnonzero(ways == way.value)
        yield from (group[:2] for group in self._groups)

    def _distinct(self, cells: np.ndarray) -> list[str]:
        if self.codes is not None:
            return self._take(cells[: FEW_VALUES + 1]).to_pylist()
        found = index_text([self._take(cells[:SAMPLE])])[1]
        if len(found) <= FEW_VALUES and len(cells) > SAMPLE:
            found = index_text([self._take(cells)])[1]
        return found[: FEW_VALUES + 1].to_pylist()

    def _take(self, cells: np.ndarray) -> pa.Array:
        whole = len(cells) == len(self.entries)
        return self.entries if whole else self.entries.take(from_numpy(cells))

    @cached_property
    def _named_missing(self) -> np.ndarray:
        return to_numpy(pc.is_in(self.entries, strings(self.missing)))

    @cached_property
    def _plain(self) -> tuple[np.ndarray, np.ndarray]:
        offsets, data = map(readonly, text_buffers(self.entries))
        values, ways = np.empty(len(self.entries)), np.empty(len(self.entries), np.uint8)
        read_plain(data, offsets, values, ways)
        if len(long := np.flatnonzero(ways == Plain.LONG.value)):
            values[long], ways[long] = to_numpy(self._take(long).cast(pa.float64())), Plain.POINT
        if self.missing:
            values[self._named_missing], ways[self._named_missing] = np.nan, Plain.EMPTY
        return values, ways

    @cached_property
    def _groups(self) -> list[Group]:
        others = np.flatnonzero(self._plain[1] == Plain.OTHER.value)
        groups = find_groups(self._take(others)) if len(others) else ()
        return [group._replace(cells=others[group.cells]) for group in groups]

    def _text(self) -> pa.Array:
        offsets, data = text_buffers(self.entries)
        present = offsets[1:] > offsets[:-1]
        if self.missing:
            present &= ~self._named_missing
        if present.all():
            return self.entries
        buffers = [np.packbits(present, bitorder="little"), offsets, data]
        return pa.Array.from_buffers(
            pa.large_string(), len(present), list(map(pa.py_buffer, buffers))
        )

    def _values(self, conversion: Conversion) -> pa.Array:
        if conversion.kind == "number":
            values = self._plain_numbers(conversion)
            present = ~np.isnan(values)
            if conversion.detail == "long":
                values = np.where(present, values, 0).astype(np.int64)
        else:
            dtype = (
                "?" if conversion.kind == "truth" else "M8[us]" if conversion.detail else "M8[D]"
            )
            values, present = np.zeros(len(self.entries), dtype), np.zeros(len(self.entries), "?")
        for form, cells, styled in self._groups:
            if conversion.fits(form):
                values[cells], present[cells] = (
                    styled[conversion.style if form.styles else ""],
                    True,
                )
        if values.dtype == "M8[D]":
            return from_numpy(values.view(np.int64).astype(np.int32), present).view(pa.date32())
        return from_numpy(values, None if values.dtype == float or present.all() else present)

    def _with_words(self, values: pa.Array, conversion: Conversion) -> pa.Array:
        """Each value in one spelling, beside the other words as they are written."""
        words = np.zeros(len(values), np.bool_)
        for form, cells in self._forms():
            words[cells] = form.kind not in GAPS and not conversion.fits(form)
        gaps = pc.is_null(values, nan_is_null=True)
        spelled = pc.if_else(gaps, pa.nulls(len(values), values.type), values)
        return pc.if_else(from_numpy(words), self.entries, spelled.cast(pa.large_string()))

    def _plain_numbers(self, conversion: Conversion) -> np.ndarray:
        values, ways = self._plain
        point = conversion.style == "."
        if (foreign := ways == (Plain.COMMA if point else Plain.POINT).value).any():
            values[foreign] = np.nan
        thousands = ways == (Plain.COMMA_OR_THOUSANDS if point else Plain.POINT_OR_THOUSANDS).value
        if thousands.any():
            values[thousands] = np.rint(1000 * values[thousands])
        return values


def read_whole(texts: pa.Array) -> Column:
    """A short column that is all in one piece, in the conversion that fits it best."""
    column = TextColumn(texts)
    return column.read(column.evidence().verdict().conversions[0])
