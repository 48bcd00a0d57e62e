"""Where rows come from, and the passes that count them."""

import os
from typing import Any, Unpack

from surebits.io.base import Source
from surebits.io.memory import MemorySource
from surebits.io.options import ReadOptions


def is_path(data: Any) -> bool:
    """Whether ``data`` names one file or several."""
    paths = data if isinstance(data, list | tuple) and data else [data]
    return all(isinstance(path, str | os.PathLike) for path in paths)


def open_source(data: Any, **options: Unpack[ReadOptions]) -> Source:
    """The source for a path or paths, a Dask or Spark frame, or a table in memory."""
    if unknown := options.keys() - ReadOptions.__annotations__.keys():
        raise TypeError(f"Unexpected keyword argument {min(unknown)!r}.")
    if isinstance(data, Source):
        return data
    if is_path(data):
        from surebits.io.files import open_files

        return open_files(data, options)
    library = type(data).__module__.partition(".")[0]
    if library == "dask":
        from surebits.io.dask import DaskSource

        return DaskSource(data)
    if library == "pyspark":
        from surebits.io.spark import SparkSource

        return SparkSource(data)
    return MemorySource(data)
