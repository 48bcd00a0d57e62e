"""Several files as one table, with folders such as ``year=2024`` as further columns."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from surebits.io.arrow import from_numpy, strings
from surebits.io.base import Batch, Part, Source
from surebits.io.columns import dictionary
from surebits.io.files.streams import File
from surebits.io.lazy import LazyBatch
from surebits.support.messages import listed

_NULL_FOLDER = "__HIVE_DEFAULT_PARTITION__"


def find_files(path: str) -> list[tuple[str, dict[str, str]]]:
    """The files at a path, each with the values that its folders name.

    Names that start with ``.`` or ``_`` hold checksums and marks of success, not rows.
    """
    path = os.path.expanduser(path)
    if path != "-" and not os.path.exists(path):
        raise ValueError(f"There is no file or folder {path!r}.")
    if not os.path.isdir(path):
        return [(path, {})]
    found = []
    for file in sorted(Path(path).rglob("*")):
        steps = file.relative_to(path).parts
        hidden = any(step.startswith((".", "_")) and "=" not in step for step in steps)
        if file.is_file() and not hidden:
            pairs = (step.split("=", 1) for step in steps[:-1] if "=" in step)
            keys = {unquote(k): "" if v == _NULL_FOLDER else unquote(v) for k, v in pairs}
            found.append((str(file), keys))
    if not found:
        raise ValueError(f"There are no files in the folder {path!r}.")
    return found


class SeveralFiles(Source):
    """The rows of each file in turn. Columns are matched by name."""

    def __init__(
        self, files: list[File], sources: list[Source], keys: list[dict[str, str]], typed: bool
    ) -> None:
        self._files, self._sources, self._typed = files, sources, typed
        every = [[*source.names, *own] for source, own in zip(sources, keys, strict=True)]
        self.names = list(dict.fromkeys(every[0]))
        self.categorical = sources[0].categorical
        for file, names in zip(files, every, strict=True):
            if unshared := sorted(set(names) ^ set(self.names)):
                raise ValueError(
                    f"{files[0].label} and {file.label} have different columns: "
                    f"only one has {listed(unshared)}."
                )
        self._keys = {name: self._entries([own.get(name, "") for own in keys]) for name in keys[0]}

    def parts(self, columns: Sequence[str]) -> Iterator[Part]:
        sizes = np.array([file.size for file in self._files])
        for at, (source, weight) in enumerate(zip(self._sources, sizes / sizes.sum(), strict=True)):
            stored = set(source.names)
            own = [name for name in columns if name in stored] or source.names[:1]
            for load, share in source.parts(own):
                yield Part(partial(self._load, load, columns, at), share * weight)

    def notes(self) -> list[str]:
        pairs = zip(self._files, self._sources, strict=True)
        return [f"In {file.label}: {note}" for file, source in pairs for note in source.notes()]

    def _entries(self, values: list[str]) -> pa.Array:
        """A folder's value for each file; beside typed columns, typed too if none then merge."""
        if not self._typed:
            return strings(values)
        from surebits.io.files.column import read_whole

        column: Any = read_whole(strings(values))
        entries = column.cast(getattr(column.type, "value_type", column.type)).chunk(0)
        if len(entries.unique()) < len(set(values)):
            return strings(values).take(from_numpy(np.arange(len(values)), np.array(values) != ""))
        return entries

    def _load(self, load: Callable[[], Batch], columns: Sequence[str], at: int) -> Batch:
        batch = load()
        if all(name in batch for name in columns):
            return batch
        rows = len(next(iter(batch.values())))

        def read(name: str) -> Any:
            if name in batch:
                return batch[name]
            value, first = self._keys[name][at : at + 1], np.zeros(rows, np.int32)
            return dictionary(first, value) if self._typed else value.take(from_numpy(first))

        return LazyBatch(columns, read)
