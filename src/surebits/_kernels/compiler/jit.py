"""Compile with Numba, through one disk cache. Only this file needs Numba's private parts."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import event, serialize
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from surebits._kernels.compiler import vectors  # noqa: F401  # registers its operators
from surebits._kernels.compiler.dispatch import Kernel
from surebits._kernels.compiler.signatures import Kind, Signature
from surebits._kernels.compiler.stamps import stamp
from surebits.support.output import whole_file


@global_compiler_lock
def entry_point(kernel: Kernel, signature: Signature, tell: Callable[[], None]) -> Any:
    """Machine code for these types. ``tell`` is called if it is not in the cache."""
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return kernel.py_func

    class Listener(event.Listener):
        def on_start(self, _: event.Event) -> None:
            tell()

        def on_end(self, _: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        return dispatcher(kernel).compile(tuple(map(numba_type, signature)))


@cache
def dispatcher(kernel: Kernel, inner: bool = False) -> Any:
    """The kernel as Numba knows it: for Python to call, or if ``inner``, for other kernels."""
    linked_only = {"no_cpython_wrapper": True, "pipeline_class": _InnerCompiler} if inner else {}
    options: dict[str, Any] = kernel.targetoptions | linked_only
    compiled: Any = numba.njit(**options)(kernel.py_func)
    with suppress(RuntimeError, OSError, ValueError):  # Numba finds no folder for it
        compiled._cache = _Cache(kernel.py_func, inner)
    return compiled


@cache
def intrinsic_type(definition: Callable[..., Any]) -> Any:
    """What Numba takes an intrinsic for, where a kernel names it."""
    defined = intrinsic(definition)
    cpu_target.typing_context.refresh()
    return cpu_target.typing_context.resolve_value_type(defined)


def numba_type(kind: Kind) -> Any:
    """Numba's name for one kind of argument."""
    if isinstance(kind, str):
        return types.none if kind == "none" else numba.from_dtype(np.dtype(kind))
    if isinstance(kind[0], type):
        return types.BaseTuple.from_types([numba_type(part) for part in kind[1:]], kind[0])
    dtype, dimensions, contiguous = kind
    return types.Array(numba.from_dtype(dtype), dimensions, "C" if contiguous else "A")


class _InnerCompiler(Compiler):
    """Compiles into an `_InnerLibrary`."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _InnerLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _InnerLibrary(JITCodeLibrary):
    """Code that is only ever linked into its callers, and so is optimised and assembled there.

    Numba would do both for each kernel and all below it, and again at every level above.
    """

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if not function.is_declaration and function.linkage.name == "external":
                function.linkage = "linkonce_odr"
        self._shared_module = self._final_module.clone()  # what callers link, and the cache keeps
        super()._optimize_final_module()  # which drops such functions, as nothing here calls them


class _Cache(FunctionCache):
    """Numba's cache, but with a checksummed file for each signature in place of its index.

    Damaged machine code would load and then crash, and an index that is saved just before the disk
    fills points to stale code. Here a file that fails its checksum is compiled and written again.
    """

    def __init__(self, function: Callable[..., Any], inner: bool) -> None:
        super().__init__(function)
        self._inner = inner
        self._stamp = numba.__version__.encode() + stamp(__name__) + stamp(function.__module__)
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
        variant = sha256(repr((signature, processor, self._inner)).encode()).hexdigest()[:16]
        return Path(self.cache_path, f"{self._impl.filename_base}.{variant}.nbc")
