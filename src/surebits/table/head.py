"""The first rows of a source, kept as a pass goes by, so that nothing is read again for them."""

from collections.abc import Iterator, Sequence
from functools import partial
from operator import itemgetter

import numpy as np

from surebits.io.base import Batch, Part, Source
from surebits.io.columns import Column, take_rows
from surebits.io.lazy import LazyBatch

HEAD_ROWS = 2**16  # the only rows whose order is ever looked at unasked
HEAD_CELLS = 2**22  # a wide table has a shorter head
SHORTEST_HEAD = 2**10


def head_rows(columns: int) -> int:
    """How many rows make the head of a table."""
    return min(max(HEAD_CELLS // max(columns, 1), SHORTEST_HEAD), HEAD_ROWS)


class Head(Source):
    """The leading rows of the batches that came from the first parts. Two of these merge."""

    in_memory = True

    def __init__(self, rows: int) -> None:
        self.names, self._rows, self._seen = [], rows, 0
        self._pieces: list[tuple[int, dict[str, Column]]] = []

    def watch(self, batch: Batch, part: int) -> Batch:
        """The batch, which leaves here the start of each column that is taken from it."""
        self._trim()
        self.names = list(batch)
        self._pieces.append((part, piece := {}))

        def read(name: str) -> Column:
            length = len(column := batch[name])
            if name == self.names[0]:
                self._seen += length
            if length and part * length < 2 * self._rows:  # going by its own length, it is early
                long = length > self._rows  # a slice would keep the whole batch alive
                piece[name] = take_rows(column, np.arange(self._rows)) if long else column
            return column

        return LazyBatch(self.names, read)

    def merge(self, other: "Head") -> None:
        """Take in another worker's."""
        self.names, self._seen = self.names or other.names, self._seen + other._seen
        self._pieces += other._pieces
        self._trim()

    def close(self) -> bool:
        """Say whether it holds all that it should, which very unequal parts can prevent."""
        self._trim()
        whole = all(len(piece) == len(self.names) for _, piece in self._pieces)
        return whole and sum(map(_length, self._pieces)) >= min(self._rows, self._seen)

    def _trim(self) -> None:
        """Let go of the pieces that start after the head ends."""
        pieces = sorted(filter(_length, self._pieces), key=itemgetter(0))
        ends = np.cumsum([*map(_length, pieces)])
        self._pieces = pieces[: ends.searchsorted(self._rows) + 1]

    def parts(self, columns: Sequence[str]) -> Iterator[Part]:
        return (Part(partial(dict, piece), 0) for _, piece in self._pieces)


def _length(numbered: tuple[int, dict[str, Column]]) -> int:
    return len(next(iter(numbered[1].values()), ()))


class FirstRows(Source):
    """Another source, cut short."""

    def __init__(self, source: Source, rows: int) -> None:
        self.names, self.in_memory = source.names, source.in_memory
        self._source, self._rows = source, rows

    def parts(self, columns: Sequence[str]) -> Iterator[Part]:
        left = self._rows
        for part in self._source.parts(columns):
            loaded = part.load()
            batch = {name: loaded[name][:left] for name in columns}
            yield Part(batch.copy, 0)
            if not (left := left - len(batch[columns[0]])):
                return
