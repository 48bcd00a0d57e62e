"""What a column of text holds: numbers, dates, durations, truth values or words.

The rule looks only at counts over the whole column, so row order and batching cannot change it.
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, Self

import pyarrow as pa

from surebits.io.files.spellings import CODE, MARKS
from surebits.io.files.times import CLOCKS, ISO, ORDERS, WORD, Form
from surebits.support.messages import listed, plural

FEW_VALUES = 32  # so few lose nothing as categories
LEAST_VALUES = 8  # fewer are never taken for an identifier
FEW_STRAYS = 5  # different ones; more must be rare
RARE = 0.01
GAPS = ("empty", "gap word")
NEARLY = 9  # numbers for each stray, in a column that is nearly all numbers

_UNMARKED, _POINT = Form("number"), Form("number", (".",))


class Conversion(NamedTuple):
    """How every cell of a column is converted."""

    kind: str  # "number", "date", "duration", "truth" or "text"
    style: str = ""
    dtype: str = "f8"
    unit: str = ""  # for a date, the zone that it is given in
    with_codes: bool = False  # whether 007 is a number, as it is among fractions
    with_words: bool = False  # whether other words are kept, which makes it a column of text

    def fits(self, form: Form) -> bool:
        """Whether cells of this form have a value."""
        if self.kind == "date" and form.detail == "serial":
            return True
        if form == CODE:
            return self.with_codes
        in_style = not form.styles or self.style in form.styles
        in_unit = form.unit in ("", self.unit) or self.kind == "date"
        return form.kind == self.kind and in_style and in_unit

    @property
    def zoned(self) -> bool:
        """Whether the values are times in a zone."""
        return self.kind == "date" and bool(self.unit)


TEXT = Conversion("text")


class Verdict(NamedTuple):
    """The conversions that fit equally well, the usual one first, and what to tell the user."""

    conversions: list[Conversion]
    note: str = ""
    example: str = ""  # a cell on which the conversions differ


class Evidence:
    """How many cells have each form, and some different cells of each."""

    def __init__(self) -> None:
        self.cells: Counter[Form] = Counter()
        self.examples: dict[Form, set[str]] = {}
        self.unread = 0
        self.fractions = self.negative = False  # among the plainly written numbers

    def wants_examples(self, form: Form) -> bool:
        """Whether more different cells could change the verdict."""
        return len(self.examples.get(form, ())) <= FEW_VALUES

    def add(self, form: Form, cells: int, examples: Iterable[str]) -> None:
        """Count some cells of one form."""
        self.cells[form] += cells
        self.examples.setdefault(form, set()).update(examples if self.wants_examples(form) else ())

    def arrow_type(self, conversion: Conversion) -> pa.DataType | None:
        """The type, if any, to which Arrow may convert further cells, whatever their forms."""
        form, kind = Form("number", (conversion.style,)), pa.float64()
        plain = conversion == Conversion("number", conversion.style) and self.fractions
        if conversion.kind == "date" and conversion.unit in ("", "UTC"):
            timed = conversion.dtype == "M8[us]"
            form = Form("date", (), "time" * timed, conversion.unit)
            kind = pa.timestamp("us", conversion.unit or None) if timed else pa.date32()
            plain = all(ISO.fullmatch(text.encode()) for text in self.examples.get(form, ()))
        return kind if plain and not (conversion.with_words or self.wants_examples(form)) else None

    def add_converted(self, conversion: Conversion, values: pa.Array) -> None:
        """Count cells that Arrow has converted. They favour no style, so they cannot tip a tie."""
        self.add(Form(conversion.kind, unit=conversion.unit), len(values) - values.null_count, ())
        self.add(Form("empty"), values.null_count, ())

    def merge(self, other: Self) -> None:
        """Count other cells too."""
        self.unread += other.unread
        self.fractions |= other.fractions
        self.negative |= other.negative
        for form, cells in other.cells.items():
            self.add(form, cells, other.examples[form])

    def surely_text(self) -> bool:
        """Whether the column is text whatever its unread cells hold."""
        return WORD in self.cells and not self._are_few([WORD])

    def verdict(self, categorical: bool = False) -> Verdict:
        """Numbers or dates, if all cells are, or if they vary and the others are few.

        In a ``categorical`` column, which will not be binned, those others are kept.
        """
        filled = [form for form in self.cells if form.kind not in GAPS]
        if not filled:
            gaps_only = all(form.kind == "empty" for form in self.cells)
            return Verdict([Conversion("number", ".") if gaps_only else TEXT])
        if all(form.kind == "truth" for form in filled):
            return Verdict([Conversion("truth", dtype="?")])
        if all(form in (_UNMARKED, _POINT) for form in filled):  # the usual case, sooner
            return Verdict([Conversion("number", ".")])
        conversions = self._best_conversions(filled)
        fitting = [form for form in filled if conversions[0].fits(form)]
        strays = [form for form in filled if form not in fitting]
        details = {form.detail for form in fitting}
        what = f"{conversions[0].kind}s"
        unit = "" if conversions[0].zoned else conversions[0].unit
        note = f"is read as {what} in {unit}." if unit else ""
        if what == "dates" and (serials := [f for f in fitting if f.detail == "serial"]):
            shown = listed(self._examples(serials)[:3])
            note = f"is read as dates, with numbers ({shown}) as a spreadsheet's count of days."
        if conversions[0].dtype == "u8" and (
            self.negative or "negative" in details
        ):  # no type holds them all
            return Verdict([TEXT])
        if strays:
            count, shown = self._count(strays), listed(self._examples(strays)[:3])
            codes = CODE in strays
            if codes or not self._can_spare(fitting, strays):
                odd = count == 1 or (self._are_few(strays) and self._vary(fitting) and not codes)
                nearly = self._count(fitting) > (count if odd else NEARLY * count)
                why = f"is read as text, not {what}, because of {shown}; "
                fix = "name such values in missing (--missing) if they are gaps."
                return Verdict([TEXT], why + fix if nearly and not categorical else "")
        if strays and categorical:
            conversions = [conversion._replace(with_words=True) for conversion in conversions]
        elif strays:
            note = (
                f"is read as {what}, with {plural(count, 'other cell')} as missing ({shown}); "
                "as_text (--as-text) keeps it as it is written."
            )
        unclear = [form for form in fitting if sum(c.fits(form) for c in conversions) > 1]
        examples = self._examples(
            [form for form in unclear if form.styles and form.kind == conversions[0].kind]
        )
        return Verdict(
            conversions if examples else conversions[:1], note, min(examples, default="")
        )

    def _best_conversions(self, filled: list[Form]) -> list[Conversion]:
        """The conversions of one kind that give the most cells a value."""
        kinds, details = {form.kind for form in filled}, {form.detail for form in filled}
        unit, codes = self._unit("number", filled), CODE in filled and self._has_fractions(filled)
        options = [Conversion("number", mark, "f8", unit, codes) for mark in MARKS]
        if "date" in kinds:
            options += [Conversion("date", o, unit=self._unit("date", filled)) for o in ORDERS]
        if "duration" in kinds:  # 59:30 beside 1:02:03 is minutes and seconds
            options.append(Conversion("duration", CLOCKS[details >= {"past 24", "seconds"}]))
        fitted = {option: [form for form in filled if option.fits(form)] for option in options}
        counts = {option: self._count(forms) for option, forms in fitted.items()}
        best = max(options, key=counts.__getitem__)
        return [
            option._replace(dtype=self._dtype(option.kind, forms))
            for option, forms in fitted.items()
            if option.kind == best.kind and counts[option] == counts[best]
        ]

    def _unit(self, kind: str, filled: list[Form]) -> str:
        """The currency or unit of half the cells. If half have zones, UTC or else the commonest."""
        units: Counter[str] = Counter()
        for form in filled:
            if form.unit and form.kind == kind:
                units[form.unit] += self.cells[form]
        unit = min(units, key=lambda unit: (unit != "UTC", -units[unit], unit), default="")
        cells = units.total() if kind == "date" else units[unit]
        return unit if 2 * cells >= self._count(filled) else ""

    def _dtype(self, kind: str, forms: list[Form]) -> str:
        details = {form.detail for form in forms}
        if kind != "number":
            timed = "time" in details or self.fractions
            return "m8[us]" if kind == "duration" else "M8[us]" if timed else "M8[D]"
        if self._has_fractions(forms):  # which makes floats of long whole numbers too
            return "f8"
        return "u8" if "unsigned" in details else "i8" if details & {"long", "negative"} else "f8"

    def _has_fractions(self, forms: list[Form]) -> bool:
        return self.fractions or any(form.detail == "fraction" for form in forms)

    def _can_spare(self, fitting: list[Form], strays: list[Form]) -> bool:
        """Whether less is lost with strays as missing than with every value as a category."""
        minor = NEARLY * self._count(strays) <= self._count(fitting)
        alike = len(self._examples(strays)) == 1  # so that no two of them merge
        return self._vary(fitting) and self._are_few(strays) and (minor or alike)

    def _vary(self, fitting: list[Form]) -> bool:
        values, cells = len(self._examples(fitting)), self._count(fitting)
        return values > FEW_VALUES or (values >= LEAST_VALUES and 2 * values > cells)

    def _are_few(self, strays: list[Form]) -> bool:
        rare = self._count(strays) <= RARE * (self.cells.total() + self.unread)
        return rare or len(self._examples(strays)) <= FEW_STRAYS

    def _count(self, forms: list[Form]) -> int:
        return sum(self.cells[form] for form in forms)

    def _examples(self, forms: list[Form]) -> list[str]:
        return sorted(example for form in forms for example in self.examples[form])
