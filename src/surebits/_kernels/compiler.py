"""The decorators that compile a function. All release the GIL and share one disk cache."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

_IMPORTED = re.compile(rb"^from surebits\._kernels\.([\w.]+) import", re.MULTILINE)


def kernel(function: F) -> F:
    """Compile on first call, without the GIL, and cache on disk where that is possible."""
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
    return _compile(function, inline="always")


def readonly(array: np.ndarray) -> np.ndarray:
    """A contiguous read-only view.

    Numba compiles again for each layout and for read-only arrays, so inputs that may come
    either way pass through here.
    """
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return view


def _compile(function: F, **options: Any) -> F:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(**options)(function)
    if compiled is not function:  # NUMBA_DISABLE_JIT hands the function back
        with suppress(RuntimeError):  # nowhere is writable, so each process compiles
            compiled.enable_caching()
            compiled._cache._cache_file._source_stamp = _stamp(Path(function.__code__.co_filename))
    return cast(F, compiled)


@cache
def _stamp(path: Path) -> bytes:
    """Digest of a file and of the kernel files that it imports, which Numba does not watch."""
    source = path.read_bytes()
    names = (name.decode().replace(".", "/") for name in _IMPORTED.findall(source))
    imported = (Path(__file__).parent / f"{name}.py" for name in names)
    return hashlib.sha256(source + b"".join(map(_stamp, imported))).digest()
