"""Ctrl-C at any moment raises KeyboardInterrupt. conftest.py checks the compiled signatures."""

import ast
import inspect
import os
import pkgutil
import subprocess
import sys
from collections import namedtuple
from importlib import import_module
from typing import get_args, get_origin, get_type_hints

import numba
import numpy as np
import pytest

from surebits import _kernels
from tests.kernels.returns import callable_kernels, is_safe

pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")

NUMBERS = (int, float, bool, np.number, type(None))


@pytest.fixture(scope="module")
def kernels():
    for module in pkgutil.walk_packages(_kernels.__path__, f"{_kernels.__name__}."):
        import_module(module.name)
    found = callable_kernels()
    assert len(found) > 20
    return [kernel.py_func for kernel in found]


def test_kernels_promise_numbers_or_one_array(kernels):
    for kernel in kernels:
        returned = get_type_hints(kernel)["return"]
        parts = get_args(returned) if get_origin(returned) is tuple else [returned]
        assert returned is np.ndarray or all(issubclass(p, NUMBERS) for p in parts), kernel


def test_no_kernel_returns_an_array_that_it_was_given(kernels):
    for kernel in kernels:
        if get_type_hints(kernel)["return"] is np.ndarray:
            nodes = ast.walk(ast.parse(inspect.getsource(kernel)))
            returned = [ast.unparse(node.value) for node in nodes if isinstance(node, ast.Return)]
            given = inspect.signature(kernel).parameters
            assert not [
                text for text in returned if text.split(".")[0] in given and "(" not in text
            ]


def test_the_check_of_signatures_knows_what_is_unsafe():
    array, pair = np.zeros(1), namedtuple("Pair", "a b")
    values = [None, 1.0, array, (1, 2.0), pair(1, 2), (array, 1), (array, array), (1, pair(1, 2))]
    assert [is_safe(numba.typeof(value)) for value in values] == [True] * 4 + [False] * 4


INTERRUPTED = """
import signal, numpy as np, surebits as sb
from surebits import example
from surebits.io import open_source

random = np.random.default_rng(0)
a, b = random.zipf(1.2, (2, 30_000)) % 2000
y, w = random.integers(20, size=30_000), random.lognormal(size=30_000)
signal.signal(signal.SIGALRM, signal.default_int_handler)
for job in (
    lambda: sb.mutual_information(a, b, counts=w, correction="chance"),
    lambda: sb.rank_columns({"a": a, "b": b}, y, weights=w),
    lambda: sb.rank_columns(example.path(), example.TARGET),
    lambda: open_source(example.path()),
):
    job()
    for delay in random.uniform(0.001, 0.03, 20):
        try:
            signal.setitimer(signal.ITIMER_REAL, delay)
            while signal.getitimer(signal.ITIMER_REAL)[0]:
                job()
        except KeyboardInterrupt:
            print("interrupted")
"""


@pytest.mark.skipif(os.name != "posix", reason="needs timers that send signals")
def test_interrupts_never_kill_the_interpreter():
    done = subprocess.run([sys.executable, "-c", INTERRUPTED], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("interrupted") > 70  # Python drops one that lands in a finalizer


READING = """
import os, signal, threading, time
from surebits import example
from surebits.io import open_source

signal.signal(signal.SIGINT, signal.default_int_handler)
open_source(example.path())
for trial in range(300):
    timer = threading.Timer(0.001 + trial / 50_000, os.kill, (os.getpid(), signal.SIGINT))
    try:
        timer.start()
        while timer.is_alive():
            open_source(example.path())
        time.sleep(1)
        print("lost")
    except KeyboardInterrupt:
        timer.join()
"""


@pytest.mark.skipif(os.name != "posix", reason="needs to send a signal to itself")
def test_no_interrupt_is_lost_while_a_text_file_is_split():
    done = subprocess.run([sys.executable, "-c", READING], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("lost") <= done.stderr.count("Exception ignored")  # in finalizers
