"""Weka's ARFF. SciPy's reader refuses strings and sparse rows, and drops a row's extra fields."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from surebits.io.arrow import strings
from surebits.io.base import Source
from surebits.io.columns import Column, dictionary
from surebits.io.files.streams import File, NoRowsError, check_names
from surebits.io.memory import MemorySource
from surebits.support.messages import plural, quoted

_VALUE = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^\s,%'"]"""
_FIELD = re.compile(rf"\s*({_VALUE}[^,%]*)\s*(?:,|%.*|$)")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_VALUE}[^\s{{]*)\s*(?:{{(.*)}}|(\w+)(.*))", re.IGNORECASE)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_JAVA_DATES = {"yyyy": "%Y", "yy": "%y", "MMM": "%b", "MM": "%m", "dd": "%d", "'": ""}
_JAVA_DATES |= {"HH": "%H", "mm": "%M", "ss": "%S", "SSS": "%f"}


class Attribute(NamedTuple):
    """A column's name, what reads a cell, and what makes the column of the cells read."""

    name: str
    read: Callable[[str], Any]
    column: Callable[[list[Any]], Any]


def open_arff(file: File) -> Source:
    """Numeric, nominal, string and date attributes, in rows that give every value."""
    with file.open() as (stream, _):
        lines = re.split(r"\r\n?|\n", stream.read().decode("utf-8-sig"))
    attributes: list[Attribute] = []
    rows: list[list[Any]] = []
    in_data = False
    for number, line in enumerate(map(str.strip, lines)):
        try:
            if not line or line[0] == "%":
                continue
            if in_data:
                rows.append(list(_values(line, attributes)))
            elif not re.match(r"@relation\b|@data\b", line, re.IGNORECASE):
                attributes.append(_attribute(line))
            in_data |= line[:5].lower() == "@data"
        except ValueError as error:
            raise file.fault(0, b"\n" * number, f"cannot be read as ARFF: {error}.") from None
    if not rows:
        raise NoRowsError(file)
    check_names([attribute.name for attribute in attributes])
    columns = zip(attributes, zip(*rows, strict=True), strict=True)
    return MemorySource({a.name: a.column(list(cells)) for a, cells in columns})


def _attribute(line: str) -> Attribute:
    if not (match := _ATTRIBUTE.match(line)):
        raise ValueError("it is not '@attribute name type'")
    name, kind = _unquoted(match[1]), (match[3] or "nominal").lower()
    if kind in ("numeric", "real", "integer"):
        return Attribute(name, _number, lambda cells: cells)
    if kind == "string":
        return Attribute(name, str, lambda cells: cells)
    if kind == "date":
        java = _unquoted(next(iter(_fields(match[4])), "yyyy-MM-dd'T'HH:mm:ss"))
        form = re.sub("|".join(_JAVA_DATES), lambda part: _JAVA_DATES[part[0]], java)
        return Attribute(
            name, lambda text: datetime.strptime(text, form), lambda c: np.array(c, "M8[us]")
        )
    if match[2] is None:
        raise ValueError(f"attributes of type {quoted(kind)} are not supported")
    labels = dict.fromkeys(map(_unquoted, _fields(match[2])))
    codes = {label: code for code, label in enumerate(labels)}

    def column(cells: list[int | None]) -> Column:
        places = np.array([-1 if code is None else code for code in cells], np.int32)
        return dictionary(places, strings(codes), places >= 0)

    return Attribute(name, codes.__getitem__, column)


def _values(line: str, attributes: list[Attribute]) -> Iterator[Any]:
    if line[0] == "{":
        raise ValueError("sparse rows are not supported; save the file with every value")
    if len(fields := _fields(line)) != len(attributes):
        raise ValueError(f"it has {plural(len(fields), 'field')}, not {len(attributes):,}")
    for field, attribute in zip(fields, attributes, strict=True):
        try:
            yield None if field == "?" else attribute.read(_unquoted(field))
        except (KeyError, ValueError, re.error):
            raise ValueError(f"{field[:40]} is not a value of {quoted(attribute.name)}") from None


def _fields(text: str) -> list[str]:
    fields, at = [], 0
    while match := _FIELD.match(text, at):
        fields.append(match[1].rstrip())
        at = match.end()
    if text[at:].strip()[:1] not in ("", "%"):
        raise ValueError("a field is empty, or its quote is not closed at its end")
    return fields


def _unquoted(field: str) -> str:
    if field[0] not in "'\"":
        return field
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), field[1:-1])


def _number(text: str) -> float:
    return int(text) if text.lstrip("-").isdecimal() else float(text)  # long ids stay apart
