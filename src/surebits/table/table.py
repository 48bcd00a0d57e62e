"""The coded table that every job counts: whole, or a batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np

from surebits.counting.cells import Cells, count_cells
from surebits.counting.codes import Codes, one_state, recode
from surebits.counting.weights import RowWeights
from surebits.io.base import Batch, Part
from surebits.io.columns import Column, with_gaps_inline
from surebits.schema.coders import Bins, Categories, Coder
from surebits.schema.encoding import Encoded, encode
from surebits.schema.fields import Reading
from surebits.schema.values import floats_of
from surebits.support.progress import progress
from surebits.support.threads import columns_work, share_out, thread_count, thread_map
from surebits.table.dataset import Dataset
from surebits.table.rows import CountedRows, DataChangedError, Roles, checked_codes
from surebits.table.scan import Survey

Schema = Mapping[str, Sequence[Coder]]  # the ways in which each column is coded


@dataclass(frozen=True, eq=False)
class Table:
    """The rows that count: those with a target, and a count and a weight above 0.

    Codes are uint8, uint16 or int32, from 0, and always within their coder's states.
    """

    schema: Schema
    row_weights: RowWeights
    roles: Roles
    codes: Callable[[str], Sequence[Codes]]  # by each of a column's coders; of a batch, ask once
    columns: Callable[[Sequence[str]], Sequence[Column]]  # numbers or dates, uncoded

    def __getitem__(self, reading: Reading) -> Codes:
        if reading.coder not in self.schema[reading.name] and (finer := reading.finer):
            assert finer.groups is not None
            return recode(self[finer], finer.groups, reading.coder.states)
        return self.codes(reading.name)[self.schema[reading.name].index(reading.coder)]

    def crosstab(self, a: Reading, b: Reading) -> Cells:
        """The table of two readings."""
        return count_cells(self[a], self[b], self.row_weights)


class TableCounter(Protocol):
    """A running count of coded batches, which pickles and merges in any order."""

    def add(self, table: Table) -> None: ...

    def merge(self, other: Self) -> None: ...


C = TypeVar("C", bound=TableCounter)


def schema_of(readings: Iterable[Reading]) -> Schema:
    """The coders of some readings, by column."""
    schema: dict[str, list[Coder]] = {}
    for reading in readings:
        schema.setdefault(reading.name, []).append(reading.coder)
    return schema


def read_table(survey: Survey, readings: Sequence[Reading]) -> Table:
    """All the rows, in these readings. The survey's kept codes are used up."""
    table = code_rows(survey.dataset, schema_of(readings), survey.encoded)
    if not survey.dataset.source.in_memory:
        _check(
            {r.name: _sizes(table.codes(r.name)[0], table.row_weights) for r in readings}, readings
        )
    return table


def code_rows(dataset: Dataset, schema: Schema, kept: dict[str, Encoded] | None = None) -> Table:
    """All the rows, in order, as a schema reads them."""
    names, kept = list(schema), {} if kept is None else kept
    coded, row_weights = _gather(
        dataset, names, lambda rows, n: [c.array for c in _code(rows, n, schema[n], kept)]
    )
    codes = {
        name: [
            Codes(array, coder.states) for array, coder in zip(arrays, schema[name], strict=True)
        ]
        for name, arrays in zip(names, coded, strict=True)
    }
    length = len(coded[0][0])

    def columns(wanted: Sequence[str]) -> list[Column]:
        found, _ = _gather(dataset, wanted, lambda rows, name: [rows.column(name)])
        if any(len(column) != length for (column,) in found):
            raise DataChangedError
        return [column for (column,) in found]

    return Table(schema, row_weights, dataset.roles, codes.__getitem__, columns)


def fold_tables(
    survey: Survey, readings: Sequence[Reading], start: Callable[[], C], uncoded: Sequence[str] = ()
) -> C:
    """One pass in which each worker counts coded batches, and the counts are merged."""
    dataset, schema = survey.dataset, schema_of(readings)
    watch = not dataset.source.in_memory
    begin = partial(_Coding, schema, dataset.roles, start, survey.encoded, watch)
    coding = dataset.source.fold(dataset.needed([*schema, *uncoded]), begin)
    if watch:
        _check(coding.sizes, readings)
    return coding.counter


class _Coding(Generic[C]):
    """Hands a counter each batch as a table, and adds up each column's states to check them."""

    def __init__(
        self,
        schema: Schema,
        roles: Roles,
        start: Callable[[], C],
        kept: dict[str, Encoded],
        watch: bool,
    ) -> None:
        self.schema, self.roles, self.kept, self.watch = schema, roles, kept, watch
        self.counter = start()
        self.sizes: dict[str, Any] = dict.fromkeys(schema, 0.0)

    def add(self, batch: Batch) -> None:
        rows = CountedRows(batch, self.roles)

        def codes(name: str) -> list[Codes]:
            found = _code(rows, name, self.schema[name], self.kept)
            if self.watch:
                self.sizes[name] = self.sizes[name] + _sizes(found[0], rows.row_weights)
            return found

        if rows.target is None or len(rows.target):
            raw = lambda names: list(map(rows.column, names))  # noqa: E731
            self.counter.add(Table(self.schema, rows.row_weights, self.roles, codes, raw))

    def merge(self, other: "_Coding[C]") -> None:
        self.counter.merge(other.counter)
        self.sizes = {name: sizes + other.sizes[name] for name, sizes in self.sizes.items()}


def _code(
    rows: CountedRows, name: str, coders: Sequence[Coder], kept: dict[str, Encoded]
) -> list[Codes]:
    encoded = kept.pop(name, None)
    by_value = [isinstance(coder, Bins | Categories) for coder in coders]
    column: Any = None if encoded and all(by_value) else rows.column(name)
    if not encoded and any(isinstance(coder, Categories) for coder in coders):
        encoded = encode(column)
    return [
        checked_codes(coder, coder.recode(encoded) if encoded and shared else coder.encode(column))
        for coder, shared in zip(coders, by_value, strict=True)
    ]


def _sizes(codes: Codes, row_weights: RowWeights) -> np.ndarray:
    return count_cells(codes, one_state(len(codes.array)), row_weights).sizes()


def _check(sizes: Mapping[str, np.ndarray], readings: Sequence[Reading]) -> None:
    """Refuse a pass whose states do not hold the rows that the scan found in them."""
    for name, first in {reading.name: reading for reading in reversed(readings)}.items():
        if not np.allclose(sizes[name], first.sizes, 1e-7, 0):
            raise DataChangedError


def _gather(
    dataset: Dataset, names: Sequence[str], read: Callable[[CountedRows, str], list[Column]]
) -> tuple[list[list[Any]], RowWeights]:
    """One pass that reads some arrays from each column, with the rows in order."""
    done: dict[int, tuple[list[list[Column]], RowWeights]] = {}
    with progress("Reading", 1.0) as advance:

        def work(mine: Iterator[tuple[int, Part]]) -> None:
            for position, part in mine:
                rows = CountedRows(part.load(), dataset.roles)
                first = read(rows, names[0])
                rest = thread_map(
                    partial(read, rows), names[1:], columns_work(len(first[0]), len(names))
                )
                done[position] = [first, *rest], rows.row_weights
                advance(part.share)

        workers = 1 if dataset.source.in_memory else thread_count()
        share_out(enumerate(dataset.source.parts(dataset.needed(names))), work, workers)
    if not done:
        raise ValueError("There are no rows to count.")
    batches, weights = zip(*(done.pop(position) for position in sorted(done)), strict=True)
    columns = [
        [_joined(parts) for parts in zip(*(b.pop() for b in batches), strict=True)] for _ in names
    ]
    return columns[::-1], RowWeights.concatenate(weights)


def _joined(parts: Sequence[Column]) -> Column:
    """Codes, numbers or dates, end to end."""
    if len(parts) == 1:
        return parts[0]
    inline = [with_gaps_inline(part) for part in parts]
    if all(isinstance(part, np.ndarray) for part in inline):
        return np.concatenate(inline)
    return np.concatenate([floats_of(part) for part in parts])
