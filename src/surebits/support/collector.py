"""Hold off Python's cycle collector while very many objects are made that all stay in use."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused(worthwhile: bool = True) -> Iterator[None]:
    """It takes a tenth of the time of compiling, and a quarter of that of a very wide ranking."""
    if not (worthwhile and gc.isenabled()):
        yield
        return
    try:
        gc.disable()
        yield
    finally:
        gc.enable()
