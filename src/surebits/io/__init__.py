"""Where rows come from, and the passes that count them."""

import os
from collections.abc import Mapping
from typing import Any, Unpack

from surebits.io.base import Source, without_saved_index
from surebits.io.memory import MemorySource
from surebits.io.options import ReadOptions, check_options
from surebits.io.streamed import arrow_dataset, lazy_frame


def is_path(data: Any) -> bool:
    """Whether ``data`` names one file or several."""
    paths = data if isinstance(data, list | tuple) and data else [data]
    return all(isinstance(path, str | os.PathLike) for path in paths)


def open_source(data: Any, **options: Unpack[ReadOptions]) -> Source:
    """The source for a path or paths, a frame on a cluster, a lazy one or one in memory."""
    if unknown := options.keys() - ReadOptions.__annotations__.keys():
        raise TypeError(f"Unexpected keyword argument {min(unknown)!r}.")
    if isinstance(data, Source):
        return data
    if is_path(data):
        from surebits.io.files import open_files

        return open_files(data, options)
    check_options(options, "a table that is not in a file")
    source = _open_frame(data)
    return source if isinstance(data, Mapping) else without_saved_index(source)


def _open_frame(data: Any) -> Source:
    library = type(data).__module__.partition(".")[0]
    if library == "dask":
        from surebits.io.dask import DaskSource

        return DaskSource(data)
    if library == "pyspark":
        from surebits.io.spark import SparkSource

        return SparkSource(data)
    if library == "polars" and hasattr(data, "collect_batches"):
        return lazy_frame(data)
    if library == "pyarrow" and hasattr(data, "get_fragments"):
        return arrow_dataset(data)
    return MemorySource(data)
