"""Compile every call of the workload into one module: `python -m scripts.prebuild FOLDER`."""

import gc
import os
import subprocess
import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

from scripts import workload
from surebits._kernels.compiler import prebuilt
from surebits._kernels.compiler.dispatch import Kernel


def build(target: str, folder: str) -> None:
    """Run the workload through Numba for the target's processor, and export what it compiled."""
    processor = prebuilt.TARGETS[target][0]
    assert "numba" not in sys.modules, "A kernel's module imports Numba at its top."
    os.environ.update(NUMBA_CPU_NAME=processor, NUMBA_CPU_FEATURES="", SUREBITS_JIT="1")
    warnings.filterwarnings("ignore", "The 'pycc' module")
    from numba.pycc import CC, compiler

    from surebits._kernels.compiler import jit

    compiler.Flags = partial(_without_gil, compiler.Flags)  # pycc has no option for it
    module = CC(target, source_module=prebuilt)  # this fails at once without a C compiler
    module.output_dir, module.target_cpu = folder, processor
    workload.run()
    for kernel in [found for found in gc.get_objects() if type(found) is Kernel]:
        for signature in kernel.entries:
            print(call := kernel.describe(signature))
            dispatcher = jit.dispatcher(kernel)
            types = dispatcher.overloads[tuple(map(jit.numba_type, signature))].signature
            name = prebuilt.symbol(kernel.py_func.__module__, call)
            module.export(name, types)(_caller(name, dispatcher, len(signature)))
    module.compile()
    check = f"import sys, {target}; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], cwd=folder, check=True)


def _without_gil(make_flags: Callable[[], Any]) -> Any:
    flags = make_flags()
    flags.release_gil = True
    return flags


def _caller(name: str, dispatcher: Any, count: int) -> Callable[..., Any]:
    """A function that only calls a kernel. pycc would compile the kernel without its options."""
    arguments = ", ".join(f"a{i}" for i in range(count))
    scope = {"kernel": dispatcher, "__name__": prebuilt.__name__}
    exec(f"def {name}({arguments}): return kernel({arguments})", scope)
    return scope[name]


if __name__ == "__main__":
    if not prebuilt.targets():
        sys.exit(f"Kernels are prebuilt only for, and on: {', '.join(prebuilt.TARGETS)}.")
    build(prebuilt.targets()[0], sys.argv[1])
