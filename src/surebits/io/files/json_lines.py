"""JSON Lines, as columns of text.

A key may first appear on the last line, so the file is parsed when it is opened, and its columns
wait on disk.
"""

import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, repeat
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa

from surebits.io.arrow import text_array
from surebits.io.base import Batch, Part, Source
from surebits.io.files.spellings import beyond_doubt
from surebits.io.files.streams import File, check_names, check_width
from surebits.io.options import ReadOptions
from surebits.support.progress import progress

BLOCK_CHARACTERS = 2**23
MAX_LINE_CHARACTERS = 2**27
MAX_BLOCK_CELLS = 10**8

# Numbers stay as they are written, as bytes, which tells them from strings.
_DECODER = json.JSONDecoder(parse_int=str.encode, parse_float=str.encode, parse_constant=str.encode)
_DIGITS = re.compile(r"-?\d+(\.\d+)?")


class JsonLines(Source):
    """An object on each line. The keys of an inner object become ``outer.inner``."""

    def __init__(self, file: File, options: ReadOptions) -> None:
        self._file, self._encoding = file, options.get("encoding") or "utf-8"
        self._saved = File.temporary(file.label)
        self._types: dict[str, set[type]] = {}
        self._mixed: set[str] = set()
        self._blocks = self._save()
        self._mixed = {name for name, types in self._types.items() if {str, bytes} <= types}
        if self._mixed:
            self._blocks = self._save()
        if not self._types:
            raise ValueError(f"There are no rows in {file.label}: it is empty.")
        # An object that is null on some lines leaves no column of its own.
        outer = {name.rpartition(".")[0] for name in self._types}
        self.names = [n for n, types in self._types.items() if n not in outer or types - {NoneType}]

    def parts(self, columns: Sequence[str]) -> Iterator[Part]:
        for block in self._blocks:
            yield Part(partial(self._load, *block, columns), 1 / len(self._blocks))

    def _load(self, start: int, rows: int, columns: Sequence[str]) -> Batch:
        with open(self._saved.path, "rb") as saved:
            saved.seek(start)
            batch = pa.ipc.open_stream(saved).read_next_batch()
        found = dict(zip(batch.schema.names, batch.columns, strict=True))
        empty = text_array(np.zeros(rows + 1, np.int64), b"")
        return {name: pa.chunked_array([found.get(name, empty)]) for name in columns}

    def _save(self) -> list[tuple[int, int]]:
        """Write each block's columns. Returns where each starts, and its rows."""
        blocks = []
        with open(self._saved.path, "wb") as saved:
            for records in self._records():
                columns = list(self._columns(records, ""))
                check_names([name for name, _ in columns])
                batch = pa.record_batch(dict(columns))
                blocks.append((saved.tell(), len(records)))
                with pa.ipc.new_stream(saved, batch.schema) as writer:
                    writer.write(batch)
        return blocks

    def _records(self) -> Iterator[list[dict[str, Any]]]:
        with self._file.open(self._encoding) as (stream, done), progress("Reading", 1) as advance:
            text, records, size, shown = io.TextIOWrapper(stream, "utf-8-sig"), [], 0, 0.0
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE_CHARACTERS), ""), 1):
                if line := line.strip():
                    records.append(self._parse(line, number))
                    size += len(line)
                if size >= BLOCK_CHARACTERS:
                    advance(done() - shown)
                    yield records
                    records, size, shown = [], 0, done()
            text.detach()
            if records:
                yield records

    def _parse(self, line: str, number: int) -> dict[str, Any]:
        try:
            record, end = _DECODER.raw_decode(line)
            if type(record) is dict and end == len(line):
                return record
            cause = "it holds more, or something else"
        except (json.JSONDecodeError, RecursionError) as error:
            cause = getattr(error, "msg", "it nests too deeply")
        if len(line) >= MAX_LINE_CHARACTERS - 1:
            cause = f"it is past the limit of {MAX_LINE_CHARACTERS:,} characters"
        raise ValueError(
            f"Line {number} of {self._file.label} is not one JSON object ({cause}); "
            "JSON Lines has an object on each line, and no array around them."
        )

    def _columns(self, records: list[dict[str, Any]], outer: str) -> Iterator[tuple[str, pa.Array]]:
        keys = dict.fromkeys(chain.from_iterable(records))
        check_width(width := len({outer + key for key in keys} | self._types.keys()))
        if width * len(records) > MAX_BLOCK_CELLS:
            raise ValueError(
                f"{self._file.label} has {width:,} different keys, and each line has too few of "
                "them to make a table. Turn keys that are data into values."
            )
        for key in keys:
            name, values = outer + key, list(map(dict.get, records, repeat(key)))
            types = set(map(type, values))
            if dict in types:
                inner = [value if type(value) is dict else {} for value in values]
                yield from self._columns(inner, f"{name}.")
                values = [None if type(value) is dict else value for value in values]
                types = types - {dict} | {NoneType}
            self._types.setdefault(name, set()).update(types)
            yield name, _texts(values, types - {NoneType}, name in self._mixed)


def _texts(values: list[Any], types: set[type], mixed: bool) -> pa.Array:
    if types == {bytes}:
        return _joined(beyond_doubt(b" ".join([value or b"" for value in values])).split(b" "))
    if types == {str} and not mixed:
        return _trimmed([value or "" for value in values])
    return _trimmed(_text(value, mixed) for value in values)


def _text(value: Any, mixed: bool) -> str:
    if type(value) is bytes:
        return beyond_doubt(value).decode()
    if type(value) is str:  # beside numbers, "7" keeps its quotes and so differs from 7
        return f'"{value}"' if mixed and _DIGITS.fullmatch(value) else value
    if type(value) is list:
        return json.dumps(value, ensure_ascii=False, default=bytes.decode)
    return "" if value is None else "true" if value else "false"


def _trimmed(texts: Iterable[str]) -> pa.Array:
    """Half an emoji, which JSON can spell and UTF-8 cannot, stays an escape."""
    return _joined([text.strip().encode("utf-8", "backslashreplace") for text in texts])


def _joined(cells: list[bytes]) -> pa.Array:
    sizes = np.fromiter(chain([0], map(len, cells)), np.int64, len(cells) + 1)
    return text_array(sizes.cumsum(), b"".join(cells))
