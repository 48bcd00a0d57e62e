"""Tell when machine code is older than its source."""

import re
import sys
from functools import cache
from hashlib import sha256
from typing import Any

_IMPORT = re.compile(r"\n(?:from|import) (surebits[\w.]*)(?: import (\([^)]*|.*))?")
_DISPATCH = "surebits._kernels.compiler.dispatch"  # chooses among code, and shapes none


@cache
def stamp(name: str) -> bytes:
    """Digest of a module and of the kernel modules that it imports, which Numba does not watch."""
    module: Any = sys.modules[name]
    source = module.__loader__.get_data(module.__file__)  # in a zip file too
    imported = [
        found
        for base, names in _IMPORT.findall("\n" + source.decode(errors="replace"))
        for found in (base, *(f"{base}.{word}" for word in re.findall(r"\w+", names)))
        if found.startswith("surebits._kernels.") and found in sys.modules and found != _DISPATCH
    ]
    return sha256(source + b"".join(map(stamp, imported))).digest()
