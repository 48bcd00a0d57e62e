"""A result's table as CSV and as JSON, a batch of rows at a time."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from surebits.report.text import Table, as_text, batches, each

# Text that already has the guarding apostrophe gains another, so that the guard can be undone.
_FORMULA = re.compile(r"['\s]*[=+\-@]|'*[\t\r]")
# Spreadsheets in some countries split at semicolons, and the csv module leaves those unquoted.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]|^\s|\s$|^$')


def csv_pieces(table: Table) -> Iterator[str]:
    """A header and the rows, with numbers in full."""
    yield ",".join(map(_field, table)) + "\n"
    for rows in _spelled_rows(table, _field):
        yield "\n".join(map(",".join, rows)) + "\n"


def _field(value: Any) -> str:
    if value is None or isinstance(value, int | float):
        return "" if value is None or value != value else str(value)
    text = as_text(value)
    text = f"'{text}" if _FORMULA.match(text) else text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def json_pieces(
    title: str, settings: Mapping[str, Any], notes: Sequence[str], table: Table, **more: Any
) -> Iterator[str]:
    """One object in ASCII, with a line for each row. NaN and infinity become null."""
    head = {"title": title, "settings": {k: _plain(v) for k, v in settings.items()}, "notes": notes}
    lines = (f'  "{key}": {json.dumps(value)},\n' for key, value in (head | more).items())
    yield "{\n" + "".join(lines) + '  "rows": ['
    members = ", ".join(json.dumps(name).replace("%", "%%") + ": %s" for name in table)
    line = "\n    {" + members + "}"
    for at, rows in enumerate(_spelled_rows(table, lambda value: json.dumps(_plain(value)))):
        yield "," * bool(at) + ",".join(line % row for row in rows)
    yield "\n  ]\n}\n"


def _spelled_rows(table: Table, spell: Callable[[Any], str]) -> Iterator[Iterable[tuple[str, ...]]]:
    """Each batch's rows as text. Finite floats, which are most of the work, are spelled alike."""

    def spelled(values: list[Any]) -> Iterable[str]:
        finite = set(map(type, values)) == {float} and math.isfinite(sum(values))
        return map(repr, values) if finite else each(spell, values)

    return (zip(*map(spelled, batch.values()), strict=True) for batch in batches(table))


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {as_text(key): _plain(item) for key, item in value.items()}
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int) else as_text(value)
