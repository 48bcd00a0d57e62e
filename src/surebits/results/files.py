"""A result's table as CSV and as JSON."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from surebits.report.text import Table, as_text, first_rows

# Text that already has the guarding apostrophe gains another, so that the guard can be undone.
_FORMULA = re.compile(r"['\s]*[=+\-@]|'*[\t\r]")
# Spreadsheets in some countries split at semicolons, and the csv module leaves those unquoted.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]|^\s|\s$|^$')


def csv_text(table: Table) -> str:
    """A header and the rows, with numbers in full."""
    columns = ([_field(name), *map(_field, values)] for name, values in first_rows(table).items())
    return "".join(",".join(row) + "\n" for row in zip(*columns, strict=True))


def _field(value: Any) -> str:
    if value is None or isinstance(value, int | float):
        return "" if value is None or value != value else str(value)
    text = as_text(value)
    text = f"'{text}" if _FORMULA.match(text) else text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def json_text(title: str, settings: Mapping[str, Any], notes: Sequence[str], table: Table) -> str:
    """One object in ASCII, with a line for each row. NaN and infinity become null."""
    columns = (map(_plain, values) for values in first_rows(table).values())
    rows = (json.dumps(dict(zip(table, row, strict=True))) for row in zip(*columns, strict=True))
    head = {"title": title, "settings": {k: _plain(v) for k, v in settings.items()}, "notes": notes}
    lines = (f'  "{key}": {json.dumps(value)},\n' for key, value in head.items())
    return (
        "{\n" + "".join(lines) + '  "rows": [' + ",".join(f"\n    {r}" for r in rows) + "\n  ]\n}\n"
    )


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int) else as_text(value)
