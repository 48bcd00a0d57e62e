"""The disk cache, and with it all that we need of Numba's private parts."""

import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import surebits
from surebits import _kernels
from surebits._kernels import compiler
from surebits._kernels.compiler import jit
from surebits._kernels.compiler.stamps import stamp

pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")

PACKAGE = "surebits._kernels.trial"
SOURCE = """
from surebits._kernels.compiler import kernel
{}

@kernel
def scaled(x):
    return x * {}
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A folder of kernels, with their cache."""
    monkeypatch.setattr(_kernels, "__path__", [*_kernels.__path__, str(tmp_path)])
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (folder := tmp_path / "trial").mkdir()
    (folder / "outer.py").write_text(SOURCE.format("", 2))
    return folder


def run():
    """As in a new process: the kernel's answer, and whether it came from the cache."""
    importlib.invalidate_caches()
    stamp.cache_clear()
    try:
        scaled = importlib.import_module(f"{PACKAGE}.outer").scaled
        return scaled(21), bool(jit.dispatcher(scaled).stats.cache_hits)
    finally:
        for name in [name for name in sys.modules if name.startswith(PACKAGE)]:
            del sys.modules[name]


def zero_the_middle(path):
    data = path.read_bytes()
    path.write_bytes(data[:1000] + bytes(1000) + data[2000:])


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-9]),
        zero_the_middle,
        lambda path: path.chmod(0),
        lambda path: shutil.rmtree(path.parent),
    ],
)
def test_damage_costs_one_compile(folder, damage):
    assert [run(), run()] == [(42, False), (42, True)]
    (entry,) = folder.rglob("*.nbc")
    damage(entry)
    assert run()[0] == 42 and run() == (42, True)


def test_a_full_disk_costs_a_compile_and_never_brings_back_old_code(folder):
    resource = pytest.importorskip("resource")
    run()
    (folder / "outer.py").write_text(SOURCE.format("", 3))
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, before[1]))
    try:
        while_full = run()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert [while_full, run(), run()] == [(63, False), (63, False), (63, True)]
    assert len(os.listdir(folder / "__pycache__")) == 1


@pytest.mark.parametrize(
    ("line", "factor"),
    [
        (f"from {PACKAGE}.inner import FACTOR", "FACTOR"),
        (f"from {PACKAGE} import inner", "inner.FACTOR"),
        (f"from {PACKAGE} import (\n    inner as other,\n)", "other.FACTOR"),
        (f"import {PACKAGE}.inner as inner", "inner.FACTOR"),
    ],
)
def test_a_change_in_an_imported_file_is_noticed(folder, line, factor):
    (folder / "__init__.py").touch()
    (folder / "outer.py").write_text(SOURCE.format(line, factor))
    for value in (2, 3):
        (folder / "inner.py").write_text(f"FACTOR = {value}")
        assert [run(), run()] == [(21 * value, False), (21 * value, True)]


def test_a_callee_is_assembled_only_in_its_caller_and_links_from_the_cache(folder):
    (folder / "__init__.py").touch()
    (folder / "inner.py").write_text(SOURCE.format("", 2))
    for factor in (1, 3):
        line = f"from {PACKAGE}.inner import scaled as doubled"
        (folder / "outer.py").write_text(SOURCE.format(line, f"doubled({factor} + 0 * x)"))
        inner = importlib.import_module(f"{PACKAGE}.inner").scaled
        assert inner(21) == 42 and run() == (42 * factor, False)
        linked = jit.dispatcher(inner, True)
        assert bool(linked.stats.cache_hits) == (factor == 3)
        assert not list(linked.overloads[numba.int64,].library.get_defined_functions())


def test_an_inplace_kernel_has_no_reference_counts():
    with pytest.raises(numba.NumbaError, match="NRT"):
        compiler.inplace_kernel(lambda n: np.zeros(n).sum())(3)


ZIPPED = """
import surebits as sb
from surebits import example

assert ".zip" in sb.__file__ and example.path().read_text().startswith("customer_id")
assert "not proof of cause" in sb.network.Graph("ab", [("a", "b")]).to_html()
print(sb.special.log2_regret(2, 1))
"""


def test_importing_from_a_zip_file(tmp_path):
    skipped = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(surebits.__file__).parent, tmp_path / "all/surebits", ignore=skipped)
    archive = shutil.make_archive(str(tmp_path / "library"), "zip", tmp_path / "all")
    env = os.environ | {"PYTHONPATH": archive, "XDG_CACHE_HOME": str(tmp_path / "cache")}
    done = subprocess.run([sys.executable, "-c", ZIPPED], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert float(done.stdout) == pytest.approx(1)
