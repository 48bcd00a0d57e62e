"""One column of one batch of text: its cells' forms, and their values under a conversion."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surebits._kernels.coding.quantiles import all_whole
from surebits._kernels.text.fields import Plain, sort_cells
from surebits.io.arrow import from_numpy, strings, text_array, text_buffers, to_numpy
from surebits.io.columns import Column, dictionary
from surebits.io.files.kinds import FEW_VALUES, GAPS, Conversion, Evidence
from surebits.io.files.spellings import Group, find_groups
from surebits.io.files.times import Form
from surebits.io.hashed import index_text

SAMPLE = 2048  # cells that show whether values repeat enough to be read once each
SERIAL_DAY = 25_569  # a spreadsheet's number for 1 January 1970

_SPACES = "\0 \t\r\n\xa0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff"
_PLAIN_FORMS = {
    Plain.UNMARKED.value: Form("number"),
    Plain.SERIAL.value: Form("number", (), "serial"),
    Plain.POINT_SERIAL.value: Form("number", (".",), "serial"),
    Plain.POINT.value: Form("number", (".",)),
    Plain.COMMA.value: Form("number", (",",)),
    Plain.POINT_OR_THOUSANDS.value: Form("number", (".", ",")),
    Plain.COMMA_OR_THOUSANDS.value: Form("number", (",", ".")),
    Plain.EMPTY.value: Form("empty"),
}
_EMPTY, _OTHER, _PADDED = (1 << way.value for way in (Plain.EMPTY, Plain.OTHER, Plain.PADDED))
_COMMAS = 1 << Plain.COMMA | 1 << Plain.COMMA_OR_THOUSANDS
_NUMBERS = (Conversion("number", "."), Conversion("number", ","))
_FLOAT = pc.CastOptions(pa.float64())


class TextColumn:
    """Row ``i`` holds ``entries[codes[i]]``, or ``entries[i]`` where few values repeat."""

    def __init__(self, texts: pa.Array, missing: Sequence[str] = ()) -> None:
        self.codes: np.ndarray | None = None
        self.entries, self._missing = texts, missing
        if len(texts) <= 8 * SAMPLE or _repeat_enough(texts):
            self.codes, self.entries = index_text([texts])
        self._sort()
        if self._seen & _PADDED:
            self.entries = pc.utf8_trim(self.entries, _SPACES)
            self._sort()

    def starts_with_words(self) -> bool:
        """A quick hint, from the first cell that is not empty."""
        return self._ways[(self._ways != Plain.EMPTY.value).argmax()] >= Plain.OTHER.value

    def evidence(self, known: Evidence | None = None) -> Evidence:
        """The cells by form, with such examples as ``known`` lacks."""
        evidence = Evidence()
        for form, cells in self._forms():
            if self.codes is None:
                count = len(self.entries) if cells is None else len(cells)
            else:
                count = len(self.codes) if cells is None else int(self._repeats[cells].sum())
            wanted = known is None or known.wants_examples(form)
            evidence.add(form, count, self._distinct(cells) if wanted else ())
        if self._seen % _EMPTY:
            evidence.fractions = not all_whole(self._plain)
            evidence.negative = not evidence.fractions and bool((self._plain < 0).any())
        return evidence

    def counted(self, most: int) -> tuple[pa.Array, np.ndarray]:
        """A text column's values and how many cells hold each; or just over ``most`` of them."""
        if self.codes is None:
            if len(self.entries) > 2 * most:
                head = TextColumn(self.entries[: 2 * most], self._missing).counted(most)
                if len(head[0]) > most:
                    return head
            self.codes, self.entries = index_text([self.entries])
            self._sort()
        kept = np.flatnonzero(self._ways != Plain.EMPTY.value)
        return self._take(kept), self._repeats[kept]

    def read(self, conversion: Conversion, merges: Mapping[str, str] | None = None) -> Column:
        """The column, in which a cell that does not fit the conversion is missing."""
        entries = self._text() if conversion.kind == "text" else self._values(conversion)
        if merges and conversion.kind == "text":
            usual = strings(merges.values()).take(pc.index_in(entries, strings(merges)))
            entries = pc.coalesce(usual, entries)
        if conversion.with_words:
            entries = self._with_words(entries, conversion)
        return (
            pa.chunked_array([entries]) if self.codes is None else dictionary(self.codes, entries)
        )

    def small_numbers(self, conversion: Conversion) -> np.ndarray | None:
        """The column, if it has only small whole numbers: these are the quickest to count."""
        if self.codes is None or self._seen != 1 << Plain.UNMARKED or conversion not in _NUMBERS:
            return None
        small = self._plain.clip(-(2**15), 2**15 - 1).astype(np.int16)
        return small.take(self.codes) if (small == self._plain).all() else None

    def _sort(self) -> None:
        self._offsets, self._data = text_buffers(self.entries)
        self._ways = np.empty(len(self.entries), np.uint8)
        self._seen = sort_cells(self._data, self._offsets, self._ways)
        if self._missing:
            self._ways[to_numpy(pc.is_in(self.entries, strings(self._missing)))] = Plain.EMPTY.value
            self._seen = sum(1 << int(way) for way in np.flatnonzero(np.bincount(self._ways)))

    def _cells(self, way: int) -> np.ndarray:
        return np.flatnonzero(self._ways == way)

    def _forms(self) -> Iterator[tuple[Form, np.ndarray | None]]:
        """Each form and its entries, or None if that is all of them."""
        for way, form in _PLAIN_FORMS.items():
            if self._seen == 1 << way:
                yield form, None
            elif self._seen >> way & 1 and len(cells := self._cells(way)):
                yield form, cells
        yield from (group[:2] for group in self._groups)

    def _distinct(self, cells: np.ndarray | None) -> list[str]:
        def first(count: int) -> pa.Array:
            return self.entries[:count] if cells is None else self._take(cells[:count])

        if self.codes is not None:
            return first(FEW_VALUES + 1).to_pylist()
        if len(found := index_text([first(SAMPLE)])[1]) <= FEW_VALUES:
            found = index_text([first(len(self.entries))])[1]
        return found[: FEW_VALUES + 1].to_pylist()

    def _take(self, cells: np.ndarray) -> pa.Array:
        whole = len(cells) == len(self.entries)
        return self.entries if whole else self.entries.take(from_numpy(cells))

    @cached_property
    def _repeats(self) -> np.ndarray:
        assert self.codes is not None
        return np.bincount(self.codes, minlength=len(self.entries))

    @cached_property
    def _plain(self) -> np.ndarray:
        """The plainly written numbers, with any mark as the decimal; NaN for other cells."""
        plain = self._ways < Plain.EMPTY.value if self._seen >= _EMPTY else None
        texts = self.entries
        if self._seen & _COMMAS or plain is not None:
            data = self._data.tobytes().replace(b",", b".") if self._seen & _COMMAS else self._data
            texts = text_array(self._offsets, data, plain)
        values = to_numpy(pc.call_function("cast", [texts], _FLOAT))
        return values if plain is None else np.where(plain, values, np.nan)

    @cached_property
    def _groups(self) -> list[Group]:
        if self._seen < _OTHER or not len(
            others := np.flatnonzero(self._ways >= Plain.OTHER.value)
        ):
            return []
        groups = find_groups(self._take(others))
        whole = len(others) == len(self.entries)
        return [group if whole else group._replace(cells=others[group.cells]) for group in groups]

    def _text(self) -> pa.Array:
        if not self._seen & _EMPTY:
            return self.entries
        return text_array(self._offsets, self._data, self._ways != Plain.EMPTY.value)

    def _values(self, conversion: Conversion) -> pa.Array:
        dtype, size = conversion.dtype, len(self.entries)
        groups = [group for group in self._groups if conversion.fits(group.form)]
        pieces = [(g.cells, g.values[conversion.style if g.form.styles else ""]) for g in groups]
        if self._seen % _EMPTY and conversion.kind in ("number", "date"):
            numbers = self._plain_numbers(conversion)
            if dtype == "f8" and not pieces:
                return from_numpy(numbers)
            cells = np.flatnonzero(numbers == numbers)
            pieces.append((cells, numbers[cells]))
            if conversion.kind == "date":
                seconds = np.rint((numbers[cells] - SERIAL_DAY) * 86_400)
                pieces[-1] = cells, seconds.astype(np.int64).view("M8[s]")
        if len(pieces) == 1 and len(pieces[0][0]) == size:
            values, present = pieces[0][1].astype(dtype, copy=False), None
        else:
            values, present = np.zeros(size, dtype), np.zeros(size, np.bool_)
            for cells, found in pieces:
                values[cells], present[cells] = found, True
        if dtype == "M8[D]":
            return from_numpy(values.view(np.int64).astype(np.int32), present).view(pa.date32())
        array = from_numpy(values, None if present is None or present.all() else present)
        return array.view(pa.timestamp("us", conversion.unit)) if conversion.zoned else array

    def _with_words(self, values: pa.Array, conversion: Conversion) -> pa.Array:
        """Each value in one spelling, beside the other words as they are written."""
        words = np.zeros(len(values), np.bool_)
        for form, cells in self._forms():
            words[... if cells is None else cells] = form.kind not in GAPS and not conversion.fits(
                form
            )
        gaps = pc.is_null(values, nan_is_null=True)
        spelled = pc.if_else(gaps, pa.nulls(len(values), values.type), values)
        return pc.if_else(from_numpy(words), self.entries, spelled.cast(pa.large_string()))

    def _plain_numbers(self, conversion: Conversion) -> np.ndarray:
        values = self._plain
        for way, form in _PLAIN_FORMS.items():
            if self._seen >> way & 1 and form.kind == "number":
                if not conversion.fits(form):
                    values = np.where(self._ways == way, np.nan, values)
                elif conversion.style in form.styles[1:]:  # the mark is one of thousands
                    values = np.where(self._ways == way, np.rint(1000 * values), values)
        return values


def _repeat_enough(texts: pa.Array) -> bool:
    """Whether hashing pays. Plain numbers are quick to read, and must repeat far more for that."""
    distinct = index_text([texts[:SAMPLE]])[1]
    offsets, data = text_buffers(distinct)
    plain = sort_cells(data, offsets, np.empty(len(distinct), np.uint8)) < _OTHER
    repeats = SAMPLE - len(distinct)  # which is about SAMPLE**2 / 2 over the number of values
    return repeats > (SAMPLE / 4 if plain else 4 * SAMPLE**2 / len(texts))


def read_whole(texts: pa.Array) -> Column:
    """A short column that is all in one piece, in the conversion that fits it best."""
    column = TextColumn(texts)
    return column.read(column.evidence().verdict().conversions[0])
