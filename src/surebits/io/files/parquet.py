"""Parquet files, read a column at a time."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from surebits.io.base import Batch, Part, Source
from surebits.io.columns import Column, from_intervals
from surebits.io.files.streams import File, check_names
from surebits.io.lazy import LazyBatch

PART_ROWS = 2**20
PART_BYTES = 2**25  # of any one column of text
MAX_GROUP_PARTS = 4  # a larger row group is read piece by piece
PIECE_CELLS = 2**24
CODED_BYTES = 4  # a column that takes less for each row is mostly dictionary pages

_INT96 = {"coerce_int96_timestamp_unit": "us"}  # in nanoseconds, Spark's year 9999 would be 1816
_INTERVAL = [("months", "<u4"), ("days", "<u4"), ("rest", "<u4")]


class ParquetFile(Source):
    """Each part is a run of row groups."""

    def __init__(self, file: File) -> None:
        self._file = file
        with self._file.reading("Parquet", KeyError), pq.ParquetFile(file.path, **_INT96) as opened:
            self._metadata, schema = opened.metadata, opened.schema_arrow
        check_names(schema.names)
        self._types = dict(zip(schema.names, schema.types, strict=True))
        self.names = schema.names
        self.categorical = frozenset(
            n for n in self.names if pa.types.is_dictionary(self._types[n])
        )
        self._coded = list(self._coded_text())
        leaves = map(self._metadata.schema.column, range(self._metadata.num_columns))
        self._intervals = {leaf.path for leaf in leaves if leaf.converted_type == "INTERVAL"}

    def parts(self, columns: Sequence[str]) -> Iterator[Part]:
        total = max(self._metadata.num_rows, 1)
        for groups, rows, parts in self._runs(columns):
            if parts <= MAX_GROUP_PARTS:
                yield Part(partial(self._lazy, groups, columns), rows / total)
                continue
            size = min(max(PIECE_CELLS // max(len(columns), 1), 2**12), math.ceil(rows / parts))
            with self._file.reading("Parquet", KeyError), self._open(buffer_size=2**18) as opened:
                for piece in opened.iter_batches(size, groups, columns):
                    yield Part(
                        partial(self._batch, columns, pa.table(piece).column), len(piece) / total
                    )

    def _runs(self, columns: Sequence[str]) -> Iterator[tuple[list[int], int, float]]:
        """Consecutive row groups, their rows, and how many parts they would fill."""
        wanted, leaves = (
            set(columns),
            map(self._metadata.schema.column, range(self._metadata.num_columns)),
        )
        texts = [
            at
            for at, leaf in enumerate(leaves)
            if leaf.physical_type == "BYTE_ARRAY" and wanted & {leaf.path, leaf.path.split(".")[0]}
        ]
        groups: list[int] = []
        rows, parts = 0, 0.0
        for at in range(self._metadata.num_row_groups):
            group = self._metadata.row_group(at)
            size = max((group.column(text).total_uncompressed_size for text in texts), default=0)
            more = max(group.num_rows / PART_ROWS, size / PART_BYTES)
            if rows and parts + more > 1:
                yield groups, rows, parts
                groups, rows, parts = [], 0, 0.0
            groups.append(at)
            rows, parts = rows + group.num_rows, parts + more
        if rows:
            yield groups, rows, parts

    def _coded_text(self) -> Iterator[str]:
        """The columns of text whose dictionaries spare hashing each row."""
        if self._metadata.num_row_groups:
            group = self._metadata.row_group(0)
            for chunk in map(group.column, range(group.num_columns)):
                if chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page:
                    dictionary = chunk.data_page_offset - chunk.dictionary_page_offset
                    small = chunk.total_compressed_size - dictionary < CODED_BYTES * group.num_rows
                    if small and chunk.path_in_schema in self._types:
                        yield chunk.path_in_schema

    def _lazy(self, groups: list[int], columns: Sequence[str]) -> Batch:
        own = threading.local()  # a reader serves one thread

        def read(name: str) -> pa.ChunkedArray:
            with self._file.reading("Parquet", KeyError):
                if not hasattr(own, "file"):
                    own.file = self._open()
                return own.file.read_row_groups(groups, [name], use_threads=False).column(name)

        return self._batch(columns, read)

    def _batch(self, columns: Sequence[str], read: Callable[[str], pa.ChunkedArray]) -> Batch:
        def typed(name: str) -> Column:
            return from_intervals(read(name), _INTERVAL) if name in self._intervals else read(name)

        return LazyBatch(columns, typed, self.lists)

    def _open(self, **options: int) -> pq.ParquetFile:
        return pq.ParquetFile(
            self._file.path,
            metadata=self._metadata,
            read_dictionary=self._coded,
            pre_buffer=False,
            **_INT96,
            **options,
        )
