"""Tables in files: delimited text, Parquet, JSON Lines and workbooks."""

import os
import re
from pathlib import Path
from typing import Any

from surebits.io.base import Source
from surebits.io.files.several import SeveralFiles, find_files
from surebits.io.files.streams import File
from surebits.io.options import ReadOptions
from surebits.support.messages import check_choice, check_whole

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_JSON = re.compile(r"\.(jsonl|ndjson|json)(\.(gz|bz2|xz|zst|lz4|zip))?$", re.IGNORECASE)


def open_files(paths: Any, options: ReadOptions) -> Source:
    """The table in a file, a folder or a list of them; ``"-"`` is standard input."""
    options = _checked(options)
    listed = paths if isinstance(paths, list | tuple) else [paths]
    found = [file for path in listed for file in find_files(os.fspath(path))]
    files = [File.named(path) for path, _ in found]
    formats = [_format(file, path) for file, (path, _) in zip(files, found, strict=True)]
    typed = "Parquet" in formats
    if typed and (others := set(formats) - {"Parquet"}):
        odd = files[formats.index(min(others))]
        raise ValueError(f"{odd.label} is not Parquet, as the others are; list files of one kind.")
    sources = [_open(file, kind, options) for file, kind in zip(files, formats, strict=True)]
    keys = [values for _, values in found]
    whole = SeveralFiles(files, sources, keys, typed) if len(files) > 1 or keys[0] else sources[0]
    if typed:
        return whole
    from surebits.io.files.typed import TypedText

    # Semicolons are the mark of a country that writes 1.234 for thousands.
    return TypedText(whole, options, assume_point=getattr(sources[0], "delimiter", "") != ";")


def _format(file: File, path: str) -> str:
    suffix, signature = Path(path).suffix.lower(), file.signature()
    if not signature:
        raise ValueError(f"There are no rows in {file.label}: it is empty.")
    if signature.startswith(b"PAR1\x15") or suffix == ".parquet":
        return "Parquet"
    if suffix in _WORKBOOKS:
        return "workbook"
    return "JSON" if _JSON.search(path) or signature.startswith(b'{"') else "delimited"


def _open(file: File, kind: str, options: ReadOptions) -> Source:
    """Each reader is imported only when it is needed."""
    if kind == "Parquet":
        from surebits.io.files.parquet import ParquetFile

        return ParquetFile(file)
    if kind == "JSON":
        from surebits.io.files.json_lines import JsonLines

        return JsonLines(file, options)
    if kind == "workbook":
        from surebits.io.files.workbook import Sheet

        return Sheet(file, options)
    from surebits.io.files.delimited import DelimitedFile

    return DelimitedFile(file, options)


def _checked(options: ReadOptions) -> ReadOptions:
    options = options.copy()
    if isinstance(as_text := options.get("as_text"), str):
        options["as_text"] = [as_text]
    if options.get("delimiter") in ("\\t", "tab"):  # a tab is hard to type in a shell
        options["delimiter"] = "\t"
    if (delimiter := options.get("delimiter")) is not None and (
        len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n'
    ):
        raise ValueError(f"The delimiter must be one ASCII character or 'tab', not {delimiter!r}.")
    if encoding := options.get("encoding"):
        try:
            "".encode(encoding)
        except LookupError:
            raise ValueError(f"Unknown encoding {encoding!r}; try 'cp1252' or 'utf-16'.") from None
    if options.get("skip_rows") is not None:
        check_whole("skip_rows", options["skip_rows"], 0)
    if options.get("decimal") is not None:
        check_choice("decimal", options["decimal"], (".", ","))
    if options.get("date_order") is not None:
        check_choice("date_order", options["date_order"], ("dmy", "mdy", "ymd"))
    return options
