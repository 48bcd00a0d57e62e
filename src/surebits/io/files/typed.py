"""A source of text, with each column read as what it holds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from threading import Lock
from typing import Any, Self

import pyarrow as pa

from surebits.io.base import Batch, C, Part, Source
from surebits.io.columns import Column
from surebits.io.files.column import TextColumn
from surebits.io.files.kinds import RARE, TEXT, Conversion, Evidence, Verdict
from surebits.io.options import ReadOptions
from surebits.support.messages import find_name, listed, quoted
from surebits.support.threads import thread_map

MANY_ENTRIES = 200  # from here on, a glance at a column of text is quicker than a full look
THREADED_ROWS = 10_000  # shorter columns spend their time under the GIL
CUSTOM_ROWS = 10_000  # where other columns may show a file's decimal mark or date order

_SETTLED_BY = {"number": "decimal", "date": "date_order"}


class TypedText(Source):
    """Types the columns of ``text``, whose columns are one chunk of large strings without nulls.

    A column is read as its first batch suggests, while evidence is gathered from every batch.
    Only if that calls for another conversion is the pass run again. ``assume_point`` says that
    ``1.234`` is a decimal unless something shows otherwise.
    """

    def __init__(self, text: Source, options: ReadOptions, assume_point: bool = True) -> None:
        self.names = text.names
        self._text, self._options, self._assume_point = text, options, assume_point
        self._missing = [str(value).strip() for value in options.get("missing") or ()]
        self._conversions = {
            find_name(name, self.names): TEXT for name in options.get("as_text", ())
        }
        self._settled = set(self._conversions)
        self._evidence: dict[str, Evidence] = {}  # of the columns that a pass is settling
        self._thorough: set[str] = set()  # columns that a glance has misjudged
        self._notes: dict[str, str] = {}
        self._lock = Lock()

    def parts(self, columns: Sequence[str]) -> Iterator[Part]:
        if unknown := [n for n in columns if n not in self._settled and n not in self._evidence]:
            self.fold(unknown, _Nothing)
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
        try:
            counter = super().fold(columns, start)
        finally:
            self._evidence = {}
        guesses = self._conversions.copy()
        for name, evidence in gathered.items():
            if evidence.unread and not evidence.surely_text():
                self._thorough.add(name)
            else:
                self._settle(name, evidence)
        if self._settled.issuperset(columns) and guesses.items() <= self._conversions.items():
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
        column = TextColumn(texts, self._missing)
        if (evidence := self._evidence.get(name)) is not None:
            many = len(column.entries) >= MANY_ENTRIES and name not in self._thorough
            glance = many and not column.starts_with_numbers() and self._glance(texts)
            found = glance or column.evidence(evidence)
            with self._lock:
                evidence.merge(found)
                if name not in self._conversions:
                    self._conversions[name] = self._narrow(
                        evidence.verdict(name in self.categorical)
                    )[0]
        return column.read(self._conversions[name])

    def _glance(self, texts: pa.Array) -> Evidence | None:
        """The evidence of the first few cells, if they are enough to make the batch text."""
        evidence = TextColumn(texts[: 16 + int(2 * RARE * len(texts))], self._missing).evidence()
        evidence.unread = len(texts) - evidence.cells.total()
        return evidence if evidence.surely_text() else None

    def _settle(self, name: str, evidence: Evidence) -> None:
        verdict = evidence.verdict(name in self.categorical)
        conversion, *others = self._narrow(verdict)
        option = _SETTLED_BY.get(conversion.kind, "")
        if others:
            raise ValueError(
                f"Column {quoted(name)} holds {quoted(verdict.example)}, which can be read in "
                f"more than one way; set {option} (--{option.replace('_', '-')}) to one of "
                f"{listed([choice.style for choice in verdict.conversions])}."
            )
        self._conversions[name], self._notes[name] = conversion, verdict.note
        if verdict.example and conversion.style != "." and not self._options.get(option):
            self._notes[name] = verdict.note or (
                f"holds {quoted(verdict.example)}, which is read with {option} "
                f"{conversion.style!r} like the file's other columns."
            )
        self._settled.add(name)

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
        top: Mapping[str, Any] = next(self._text.parts(self.names)).load()
        for texts in top.values():
            evidence = TextColumn(texts.chunk(0)[:CUSTOM_ROWS], self._missing).evidence()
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
