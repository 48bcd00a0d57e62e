import signal
import sys

import pytest
from hypothesis import settings

from surebits._kernels.compiler import prebuilt
from tests.kernels.returns import unsafe_signatures

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--prebuilt", action="store_true", help="fail if a job needs Numba")


def pytest_configure(config):
    if config.getoption("prebuilt") and not prebuilt.module():
        raise pytest.UsageError(f"No prebuilt kernels lie beside {prebuilt.__file__}.")


@pytest.fixture(scope="session")
def misses(pytestconfig):
    """The calls by the library, not by a test itself, that the prebuilt kernels lack."""
    missed, find = [], prebuilt.find

    def watched(home, call):
        entry, caller = find(home, call), sys._getframe(3)
        if not entry and caller.f_globals["__name__"].startswith("surebits."):
            missed.append(f"{call}, from {caller.f_code.co_filename}:{caller.f_lineno}")
        return entry

    with pytest.MonkeyPatch.context() as patch:
        if pytestconfig.getoption("prebuilt"):
            patch.setattr(prebuilt, "find", watched)
        yield missed


@pytest.fixture(autouse=True)
def nothing_compiles(misses):
    yield
    lines, misses[:] = [f"Not prebuilt: {call}" for call in misses], []
    if lines:
        lines.append("Convert the arguments at that call, or reach it in scripts/workload.py.")
        pytest.fail("\n".join(lines), pytrace=False)


@pytest.fixture
def ctrl_c():
    """Let Ctrl-C interrupt: a shell's background jobs ignore it, and Spark takes it over."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture(scope="session", autouse=True)
def kernels_return_safely():
    """At the end, check every signature that any test had compiled."""
    yield
    assert unsafe_signatures() == []
