"""What a column of text holds: numbers, dates, truth values or words.

The rule looks only at counts over the whole column, so row order and batching cannot change it.
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, Self

from surebits.io.files.spellings import CODE, MARKS, ORDERS, WORD, Form
from surebits.support.messages import listed, plural

FEW_VALUES = 32  # so few lose nothing as categories
LEAST_VALUES = 8  # fewer are never taken for an identifier
FEW_STRAYS = 5  # different ones; more must be rare
RARE = 0.01
GAPS = ("empty", "gap word")
NEARLY = 9  # numbers for each stray, in a column that is nearly all numbers


class Conversion(NamedTuple):
    """How every cell of a column is converted."""

    kind: str  # "number", "date", "truth" or "text"
    style: str = ""
    detail: str = ""
    unit: str = ""
    with_words: bool = False  # whether other words are kept, which makes it a column of text

    def fits(self, form: Form) -> bool:
        """Whether cells of this form have a value."""
        in_style = not form.styles or self.style in form.styles
        return form.kind == self.kind and in_style and form.unit in ("", self.unit)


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

    def wants_examples(self, form: Form) -> bool:
        """Whether more different cells could change the verdict."""
        return len(self.examples.get(form, ())) <= FEW_VALUES

    def add(self, form: Form, cells: int, examples: Iterable[str]) -> None:
        """Count some cells of one form."""
        self.cells[form] += cells
        self.examples.setdefault(form, set()).update(examples if self.wants_examples(form) else ())

    def merge(self, other: Self) -> None:
        """Count other cells too."""
        self.unread += other.unread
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
            return Verdict([Conversion("truth")])
        conversions = self._best_conversions(filled)
        fitting = [form for form in filled if conversions[0].fits(form)]
        strays = [form for form in filled if form not in fitting]
        what = f"{conversions[0].kind}s"
        note = f"is read as {what} in {conversions[0].unit}." if conversions[0].unit else ""
        if strays:
            count, shown = self._count(strays), listed(self._examples(strays)[:3])
            codes = CODE in strays and conversions[0].detail != "fraction"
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
        examples = self._examples([form for form in unclear if form.styles])
        return Verdict(
            conversions if examples else conversions[:1], note, min(examples, default="")
        )

    def _best_conversions(self, filled: list[Form]) -> list[Conversion]:
        """The conversions of one kind that give the most cells a value."""
        units = [form for form in filled if form.unit]
        unit = min(units, key=lambda form: (-self.cells[form], form.unit)).unit if units else ""
        if 2 * self._count([form for form in units if form.unit == unit]) < self._count(filled):
            unit = ""
        options = [Conversion("number", mark, "", unit) for mark in MARKS]
        options += [Conversion("date", order) for order in ORDERS]
        fitted = {option: [form for form in filled if option.fits(form)] for option in options}
        best = max(options, key=lambda option: self._count(fitted[option]))
        # A fraction makes floats of long whole numbers too, and "fraction" sorts first.
        return [
            option._replace(detail=min((f.detail for f in forms if f.detail), default=""))
            for option, forms in fitted.items()
            if option.kind == best.kind and self._count(forms) == self._count(fitted[best])
        ]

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
