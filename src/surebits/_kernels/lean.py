"""Kernels that allocate nothing, and so need not count references to their arrays.

Counting costs two atomic operations for each array of a tuple at every call, which would be
most of the time of a search. Leaving it out also shortens compilation.
"""

from surebits._kernels.compiler import F, _compile


def lean(function: F) -> F:
    """A `kernel` that neither makes nor returns an array."""
    return _compile(function, _nrt=False)


def step(function: F) -> F:
    """A `lean` kernel that only other kernels may call, which compiles much sooner."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True)


def inline_step(function: F) -> F:
    """A `step` that LLVM always merges into its callers."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True, forceinline=True)
