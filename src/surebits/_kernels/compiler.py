"""The decorators that compile a function. All release the GIL and share one disk cache.

What we need of Numba's private parts is in this file alone.
"""

import pickle
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event, serialize
from numba.core.caching import FunctionCache

from surebits.support.output import whole_file

F = TypeVar("F", bound=Callable[..., Any])

_IMPORT = re.compile(r"^(?:from|import) (surebits[\w.]*)(?: import (\([^)]*|.*))?", re.MULTILINE)


def kernel(function: F) -> F:
    """Compile on first call, without the GIL, and cache on disk where that is possible.

    It may return a new array, or numbers. To hand back a named tuple, a tuple with an array or an
    array that it was given, Numba runs Python code and misses a Ctrl-C raised there: the
    interpreter then dies, or raises SystemError.
    """
    return _compile(function)


def inline(function: F) -> F:
    """A kernel that LLVM always merges into its callers, for the bodies of hot loops."""
    return _compile(function, forceinline=True)


def inplace_kernel(function: F) -> F:
    """A `kernel` that neither makes nor returns an array, and so need not count references.

    Counting costs two atomic operations for each array of a tuple at every call.
    """
    return _compile(function, _nrt=False)


def routine(function: F) -> F:
    """A `kernel` that only other kernels may call, and that may therefore return any tuple."""
    return _compile(function, no_cpython_wrapper=True)


def step(function: F) -> F:
    """An `inplace_kernel` kernel that only other kernels may call, which compiles much sooner."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True)


def inline_step(function: F) -> F:
    """A `step` that LLVM always merges into its callers."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True, forceinline=True)


def macro(function: F) -> F:
    """A step with one caller, compiled as part of it: each level compiles all below it again."""
    return _compile(function, inline="always", no_cpython_wrapper=True)


def readonly(array: np.ndarray) -> np.ndarray:
    """A contiguous read-only view.

    Numba compiles again for each layout and for read-only arrays, so inputs that may come
    either way pass through here.
    """
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return view


@contextmanager
def on_first_compile(tell: Callable[[], None]) -> Iterator[None]:
    """Call ``tell`` once, if anything in the block is not in the cache."""
    once = cache(tell)

    class Listener(event.Listener):
        def on_start(self, _: event.Event) -> None:
            once()

        def on_end(self, _: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


def _compile(function: F, **options: Any) -> F:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(**options)(function)
    if compiled is not function:  # NUMBA_DISABLE_JIT hands the function back
        with suppress(RuntimeError, OSError, ValueError):  # Numba finds no folder for it
            compiled._cache = _Cache(function)
    return cast(F, compiled)


class _Cache(FunctionCache):
    """Numba's cache, but with a checksummed file for each signature in place of its index.

    Damaged machine code would load and then crash, and an index that is saved just before the disk
    fills points to stale code. Here a file that fails its checksum is compiled and written again.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._stamp = numba.__version__.encode() + _stamp(function.__module__)
        self._cache_file: Any = self

    def load_overload(self, *arguments: Any) -> Any:
        with suppress(Exception):  # no file, or one that names a class that has since moved
            return super().load_overload(*arguments)

    def save_overload(self, *arguments: Any) -> None:
        with suppress(OSError, ValueError):
            super().save_overload(*arguments)

    def flush(self) -> None:
        """There is no index to clear."""

    def load(self, key: tuple[Any, ...]) -> Any:
        stored = self._path(key).read_bytes()
        if stored[:32] != sha256(self._stamp + stored[32:]).digest():
            return None
        stored_key, code = pickle.loads(stored[32:])
        return code if stored_key == key else None

    def save(self, key: tuple[Any, ...], code: Any) -> None:
        data = serialize.dumps((key, code))
        self._path(key).unlink(missing_ok=True)  # or an unreadable file would pass on its mode
        with whole_file(self._path(key)) as stream:
            stream.write(sha256(self._stamp + data).digest() + data)

    def _path(self, key: tuple[Any, ...]) -> Path:
        signature, processor = key[:2]
        variant = sha256(repr((signature, processor)).encode()).hexdigest()[:16]
        return Path(self.cache_path, f"{self._impl.filename_base}.{variant}.nbc")


@cache
def _stamp(name: str) -> bytes:
    """Digest of a module and of the kernel modules that it imports, which Numba does not watch."""
    module: Any = sys.modules[name]
    source = module.__loader__.get_data(module.__file__)  # in a zip file too
    imported = [
        found
        for base, names in _IMPORT.findall(source.decode(errors="replace"))
        for found in (base, *(f"{base}.{word}" for word in re.findall(r"\w+", names)))
        if found.startswith("surebits._kernels.") and found in sys.modules
    ]
    return sha256(source + b"".join(map(_stamp, imported))).digest()
