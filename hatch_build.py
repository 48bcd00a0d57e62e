"""With SUREBITS_PREBUILD=1, put compiled kernels into the wheel, or fail."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

COMPILERS = ["numba==0.68.1", "setuptools>=70"]  # later Numbas may drop `pycc`


def _wanted() -> bool:
    value = os.environ.get("SUREBITS_PREBUILD") or "0"
    if value not in ("0", "1"):
        raise ValueError(f"SUREBITS_PREBUILD must be 0 or 1, not {value!r}.")
    return value == "1"


class Prebuild(BuildHookInterface):
    """Runs scripts/prebuild.py, and adds what that makes."""

    def dependencies(self) -> list[str]:
        return [*self.metadata.core.dependencies, *COMPILERS] if _wanted() else []

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not _wanted():
            return
        if version == "editable":
            raise ValueError("An editable install holds no kernels: drop -e or SUREBITS_PREBUILD.")
        self.folder = TemporaryDirectory()
        # pip isolates by PYTHONPATH, and strikes an editable install's src from it: so start there.
        paths, source = [self.root, os.environ.get("PYTHONPATH")], Path(self.root, "src")
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
        command = [sys.executable, "-m", "scripts.prebuild", self.folder.name]
        if subprocess.run(command, cwd=source, env=environment).returncode:
            raise RuntimeError("SUREBITS_PREBUILD=1, but the kernels failed to build; see above.")
        for module in Path(self.folder.name).iterdir():
            build_data["force_include"][str(module)] = f"surebits/_kernels/compiler/{module.name}"
        build_data.update(pure_python=False, infer_tag=True)
