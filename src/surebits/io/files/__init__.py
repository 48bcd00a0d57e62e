"""Tables in files. Each reader is imported only when it is needed."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from surebits.io.base import Source, without_saved_index
from surebits.io.files.folders import find_files, folder_values
from surebits.io.files.several import Member, SeveralFiles
from surebits.io.files.streams import File, NoRowsError
from surebits.io.options import ReadOptions, check_options
from surebits.support.messages import as_list

_PACKED = r"(\.(gz|bz2|xz|zst|lz4|zip))?"
_SPELLED = ("decimal", "date_order")


class Format(NamedTuple):
    """How a format is recognised, and the options that it has a use for."""

    suffixes: str
    signature: bytes
    options: tuple[str, ...] = ()


FORMATS = {
    "Parquet": Format("parquet", rb"PAR1\x15"),
    "Feather": Format("feather|arrows?|ipc", rb"ARROW1\0|\xff{4}"),
    "SPSS": Format("z?sav|por", rb"\$FL[23]@", ("encoding",)),
    "Stata": Format("dta", b"<stata_dta>", ("encoding",)),
    "SAS": Format("sas7bdat|xpt", rb"\0{12}\xc2\xea\x81\x60", ("encoding",)),
    "ARFF": Format(f"arff{_PACKED}", rb"(?i:@relation\s)", ("encoding",)),
    "a workbook": Format("xls[xmb]?|ods", b"(?!)", ("header", "skip_rows", "sheet", *_SPELLED)),
    "JSON": Format(f"(jsonl?|ndjson){_PACKED}", rb'{"|\[\s*{', ("encoding", *_SPELLED)),
    "delimited text": Format(
        ".*", b"(?!)", ("header", "skip_rows", "delimiter", "quoting", "encoding", *_SPELLED)
    ),
}
_TEXT = {"a workbook", "JSON", "delimited text"}  # whose columns are typed by what they hold


def open_files(paths: Any, options: ReadOptions) -> Source:
    """The table in a file, a folder or a list of them; ``"-"`` is standard input."""
    given = list(map(os.fspath, paths if isinstance(paths, list | tuple) else [paths]))
    found = find_files(given)
    files = [File.named(path) for path in found]
    formats = {
        file: _format(file, path) for file, path in zip(files, found, strict=True) if file.size
    }
    if not formats:
        raise NoRowsError(files[0])
    kinds = sorted(set(formats.values()), key=list(FORMATS).index)
    typed = kinds[0] not in _TEXT
    if typed and len(kinds) > 1:
        odd = next(file for file in formats if formats[file] != kinds[0])
        raise ValueError(
            f"{odd.label} is not {kinds[0]}, as the others are; list files of one kind."
        )
    options = check_options(options, kinds[0], [o for kind in kinds for o in FORMATS[kind].options])
    sources = _open_all(formats, options)
    if not sources:
        raise NoRowsError(files[0])
    keys = dict(zip(files, folder_values(found, given), strict=True))
    members = [Member(file, sources[file], keys[file]) for file in files if file in sources]
    first = members[0].source
    whole = SeveralFiles(members, typed) if len(members) > 1 or members[0].keys else first
    if typed:
        return whole
    from surebits.io.files.typed import TypedText

    # Semicolons are the mark of a country that writes 1.234 for thousands.
    return TypedText(whole, options, assume_point=getattr(first, "dialect", ",")[0] != ";")


def _format(file: File, path: str) -> str:
    signature = file.signature()
    named = (n for n, f in FORMATS.items() if re.search(rf"\.({f.suffixes})$", path, re.IGNORECASE))
    signed = (name for name, f in FORMATS.items() if re.match(f.signature, signature))
    return next(signed, None) or next(named, "delimited text")


def _open_all(formats: dict[File, str], options: ReadOptions) -> dict[File, Source]:
    """The files that have rows, or at least a header: a part of a table may have neither."""
    sources: dict[File, Source] = {}
    for file, kind in formats.items():
        file.encoding = options.get("encoding")
        if kind != "JSON":
            with suppress(NoRowsError):
                source = _open(file, kind, options)
                sources[file] = source if kind in _TEXT else without_saved_index(source)
    records: Sequence[File] = [file for file in formats if formats[file] == "JSON"]
    if records:
        from surebits.io.files.json_records import JsonColumns

        columns = JsonColumns(records, None if sources else as_list(options.get("as_text")))
        sources.update(zip(records, columns.sources, strict=True) if columns.types else ())
    return sources


def _open(file: File, kind: str, options: ReadOptions) -> Source:
    if kind == "Parquet":
        from surebits.io.files.parquet import ParquetFile

        return ParquetFile(file)
    if kind == "a workbook":
        from surebits.io.files.workbook import Sheet

        return Sheet(file, options)
    if kind == "delimited text":
        from surebits.io.files.delimited import DelimitedFile

        return DelimitedFile(file, options)
    if kind == "ARFF":
        from surebits.io.files.arff import open_arff

        return open_arff(file)
    from surebits.io.files.libraries import open_feather, open_statistical

    return open_feather(file) if kind == "Feather" else open_statistical(file, kind)
