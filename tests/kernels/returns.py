"""What a kernel may hand to Python without losing a Ctrl-C."""

import sys

from numba import types

from surebits._kernels.compiler import jit
from surebits._kernels.compiler.dispatch import Kernel


def callable_kernels():
    """Those of the modules imported so far that Python can call."""
    modules = [m for name, m in list(sys.modules.items()) if name.startswith("surebits.")]
    found = {v for module in modules for v in vars(module).values() if isinstance(v, Kernel)}
    return [kernel for kernel in found if not kernel.targetoptions.get("no_cpython_wrapper")]


def is_safe(kind):
    numbers = (types.Number, types.Boolean, types.NoneType)
    if isinstance(kind, types.BaseAnonymousTuple):
        return all(isinstance(part, numbers) for part in kind)
    return isinstance(kind, (*numbers, types.Array))


def unsafe_signatures():
    return [
        f"{kernel.__name__} returns {signature.return_type}"
        for kernel in callable_kernels()
        for signature in jit.dispatcher(kernel).nopython_signatures
        if not is_safe(signature.return_type)
    ]
