"""JSON by Python's parser, which takes any mixture of types, and its values in Arrow."""

import io
import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from surebits.io.arrow import from_numpy, strings
from surebits.io.files.spellings import beyond_doubt
from surebits.io.files.streams import MAX_ROW_BYTES, Block, File

_DECODER = json.JSONDecoder(parse_float=Decimal)  # which keeps 1.10 as it is written
_DIGITS, _BETWEEN = re.compile(r"-?\d+(\.\d+)?"), re.compile(r"\s*[,\[\]]?\s*")
_BROKEN = (ValueError, ArithmeticError, RecursionError)

Records = list[dict[str, Any]]


def line_records(file: File, block: Block) -> Records:
    """The object on each line of a block."""
    records, lines = [], io.StringIO(file.decode(block), newline=None)
    for number, line in enumerate(map(str.strip, lines)):
        if line:
            try:
                record, end = _DECODER.raw_decode(line)
                if type(record) is not dict or end < len(line):
                    raise ValueError("it holds more, or something else")
            except _BROKEN as error:
                problem = f"is not one JSON object ({_cause(error)}), nor is the file an array."
                raise file.fault(block.position, b"\n" * number, problem) from None
            records.append(record)
    return records


def array_records(file: File, size: int) -> Iterator[Records]:
    """The objects of an array, some at a time, so that the file need not fit in memory."""
    with file.open() as (stream, _):
        reader, text, marks, lines = io.TextIOWrapper(stream, "utf-8-sig"), "", "", 0
        while True:
            more = reader.read(max(size, len(text)))
            text, records, at, cause = text + more, [], 0, ""
            while (between := _BETWEEN.match(text, at)) and not cause:
                marks, at = marks + between[0].strip(), between.end()
                if at == len(text):
                    break
                try:
                    if marks in ("[", ",") and text[at] == "{":
                        record, at = _DECODER.raw_decode(text, at)
                        records.append(record)
                        marks = ""
                    elif not between[0]:
                        cause, more = "it holds something else", ""
                except _BROKEN as error:
                    cause = _cause(error)
            lines, text = lines + text.count("\n", 0, at), text[at:]
            if len(text) > MAX_ROW_BYTES or (not more and (cause or marks not in ("]", "[]"))):
                problem = (
                    f"is not part of an array of JSON objects ({cause or 'it has no proper end'})."
                )
                raise file.fault(0, b"\n" * lines, problem)
            yield records
            if not more:
                return


def _cause(error: Exception) -> str:
    deep = isinstance(error, RecursionError)
    return "it nests too deeply" if deep else getattr(error, "msg", str(error))[:100]


def typed_array(values: list[Any], kind: pa.DataType) -> pa.Array:
    """Values that all fit a type."""
    if kind == pa.large_string():
        return sound_texts([value or "" for value in values])
    if pa.types.is_list(kind):
        items = list(chain.from_iterable(filter(None, values)))
        ends = np.cumsum([0, *(len(value or ()) for value in values)], dtype=np.int32)
        gaps = from_numpy(np.array([value is None for value in values]))
        return pa.ListArray.from_arrays(
            from_numpy(ends), typed_array(items, kind.value_type), mask=gaps
        )
    if kind == pa.null():
        return pa.nulls(len(values))
    dtype = {pa.bool_(): np.bool_, pa.int64(): np.int64}.get(kind, np.float64)
    present = np.array([value is not None for value in values], np.bool_)
    return from_numpy(np.array([value or 0 for value in values], dtype), present)


def spelled(value: Any, beside_numbers: bool = False) -> str:
    """Any value as a cell of text."""
    if type(value) is str:  # beside numbers, "7" keeps its quotes and so differs from 7
        return f'"{value}"' if beside_numbers and _DIGITS.fullmatch(value) else value
    if type(value) is Decimal:
        return beyond_doubt(str(value))
    return "" if value is None else json.dumps(value, ensure_ascii=False, default=float)


def sound_texts(texts: list[str]) -> pa.Array:
    """Strings in Arrow."""
    return strings(texts if all(map(str.isascii, texts)) else map(sound, texts))


def sound(text: str) -> str:
    """Half an emoji, which JSON can spell and UTF-8 cannot, stays an escape."""
    return text.encode(errors="backslashreplace").decode()
