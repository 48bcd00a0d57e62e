"""A Dask frame: its workers count the partitions, and Dask merges the counts in a tree."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import Any

from surebits.io.base import Batch, C, Part, Source, add_part, merged
from surebits.io.memory import MemorySource
from surebits.support.threads import threads

FAN_IN = 4


class DaskSource(Source):
    """Runs on whichever scheduler is current."""

    def __init__(self, frame: Any) -> None:
        from dask.dataframe.utils import make_meta

        if not hasattr(frame, "columns"):
            raise ValueError(f"Cannot read a table from a Dask {type(frame).__name__}.")
        described = MemorySource(make_meta(frame))
        self.names, self.categorical = described.names, described.categorical
        self._frame, self._labels = frame, dict(zip(self.names, frame.columns, strict=True))

    def parts(self, columns: Sequence[str]) -> Iterator[Part]:
        partitions = self._partitions(columns)
        return (Part(partial(_fetch, part), 1 / len(partitions)) for part in partitions)

    def fold(self, columns: Sequence[str], start: Callable[[], C]) -> C:
        from dask import compute, delayed

        begin = delayed(start, traverse=False)  # sent to each worker once
        counts = [delayed(_count)(begin, *part) for part in enumerate(self._partitions(columns))]
        while len(counts) > FAN_IN:
            groups = (counts[at : at + FAN_IN] for at in range(0, len(counts), FAN_IN))
            counts = [delayed(_merge)(begin, *group) for group in groups]
        return reduce(merged, compute(*counts))

    def _partitions(self, columns: Sequence[str]) -> list[Any]:
        return self._frame[[self._labels[name] for name in columns]].to_delayed()


def _batch(frame: Any) -> Batch:
    source = MemorySource(frame)
    return source.columns(source.names)


def _fetch(partition: Any) -> Batch:
    return _batch(partition.compute())


@threads(1)  # Dask gives each core a task
def _count(start: Callable[[], C], number: int, frame: Any) -> C:
    counter = start()
    if len(frame):
        add_part(counter, _batch(frame), number)
    return counter


@threads(1)
def _merge(start: Callable[[], C], *counters: C) -> C:
    """Into a new counter: a task may run twice, so it must not change its inputs."""
    return reduce(merged, counters, start())
