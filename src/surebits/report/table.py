"""A result's table in HTML. It needs no extra, so that any notebook can show it."""

from collections.abc import Sequence
from html import escape

from surebits.report.colors import REAL
from surebits.report.text import (
    Table,
    bar_lengths,
    first_rows,
    formatted,
    is_numeric,
    measure_of,
    printable,
    row_count,
)
from surebits.support.messages import plural

BAR_PIXELS = 90


def notebook_view(title: str, picture: str, table: str, notes: Sequence[str]) -> str:
    """The picture and the table, which are HTML already, between the title and the notes."""
    items = "".join(f"<li>{escape(printable(note))}</li>" for note in notes)
    # These classes keep a notebook from reading dollar signs as formulas.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(printable(title))}</b></p>'
        f"{picture}{table}<ul>{items}</ul></div>"
    )


def html_table(table: Table, rows: int) -> str:
    """The leading rows, with bars for the main measure, and how many more there are."""
    shown, total = first_rows(table, rows), row_count(table)
    columns = []
    for name, texts in formatted(shown).items():
        columns.append(_column(name, texts, "right" if is_numeric(shown[name]) else "left"))
        if name == measure_of(table):
            columns.append(["<th></th>", *map(_bar, bar_lengths(shown[name], BAR_PIXELS))])
    head, *body = (f"<tr>{''.join(cells)}</tr>\n" for cells in zip(*columns, strict=True))
    more = f"<p>… and {plural(total - rows, 'more row')}</p>" if total > rows else ""
    return f"<table><thead>{head}</thead><tbody>\n{''.join(body)}</tbody></table>{more}"


def _column(name: str, texts: Sequence[str], side: str) -> list[str]:
    style = f'style="text-align:{side}"'
    cells = (f"<td {style}><bdi>{escape(text)}</bdi></td>" for text in texts)
    return [f"<th {style}>{escape(name)}</th>", *cells]


def _bar(pixels: int) -> str:
    return f'<td><div style="width:{pixels}px;height:.7em;background:{REAL}"></div></td>'
