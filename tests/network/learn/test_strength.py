import numpy as np
import pytest

from surebits import example
from surebits.network import Graph, search


def test_no_arrow_of_the_example_is_decided_backward(tmp_path):
    graph = search(example.path())
    assert set(graph.cpdag().arcs) == set(graph.arcs) - set(graph.undecided)
    assert graph.cpdag().arcs == (
        ("churned", "comment"),
        ("support_calls", "churned"),
        ("tenure_months", "churned"),
    )
    assert graph.distance(Graph(graph.nodes, graph.arcs)) == graph.distance(graph.cpdag()) == 0
    graph.write(tmp_path / "graph.json")
    assert Graph.read(tmp_path / "graph.json").undecided == graph.undecided


@pytest.mark.parametrize("cause", [True, False])
def test_a_cause_too_costly_to_be_a_parent_is_not_called_an_effect(cause):
    random = np.random.default_rng(0)
    a, b, c = random.integers(0, [[3], [3], [200]], (3, 8000))
    outcome = random.logistic(size=8000) < 2 * (a + b - 2) + cause * (c % 2 * 3 - 1.5)
    if not cause:
        c = c // 2 * 2 + (outcome ^ (random.random(8000) < 0.3))
    table = {"a": a, "b": b, "c": c, "outcome": outcome}
    graph = search(table, categorical="c")
    assert ("outcome", "c") in graph.arcs
    assert graph.undecided == graph.doubted == (("outcome", "c"),) * cause
    assert not search(table, categorical="c", tiers=[["outcome"], ["c"]]).undecided
