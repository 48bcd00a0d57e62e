"""Turn a learner's links into a finished graph, with strengths and bootstrap frequencies."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from surebits.network.constraints import Constraints
from surebits.network.graph import Graph
from surebits.network.learn.data import Data
from surebits.network.learn.strength import strengths
from surebits.network.structure import Pair, both_ways
from surebits.support.messages import check_whole
from surebits.support.progress import progress_map

MAX_RESAMPLES = 10_000

Learn = Callable[[Data], tuple[Graph, Data]]  # bare links, and the completed table that gave them


def learned_graph(
    data: Data,
    learn: Learn,
    constraints: Constraints,
    settings: Mapping[str, Any],
    bootstrap: int,
    seed: int,
) -> Graph:
    """Run ``learn`` on the data and on ``bootstrap`` random halves of its rows."""
    bootstrap = check_whole("bootstrap", bootstrap, 0, MAX_RESAMPLES)
    seed = check_whole("seed", seed, 0)
    graph, ready = learn(data)
    linked, directed = _recurrences(data, learn, constraints, bootstrap, seed)
    pairs = both_ways(graph.links) if bootstrap else []
    return replace(
        graph,
        strength=strengths(ready, graph.to_dag().arcs),
        frequency={pair: linked[pair] / bootstrap for pair in pairs},
        direction_frequency={pair: directed[pair] / bootstrap for pair in pairs},
        left_out=data.left_out,
        constraints=constraints,
        settings={
            **settings,
            "read_as": data.read_as,
            "gap_states": data.gap_states,
            "bootstrap": bootstrap,
            "seed": seed,
        },
        notes=(*data.notes, *graph.notes),
    )


def _recurrences(
    data: Data, learn: Learn, constraints: Constraints, count: int, seed: int
) -> tuple[Counter[Pair], Counter[Pair]]:
    """In how many resamples each pair is linked, and each direction is decided."""

    def replicate(number: int) -> Graph:
        graph, _ = learn(data.resample(np.random.default_rng([seed, number])))
        return replace(graph, constraints=constraints).cpdag()

    graphs = progress_map("Bootstrap", replicate, range(count))
    linked = Counter(pair for graph in graphs for pair in both_ways(graph.links))
    return linked, Counter(arc for graph in graphs for arc in graph.arcs)
