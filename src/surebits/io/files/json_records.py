"""JSON objects, one to a line or all in an array, as rows.

A key may first appear in the last object, so files are parsed when they are opened, and their
columns wait on disk. Arrow parses the blocks that fit the keys and types seen so far. Left to
infer them, it would refuse mixed types and round long ids, so Python's parser takes the others.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import partial
from itertools import chain, islice, repeat
from threading import Lock
from types import NoneType
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.json

from surebits.io.arrow import in_one_piece, serialized, text_array, text_buffers
from surebits.io.base import Batch, Part, Source
from surebits.io.files.json_values import (
    Records,
    array_records,
    line_records,
    sound,
    sound_texts,
    spelled,
    typed_array,
)
from surebits.io.files.rows import after_last
from surebits.io.files.streams import (
    MB,
    Block,
    File,
    arrow_reader,
    check_names,
    check_width,
)
from surebits.support.messages import quoted
from surebits.support.progress import progress
from surebits.support.threads import thread_count, thread_map

BLOCK_BYTES, HEAD_BYTES = 2 * MB, 2**14
MAX_BLOCK_CELLS, PART_CELLS = 10**8, 2**23

_TYPES: dict[frozenset[Any], pa.DataType] = {  # a type in a tuple is that of a list's items
    frozenset(): pa.null(),
    frozenset([bool]): pa.bool_(),
    frozenset([int]): pa.int64(),
    frozenset([float]): pa.float64(),
    frozenset([float, int]): pa.float64(),
    frozenset([str]): pa.large_string(),
    frozenset([list]): pa.list_(pa.null()),
    frozenset([list, (int,)]): pa.list_(pa.int64()),
    frozenset([list, (str,)]): pa.list_(pa.large_string()),
}

Keys = tuple[str, ...]  # from the outermost in


class Saved(NamedTuple):
    """A block's columns in the temporary file."""

    start: int
    size: int
    rows: int


class JsonColumns:
    """The columns of some files, which share their keys. An inner key becomes ``outer.inner``.

    A column of one type keeps it. Others are text, as are those that are ``written``: all if None.
    """

    def __init__(self, files: Sequence[File], written: Collection[str] | None) -> None:
        self._written = None if written is None else {name.casefold() for name in written}
        self._kinds: dict[Keys, set[Any]] = {}
        self._saved, self._lock = File.temporary(files[0].label), Lock()
        self._schema: pa.Schema | None = None
        self._stale = True
        with progress("Reading", len(files)) as self._advance:
            while self._stale:  # a column has turned to text since some of it was saved
                self._stale, self._typed = False, set[Keys]()
                with (
                    files[0].reading("JSON", RecursionError),
                    open(self._saved.path, "wb") as self._out,
                ):
                    self.sources = [JsonFile(self, list(self._read(file))) for file in files]
        # An object that is null in some rows leaves no column of its own.
        leaves = [keys for keys, kinds in self._kinds.items() if kinds != {dict}]
        check_names([".".join(keys) for keys in leaves])
        self.types = {".".join(keys): self._type(keys) for keys in leaves}
        self.mixed_lists = {
            ".".join(k) for k in leaves if list in self._kinds[k] and self._type(k) is None
        }
        for source in self.sources:
            source.names = list(self.types)

    def load(self, block: Saved) -> pa.RecordBatch:
        """The columns that a block has."""
        with self._saved.reading(), pa.OSFile(self._saved.path) as saved:
            return pa.ipc.open_stream(saved.read_at(block.size, block.start)).read_next_batch()

    def _read(self, file: File) -> Iterator[Saved]:
        with file.open() as (stream, _):
            head = stream.read(HEAD_BYTES)
        start = 3 * head.startswith("\ufeff".encode())
        if head[start:].lstrip().startswith(b"["):
            yield from (
                self._save_records(file, records) for records in array_records(file, BLOCK_BYTES)
            )
            return
        if not self._kinds and (end := head.rfind(b"\n") + 1):
            first = Block(np.frombuffer(head[start:end], np.uint8), start, 0, last=False)
            self._learn(file, line_records(file, first))
        cut = partial(after_last, wanted=b"\r\n")
        blocks = file.blocks(
            repeat(BLOCK_BYTES), cut, start, "JSON Lines has an object on each line."
        )
        while wave := list(islice(blocks, 4 * thread_count())):
            schema = self._schema
            for block, saved in zip(wave, thread_map(self._by_arrow, wave), strict=True):
                saved = saved or (self._by_arrow(block) if self._schema is not schema else None)
                yield saved or self._save_records(file, line_records(file, block))
                self._advance(block.share)

    def _by_arrow(self, block: Block) -> Saved | None:
        data, width = block.data, len(self._kinds)
        if self._schema is None or data[:64].tobytes().lstrip()[:1] != b"{":
            return None
        if width * len(data) > MAX_BLOCK_CELLS < width * np.count_nonzero(data == ord("\n")):
            return None
        with suppress(pa.ArrowException):
            table = pa.json.read_json(
                arrow_reader(data),
                pa.json.ReadOptions(use_threads=False, block_size=len(data) + 1),
                pa.json.ParseOptions(self._schema, unexpected_field_behavior="error"),
            )
            while any(map(pa.types.is_struct, table.schema.types)):
                table = table.flatten()
            self._typed.update(keys for keys, kinds in self._kinds.items() if kinds - {dict})
            return self._save(table.column_names, list(map(in_one_piece, table)), len(table))
        return None

    def _save_records(self, file: File, records: Records) -> Saved:
        columns = self._learn(file, records)
        arrays = []
        for keys, values in columns.items():
            if (kind := self._type(keys)) is None:
                beside_numbers = bool(self._kinds[keys] & {int, float})
                arrays.append(sound_texts([spelled(value, beside_numbers) for value in values]))
            else:
                arrays.append(typed_array(values, kind))
                self._typed.update([keys] * (kind != pa.null()))
        return self._save([".".join(keys) for keys in columns], arrays, len(records))

    def _save(self, names: list[str], arrays: list[pa.Array], rows: int) -> Saved:
        block = serialized(pa.record_batch(arrays, names))
        with self._lock:
            return Saved(self._out.tell(), self._out.write(block), rows)

    def _learn(self, file: File, records: Records) -> dict[Keys, list[Any]]:
        """Each column's values. Their types join those that are known."""
        columns = dict(self._columns(file, records, ()))
        fields: dict[Keys, list[pa.Field]] = {}
        types = {keys: self._type(keys) for keys, kinds in self._kinds.items() if kinds != {dict}}
        self._stale |= any(types[keys] is None for keys in self._typed)
        self._schema = None
        if all(kind is not None and dict not in self._kinds[keys] for keys, kind in types.items()):
            for keys in sorted(self._kinds, key=len, reverse=True):
                kind = types[keys] if keys in types else pa.struct(fields.get(keys, []))
                fields.setdefault(keys[:-1], []).append(pa.field(keys[-1], kind))
            self._schema = pa.schema(fields.get((), []))
        return columns

    def _columns(
        self, file: File, records: Records, outer: Keys
    ) -> Iterator[tuple[Keys, list[Any]]]:
        names = dict.fromkeys(chain.from_iterable(records))
        new = sum((*outer, sound(name)) not in self._kinds for name in names)
        check_width(width := len(self._kinds) + new)
        if width * len(records) > MAX_BLOCK_CELLS:
            raise ValueError(
                f"{file.label} has {width:,} different keys, and each row has too few of "
                "them to make a table. Turn keys that are data into values."
            )
        for name in names:
            keys, values = (*outer, sound(name)), list(map(dict.get, records, repeat(name)))
            kinds: set[Any] = {float if k is Decimal else k for k in set(map(type, values))} - {
                NoneType
            }
            if dict in kinds:
                yield from self._columns(file, [v if type(v) is dict else {} for v in values], keys)
                values = [None if type(value) is dict else value for value in values]
            items = [item for v in values if type(v) is list for item in v] if list in kinds else []
            kinds.update((kind,) for kind in set(map(type, items)))
            whole = (
                [v for v in chain(values, items) if type(v) is int] if kinds & {int, (int,)} else []
            )
            if whole and not -(2**63) <= min(whole) <= max(whole) < 2**63:
                kinds.add(object)
            self._kinds.setdefault(keys, set()).update(kinds)
            if kinds - {dict}:
                yield keys, values

    def _type(self, keys: Keys) -> pa.DataType | None:
        """The Arrow type that holds a column's values, or None if they are to be text."""
        kind = _TYPES.get(frozenset(self._kinds[keys] - {dict}))
        written = self._written is None or ".".join(keys).casefold() in self._written
        return None if written and kind in (pa.bool_(), pa.int64(), pa.float64()) else kind


class JsonFile(Source):
    """One file's rows. Strings have no nulls, and lists are JSON text unless they are kept."""

    def __init__(self, columns: JsonColumns, blocks: list[Saved]) -> None:
        self._columns, self._blocks = columns, [block for block in blocks if block.rows]
        if sum(block.rows for block in blocks) == 1:
            self.hint = "The file is one object, so one row; pandas needs orient='records'."

    def parts(self, columns: Sequence[str]) -> Iterator[Part]:
        cells = max((max(b.rows * len(columns), b.size // 4) for b in self._blocks), default=1)
        step = max(min(PART_CELLS // cells, -(-len(self._blocks) // thread_count())), 1)
        for at in range(0, len(self._blocks), step):
            run = self._blocks[at : at + step]
            yield Part(partial(self._load, run, columns), len(run) / len(self._blocks))

    def _load(self, blocks: list[Saved], columns: Sequence[str]) -> Batch:
        batches = [self._columns.load(block) for block in blocks]
        found = [dict(zip(b.schema.names, b.columns, strict=True)) for b in batches]
        return {
            name: self._column(
                name,
                [own.get(name) or pa.nulls(b.rows) for own, b in zip(found, blocks, strict=True)],
            )
            for name in columns
        }

    def _column(self, name: str, chunks: list[pa.Array]) -> pa.ChunkedArray:
        kind = self._columns.types[name]
        if name in self.lists and name in self._columns.mixed_lists:
            raise ValueError(
                f"Column {quoted(name)} must hold strings, or else lists that are all of strings "
                "or all of whole numbers."
            )
        listed = kind is not None and pa.types.is_list(kind)
        if listed and name not in self.lists:
            chunks, kind = (
                [sound_texts([spelled(row) for row in c.to_pylist()]) for c in chunks],
                None,
            )
        kind = pa.large_string() if kind in (None, pa.null()) else kind
        array = pa.concat_arrays(
            [c if c.type == kind else c.cast(kind, safe=False) for c in chunks]
        )
        return pa.chunked_array(
            [text_array(*text_buffers(array)) if kind == pa.large_string() else array]
        )
