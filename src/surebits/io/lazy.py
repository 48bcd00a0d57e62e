"""A batch that converts a column only when it is asked for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from surebits.io.columns import Column, as_column


class LazyBatch(Mapping[str, Column]):
    """Columns that are read when they are asked for, and not kept."""

    def __init__(self, names: Sequence[str], read: Callable[[str], Any]) -> None:
        self._names, self._read = dict.fromkeys(names), read

    def __getitem__(self, name: str) -> Column:
        return as_column(self._read(name), name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
