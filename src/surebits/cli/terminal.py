"""What goes to standard output and standard error."""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from surebits.report.text import printable, row_count
from surebits.results import PRINTED_ROWS, Result
from surebits.support.progress import quiet

_STYLES = {
    r"\A(.+\n)+": "bold",  # the title
    r"(?m)^.*  (noise|identifier|constant)$": "dim",
    r"(?m)(?<=  )gives the target away$": "yellow",
    r"[█-▏]+": "blue",
}


def say(message: str) -> None:
    """One line on standard error."""
    print("surebits:", printable(message), file=sys.stderr)


@contextmanager
def messages(silent: bool) -> Iterator[None]:
    """Inside the block, show progress and each warning on one line; or neither."""
    with quiet(silent), warnings.catch_warnings(action="ignore" if silent else None):
        warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
        yield


def show(result: Result, kind: str) -> None:
    """Print a ``table``, ``csv`` or ``json``. Only a table on a terminal is cut short."""
    if kind == "table" and sys.stdout.isatty():
        _show_in_color(result)
    elif kind == "table":
        print(result.to_text(rows=None))
    elif sys.stdout.isatty():
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        text = result.to_csv() if kind == "csv" else result.to_json()
        print(re.sub(r"[^\n]+", lambda line: printable(line[0]), text), end="")
    else:  # programs get UTF-8, whatever the locale
        text = result.to_csv() if kind == "csv" else result.to_json()
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))


def _show_in_color(result: Result) -> None:
    from rich.console import Console
    from rich.text import Text

    text = Text(result.to_text())
    for pattern, style in _STYLES.items():
        text.highlight_regex(pattern, style)
    if row_count(result._table()) > PRINTED_ROWS:
        text.append("\n\nFor every row, send the output to a pager or a file.", "dim")
    Console().print(text, soft_wrap=True)
