"""A Dask frame: its workers count the partitions, and Dask merges the counts in a tree."""

import ctypes
import os
import platform
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial, reduce
from itertools import islice
from typing import Any

from surebits.io.base import Batch, C, Part, Source, merged
from surebits.io.files import open_files
from surebits.io.memory import MemorySource
from surebits.support.threads import thread_count, threads

FAN_IN = 4
TASK_PARTS = 16  # at most, where workers read the files themselves
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


class DaskSource(Source):
    """Runs on whichever scheduler is current."""

    def __init__(self, frame: Any) -> None:
        if not hasattr(frame, "columns"):
            raise ValueError(f"Cannot read a table from a Dask {type(frame).__name__}.")
        described = MemorySource(frame._meta)
        self.names, self.categorical = described.names, described.categorical
        self._frame, self._labels = frame, dict(zip(self.names, frame.columns, strict=True))
        self._files = _plain_parquet(frame)

    def parts(self, columns: Sequence[str]) -> Iterator[Part]:
        if self._files:
            return self._files.parts(columns)
        partitions = self._partitions(columns)
        return (Part(partial(_fetch, part), 1 / len(partitions)) for part in partitions)

    def fold(self, columns: Sequence[str], start: Callable[[], C]) -> C:
        from dask import compute, delayed

        begin = delayed(start, traverse=False)  # sent to each worker once
        if self._files:
            files = delayed(self._files, traverse=False)
            tasks = max(_slots(), self._frame.npartitions // TASK_PARTS)
            read = delayed(partial(_count_files, columns, tasks), name="count")
            counts = [read(begin, files, task) for task in range(tasks)]
        else:
            counts = [delayed(_count)(begin, part) for part in self._partitions(columns)]
        while len(counts) > FAN_IN:
            groups = (counts[at : at + FAN_IN] for at in range(0, len(counts), FAN_IN))
            counts = [delayed(_merge)(begin, *group) for group in groups]
        return reduce(merged, compute(*counts))

    def _partitions(self, columns: Sequence[str]) -> list[Any]:
        return self._frame[[self._labels[name] for name in columns]].to_delayed()


def _plain_parquet(frame: Any) -> Source | None:
    """The files, if the frame is just their rows: to make pandas frames is slower than to count."""
    read = frame.expr
    if type(read).__name__ != "ReadParquetFSSpec":
        return None
    given = dict(zip(read._parameters, read.operands, strict=False))
    if given["filters"] or given["_partitions"] is not None or any(given["kwargs"].values()):
        return None
    found = read._dataset_info  # the files as Dask listed them, whatever has been added since
    if "file" not in found["fs"].protocol:
        return None
    with suppress(ValueError):  # such as files with different columns, which Dask fills in
        files = open_files(list(found["ds"].files), {})
        return files if set(frame.columns) <= set(files.names) else None
    return None


def _slots() -> int:
    """How many tasks can run at once."""
    from distributed import get_client

    with suppress(ValueError):  # there is no cluster
        return max(sum(get_client().nthreads().values()), 1)
    return thread_count()


@contextmanager
def _task() -> Iterator[None]:
    """One thread, as Dask gives each core a task, and freed memory is kept until the end.

    Dask's workers tell glibc to return memory at once, so each temporary array would fault its
    pages in again. Counting then takes half as long again.
    """
    eager = os.environ.get("MALLOC_TRIM_THRESHOLD_", "")
    libc = ctypes.CDLL(None) if eager.isdigit() and platform.libc_ver()[0] == "glibc" else None
    if libc:
        libc.mallopt(M_TRIM_THRESHOLD, 2**28)
        libc.mallopt(M_MMAP_THRESHOLD, 2**25)
    try:
        with threads(1):
            yield
    finally:
        if libc:
            libc.mallopt(M_TRIM_THRESHOLD, int(eager))
            libc.mallopt(M_MMAP_THRESHOLD, int(os.environ.get("MALLOC_MMAP_THRESHOLD_", 2**17)))


def _batch(frame: Any) -> Batch:
    source = MemorySource(frame)
    return source.columns(source.names)


def _fetch(partition: Any) -> Batch:
    return _batch(partition.compute())


@_task()
def _count(start: Callable[[], C], frame: Any) -> C:
    counter = start()
    if len(frame):
        counter.add(_batch(frame))
    return counter


@_task()
def _count_files(
    columns: Sequence[str], tasks: int, start: Callable[[], C], files: Source, task: int
) -> C:
    counter = start()
    for part in islice(files.parts(columns), task, None, tasks):
        counter.add(part.load())
    return counter


@_task()
def _merge(start: Callable[[], C], *counters: C) -> C:
    """Into a new counter: a task may run twice, so it must not change its inputs."""
    return reduce(merged, counters, start())
