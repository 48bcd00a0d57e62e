"""Run GIL-free work on all cores.

Threads are made for each call: a kept pool hangs after a fork, and Numba's own
``parallel=True`` aborts when it is entered from two threads.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ContextDecorator, ExitStack, contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import cache
from itertools import pairwise
from numbers import Integral
from pathlib import Path
from threading import Lock, Thread
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Starting and joining a thread costs about as much as counting this many cells.
MIN_THREADED_WORK = 200_000
MIN_THREADED_ROWS = 8192

_CAPS = ("OMP_NUM_THREADS", "LOKY_MAX_CPU_COUNT")  # joblib sets the first in its workers
_limit: ContextVar[int | None] = ContextVar("threads", default=None)
_DONE: Any = object()


@contextmanager
def threads(count: int | None) -> Iterator[None]:
    """Use ``count`` threads inside the block; ``None`` is one for each available core.

    ``OMP_NUM_THREADS``, joblib's limits and a container's CPU quota lower that default, but not
    a ``count`` that is given.

    >>> import surebits as sb
    >>> with sb.threads(1):
    ...     thread_count()
    1
    """
    if count is not None and (not isinstance(count, Integral) or count < 1):
        raise ValueError(f"The number of threads must be a whole number from 1, not {count!r}.")
    token = _limit.set(count)
    try:
        yield
    finally:
        _limit.reset(token)


class _OneBlasThread(ContextDecorator):
    """For jobs that call BLAS from our threads, with which its own would spin for the same cores.

    The limit is the whole process's, so it lasts from the first such job until the last has ended.
    """

    def __init__(self) -> None:
        self._lock, self._jobs, self._limits = Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._jobs:
                self._limits.enter_context(_blas().limit(limits=1))
            self._jobs += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._jobs -= 1
            if not self._jobs:
                self._limits.close()


one_blas_thread = _OneBlasThread()


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def thread_count() -> int:
    """How many threads the caller may use. Inside a worker that is one."""
    if limit := _limit.get():
        return limit
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    caps = [cores or 1, *_cpu_quotas()]
    for name in _CAPS:
        cap = os.environ.get(name, "").partition(",")[0].strip()  # OpenMP lists nested levels
        if cap.isdecimal() and int(cap):
            caps.append(int(cap))
    return min(caps)


@cache
def _cpu_quotas(root: str = "/") -> list[int]:
    """The cores, rounded up, that the process's control groups and those above them allow."""
    quotas = []
    for line in _read(Path(root, "proc/self/cgroup")).splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)  # v1, v2
        own = Path(group.lstrip("/"))
        for level in (own, *own.parents):  # a container sees its own group as the topmost
            folder = Path(root, "sys/fs/cgroup", "cpu" if controllers else "", level)
            with suppress(ValueError):  # there is no file, or it says "max"
                quota, period = map(int, " ".join(_read(folder / name) for name in files).split())
                if quota > 0:
                    quotas.append(-(-quota // period))
    return quotas


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""


def share_out(items: Iterable[T], worker: Callable[[Iterator[T]], R], count: int) -> list[R]:
    """Run ``worker`` on ``count`` threads, all of which draw from ``items`` as they fall idle.

    After an error or Ctrl-C no more items are handed out. The error of the earliest item is
    raised, so that a message does not depend on timing.
    """
    if count <= 1:
        return [worker(iter(items))]
    queue, lock = iter(items), Lock()
    results: list[R] = []
    errors: list[tuple[int, BaseException]] = []
    drawn = 0

    def run() -> None:
        position = -1

        def draw() -> T:
            nonlocal position, drawn
            with lock:
                position = drawn = drawn + 1
                return _DONE if errors else next(queue, _DONE)

        try:
            with threads(1):
                results.append(worker(_until_done(draw)))
        except BaseException as error:
            errors.append((position if isinstance(error, Exception) else -1, error))

    others = [Thread(target=copy_context().run, args=(run,)) for _ in range(count - 1)]
    try:
        for thread in others:
            thread.start()
        run()
        for thread in others:
            thread.join()
    except BaseException as error:  # such as Ctrl-C while they start: the rest must stop too
        errors.append((-1, error))
        raise
    if errors:
        raise min(errors, key=lambda found: found[0])[1]
    return results


def _until_done(draw: Callable[[], T]) -> Iterator[T]:
    while (item := draw()) is not _DONE:
        yield item


def thread_map(
    function: Callable[[T], R], items: Sequence[T], work: float = float("inf")
) -> list[R]:
    """``function`` of each item, in order. ``work`` is roughly the cells touched in all."""
    count = min(thread_count(), len(items)) if work >= MIN_THREADED_WORK else 1
    results: list[Any] = [None] * len(items)

    def worker(positions: Iterator[int]) -> None:
        for position in positions:
            results[position] = function(items[position])

    share_out(range(len(items)), worker, count)
    return results


def columns_work(rows: int, columns: int) -> int:
    """The work in some columns. Short ones are mostly Python's, which threads would only slow."""
    return rows * columns if rows >= MIN_THREADED_ROWS else 0


def spans(length: int, work: float) -> list[slice]:
    """Cut ``range(length)`` into a span for each thread, or just one if the work is small."""
    if work < MIN_THREADED_WORK or (count := min(thread_count(), length)) <= 1:
        return [slice(0, length)]
    return [slice(*ends) for ends in pairwise(length * i // count for i in range(count + 1))]
