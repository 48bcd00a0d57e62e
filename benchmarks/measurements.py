"""The learners on numbers, on real tables and with gaps, and how often their arrows are wrong.

    python -m benchmarks.measurements FOLDER [which ...] [--seeds 21 22] [--real TABLES]

FOLDER is that of `benchmarks.networks`, with ecoli70.json and magic-niab.json. TABLES holds
NAME.csv.gz and NAME.truth.csv, which lists source, target and kind: arc, link or unknown. The
peer, BOSS, needs causal-learn, and takes categories as their codes.
"""

import argparse
import random
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.mechanisms import KINDS, simulated
from benchmarks.networks import SIXTEEN, sample
from benchmarks.timing import duration
from surebits import network


def boss(frame):
    from causallearn.search.PermutationBased.BOSS import boss

    random.seed(0)
    numbers = frame.apply(lambda x: x.cat.codes if x.dtype == "category" else x).to_numpy(float)
    ends, names = boss(numbers, verbose=False).graph, frame.columns
    tails = [(a, b) for a, b in np.argwhere(ends == -1)]
    arcs = [(names[a], names[b]) for a, b in tails if ends[b, a] == 1]
    edges = [(names[a], names[b]) for a, b in tails if ends[b, a] == -1]
    return network.Graph(names, arcs, edges)


OURS = {"search": network.search, "miic": network.miic}
LEARNERS = OURS | {"BOSS": boss}


def timed(learn, cases):
    """The total errors and time, once warm."""
    learn(cases[0][0].iloc[:200, :4])
    start = time.perf_counter()
    graphs = [learn(frame) for frame, _ in cases]
    seconds = time.perf_counter() - start
    return sum(g.distance(truth) for g, (_, truth) in zip(graphs, cases, strict=True)), seconds


def numbers(arguments):
    for rows in (500, 5000):
        cases = [simulated(arguments.folder, k, rows, s) for k in KINDS for s in arguments.seeds]
        peer, theirs = timed(boss, cases)
        for name, learn in OURS.items():
            errors, ours = timed(learn, cases)
            sides = f"{name} | {errors} | {duration(ours)} | BOSS | {peer} | {duration(theirs)}"
            ratios = f"{errors / peer:.2f}× errors, {ours / theirs:.3f}× time"
            print(f"| {rows:,} rows | {sides} | {ratios} |", flush=True)


def gaps(arguments):
    """Cells are blanked at random in three networks of 5,000 rows."""
    names, rng = ("alarm", "child", "insurance"), np.random.default_rng(arguments.seeds)
    whole = [sample(arguments.folder, name, 5000, s) for name in names for s in arguments.seeds]
    for share in (0, 0.05, 0.2):
        cases = [(frame.mask(rng.random(frame.shape) < share), truth) for frame, truth in whole]
        errors, seconds = np.divide(timed(network.search, cases), len(arguments.seeds))
        print(f"| {share:.0%} gaps | {errors:.1f} | {duration(seconds)} |", flush=True)


def real_tables(folder):
    """Each table, and its pairs by their kind."""
    for path in sorted(Path(folder).glob("*.truth.csv")):
        known = pd.read_csv(path).to_numpy()
        pairs = {
            kind: [(a, b) for a, b, its in known if its == kind]
            for kind in ("arc", "link", "unknown")
        }
        yield pd.read_csv(str(path).replace(".truth.csv", ".csv.gz")), pairs


def directions(graph):
    """For each linked pair, the arc that its class decides on, or None."""
    whole = graph.cpdag()
    return dict.fromkeys(map(frozenset, whole.links)) | {frozenset(a): a for a in whole.arcs}


def real(arguments):
    for name, learn in LEARNERS.items():
        errors, scores = 0, []
        for frame, pairs in real_tables(arguments.real):
            true = directions(network.Graph(frame.columns, pairs["arc"]))
            true |= dict.fromkeys(map(frozenset, pairs["link"]))
            found = directions(learn(frame))
            right = found.keys() & true.keys()
            false = found.keys() - right - set(map(frozenset, pairs["unknown"]))
            turned = [pair for pair in right if pairs["arc"] and found[pair] != true[pair]]
            errors += len(false) + len(true) - len(right) + len(turned)
            scores.append(2 * len(right) / (len(right) + len(true) + len(false)))
        print(f"| Real tables | {name} | {errors} errors | F1 of links {np.mean(scores):.2f} |")


def arrows(arguments):
    """Of the decided arrows, the shares that point backward and that join no true link."""
    folder, seeds = arguments.folder, arguments.seeds
    groups = {
        "Categories": [sample(folder, *case, seed) for case in SIXTEEN for seed in seeds],
        "Numbers": [simulated(folder, k, n, s) for k in KINDS for n in (500, 5000) for s in seeds],
        "Real tables": [
            (frame, network.Graph(frame.columns, pairs["arc"]))
            for frame, pairs in (real_tables(arguments.real) if arguments.real else ())
            if pairs["arc"]
        ],
    }
    for group, cases in groups.items():
        for name, learn in OURS.items() if cases else ():
            wrong, confounded = [], 0
            for frame, truth in cases:
                graph, linked = learn(frame), set(map(frozenset, truth.arcs))
                confounded += len(graph.confounded)
                wrong += [
                    ((b, a) in truth.arcs, {a, b} not in linked)
                    for a, b in set(graph.arcs) - set(graph.undecided)
                ]
            backward, false = np.mean(wrong, axis=0)
            shares = f"{backward:.0%} backward | {false:.0%} no link | {confounded} confounded"
            print(f"| {group} | {name} | {len(wrong):,} decided | {shares} |", flush=True)


PARTS = {part.__name__: part for part in (numbers, gaps, real, arrows)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("which", nargs="*", help=f"some of {', '.join(PARTS)}")
    parser.add_argument("--seeds", nargs="+", type=int, default=[21, 22])
    parser.add_argument("--real", metavar="TABLES")
    arguments = parser.parse_args()
    if "real" in arguments.which and not arguments.real:
        parser.error("real needs --real TABLES")
    for which in arguments.which or [part for part in PARTS if part != "real" or arguments.real]:
        PARTS[which](arguments)
