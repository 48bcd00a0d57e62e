"""Send each call to machine code for its types, and import Numba only if the wheel has none."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, update_wrapper
from importlib import import_module
from typing import Any

from surebits._kernels.compiler import prebuilt
from surebits._kernels.compiler.signatures import Signature, describe, kind_of
from surebits.support.collector import collector_paused

_listeners: list[Callable[[], None]] = []


class Kernel:
    """A function with the machine code that has been called so far, by signature."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        update_wrapper(self, function)
        self.py_func, self.targetoptions = function, options  # Numba inlines by these two names
        self.entries: dict[Signature, Callable[..., Any]] = {}

    def __call__(self, *arguments: Any) -> Any:
        signature = (*map(kind_of, arguments),)
        return (self.entries.get(signature) or self._find(signature))(*arguments)

    def __reduce__(self) -> str:
        return self.py_func.__qualname__

    def describe(self, signature: Signature) -> str:
        """The kernel's full name, with these types."""
        return describe(f"{self.py_func.__module__}.{self.py_func.__name__}", signature)

    def _find(self, signature: Signature) -> Callable[..., Any]:
        if self.targetoptions.get("no_cpython_wrapper"):
            raise TypeError(f"Only other kernels may call {self.describe(signature)}.")
        entry = prebuilt.find(self.py_func.__module__, self.describe(signature))
        if not entry:
            with collector_paused():
                entry = _jit().entry_point(self, signature, _tell_listeners)
        self.entries[signature] = entry
        return entry

    @property
    def _numba_type_(self) -> Any:
        return _jit().dispatcher(self, True)._numba_type_


class Intrinsic:
    """Stands for a Numba intrinsic until a kernel that uses it is compiled."""

    def __init__(self, definition: Callable[..., Any]) -> None:
        self.definition = definition

    @property
    def _numba_type_(self) -> Any:
        return _jit().intrinsic_type(self.definition)


@contextmanager
def on_first_compile(tell: Callable[[], None]) -> Iterator[None]:
    """Call ``tell`` once, if anything in the block is neither prebuilt nor in the cache."""
    _listeners.append(once := cache(tell))
    try:
        yield
    finally:
        _listeners.remove(once)


def _tell_listeners() -> None:
    for tell in _listeners:
        tell()


def _jit() -> Any:
    return import_module("surebits._kernels.compiler.jit")
