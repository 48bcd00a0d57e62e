import numpy as np
import pytest
from scipy.stats import chi2

from surebits import example
from surebits.network import Graph, search
from surebits.network.learn.data import read_data
from surebits.network.learn.search import complete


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


@pytest.mark.parametrize(("cause", "cells"), [(True, 2**20), (False, 2**20), (True, 1), (False, 1)])
def test_a_cause_too_costly_to_be_a_parent_is_not_called_an_effect(cause, cells, monkeypatch):
    monkeypatch.setattr("surebits.network.learn.strength.CHAINED_CELLS", cells)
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


@pytest.mark.parametrize(("slope", "early"), [(0, False), (0.02, False), (0.5, True)])
def test_the_sandwich_test_stops_early_only_at_a_sure_link(slope, early):
    random = np.random.default_rng(0)
    z, x, noise = random.normal(size=(3, 40_000))
    table = {"x": x + z, "y": slope * x + z + noise, "z": z}
    weights = random.lognormal(0, 0.5, len(z))
    terms = complete(read_data(table, terms=True, weights=weights), 0).terms
    x, y, z = map(np.take, terms.by_state, terms.folded.rows.codes)
    mass, squares = terms.folded.row_weights.layers[1:]
    x, y = (own - np.polyval(np.polyfit(z, own, 1, w=mass**0.5), z) for own in (x, y))
    expected = chi2.sf((x * y @ mass) ** 2 / ((x * y) ** 2 @ squares), 1)
    assert terms.sandwich_p_value(0, 1, [2], 0) == pytest.approx(expected, rel=1e-6, abs=0)
    found = terms.sandwich_p_value(0, 1, [2], 1e-5)
    assert expected < found < 1e-5 if early else found == pytest.approx(expected)
