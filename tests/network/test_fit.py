import math
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pyagrum
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pgmpy.readwrite import BIFReader

from surebits.network import Graph, Network, fit, miic, read, score
from surebits.network.tables import Node

PAIR = Graph("xy", [("x", "y")])
JOIN = Graph("abc", [("a", "c"), ("b", "c")])

rows = st.lists(
    st.tuples(st.integers(0, 2), st.sampled_from(["p", "q", None]), st.booleans()), min_size=1
)


def table_of(rows):
    return dict(zip("abc", map(list, zip(*rows, strict=True)), strict=True))


@given(rows, st.sampled_from([0, 0.5, 3]))
def test_tables_and_likelihood_follow_the_definition(rows, smoothing):
    network = fit(JOIN, table_of(rows), smoothing=smoothing, gaps="state")
    cells, totals = Counter(rows), Counter(row[:2] for row in rows)
    size = len(network.states["c"])
    for place, found in np.ndenumerate(network.tables["c"]):
        row = tuple(network.states[name][i] for name, i in zip("abc", place, strict=True))
        total = totals[row[:2]] + size * smoothing
        assert found == pytest.approx((cells[row] + smoothing) / total if total else 1 / size)
    expected = 0
    for row in rows:
        a, b, c = (network.states[name].index(v) for name, v in zip("abc", row, strict=True))
        tables = network.tables
        expected += math.log2(tables["a"][a] * tables["b"][b] * tables["c"][a, b, c])
    assert network.log_likelihood(table_of(rows)) == pytest.approx(expected)


def test_counts_repeat_rows_and_the_scale_of_weights_means_nothing():
    table = {"x": [0, 0, 1], "y": ["u", "v", "v"]}
    repeated = {name: np.repeat(values, [3, 1, 2]) for name, values in table.items()}
    network = fit(PAIR, table, counts=[3, 1, 2])
    assert network.tables["y"].tolist() == fit(PAIR, repeated).tables["y"].tolist()
    assert network.log_likelihood(table, counts=[3, 1, 2]) == pytest.approx(
        network.log_likelihood(repeated)
    )
    kish = fit(PAIR, table, counts=np.array([3, 1, 2]) * 6 / 14).tables["y"]
    assert fit(PAIR, table, weights=[300, 100, 200]).tables["y"] == pytest.approx(kish)


def test_an_unseen_combination_is_possible_and_an_unseen_value_must_be_declared():
    table = {"x": [0, 1], "y": ["u", "v"]}
    assert fit(PAIR, table).log_likelihood({"x": [0], "y": ["v"]}) == pytest.approx(-3)
    assert fit(PAIR, table, smoothing=0).log_likelihood({"x": [0], "y": ["v"]}) == -math.inf
    with pytest.raises(ValueError, match=r"'y' holds 'w'.*states=\{'y': \['w'\]\}"):
        fit(PAIR, table).log_likelihood({"x": [0], "y": ["w"]})
    network = fit(PAIR, table, states={"x": [2, 1, 0], "y": ["w", None]})
    assert network.states == {"x": (2, 1, 0), "y": ("u", "v", "w", None)}
    assert network.tables["y"][[0, 2]].tolist() == [[0.25] * 4, [0.5, 1 / 6, 1 / 6, 1 / 6]]
    assert network.log_likelihood({"x": [2], "y": [None]}) == pytest.approx(math.log2(1 / 28))


@pytest.mark.parametrize("convert", [np.float64, lambda n: n.astype("M8[D]"), lambda n: n * 7])
def test_new_numbers_fall_into_the_fitted_bins_also_after_saving(convert, tmp_path):
    numbers = np.arange(300) % 100
    network = fit(PAIR, {"x": convert(numbers), "y": numbers >= 50}, bins=2)
    network.write(tmp_path / "net.bif")
    for model in (network, read(tmp_path / "net.bif"), pickle.loads(pickle.dumps(network))):
        assert model.states == network.states
        held_out = {"x": convert(np.array([-5, 49, 50, 999])), "y": [False, False, True, True]}
        assert model.log_likelihood(held_out) == pytest.approx(4 * math.log2(0.5 * 150.5 / 151))
        assert -1.1 < model.log_likelihood(model.sample(1000)) / 1000 <= -1


def test_missing_numbers_can_be_declared_without_losing_the_bins():
    table, gap = {"x": np.linspace(0, 1, 100)}, {"x": [np.nan]}
    assert fit(Graph("x"), table).log_likelihood(gap) == 0
    network = fit(Graph("x"), table, bins=4, states={"x": [None]})
    assert network.log_likelihood(gap) == pytest.approx(math.log2(0.5 / 102.5))


def test_columns_are_read_as_they_were_for_learning():
    table = {"x": np.linspace(0, 1, 200), "y": np.arange(200) // 5, "id": np.arange(200)}
    network = fit(miic(table, bins=3, categorical=["y"]), table)
    assert {name: len(states) for name, states in network.states.items()} == {"x": 3, "y": 40}


def test_text_states_match_the_same_values_read_from_a_file(tmp_path):
    half = np.array([0.25, 0.75])
    network = Network({"x": Node(("TRUE", "FALSE"), (), half), "y": Node(("1.50", "2"), (), half)})
    (tmp_path / "rows.csv").write_text("x,y,other\nTRUE,1.50,a\nTRUE,1.50,b\n")
    assert network.log_likelihood(tmp_path / "rows.csv") == -8
    assert network.log_likelihood({"x": [True], "y": [1.5]}) == -4


def test_samples_follow_the_tables():
    table = np.array([[0.2, 0, 0.8, 0], [0, 0.5, 0.25, 0.25]])
    network = Network(
        {
            "y": Node(("a", None, "c", "d"), ("x",), table),
            "x": Node((5, 7), (), np.array([0.3, 0.7])),
        }
    )
    sample = network.sample(100_000, seed=1)
    found = Counter(zip(sample["x"].to_pylist(), sample["y"].to_pylist(), strict=True))
    expected = {(5, "a"): 0.06, (5, "c"): 0.24, (7, None): 0.35, (7, "c"): 0.175, (7, "d"): 0.175}
    assert {cell: n / 100_000 for cell, n in found.items()} == pytest.approx(expected, abs=0.005)
    assert network.sample(50).equals(network.sample(50))
    assert not network.sample(50).equals(network.sample(50, seed=1))
    assert network.sample(0).shape == (0, 2)
    again = fit(network.graph, sample.to_pandas(), states=network.states)
    assert again.tables["y"] == pytest.approx(table, abs=0.01)


@pytest.mark.parametrize("size", [127, 128, 129, 256, 257])
def test_every_one_of_many_states_is_drawn(size):
    network = Network({"x": Node((None, *range(1, size)), (), np.full(size, 1 / size))})
    assert set(network.sample(10_000)["x"].to_pylist()) == set(network.states["x"])


def test_isolated_and_constant_columns_reach_every_export(tmp_path):
    table = pd.DataFrame(
        {"a": [0, 0, 1, 1], "b": [0, 0, 1, 1], "apart": [0, 1, 0, 1], "same": 9, "void": None}
    )
    network, path = fit(miic(table, counts=[25] * 4), table), str(tmp_path / "net.bif")
    network.write(path)
    network.write(tmp_path / "net.dot")
    assert network.arcs == (("a", "b"),)
    assert pyagrum.loadBN(path).names() == set(BIFReader(path).get_model()) == set(table)
    assert (tmp_path / "net.dot").read_text().count("label=") == 5
    assert read(path).states == network.states
    assert network.sample(1).select(["same", "void"]).to_pylist() == [{"same": 9, "void": None}]


def test_a_huge_table_is_refused_by_name_and_size():
    random = np.random.default_rng(0)
    table = {f"cause{i}": random.permutation(300) % 30 for i in range(7)}
    graph = Graph([*table, "effect"], [(name, "effect") for name in table])
    with pytest.raises(ValueError, match=f"'effect' would hold {2 * 30**7:,}"):
        fit(graph, {**table, "effect": np.arange(300) % 2}, categorical=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"smoothing": -1}, "smoothing"),
        ({"smoothing": math.nan}, "smoothing"),
        ({"gaps": "drop"}, "Unknown gaps"),
        ({"states": {"z": [1]}}, "No node 'z'"),
        ({"states": {"x": "abc"}}, "states of x"),
        ({"data": {"x": [0]}}, "No column 'y'"),
        ({"data": {"x": [], "y": []}}, "no rows"),
        ({"graph": {"x": [0]}}, "Expected a Graph"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        fit(**{"graph": PAIR, "data": {"x": [0], "y": [1]}, **arguments})


def test_the_largest_whole_numbers_are_sampled():
    table = {"key": np.array([5, 2**64 - 1] * 4, np.uint64)}
    assert set(fit(Graph(table), table).sample(50)["key"].to_pylist()) == {5, 2**64 - 1}


def test_an_unknown_extension_lists_what_can_be_written(tmp_path):
    network = fit(Graph("a"), {"a": [0, 1]})
    with pytest.raises(ValueError, match=r"'\.bif', '\.bif\.gz', '\.dot'.*'\.pdf'"):
        network.write(tmp_path / "net.txt")
    with pytest.raises(ValueError, match=r"from '\.dot', '\.gv', '\.csv'"):
        network.graph.write(tmp_path / "net.txt")
    with pytest.raises(ValueError, match=r"network\.fit"):
        network.graph.write(tmp_path / "net.bif")


@pytest.mark.parametrize("job", [fit, score, lambda graph, _: Graph("a").distance(graph)])
def test_only_a_graph_with_nodes_is_taken_as_one(job):
    table = {"a": [0, 1]}
    for other in (table, fit(Graph("a"), table)):
        with pytest.raises(ValueError, match="Expected a Graph"):
            job(other, table)
    with pytest.raises(ValueError, match="no nodes"):
        job(Graph([]), table)


def test_a_target_is_refused_and_not_dropped():
    with pytest.raises(ValueError, match="no target"):
        miic({"a": [0, 1], "b": [0, 1]}, target="a")
