"""The ``surebits`` command: how it starts, and how it ends when something goes wrong."""

import _thread
import gc
import os
import signal
import sys
from collections.abc import Sequence
from threading import Timer
from typing import Any

FAILED, MISUSED, SIGNALLED, PIPE_CLOSED = 1, 2, 128, 141  # exit statuses, as shells have them
FULL_COLLECTION_OBJECTS = 500_000
_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _Ended(KeyboardInterrupt):
    """Raised with a signal's number. It unwinds as Ctrl-C does, so drafts and copies go."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, by default the process's own, and return its exit status."""
    if arguments is not None:
        return _run(arguments)
    # Imports make objects by the hundred thousand and free none. The collector would go over
    # them again and again, and once more at exit.
    gc.set_threshold(FULL_COLLECTION_OBJECTS)
    sys.unraisablehook = _interrupt_again
    for number in _ENDINGS:
        if signal.getsignal(number) == signal.SIG_DFL:  # nohup has its way
            signal.signal(number, _end)
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # it was closed
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
    if status := _run(sys.argv[1:]):
        # Python would try again at exit to flush what could not be written, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()
    return status


def _run(arguments: Sequence[str]) -> int:
    try:
        return _dispatch(arguments)
    except KeyboardInterrupt as stop:
        return SIGNALLED + _signal_of(stop)
    except BrokenPipeError:
        return PIPE_CLOSED
    except MemoryError:
        return _fail("There is not enough memory for this job; try fewer columns (--ignore).")
    except (ValueError, OSError, ImportError) as error:
        return _fail(str(error))


def _dispatch(arguments: Sequence[str]) -> int:
    from cyclopts import CycloptsError, UnusedCliTokensError

    from surebits.cli.commands import app

    try:
        command, given, _ = app.parse_args(arguments, print_error=False, exit_on_error=False)
    except UnusedCliTokensError as error:
        stray = (error.unused_tokens or [""])[0]
        advice = "Keep the files together, and repeat an option for each of its values."
        return _fail(f"Did not expect {stray!r}. {advice} See --help.", MISUSED)
    except CycloptsError as error:
        return _fail(f"{error} See --help.", MISUSED)
    command(*given.args, **given.kwargs)
    sys.stdout.flush()
    return 0


def _fail(message: str, status: int = FAILED) -> int:
    from surebits.cli.terminal import say

    say("error: " + " ".join(message.splitlines()))
    return status


def _end(number: int, _: object) -> None:
    signal.signal(number, signal.SIG_IGN)  # shells and `timeout` send it twice
    raise _Ended(number)


def _signal_of(stop: KeyboardInterrupt) -> signal.Signals:
    return stop.args[0] if isinstance(stop, _Ended) else signal.SIGINT


def _interrupt_again(unraisable: Any) -> None:
    """Python drops a Ctrl-C that lands in a finalizer, or in one of the compiler's callbacks."""
    if not isinstance(stop := unraisable.exc_value, KeyboardInterrupt):
        sys.__unraisablehook__(unraisable)
        return
    if isinstance(stop, _Ended):
        signal.signal(_signal_of(stop), _end)
    Timer(0.01, _thread.interrupt_main, [_signal_of(stop)]).start()
