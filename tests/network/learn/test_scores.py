"""`network.score` against other libraries and by hand."""

import math

import numpy as np
import pyagrum
import pytest

from benchmarks.networks import sample
from surebits.network import Graph, score, search


@pytest.mark.parametrize(
    ("name", "choose"),
    [
        ("bic", "useScoreBIC"),
        ("aic", "useScoreAIC"),
        ("k2", "useScoreK2"),
        ("loglik", "useScoreLog2Likelihood"),
    ],
)
def test_scores_match_pyagrum(name, choose):
    frame, graph = sample(None, "random12", 3000, 0)
    learner = pyagrum.BNLearner(frame)
    getattr(learner, choose)()
    learner.useNoPrior()
    theirs = sum(learner.score(node, list(graph.parents(node))) for node in graph.nodes)
    if name == "aic":  # pyAgrum takes a bit for each parameter, where the textbook takes a nat
        sizes = frame.nunique()
        free = sum((sizes[node] - 1) * sizes[list(graph.parents(node))].prod() for node in frame)
        theirs -= free * (math.log2(math.e) - 1)
    assert score(graph, frame, score=name) == pytest.approx(theirs, rel=1e-7)


@pytest.mark.parametrize("size", [1, 10])
def test_bdeu_matches_pgmpy(size):
    from pgmpy.structure_score import BDeu

    frame, graph = sample(None, "random12", 3000, 0)
    bdeu = BDeu(frame.astype("category"), equivalent_sample_size=size)
    nats = sum(bdeu.local_score(node, graph.parents(node)) for node in graph.nodes)
    ours = score(graph, frame, score="bdeu", equivalent_sample_size=size)
    assert ours == pytest.approx(nats / math.log(2), rel=1e-12)


def test_nml_scores_by_hand():
    # C(n, r) is r for one row, and r + r(r − 1)/4 for two.
    table, graph = {"a": [0, 1], "b": [0, 1]}, Graph("ab", [("a", "b")])
    factorized, quotient = -2 - math.log2(2.5) - 2, -2 - math.log2(7)
    assert score(graph, table) == pytest.approx(factorized, rel=1e-14)
    assert score(graph, table, score="qNML") == pytest.approx(quotient, rel=1e-14)
    assert score(graph, table, score="nml") == score(graph, table, score="qnml")


@pytest.mark.parametrize("name", ["qnml", "bic", "aic", "bdeu", "loglik"])
def test_equivalent_graphs_score_alike(name):
    frame, graph = sample(None, "random15", 500, 1)
    options = {"score": name, "equivalent_sample_size": 7}
    assert graph.cpdag().to_dag() != graph
    assert score(graph.cpdag(), frame, **options) == pytest.approx(
        score(graph, frame, **options), rel=1e-12
    )


def test_counts_repeat_rows_and_weights_count_for_their_effective_size():
    table, graph = {"a": ["x", "y", None, "never"]}, Graph(["a"])
    repeated = {"a": ["x", "x", "y", None]}
    assert score(graph, table, counts=[2, 1, 1, 0]) == score(graph, repeated)
    weighted = score(graph, table, weights=[20, 10, 10, 0], score="loglik")
    assert weighted == pytest.approx(-1.5 * 40**2 / 600)


def test_the_graph_says_which_columns_count_and_how_they_are_read():
    values = np.random.default_rng(0).random(400)
    graph = search({"value": values}, bins=4)
    assert score(graph, {"value": values, "other": values}, score="loglik") == pytest.approx(-800)
    with pytest.raises(ValueError, match="No column 'value'"):
        score(graph, {"other": values})
