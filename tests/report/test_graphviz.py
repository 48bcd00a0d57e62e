import subprocess
import sys

import pytest

SCRIPT = """
import resource
from surebits.network import Graph
import surebits.report.pages
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**30,) * 2)
print(Graph(["rain", "wet"], [("rain", "wet")]).to_html())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on addresses")
def test_a_network_is_drawn_with_few_addresses_to_spare():
    assert b"<svg" in subprocess.check_output([sys.executable, "-c", SCRIPT])
