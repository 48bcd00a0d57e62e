"""What every source of rows offers: batches in, mergeable counts out."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import chain, islice, takewhile
from typing import Any, NamedTuple, Protocol, Self, TypeVar

from surebits.io.columns import Column
from surebits.support.messages import find_name, listed
from surebits.support.progress import progress
from surebits.support.threads import share_out, thread_count

# Columns of equal length by name. A batch may decode a column only when it is asked for, from
# any thread, so take each column once.
Batch = Mapping[str, Column]

UNNAMED = re.compile(r"(Unnamed: 0(\.\d+)*)?")  # a first column, as libraries read it from a CSV


class Counter(Protocol):
    """A running count that pickles, and that ends the same however rows reach it."""

    def add(self, batch: Batch) -> None: ...

    def merge(self, other: Self) -> None: ...


C = TypeVar("C", bound=Counter)


class Part(NamedTuple):
    """Some consecutive rows, not yet decoded."""

    load: Callable[[], Batch]
    share: float  # of the whole source, for progress


class Expected(dict[str, Any]):
    """The Arrow types to which columns of text may be converted as they are split."""

    decimal = ""  # the mark of all the floats


class Source(ABC):
    """A table that can be read more than once.

    A column has one kind (number, date, duration, truth value or text) in every batch. Each batch
    has a fixed cost for each column, so parts should be large: up to about a million rows.
    """

    names: list[str]
    categorical: frozenset[str] = frozenset()  # columns whose type declares them categories
    in_memory = False  # whether a pass costs nothing but its counting
    lists: frozenset[str] = frozenset()  # columns whose lists of tokens are to stay lists
    expected = Expected()
    hint = ""  # what to add to the error when a column is not found
    remarks: Sequence[str] = ()  # notes that were known on opening

    @abstractmethod
    def parts(self, columns: Sequence[str]) -> Iterator[Part]:
        """The rows in order. Parts load independently, on any thread."""

    def find(self, name: object) -> str:
        """The column that is meant."""
        try:
            return find_name(name, self.names)
        except ValueError as error:
            raise ValueError(f"{error} {self.hint}".rstrip()) from None

    def notes(self) -> list[str]:
        """What reading has skipped or reinterpreted so far, in plain sentences."""
        return list(self.remarks)

    def fold(self, columns: Sequence[str], start: Callable[[], C]) -> C:
        """One pass: each worker adds batches to a counter of its own, and these are merged."""
        parts = self.parts(columns)
        first = list(islice(parts, thread_count()))
        # A lone part keeps all threads free for its columns.
        workers = len(first)
        with progress("Counting", 1.0) as advance:

            def count(mine: Iterator[tuple[int, Part]]) -> C:
                counter = start()
                for number, part in mine:
                    add_part(counter, part.load(), number)
                    advance(part.share)
                return counter

            queue = chain((first.pop(0) for _ in range(workers)), parts)
            return reduce(merged, share_out(enumerate(queue), count, workers))


def without_saved_index(source: Source) -> Source:
    """The source, less an index without a name that pandas or Dask once saved with its rows."""
    names = [n for n in source.names if not n.startswith(("__index_level_", "__null_dask_index__"))]
    if unnamed := list(takewhile(UNNAMED.fullmatch, names[:-1])):
        source.remarks = [*source.remarks, f"Left out {listed(unnamed)}, which is a saved index."]
    source.names = names[len(unnamed) :]
    return source


def add_part(counter: Counter, batch: Batch, number: int) -> None:
    """Add a batch of the part with this number. A counter that wants it has `add_numbered`."""
    if hasattr(counter, "add_numbered"):
        counter.add_numbered(batch, number)
    else:
        counter.add(batch)


def merged(first: C, second: C) -> C:
    """``first``, with ``second`` merged into it."""
    first.merge(second)
    return first
