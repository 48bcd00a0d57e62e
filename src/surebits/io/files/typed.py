"""A source of text, with each column read as what it holds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from threading import Lock
from typing import Any, Self

import pyarrow as pa

from surebits.io.base import Batch, C, Expected, Part, Source
from surebits.io.columns import Column
from surebits.io.files.column import TextColumn
from surebits.io.files.kinds import RARE, TEXT, Conversion, Evidence, Verdict
from surebits.io.options import ReadOptions
from surebits.io.overrides import Overrides
from surebits.io.typings import MAX_VALUES, Typings
from surebits.support.messages import listed, quoted
from surebits.support.threads import thread_map

MANY_ENTRIES = 200  # from here on, a glance at a column of text is quicker than a full look
THREADED_ROWS = 10_000  # shorter columns spend their time under the GIL
CUSTOM_ROWS = 10_000  # where other columns may show a file's decimal mark or date order

_SETTLED_BY = {"number": "decimal", "date": "date_order"}


class TypedText(Source):
    """Types the columns of ``text``, each one chunk: large strings without nulls, or typed.

    A column is read as its first batch suggests, while evidence is gathered from every batch.
    Only if that calls for another conversion is the pass run again. ``assume_point`` says that
    ``1.234`` is a decimal unless something shows otherwise.
    """

    def __init__(self, text: Source, options: ReadOptions, assume_point: bool) -> None:
        self.names = text.names
        self._text, self._options, self._assume_point = text, options, assume_point
        self.hint, self._overrides = text.hint, Overrides.of(options, self.names)
        self._conversions = dict.fromkeys(self._overrides.as_text, TEXT)
        self._typings: dict[str, Typings] = {}  # of the columns that a pass is settling
        self._merges: dict[str, dict[str, str]] = {}
        self._settled = set(self._conversions)
        self._evidence: dict[str, Evidence] = {}  # of the columns that a pass is settling
        self._expected = Expected()
        self._thorough: set[str] = set()  # columns that a glance has misjudged
        self._notes: dict[str, str] = {}
        self._lock = Lock()

    def parts(self, columns: Sequence[str]) -> Iterator[Part]:
        if unknown := [n for n in columns if n not in self._settled and n not in self._evidence]:
            self.fold(unknown, _Nothing)
        self._text.lists, self._text.expected = self.lists, self._expected
        return (Part(partial(self._load, load), share) for load, share in self._text.parts(columns))

    def notes(self) -> list[str]:
        said = (
            f"Column {quoted(name)} {note}" for name, note in sorted(self._notes.items()) if note
        )
        return [*self._text.notes(), *said]

    def fold(self, columns: Sequence[str], start: Callable[[], C]) -> C:
        self._evidence = gathered = {
            name: Evidence() for name in columns if name not in self._settled
        }
        self._typings = {name: Typings() for name in gathered}
        try:
            counter = super().fold(columns, start)
        finally:
            self._evidence = {}
        right = [self._settle(name, evidence) for name, evidence in gathered.items()]
        if all(right):
            return counter
        del counter
        return self.fold(columns, start)

    def _load(self, load: Callable[[], Batch]) -> Batch:
        texts: dict[str, Any] = dict(load())
        names, rows = list(texts), max(map(len, texts.values()))
        cells = rows * len(names) if rows >= THREADED_ROWS else 0
        columns = thread_map(lambda name: self._read(name, texts.pop(name).chunk(0)), names, cells)
        return dict(zip(names, columns, strict=True))

    def _read(self, name: str, texts: pa.Array) -> Column:
        if texts.type != pa.large_string():
            if name in self._expected and name in self._evidence:
                with self._lock:
                    self._evidence[name].add_converted(self._conversions[name], texts)
            return pa.chunked_array([texts])
        column = self._column(name, texts)
        if (evidence := self._evidence.get(name)) is not None and len(texts):
            many = len(column.entries) >= MANY_ENTRIES and name not in self._thorough
            glance = many and column.starts_with_words() and self._glance(name, texts)
            found = glance or column.evidence(evidence)
            with self._lock:
                evidence.merge(found)
                if name not in self._conversions:
                    self._conversions[name] = self._narrow(
                        evidence.verdict(name in self.categorical)
                    )[0]
                    if column.codes is None or self._conversions[name].kind == "date":
                        self._expect(name, evidence)
            if self._conversions[name] is TEXT and (typings := self._typings[name]).open:
                counted = column.counted(MAX_VALUES)
                with self._lock:
                    typings.add(*counted)
                    if name not in self._merges:
                        self._merges[name] = typings.merges()
        small = column.small_numbers(conversion := self._conversions.get(name, TEXT))
        return column.read(conversion, self._merges.get(name)) if small is None else small

    def _expect(self, name: str, evidence: Evidence) -> None:
        """Leave a column's further cells to Arrow, which takes one decimal mark for all.

        That is quicker than hashing, except for numbers that repeat.
        """
        conversion, expected = self._conversions[name], self._expected
        if (kind := evidence.arrow_type(conversion)) and not self._overrides.missing(name):
            if conversion.kind == "number":
                expected.decimal = expected.decimal or conversion.style
            if conversion.kind != "number" or conversion.style == expected.decimal:
                expected[name] = kind

    def _column(self, name: str, texts: pa.Array) -> TextColumn:
        return TextColumn(texts, [value.strip() for value in self._overrides.missing(name)])

    def _glance(self, name: str, texts: pa.Array) -> Evidence | None:
        """The evidence of the first few cells, if they are enough to make the batch text."""
        evidence = self._column(name, texts[: 16 + int(2 * RARE * len(texts))]).evidence()
        evidence.unread = len(texts) - evidence.cells.total()
        return evidence if evidence.surely_text() else None

    def _settle(self, name: str, evidence: Evidence) -> bool:
        """Draw conclusions from a pass, and say whether it read the column in that way."""
        if evidence.unread and not evidence.surely_text():
            self._thorough.add(name)
            return False
        verdict = evidence.verdict(name in self.categorical)
        conversion, *others = self._narrow(verdict)
        if name in self._expected and (others or conversion != self._conversions[name]):
            del self._expected[name]
            return False
        option = _SETTLED_BY.get(conversion.kind, "")
        if others:
            raise ValueError(
                f"Column {quoted(name)} holds {quoted(verdict.example)}, which can be read in "
                f"more than one way; set {option} (--{option.replace('_', '-')}) to one of "
                f"{listed([choice.style for choice in verdict.conversions])}."
            )
        guess = self._conversions.get(name, conversion), self._merges.get(name, {})
        typings = self._typings.pop(name)
        self._conversions[name], self._merges[name] = conversion, typings.merges()
        if conversion is TEXT and guess[0] is not TEXT:  # its typings are yet to be counted
            del self._merges[name]
            return False
        merged = typings.note() if conversion is TEXT else ""
        self._notes[name] = (
            f"{verdict.note} It {merged}" if verdict.note and merged else verdict.note or merged
        )
        if verdict.example and conversion.style != "." and not self._options.get(option):
            self._notes[name] = verdict.note or (
                f"holds {quoted(verdict.example)}, which is read with {option} "
                f"{conversion.style!r} like the file's other columns."
            )
        self._settled.add(name)
        return guess == (conversion, self._merges[name])

    def _narrow(self, verdict: Verdict) -> list[Conversion]:
        """Choose among those that fit equally: as told, or as the other columns are written."""
        conversions = verdict.conversions
        if len(conversions) == 1:
            return conversions
        told = self._options.get(_SETTLED_BY[conversions[0].kind])
        chosen = [c for c in conversions if c.style in ([told] if told else self._customs)]
        if not chosen and self._assume_point and "," not in verdict.example:
            chosen = [conversion for conversion in conversions if conversion.style == "."]
        return chosen or conversions

    @cached_property
    def _customs(self) -> set[str]:
        """The styles that some column at the top of the table plainly has."""
        styles = set()
        batches = (part.load() for part in self._text.parts(self.names))
        top: Mapping[str, Any] = next((b for b in batches if len(b[self.names[0]])), {})
        for name, texts in top.items():
            if texts.type != pa.large_string():
                continue
            evidence = self._column(name, texts.chunk(0)[:CUSTOM_ROWS]).evidence()
            conversion, *others = evidence.verdict().conversions
            if not others and any(form.styles and conversion.fits(form) for form in evidence.cells):
                styles.add(conversion.style)
        return styles


class _Nothing:
    """Counts nothing, for a pass that only settles what the columns hold."""

    def add(self, batch: Batch) -> None:
        pass

    def merge(self, other: Self) -> None:
        pass
