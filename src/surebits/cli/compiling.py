"""The first run, when kernels are not yet in Numba's cache."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numba.core import event

from surebits.cli.terminal import say
from surebits.support.threads import thread_count


class _Listener(event.Listener):
    """Numba calls it only when it has to compile."""

    def __init__(self, silent: bool) -> None:
        self.silent, self.started, self.cores = silent, False, thread_count()
        self.helper: subprocess.Popen[bytes] | None = None

    def on_start(self, _: event.Event) -> None:
        if self.started:
            return
        self.started = True
        if not self.silent:
            say("Compiling for this machine. It takes some seconds, and later runs skip it.")
        if self.cores > 1:  # Numba compiles on one thread, so another core takes another process
            nowhere = subprocess.DEVNULL
            command = [sys.executable, "-P", "-m", __name__]
            self.helper = subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere)

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def first_run(silent: bool) -> Iterator[None]:
    """If anything in the block compiles, say so and have the scoring compiled meanwhile."""
    listener = _Listener(silent)
    try:
        with event.install_listener("numba:compile", listener):
            yield
    finally:
        if listener.helper:
            listener.helper.kill()
            listener.helper.wait()


def _compile_scoring() -> None:
    """The largest kernel, which a job needs only once it has read and counted its table."""
    from surebits.counting.cells import Cells
    from surebits.stats import assess

    states = np.arange(2, dtype=np.int32)
    assess(Cells(states, states, np.ones((1, 2)), (2, 2)), "chance")


if __name__ == "__main__":
    _compile_scoring()
