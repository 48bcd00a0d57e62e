"""What goes to standard output and standard error."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from surebits.report.text import printable, row_count
from surebits.results import PRINTED_ROWS, Result
from surebits.support.output import write_text
from surebits.support.progress import quiet

_STYLES = {
    r"\A(.+\n)+": "bold",  # the title
    r"(?m)(?<=  )(doubtful|gives the target away)(?=  |$)": "yellow",
    r"(?m)^.*  (noise|identifier|constant)[ \d.-]*$": "dim",  # only figures follow a verdict
    r"[█-▏]+": "blue",
}


def say(message: str) -> None:
    """One line on standard error."""
    print("surebits:", printable(message), file=sys.stderr)


@contextmanager
def messages(silent: bool) -> Iterator[None]:
    """Inside the block, show progress, compiling and each warning on one line; or none of them."""
    from surebits._kernels.compiler.dispatch import on_first_compile  # --help needs no NumPy

    def compiling() -> None:
        if not silent:
            say("Compiling for this machine. It takes some seconds, and later runs skip it.")

    action: Literal["ignore"] | None = "ignore" if silent else None
    with quiet(silent), warnings.catch_warnings(action=action), on_first_compile(compiling):
        warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
        yield


def show(result: Result, kind: str) -> None:
    """Print a ``table``, ``csv`` or ``json``. Only a table on a terminal is cut short."""
    if kind == "table" and sys.stdout.isatty():
        _show_in_color(result)
    elif kind == "table":
        sys.stdout.writelines(result._pieces(kind, sys.stdout))
    elif sys.stdout.isatty():
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        for piece in result._pieces(kind):
            sys.stdout.write("\n".join(map(printable, piece.split("\n"))))
    else:
        write_text(result._pieces(kind), sys.stdout.buffer)


def _show_in_color(result: Result) -> None:
    from rich.console import Console
    from rich.text import Text

    text = Text(result.to_text())
    for pattern, style in _STYLES.items():
        text.highlight_regex(pattern, style)
    if row_count(result._table()) > PRINTED_ROWS:
        text.append("\n\nFor every row, send the output to a pager or a file.", "dim")
    Console().print(text, soft_wrap=True)
