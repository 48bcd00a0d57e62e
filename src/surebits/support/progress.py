"""Progress bars for long work, on a terminal only."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Timer
from typing import TypeVar

from surebits.support.threads import thread_map

T = TypeVar("T")
R = TypeVar("R")

DELAY_SECONDS = 0.7  # quicker work shows nothing

_silent: ContextVar[bool] = ContextVar("quiet", default=False)


@contextmanager
def quiet(silent: bool = True) -> Iterator[None]:
    """Show no progress bars inside the block."""
    token = _silent.set(silent)
    try:
        yield
    finally:
        _silent.reset(token)


@contextmanager
def progress(label: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yield ``advance(amount)``, which any thread may call. Bars inside the block stay hidden."""
    if _silent.get() or sys.stderr is None or not sys.stderr.isatty():
        yield lambda amount: None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task(label, total=total)
    timer = Timer(DELAY_SECONDS, bar.start)
    timer.start()
    try:
        with quiet():
            yield lambda amount: bar.advance(task, amount)
    finally:
        timer.cancel()
        timer.join()
        if bar.live.is_started:
            bar.stop()


def progress_map(
    label: str, function: Callable[[T], R], items: Sequence[T], work: float = float("inf")
) -> list[R]:
    """`thread_map`, with a bar that counts the items."""
    with progress(label, len(items)) as advance:

        def run(item: T) -> R:
            result = function(item)
            advance(1)
            return result

        return thread_map(run, items, work)
