import signal

import pytest
from hypothesis import settings

from tests.kernels.returns import unsafe_signatures

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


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
