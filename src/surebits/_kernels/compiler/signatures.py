"""What a kernel is compiled for. Machine code checks no types, so this must miss nothing.

It tells apart less than Numba would: read-only arrays count as writable, Fortran order as strided,
and a number as the widest of its sort.
"""

from typing import Any

import numpy as np

# "int64" and the like; (dtype, dimensions, whether contiguous); or (class of tuple, *kinds)
Kind = str | tuple[Any, ...]
Signature = tuple[Kind, ...]

_SORTS = [
    (type(None), "none"),
    (bool | np.bool_, "bool"),
    (np.uint64 | np.ulonglong, "uint64"),
    (int | np.integer, "int64"),
    (float | np.floating, "float64"),
]
_SCALARS: dict[type, str] = {}


def kind_of(value: Any) -> Kind:
    """The type of one argument. Every call of a kernel pays for this."""
    if kind := _SCALARS.get(type(value)):
        return kind
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.c_contiguous
    if isinstance(value, tuple):
        return type(value), *map(kind_of, value)
    for sort, kind in _SORTS:
        if isinstance(value, sort):
            return _SCALARS.setdefault(type(value), kind)
    raise TypeError(f"Kernels take arrays, numbers, None and tuples, not {type(value).__name__}.")


def describe(name: str, signature: Signature) -> str:
    """A call as text, which is the same in every process.

    >>> describe("f", (kind_of(np.eye(2).T), kind_of((1, 0.5)), kind_of(None)))
    'f(strided float64[:, :], tuple(int64, float64), none)'
    """
    return f"{name}({', '.join(map(_text, signature))})"


def _text(kind: Kind) -> str:
    if isinstance(kind, str):
        return kind
    if isinstance(kind[0], type):
        return describe(kind[0].__name__, kind[1:])
    dtype, dimensions, contiguous = kind
    return f"{'' if contiguous else 'strided '}{dtype}[{', '.join(':' * dimensions)}]"
