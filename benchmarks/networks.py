"""Errors and time of the learners beside pyAgrum's, from a pandas frame of strings.

    python -m benchmarks.networks FOLDER [which ...] [--seeds 11 12] [--sachs TABLE GRAPH]

FOLDER holds NAME.bif or NAME.bif.gz from the Bayesian Network Repository. An error is a pair of
nodes that the learned and the true equivalence class link differently.
"""

import argparse
import re
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import duration, peak_megabytes
from surebits import network
from surebits.support.threads import thread_count

SIXTEEN = [
    (name, rows)
    for rows in (1000, 10_000)
    for name in (
        "child",
        "insurance",
        "alarm",
        "water",
        "barley",
        "hailfinder",
        "hepar2",
        "win95pts",
    )
]
LARGE = [(name, rows) for name in ("andes", "pigs") for rows in (1000, 10_000)]
UNSEEN = [(f"random{nodes}", rows) for rows in (1000, 10_000) for nodes in (20, 30, 40, 60, 80)]


def pyagrum_learner(frame):
    import pyagrum

    learner = pyagrum.BNLearner(frame)
    learner.setNumberOfThreads(thread_count())
    return learner


def pyagrum_graph(learner):
    dag, name = learner.learnDAG(), learner.nameFromId
    return network.Graph(learner.names(), [(name(a), name(b)) for a, b in dag.arcs()])


def pyagrum_miic(frame):
    learner = pyagrum_learner(frame)
    learner.useMIIC()
    learner.useNMLCorrection()
    return pyagrum_graph(learner)


def pyagrum_tabu(frame):
    learner = pyagrum_learner(frame)
    learner.useLocalSearchWithTabuList()
    learner.useScoreBIC()
    return pyagrum_graph(learner)


LEARNERS = {
    "search": network.search,
    "search(effort=0)": partial(network.search, effort=0),
    "miic": network.miic,
    "pyAgrum MIIC": pyagrum_miic,
    "pyAgrum tabu": pyagrum_tabu,
}
# Each part's cases, and who races whom on them.
PARTS = {
    "default": (SIXTEEN, [("search", "pyAgrum MIIC"), ("miic", "pyAgrum MIIC")]),
    "descent": (SIXTEEN, [("search(effort=0)", "pyAgrum tabu")]),
    "large": (LARGE, [("search", "pyAgrum tabu")]),
    "million": ([("alarm", 10**6)], [("search", "pyAgrum tabu")]),
    "random": (UNSEEN, [("search", "pyAgrum MIIC"), ("search(effort=0)", "pyAgrum tabu")]),
}


def random_network(nodes, rows, random):
    """Codes and arcs: 2 to 5 states, up to 3 parents, and tables from flat to nearly certain."""
    sizes, codes, arcs = random.integers(2, 6, nodes), {}, []
    for child, size in enumerate(sizes):
        parents = random.choice(child, min(child, random.choice([0, 1, 1, 2, 2, 3])), replace=False)
        configuration = np.zeros(rows, int)
        for parent in parents:
            configuration = configuration * sizes[parent] + codes[parent]
        table = random.dirichlet([random.choice([0.2, 0.5, 1, 3])] * size, sizes[parents].prod())
        below = table.cumsum(axis=1)[configuration, :-1] < random.random((rows, 1))
        codes[child] = below.sum(axis=1).astype(np.uint8)
        arcs += [(parent, child) for parent in parents]
    return codes, arcs


def sample(folder, name, rows, seed):
    """A frame and its true graph. Columns are shuffled and renamed, to hide the true order."""
    random = np.random.default_rng([seed, rows, *name.encode()])
    if name.startswith("random"):
        codes, arcs = random_network(int(name.removeprefix("random")), rows, random)
    else:
        truth = network.read(next(Path(folder).glob(f"{name}.bif*")))
        table, arcs = truth.sample(rows, seed=int(random.integers(2**32))), truth.arcs
        codes = {node: table[node].combine_chunks().indices.to_numpy() for node in truth.nodes}
    nodes = list(codes)
    names = {nodes[old]: f"v{new:04}" for new, old in enumerate(random.permutation(len(nodes)))}
    states = pd.array([f"s{state}" for state in range(128)], "str")
    frame = pd.DataFrame({new: states.take(codes[old]) for old, new in names.items()})
    return frame, network.Graph(names.values(), [(names[a], names[b]) for a, b in arcs])


def measure(learner, frame, truth):
    start = time.perf_counter()
    graph = LEARNERS[learner](frame)
    seconds = time.perf_counter() - start
    return graph.distance(truth), seconds


def race(part, folder, seeds):
    """Print each case, and then the totals, which are means over the seeds."""
    cases, pairs = PARTS[part]
    totals = {learner: np.zeros(2) for pair in pairs for learner in pair}
    for learner in totals:
        measure(learner, *sample(folder, "random5", 100, 0))
    for seed in seeds:
        for name, rows in cases:
            case, shown = sample(folder, name, rows, seed), []
            for learner, total in totals.items():
                errors, seconds = measure(learner, *case)
                total += np.array([errors, seconds]) / len(seeds)
                shown.append(f"{learner} {errors} in {duration(seconds)}")
            print(f"  {name}, {rows:,} rows, seed {seed}: {'; '.join(shown)}", flush=True)
    for ours, peer in pairs:
        sides = [
            f"{who} | {totals[who][0]:.0f} | {duration(totals[who][1])}" for who in (ours, peer)
        ]
        errors, seconds = totals[ours] / totals[peer]
        print(f"| {part} | {' | '.join(sides)} | {errors:.2f}× errors, {seconds:.2f}× time |")


def wide(seed):
    """Run in a process of its own, so that the peak is this job's, with its frame and imports."""
    frame, truth = sample(None, "random1000", 10_000, seed)
    errors, seconds = measure("search", frame, truth)
    peak = peak_megabytes() / 1024
    found = f"{errors} errors for {len(truth.arcs):,} arcs"
    return f"| 1,000 columns × 10,000 rows | {found} | {duration(seconds)} | {peak:.2f} GB |"


def sachs(table, consensus):
    frame = pd.read_csv(table, sep="\t", dtype="str")
    truth = network.Graph(
        frame.columns, re.findall(r"(\w+) --> (\w+)", Path(consensus).read_text())
    )
    true_pairs = set(map(frozenset, truth.links))
    for name, learn in LEARNERS.items():
        graph = learn(frame)
        right = len(true_pairs.intersection(map(frozenset, graph.links)))
        links = f"{right} of its {len(graph.links)} links are among the {len(true_pairs)}"
        print(f"| Sachs | {name} | {graph.distance(truth)} errors | {links} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("which", nargs="*", help=f"some of {', '.join(PARTS)}, wide and sachs")
    parser.add_argument("--seeds", nargs="+", type=int, default=[11])
    parser.add_argument("--sachs", nargs=2, metavar=("TABLE", "GRAPH"), help="in Tetrad's formats")
    arguments = parser.parse_args()
    for which in arguments.which or [*PARTS, "wide", *["sachs"] * bool(arguments.sachs)]:
        if which == "sachs":
            sachs(*arguments.sachs or parser.error("sachs needs --sachs TABLE GRAPH"))
        elif which == "wide":
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                print(pool.submit(wide, arguments.seeds[0]).result())
        else:
            race(which, arguments.folder, arguments.seeds)
