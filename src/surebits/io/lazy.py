"""A batch that converts a column only when it is asked for."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import pyarrow as pa

from surebits.io.columns import Column, as_column
from surebits.support.lazy import Lazy


class LazyBatch(Lazy[Column]):
    """Columns that are read when they are asked for, and not kept. Only ``lists`` may be lists."""

    def __init__(
        self, names: Sequence[str], read: Callable[[str], Any], lists: Collection[str] = ()
    ) -> None:
        super().__init__(names, read, {})
        self._lists = lists

    def __getitem__(self, name: str) -> Column:
        values: Any = self._make(name)
        if name in self._lists and hasattr(getattr(values, "type", None), "value_field"):
            views = values.type.value_type == pa.string_view()  # of which Arrow cannot pick rows
            return values.cast(pa.large_list(pa.large_string())) if views else values
        return as_column(values, name)
