"""A Spark frame: its executors count the partitions, and merge the counts in a tree."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import pyarrow as pa

from surebits.io.arrow import serialized
from surebits.io.base import Batch, C, Part, Source, add_part, merged
from surebits.io.files.streams import check_names
from surebits.io.lazy import LazyBatch
from surebits.io.streamed import large_tables
from surebits.support.threads import threads

TREE_DEPTH = 3


class SparkSource(Source):
    """Rows reach Python as Arrow batches."""

    def __init__(self, frame: Any) -> None:
        self.names = list(frame.columns)
        check_names(self.names)
        # Spark reads dots and backticks in a name as syntax, and ignores its letter case.
        self._aliases = {name: f"c{at}" for at, name in enumerate(self.names)}
        self._frame = frame.toDF(*self._aliases.values())

    def parts(self, columns: Sequence[str]) -> Iterator[Part]:
        for (piece,) in self._map(columns, _pieces).toLocalIterator(prefetchPartitions=True):
            yield Part(
                partial(_batch, columns, self.lists, pa.ipc.open_stream(piece).read_all()), 0
            )

    def fold(self, columns: Sequence[str], start: Callable[[], C]) -> C:
        counts = self._map(columns, partial(_count, start, columns, self.lists)).rdd
        counters = counts.map(lambda row: pickle.loads(row.piece))
        return counters.treeAggregate(start(), _merge, _merge, TREE_DEPTH)

    def _map(self, columns: Sequence[str], function: Callable[..., Any]) -> Any:
        selected = self._frame.select(*(self._aliases[name] for name in columns))
        return selected.mapInArrow(function, "piece binary")


def _batch(columns: Sequence[str], lists: frozenset[str], table: pa.Table) -> Batch:
    return LazyBatch(columns, table.rename_columns(list(columns)).column, lists)


def _row(piece: bytes) -> pa.RecordBatch:
    return pa.record_batch({"piece": [piece]})


def _pieces(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    return (_row(serialized(table).to_pybytes()) for table in large_tables(batches))


def _count(
    start: Callable[[], C],
    columns: Sequence[str],
    lists: frozenset[str],
    batches: Iterator[pa.RecordBatch],
) -> Iterator[pa.RecordBatch]:
    from pyspark import TaskContext

    counter, task = start(), TaskContext.get()
    with threads(1):  # Spark gives each core a task
        for table in large_tables(batches):
            add_part(counter, _batch(columns, lists, table), task.partitionId() if task else 0)
    yield _row(pickle.dumps(counter))


def _merge(first: C, second: C) -> C:
    with threads(1):
        return merged(first, second)
