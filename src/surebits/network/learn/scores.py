"""How well a graph fits a table."""

import math
from typing import Any, Unpack

import numpy as np

from surebits._kernels.network.scores import Kind
from surebits._kernels.network.scoring import Scoring, price_pairs
from surebits.counting.families import DistinctRows
from surebits.io.options import ReadOptions
from surebits.network.graph import Graph, reading
from surebits.network.learn.data import read_data
from surebits.network.structure import parents_of
from surebits.schema.binning import BinCount
from surebits.stats.information import margin_entropy
from surebits.support.messages import check_amount, check_choice

SCORES = {kind.name.lower(): kind for kind in Kind} | {"nml": Kind.QNML}
# A column pays for at least this share of its states, and so many. With less, chance could outbid
# the price of a table, and rare flags would join any family for next to nothing.
LEAST_SHARE, LEAST_STATES = 0.5, 1.8


def score(
    graph: Graph,
    data: Any,
    *,
    score: str = "fnml",
    equivalent_sample_size: float = 1.0,
    bins: BinCount | None = None,
    categorical: Any = None,
    numeric: Any = None,
    counts: Any = None,
    weights: Any = None,
    **options: Unpack[ReadOptions],
) -> float:
    """The textbook score of a graph, in bits for the whole sample. Higher is better.

    It is a sum over the nodes. Let a node have r states, and its parents q configurations with
    Nⱼ of the N rows each. With LL its log-likelihood and L `special.log2_regret`:

    - `"loglik"`: LL
    - `"fnml"`: LL − Σⱼ L(r, Nⱼ)
    - `"qnml"`, or `"nml"`: LL − L(qr, N) + L(q, N)
    - `"bic"`: LL − q(r − 1)·½ log₂ N
    - `"aic"`: LL − q(r − 1)·log₂ e
    - `"bdeu"`, `"k2"`: the log marginal likelihood, under a Dirichlet prior that gives each
      cell `equivalent_sample_size` / qr, or 1

    A graph with undirected links is scored as its `to_dag()`. Missing is a state. Columns are
    read with the `bins`, `categorical` and `numeric` that the graph was learned with, unless given.

    >>> coins = {"coin": ["heads", "tails"] * 4, "copy": ["heads", "tails"] * 4}
    >>> score(Graph(["coin", "copy"], [("coin", "copy")]), coins, score="loglik")
    -8.0
    """
    kind, prior = read_score(score, equivalent_sample_size)
    learned = reading(graph, bins, categorical, numeric)
    table = read_data(data, nodes=graph.nodes, counts=counts, weights=weights, **learned, **options)
    position = {node: i for i, node in enumerate(graph.nodes)}
    parents = parents_of(graph.to_dag().arcs)
    families = [
        (i, sorted(map(position.__getitem__, parents[node]))) for node, i in position.items()
    ]
    return math.fsum(table.scores(table.scoring(kind, prior), families))


def allow_for_margins(rows: DistinctRows, scoring: Scoring) -> Scoring:
    """qNML as the search has it by default: rare states pay less, and sparse even ones more.

    qNML charges for every cell, though a large table of rare states leaves most of them empty. So
    a column pays for the geometric mean of its states and its effective states, (Σ√p)², which was
    fitted to the benchmark networks. Each arc pays back what that would save it as an only parent.
    """
    margins = [np.bincount(codes, rows.weights) for codes in rows.codes]
    shares = np.array([np.sqrt(margin / margin.sum() / len(margin)).sum() for margin in margins])
    shares = shares.clip(np.maximum(LEAST_STATES / rows.sizes, LEAST_SHARE)).clip(max=1)
    cheaper = scoring._replace(states=np.maximum(scoring.states * shares, 1))
    full, reduced = np.empty((2, len(margins), len(margins)))
    price_pairs(rows, scoring, full)
    price_pairs(rows, cheaper, reduced)
    saved = np.maximum(full - reduced, 0)
    return cheaper._replace(
        charges=saved + scoring.charges if len(scoring.charges) else saved,
        perplexities=np.array([2 ** margin_entropy(margin) for margin in margins]),
    )


def read_score(name: str, equivalent_sample_size: float) -> tuple[Kind, float]:
    """Check the arguments that choose a score."""
    name = name.lower() if isinstance(name, str) else name
    check_choice("score", name, SCORES)
    if not check_amount("equivalent_sample_size", equivalent_sample_size):
        raise ValueError("equivalent_sample_size must be above 0.")
    return SCORES[name], float(equivalent_sample_size)
