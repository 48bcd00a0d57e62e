"""Posteriors for 1,000 rows beside pyAgrum's, from a pandas frame of strings.

    python -m benchmarks.inference FOLDER [NETWORK ...] [--seed 1] [--only errors|times]

FOLDER holds NAME.bif or NAME.bif.gz from the Bayesian Network Repository. The target is the node
with the largest Markov blanket. Our time includes reading the frame; pyAgrum is handed each row's
evidence ready made, and keeps one engine with that one target.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pyagrum

from benchmarks.timing import race
from surebits import network
from surebits.support.threads import thread_count

NETWORKS = ["child", "insurance", "alarm", "hailfinder", "hepar2", "win95pts"]
ROWS = 1000


def twin(known):
    """The same network in pyAgrum, whose BIF reader would round it to single precision."""
    model = pyagrum.BayesNet()
    for node in known.nodes:
        model.add(pyagrum.RangeVariable(node, "", 0, len(known.states[node]) - 1))
    for node in known.nodes:
        for parent in reversed(known.parents[node]):
            model.addArc(parent, node)
        model.cpt(node).fillWith(known.tables[node].ravel().tolist())
    return model


def pyagrum_posteriors(model, target, evidence):
    engine = pyagrum.LazyPropagation(model)
    engine.setNumberOfThreads(thread_count())
    engine.addTarget(target)
    posteriors = []
    for row in evidence:
        engine.setEvidence(row)
        posteriors.append(engine.posterior(target).tolist())
    return np.array(posteriors)


def cases(folder, names, seed):
    for name in names:
        known = network.read(next(folder.glob(f"{name}.bif*")))
        target = max(known.nodes, key=lambda node: len(known.graph.markov_blanket(node)))
        full = known.sample(ROWS, seed=seed).to_pandas().astype(str).drop(columns=target)
        for share in (0, 0.3):
            frame = full.mask(np.random.default_rng(seed).random(full.shape) < share)
            evidence = [
                {n: known.states[n].index(v) for n, v in row.items() if isinstance(v, str)}
                for row in frame.to_dict("records")
            ]
            ours = partial(known.predict_proba, frame, target)
            theirs = partial(pyagrum_posteriors, twin(known), target, evidence)
            yield f"{name}, {share:.0%} gaps", ours, theirs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("networks", nargs="*", default=NETWORKS)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=["errors", "times"])
    options = parser.parse_args()
    for job, ours, theirs in cases(options.folder, options.networks, options.seed):
        if options.only != "times":
            print(f"{job}: the largest difference is {abs(ours() - theirs()).max():.1g}")
        if options.only != "errors":
            race(job, ours, "pyAgrum", theirs, budget=2.0)


if __name__ == "__main__":
    main()
