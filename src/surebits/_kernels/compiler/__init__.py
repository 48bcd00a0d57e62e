"""The decorators that make a function a kernel. None of them imports Numba.

A call runs machine code that came with the wheel if there is any, and Numba's otherwise. Either
way the GIL is released.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from surebits._kernels.compiler.dispatch import Intrinsic, Kernel

F = TypeVar("F", bound=Callable[..., Any])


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
    """An `inplace_kernel` kernel that only other kernels may call."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True)


def inline_step(function: F) -> F:
    """A `step` that LLVM always merges into its callers."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True, forceinline=True)


def macro(function: F) -> F:
    """A step that Numba pastes into its one caller. That is slow, but it may return a view."""
    return _compile(function, inline="always", no_cpython_wrapper=True)


def intrinsic(definition: Callable[..., Any]) -> Any:
    """Numba's `intrinsic`. The definition imports what it needs of Numba when it is run."""
    return Intrinsic(definition)


def readonly(array: np.ndarray) -> np.ndarray:
    """A contiguous read-only view. A kernel would be compiled again for a strided array."""
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return view


def _compile(function: F, **options: Any) -> F:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return cast(F, Kernel(function, options))
