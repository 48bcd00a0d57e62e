"""A Spark frame: its executors count the partitions, and merge the counts in a tree."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import Any

import pyarrow as pa

from surebits.sources.base import C, Part, Source, merged
from surebits.sources.files.streams import check_names
from surebits.sources.lazy import LazyBatch
from surebits.support.threads import threads

FAN_IN = 8
BATCH_CELLS = 2**23  # Spark's own batches are too small to count well


class SparkSource(Source):
    """Uses only data frame calls, with Arrow between the JVM and Python."""

    def __init__(self, frame: Any) -> None:
        self._frame, self.names = frame, list(frame.columns)
        check_names(self.names)

    def parts(self, columns: Sequence[str]) -> Iterator[Part]:
        pieces = self._select(columns).mapInArrow(_pieces, "piece binary")
        for (piece,) in pieces.toLocalIterator(prefetchPartitions=True):
            yield Part(partial(LazyBatch, columns, pa.ipc.open_stream(piece).read_all().column), 0)

    def fold(self, columns: Sequence[str], start: Callable[[], C]) -> C:
        selected = self._select(columns)
        counts = selected.mapInArrow(partial(_count, start, list(columns)), "piece binary")
        left = selected.rdd.getNumPartitions()
        while left > FAN_IN:
            left = -(-left // FAN_IN)
            counts = counts.repartition(left).mapInArrow(partial(_merge, start), "piece binary")
        return reduce(merged, (pickle.loads(piece) for (piece,) in counts.collect()), start())

    def _select(self, columns: Sequence[str]) -> Any:
        return self._frame.select(*(f"`{name.replace('`', '``')}`" for name in columns))


def _tables(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Table]:
    held, cells = [], 0
    for batch in batches:
        held.append(batch)
        cells += batch.num_rows * batch.num_columns
        if cells >= BATCH_CELLS:
            yield pa.Table.from_batches(held)
            held, cells = [], 0
    if cells:
        yield pa.Table.from_batches(held)


def _row(piece: bytes) -> pa.RecordBatch:
    return pa.record_batch({"piece": [piece]})


def _pieces(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for table in _tables(batches):
        stream = pa.BufferOutputStream()
        with pa.ipc.new_stream(stream, table.schema) as writer:
            writer.write_table(table)
        yield _row(stream.getvalue().to_pybytes())


def _count(
    start: Callable[[], C], columns: list[str], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    counter = start()
    with threads(1):  # Spark gives each core a task
        for table in _tables(batches):
            counter.add(LazyBatch(columns, table.column))
    yield _row(pickle.dumps(counter))


def _merge(start: Callable[[], C], batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    counters = (pickle.loads(piece.as_py()) for batch in batches for piece in batch.column(0))
    with threads(1):
        counter = reduce(merged, counters, start())
    yield _row(pickle.dumps(counter))
