"""Formats whose types are stored, and that one call reads: Feather, SPSS, Stata and SAS."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from surebits.io.arrow import strings
from surebits.io.base import Source
from surebits.io.columns import dictionary
from surebits.io.files.streams import File
from surebits.io.memory import MemorySource
from surebits.io.options import check_options
from surebits.io.streamed import StreamedSource
from surebits.support.messages import listed, quoted, require


def open_feather(file: File) -> Source:
    """Arrow's own file or stream. It is not mapped, since a mapped file that shrinks is a crash."""
    whole = file.signature().startswith(b"ARROW1")
    open_reader = pa.ipc.open_file if whole else pa.ipc.open_stream

    def batches(columns: list[str]) -> Iterator[pa.RecordBatch]:
        wanted = pa.ipc.IpcReadOptions(included_fields=list(map(schema.get_field_index, columns)))
        with file.reading("Feather", KeyError), pa.OSFile(file.path) as stored:
            reader = open_reader(stored, options=wanted)
            for batch in (
                map(reader.get_batch, range(reader.num_record_batches)) if whole else reader
            ):
                batch.validate(full=True)  # Arrow trusts a file's offsets
                yield batch.select(columns)

    with file.reading("Feather"), pa.OSFile(file.path) as stored:
        schema = open_reader(stored).schema
        empty = pa.Table.from_batches([], schema)
        return StreamedSource(empty, batches)


def open_statistical(file: File, program: str) -> Source:
    """A column whose values all have labels holds those labels; one with others keeps its codes."""
    library, path = require("pyreadstat", "readstat", f"Reading {program} files"), Path(file.path)
    options: dict[str, Any] = {"output_format": "dict", "encoding": file.encoding}
    reader = _READERS.get(path.suffix.lower()) or _READERS[program]
    if reader == "read_por":
        check_options({"encoding": options.pop("encoding")}, "a portable SPSS file")
    with file.reading(
        program, library.ReadstatError, library.PyreadstatError, ValueError, OverflowError
    ):
        columns, about = getattr(library, reader)(file.path, **options)
        labels = about.variable_value_labels
        catalogs = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")]
        if program == "SAS" and (catalog := next(filter(Path.exists, catalogs), None)):
            formats = library.read_sas7bcat(str(catalog), **options)[1].value_labels
            labels = {n: formats[f] for n, f in about.variable_to_label.items() if f in formats}
    notes = []
    for name, values in columns.items():
        if about.readstat_variable_types[name] == "string":
            values = [value or None for value in values]
        named = labels.get(name, {})
        present = {v for v in set(values) if v is not None and v == v} if named else set()
        if present and present <= named.keys():
            uses, codes = Counter(named.values()), {code: at for at, code in enumerate(named)}
            entries = (
                f"{label} ({code})" if uses[label] > 1 else label for code, label in named.items()
            )
            places = np.array([codes.get(value, -1) for value in values], np.int32)
            columns[name] = dictionary(places, strings(entries), places >= 0)
            continue
        columns[name] = values
        if some := {code: named[code] for code in sorted(present & named.keys())}:
            notes.append(
                f"Column {quoted(name)} keeps its codes, as only {listed(some)} have labels "
                f"({listed(some.values())}); name them in missing (--missing) if they are gaps."
            )
    source = MemorySource(columns)
    source.remarks = notes
    return source


_READERS = {
    "SPSS": "read_sav",
    "Stata": "read_dta",
    "SAS": "read_sas7bdat",
    ".por": "read_por",
    ".xpt": "read_xport",
}
