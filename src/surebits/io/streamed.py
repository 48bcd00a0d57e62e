"""Tables that come as Arrow batches, again for each pass: datasets, lazy frames and some files."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import pyarrow as pa

from surebits.io.base import Part, Source
from surebits.io.lazy import LazyBatch
from surebits.io.memory import MemorySource

PART_CELLS, PART_BYTES = 2**23, 2**27  # libraries' own batches are too small to count well


class StreamedSource(Source):
    """``batches`` gives the rows of some columns, of which ``empty`` is a frame with no rows."""

    def __init__(self, empty: Any, batches: Callable[[list[str]], Iterable[Any]]) -> None:
        described = MemorySource(empty)
        self.names, self.categorical, self._batches = (
            described.names,
            described.categorical,
            batches,
        )

    def parts(self, columns: Sequence[str]) -> Iterator[Part]:
        for table in large_tables(self._batches(list(columns))):
            yield Part(partial(LazyBatch, columns, table.column, self.lists), 0)


def lazy_frame(frame: Any) -> Source:
    """A Polars query, which runs once for each pass."""

    def batches(columns: list[str]) -> Iterator[pa.RecordBatch]:
        from polars import nth

        names = {name: at for at, name in enumerate(empty.columns)}  # a name may look like a regex
        for piece in frame.select(nth([names[name] for name in columns])).collect_batches():
            yield from piece.to_arrow().to_batches()

    empty = frame.clear().collect()
    if objects := [name for name, kind in empty.schema.items() if kind.is_object()]:
        raise ValueError(f"Column {objects[0]!r} holds Python objects; collect the frame first.")
    return StreamedSource(empty, batches)


def arrow_dataset(dataset: Any) -> Source:
    """A ``pyarrow.dataset.Dataset``, with its filter and its partition columns."""
    few = {"batch_readahead": 2, "fragment_readahead": 1}  # which keeps memory flat
    return StreamedSource(dataset.schema.empty_table(), lambda c: dataset.to_batches(c, **few))


def large_tables(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Consecutive batches, joined."""
    held, share = [], 0.0
    for batch in filter(len, batches):
        held.append(batch)
        share += max(batch.num_rows * batch.num_columns / PART_CELLS, batch.nbytes / PART_BYTES)
        if share >= 1:
            yield pa.Table.from_batches(held)
            held, share = [], 0.0
    if held:
        yield pa.Table.from_batches(held)
