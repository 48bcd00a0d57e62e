"""Find machine code that scripts/prebuild.py put into the wheel."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib import import_module
from types import ModuleType
from typing import Any

from surebits._kernels.compiler.stamps import stamp

# Each module's name: LLVM's name for its processor, and the features that NumPy must have found.
TARGETS = {
    "x86_64_v3": ("x86-64-v3", ["AVX2", "FMA3", "F16C", "POPCNT"]),
    "arm64": ("generic", ["ASIMD"]),
}


def find(home: str, call: str) -> Callable[..., Any] | None:
    """The code for a call of a kernel of the module ``home``, unless its source has changed."""
    with suppress(OSError):  # there is no source to compare
        return module() and getattr(module(), symbol(home, call), None)
    return None


def symbol(home: str, call: str) -> str:
    """The name under which a call's code is exported."""
    return "k" + sha256(stamp(home) + call.encode()).hexdigest()[:24]


def targets() -> list[str]:
    """Those that this processor can run, best first."""
    with suppress(ImportError):  # NumPy has no public name for it
        from numpy._core._multiarray_umath import __cpu_features__ as features

        return [name for name, (_, needs) in TARGETS.items() if all(map(features.get, needs))]
    return []


@cache
def module() -> ModuleType | None:
    """The prebuilt kernels in use, if there are any."""
    for name in [] if os.environ.get("SUREBITS_JIT") == "1" else targets():
        with suppress(ImportError):
            return import_module(f"{__package__}.{name}")
    return None
