"""Parquet files, read a column at a time."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from surebits.sources.base import Batch, Part, Source
from surebits.sources.files.streams import File, check_names
from surebits.sources.lazy import LazyBatch

PART_ROWS = 2**20
MAX_GROUP_ROWS = 2**22  # a larger row group is read piece by piece
PIECE_CELLS = 2**24
CODED_BYTES = 4  # a column that takes less for each row is mostly dictionary pages


class ParquetFile(Source):
    """Each part is a run of row groups."""

    def __init__(self, file: File) -> None:
        self._file = file
        with self._reading(), pq.ParquetFile(file.path) as opened:
            self._metadata, schema = opened.metadata, opened.schema_arrow
        check_names(schema.names)
        self._types = dict(zip(schema.names, schema.types, strict=True))
        self.names = [name for name in schema.names if not name.startswith("__index_level_")]
        self.categorical = frozenset(
            n for n in self.names if pa.types.is_dictionary(self._types[n])
        )
        self._coded = list(self._coded_text())

    def parts(self, columns: Sequence[str]) -> Iterator[Part]:
        total = max(self._metadata.num_rows, 1)
        for groups, rows in self._runs():
            if rows <= MAX_GROUP_ROWS:
                yield Part(partial(self._lazy, groups, columns), rows / total)
                continue
            size = min(max(PIECE_CELLS // max(len(columns), 1), 2**12), PART_ROWS)
            with self._reading(), self._open(buffer_size=2**18) as opened:
                for piece in opened.iter_batches(size, groups, columns):
                    yield Part(partial(LazyBatch, columns, piece.column), len(piece) / total)

    def _runs(self) -> Iterator[tuple[list[int], int]]:
        groups: list[int] = []
        rows = 0
        for group in range(self._metadata.num_row_groups):
            more = self._metadata.row_group(group).num_rows
            if rows and rows + more > PART_ROWS:
                yield groups, rows
                groups, rows = [], 0
            groups.append(group)
            rows += more
        if rows:
            yield groups, rows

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
            with self._reading():
                if not hasattr(own, "file"):
                    own.file = self._open()
                return own.file.read_row_groups(groups, [name], use_threads=False).column(name)

        return LazyBatch(columns, read)

    def _open(self, **options: int) -> pq.ParquetFile:
        return pq.ParquetFile(
            self._file.path,
            metadata=self._metadata,
            read_dictionary=self._coded,
            pre_buffer=False,
            **options,
        )

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            cause = str(error).partition("\n")[0]
            raise ValueError(f"Cannot read {self._file.label} as Parquet: {cause}") from error
