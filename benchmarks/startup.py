"""The command from start to exit: `python -m benchmarks.startup [warm] [first] [kernels]`.

`first` starts each command with an empty cache of compiled code, and `kernels` says where that
time goes. Further arguments choose commands; by default it is `rank`.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter

from benchmarks.timing import duration, race
from surebits import example

FILE, TARGET = str(example.path()), example.TARGET
COMMANDS = {
    "rank": ["--target", TARGET],
    "select": ["--target", TARGET],
    "tokens": ["--target", TARGET, "--text", "comment"],
    "matrix": [],
    "network": [],
    "compare": ["contract", TARGET],
}
PEER = f"""
import pandas, sklearn.metrics
table = pandas.read_csv({FILE!r}, dtype=str, keep_default_na=False)
print({{name: sklearn.metrics.mutual_info_score(table[name], table[{TARGET!r}]) for name in table}})
"""


def python(*arguments, **variables):
    environment = os.environ | variables
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    done = subprocess.run(
        [sys.executable, *arguments], env=environment, check=True, capture_output=True
    )
    return done.stdout.decode()


def surebits(command, **variables):
    python("-m", "surebits", command, FILE, *COMMANDS[command], **variables)


def warm(command):
    job = f"`surebits {command}` on the example"
    peer = "pandas and scikit-learn, plain ranking"
    race(job, lambda: surebits(command), peer, lambda: python("-c", PEER))


def first(command):
    with tempfile.TemporaryDirectory() as empty:
        start = time.perf_counter()
        surebits(command, NUMBA_CACHE_DIR=empty)
        print(f"| `surebits {command}`, first run | {duration(time.perf_counter() - start)} |")


def kernels(command):
    script = f"from benchmarks.startup import compile_times; compile_times({command!r})"
    with tempfile.TemporaryDirectory() as empty:
        print(python("-c", script, NUMBA_CACHE_DIR=empty), end="")


def compile_times(command):
    """The time of each kernel that Python calls, with all that it calls in turn."""
    from numba.core import event

    from surebits.cli import main

    with event.install_recorder("numba:compile") as recorder:
        main([command, FILE, *COMMANDS[command], "--output", os.devnull, "--threads", "1"])
    seconds, signatures, starts = Counter(), Counter(), []
    for moment, happened in recorder.buffer:
        if happened.is_start:
            starts.append(moment)
        elif (start := starts.pop()) and not starts:
            name = happened.data["dispatcher"].py_func.__name__
            seconds[name] += moment - start
            signatures[name] += 1
    for name, taken in seconds.most_common():
        print(f"| `{name}` × {signatures[name]} | {taken:.2f} s |")


if __name__ == "__main__":
    chosen = [job for job in (warm, first, kernels) if job.__name__ in sys.argv] or [warm, first]
    for job in chosen:
        for command in [name for name in COMMANDS if name in sys.argv] or ["rank"]:
            job(command)
