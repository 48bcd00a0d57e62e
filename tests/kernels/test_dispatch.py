"""Which machine code a call gets."""

import gc
import pickle
import subprocess
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest

from surebits import example
from surebits._kernels.compiler import kernel, prebuilt, readonly, step
from surebits._kernels.compiler.signatures import kind_of
from surebits._kernels.counting.cells import sum_by_state
from surebits._kernels.special.elementwise import each_regret

needs_wheel = pytest.mark.skipif(not prebuilt.module(), reason="no kernels are prebuilt")


def total(values, start):
    for i in range(len(values)):
        start += values[i]
    return start


def python(script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_each_type_and_stride_gets_code_of_its_own():
    compiled, values = kernel(total), np.arange(6)
    for array in (values, values[::2], values.astype(np.int8), values / 2):
        assert compiled(array, 1) == array.sum() + 1
    assert len(compiled.entries) == 4 and gc.isenabled()
    assert compiled(readonly(values), np.int8(1)) == 16 and len(compiled.entries) == 4


def test_all_that_machine_code_would_misread_is_told_apart():
    square = np.eye(2)
    arrays = [square, square.T, square[0], square.view(np.int64), square.astype(">f8")]
    values = [*arrays, 1, 1.0, True, None, np.uint64(1), (1,), (1, 1), (1.0,), (square,)]
    assert len(set(map(kind_of, values))) == len(values)


def test_calls_that_would_crash_are_refused():
    with pytest.raises(TypeError, match="not list"):
        kernel(total)([1], 0)
    with pytest.raises(TypeError, match="Only other kernels"):
        step(total)(np.ones(1), 0)


def test_a_kernel_pickles_by_name():
    assert pickle.loads(pickle.dumps(sum_by_state)) is sum_by_state


def test_prebuilt_code_serves_only_its_own_types_and_source(monkeypatch):
    arguments = np.ones(2), 0
    name = prebuilt.symbol(__name__, kernel(total).describe(tuple(map(kind_of, arguments))))
    monkeypatch.setattr(prebuilt, "module", lambda: SimpleNamespace(**{name: lambda *_: "built"}))
    assert kernel(total)(*arguments) == "built"
    assert kernel(total)(np.ones(2), 0.0) == 2
    monkeypatch.setattr(prebuilt, "stamp", lambda name: b"edited")
    assert kernel(total)(*arguments) == 2


def test_no_module_imports_numba_by_itself():
    script = """
import importlib, pkgutil, sys, surebits
for found in pkgutil.walk_packages(surebits.__path__, "surebits."):
    if not found.name.endswith("__main__") and ".compiler." not in found.name:
        importlib.import_module(found.name)
        assert "numba" not in sys.modules, found.name
"""
    python(script)


RANK = f"""
import sys, surebits
print(surebits.rank_columns({str(example.path())!r}, "churned").to_text(), "numba" in sys.modules)
"""


@needs_wheel
def test_an_older_processor_gets_the_same_answer_from_numba():
    older = "import numpy._core._multiarray_umath as m; m.__cpu_features__.clear()"
    built, compiled = (python(script).rsplit(maxsplit=1) for script in (RANK, older + RANK))
    assert built[0] == compiled[0] and (built[1], compiled[1]) == ("False", "True")


def test_other_threads_run_while_a_kernel_does():
    out, sizes = np.zeros(300_000), np.full(300_000, 1e4)
    each_regret(out[:0], sizes[:0], sizes[:0])
    halfway = False
    (thread := threading.Thread(target=each_regret, args=(out, sizes, sizes))).start()
    while thread.is_alive() and not halfway:
        halfway = out[0] != 0 and out[-1] == 0
    thread.join()
    assert halfway
