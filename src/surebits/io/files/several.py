"""Several files as one table, with folders such as ``year=2024`` as further columns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from surebits.io.arrow import from_numpy, strings
from surebits.io.base import Batch, Part, Source
from surebits.io.columns import dictionary
from surebits.io.files.streams import File
from surebits.io.lazy import LazyBatch
from surebits.support.messages import listed

MAX_NAMED = 3  # files that are named for one note


class Member(NamedTuple):
    """One of a table's files, and the values that its folders name."""

    file: File
    source: Source
    keys: Mapping[str, str]


class SeveralFiles(Source):
    """The rows of each file in turn. Columns are matched by name."""

    def __init__(self, members: Sequence[Member], typed: bool) -> None:
        self._members, self._typed, first = members, typed, members[0]
        keys = dict.fromkeys(name for member in members for name in member.keys)
        self.names = list(dict.fromkeys([*first.source.names, *keys]))
        self.categorical, self.hint = first.source.categorical, first.source.hint
        for file, source, _ in members:
            if unshared := sorted({*source.names, *keys} ^ set(self.names)):
                raise ValueError(
                    f"{first.file.label} and {file.label} have different columns: "
                    f"only one has {listed(unshared)}. {self.hint or source.hint}".strip()
                )
        self._keys = {key: self._entries([m.keys.get(key, "") for m in members]) for key in keys}

    def parts(self, columns: Sequence[str]) -> Iterator[Part]:
        sizes = np.array([member.file.size + 1 for member in self._members])
        for at, weight in enumerate(sizes / sizes.sum()):
            source = self._members[at].source
            source.lists, source.expected, stored = self.lists, self.expected, set(source.names)
            own = [name for name in columns if name in stored] or source.names[:1]
            for load, share in source.parts(own):
                yield Part(partial(self._load, load, columns, at), share * weight)

    def notes(self) -> list[str]:
        said: dict[str, list[str]] = {}
        for file, source, _ in self._members:
            for note in source.notes():
                said.setdefault(note, []).append(file.label)
        return [
            f"In {', '.join(files) if len(files) <= MAX_NAMED else f'{len(files):,} files'}: {note}"
            for note, files in said.items()
        ]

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

        return LazyBatch(columns, read, self.lists)
