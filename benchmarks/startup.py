"""Commands from start to exit: `python -m benchmarks.startup [JOB ...] [COMMAND ...]`.

With prebuilt kernels installed, `first` races each command's first run ever against an import of
scikit-learn, and `speed` races those kernels against Numba's for this processor. With any install,
`warm` ranks beside a peer, `compiling` is a first run through Numba, and `kernels` says where its
time goes. The last two take `rank` and `network` unless commands are named.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import cache, partial

import numpy as np

import surebits as sb
from benchmarks.timing import best_times, duration, race
from surebits import example

FILE, TARGET = str(example.path()), example.TARGET
COMMANDS = {
    "rank": ["--target", TARGET],
    "select": ["--target", TARGET],
    "pairs": ["--target", TARGET],
    "tokens": ["--target", TARGET, "--text", "comment"],
    "matrix": [],
    "network": [],
    "compare": ["contract", TARGET],
    "predict": ["--target", TARGET],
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


@cache
def folder_with_network():
    folder = tempfile.TemporaryDirectory()
    surebits("network", "--output", f"{folder.name}/network.bif")
    return folder


def arguments_of(command):
    network = [f"{folder_with_network().name}/network.bif"] if command == "predict" else []
    return [command, *network, FILE, *COMMANDS[command]]


def surebits(command, *more, **variables):
    python("-m", "surebits", *arguments_of(command), *more, **variables)


def warm(commands):
    peer = "pandas and scikit-learn, plain ranking"
    for command in commands or ["rank"]:
        job = f"`surebits {command}` on the example"
        race(job, partial(surebits, command), peer, partial(python, "-c", PEER))


def need_prebuilt():
    from surebits._kernels.compiler import prebuilt

    if not prebuilt.module():
        sys.exit("This needs an install with SUREBITS_PREBUILD=1.")


def with_no_cache(run, *arguments, **variables):
    with tempfile.TemporaryDirectory() as empty:
        return run(*arguments, NUMBA_CACHE_DIR=empty, **variables)


def first(commands):
    need_prebuilt()
    peer = "import sklearn.feature_selection"
    for command in commands or COMMANDS:
        job, ours = f"`surebits {command}`, first run", partial(with_no_cache, surebits, command)
        race(job, ours, f"`{peer}`", partial(python, "-c", peer))


def compiling(commands):
    for command in commands or ["rank", "network"]:
        start, before = time.perf_counter(), sum(os.times()[2:4])
        with_no_cache(surebits, command, SUREBITS_JIT="1")
        wall, processor = time.perf_counter() - start, sum(os.times()[2:4]) - before
        print(f"| `surebits {command}`, compiling | {duration(wall)} | {processor:.1f} s of CPU |")


def speed(_):
    """Each side runs twice, in turns, in processes of its own."""
    need_prebuilt()
    script = "from benchmarks.startup import warm_times; warm_times()"
    runs = [json.loads(python("-c", script, SUREBITS_JIT=jit)) for jit in "0101"]
    for job in runs[0]:
        built, numbas = (min(run[job] for run in runs[side::2]) for side in (0, 1))
        print(f"| {job} | {duration(built)} | Numba | {duration(numbas)} | {numbas / built:.2f}× |")


def warm_times():
    random = np.random.default_rng(0)
    codes, numbers = random.integers(20, size=(30, 10**6)), random.normal(size=(30, 10**5))
    chain = (random.random((20, 20_000)) < 0.2).cumsum(axis=0) % 3
    codes, numbers, chain = ({f"x{i}": x for i, x in enumerate(t)} for t in (codes, numbers, chain))
    words = [" ".join(row) for row in random.zipf(1.3, (20_000, 30)).astype(str)]
    jobs = {
        "Rank 30 × 10⁶ integers": lambda: sb.rank_columns(codes, codes["x0"] % 2),
        "Rank 30 × 10⁵ numbers": lambda: sb.rank_columns(numbers, "x0"),
        "Select among them": lambda: sb.select_columns(numbers, numbers["x0"] > numbers["x1"]),
        "Their matrix": lambda: sb.dependence_matrix(numbers),
        "Pairs of 20 × 20,000 states": lambda: sb.rank_pairs(chain, "x0"),
        "Their network": lambda: sb.network.search(chain),
        "Words of 20,000 documents": lambda: sb.rank_tokens(words, chain["x0"]),
    }
    with sb.quiet():
        print(json.dumps(dict(zip(jobs, best_times(*jobs.values(), budget=1), strict=True))))


def kernels(commands):
    for command in commands or ["rank", "network"]:
        script = f"from benchmarks.startup import compile_times; compile_times({command!r})"
        print(with_no_cache(python, "-c", script, SUREBITS_JIT="1"), end="")


def compile_times(command):
    """The time of each kernel that Python calls, with all that it calls in turn."""
    from numba.core import event

    from surebits.cli import main

    with event.install_recorder("numba:compile") as recorder:
        main([*arguments_of(command), "--output", os.devnull, "--threads", "1"])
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
    jobs = [job for job in (first, speed, warm, compiling, kernels) if job.__name__ in sys.argv]
    for job in jobs or [warm, compiling]:
        job([name for name in COMMANDS if name in sys.argv])
