"""The search against every DAG, and what it promises about constraints, repeats and stopping."""

import _thread
import math
import os
import subprocess
import sys
import threading
import time
from functools import cache
from itertools import combinations, permutations, product

import numpy as np
import pytest

import surebits as sb
from benchmarks.networks import sample
from surebits import example
from surebits._kernels.network import parents as parents_kernel
from surebits.network import Graph, score, search
from surebits.network.learn import annealing
from surebits.network.learn.data import read_data
from surebits.network.learn.scores import SCORES, allow_for_margins


def subsets(items):
    return [subset for size in range(len(items) + 1) for subset in combinations(items, size)]


@cache
def all_dags(nodes):
    """Each as the parents of node 0, of node 1, and so on."""
    return {
        dag
        for order in permutations(range(nodes))
        for dag in product(*(subsets(sorted(order[: order.index(node)])) for node in range(nodes)))
    }


def best_of_all(table, name, penalty=0.0, admits=lambda parents, child: True):
    data = read_data(table)
    nodes = range(len(data.names))
    families = [(c, p) for c in nodes for p in subsets([n for n in nodes if n != c])]
    scores = data.scores(data.scoring(SCORES[name], 1.0, penalty), families)
    local = {
        (child, parents): value if admits(parents, child) else -math.inf
        for (child, parents), value in zip(families, scores.tolist(), strict=True)
    }
    return max(sum(map(local.get, enumerate(dag))) for dag in all_dags(len(nodes)))


def small_table(nodes, seed):
    """Random tables and noisy sums modulo the states, whose terms tell nothing one at a time."""
    random = np.random.default_rng(seed)
    rows, columns = random.choice([30, 200, 2000]), []
    for _ in range(nodes):
        size, parents = random.integers(2, 4), [c for c in columns if random.random() < 0.6]
        key = sum((column * 3**place for place, column in enumerate(parents)), np.zeros(rows, int))
        value = sum(parents) if random.random() < 0.4 else random.integers(size, size=81)[key]
        noisy = random.random(rows) < (random.choice([0, 0.1, 0.5]) if parents else 1)
        columns.append(np.where(noisy, random.integers(size, size=rows), value % size))
    return dict(zip(random.permutation(list("abcde"[:nodes])).tolist(), columns, strict=True))


def test_the_count_of_dags_is_robinsons():
    assert [len(all_dags(nodes)) for nodes in range(1, 6)] == [1, 3, 25, 543, 29281]


@pytest.mark.parametrize("name", sorted(SCORES.keys() - {"nml"}))
@pytest.mark.parametrize(
    ("nodes", "seed"), [(1, 0), (2, 0), (3, 0), (4, 0), *product([5], range(6))]
)
def test_it_finds_the_best_of_all_dags(name, nodes, seed):
    table = small_table(nodes, [seed, SCORES[name]])
    found = score(search(table, score=name), table, score=name)
    assert found == pytest.approx(best_of_all(table, name), abs=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_it_finds_the_best_dag_that_the_constraints_admit(seed):
    table = small_table(5, seed)
    graph = search(
        table,
        score="qnml",
        arc_penalty=1.5,
        required=[("e", "a")],
        forbidden=[("b", "a"), ("c", "b")],
        tiers=[["d"], ["b", "c"]],
        max_parents=2,
    )

    def admits(parents, child):
        banned = {(1, 0), (2, 1), (1, 3), (2, 3)}.intersection(product(parents, [child]))
        return len(parents) <= 2 and not banned and (child != 0 or 4 in parents)

    assert all(
        admits(["abcde".index(p) for p in graph.parents(c)], i) for i, c in enumerate("abcde")
    )
    found = score(graph, table, score="qnml") - 1.5 * len(graph.arcs)
    assert found == pytest.approx(best_of_all(table, "qnml", 1.5, admits), abs=1e-6)


@pytest.mark.parametrize("effort", [0, 1])
def test_every_arc_earns_its_place(effort):
    frame, _ = sample(None, "random12", 800, 3)
    graph = search(frame, score="bic", effort=effort)
    best = score(graph, frame, score="bic")
    for arc in graph.arcs:
        assert score(Graph(graph.nodes, {*graph.arcs} - {arc}), frame, score="bic") < best


def test_it_recovers_a_network_and_effort_helps():
    frame, truth = sample(None, "random40", 20_000, 0)
    quick, careful = search(frame, effort=0), search(frame)
    assert careful.settings["arc_penalty"] == 0.75 * math.log2(39)
    assert careful.distance(truth) <= min(quick.distance(truth), len(truth.arcs) // 5)
    charged = [
        score(graph, frame, score="qnml") - len(graph.arcs) * graph.settings["arc_penalty"]
        for graph in (quick, careful)
    ]
    assert charged[0] <= charged[1]


def test_what_a_pilot_sample_misses_is_found_in_the_whole_table(monkeypatch):
    frame, _ = sample(None, "random8", 20_000, 1)
    expected = search(frame)
    monkeypatch.setattr(sys.modules[search.__module__], "PILOT_ROWS", 200)
    assert search(frame, effort=8).distance(expected) == 0


def test_parity_is_found_among_noise():
    table = dict(zip("abcdefg", np.random.default_rng(0).integers(2, size=(7, 500)), strict=True))
    table["h"] = table["a"] ^ table["d"]
    graph = search(table)
    assert len(graph.arcs) == 2
    assert {node for arc in graph.arcs for node in arc} == set("adh")


@pytest.mark.parametrize("effort", [0, 0.5])
def test_order_threads_and_a_full_cache_change_nothing(effort, monkeypatch):
    frame, _ = sample(None, "random30", 3000, 1)
    frame["copy"] = frame["v0003"]
    with sb.threads(1):
        expected = search(frame, effort=effort)
    shuffled = frame.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)
    with sb.threads(3):
        assert search(shuffled, effort=effort).to_dict() == expected.to_dict()
        monkeypatch.setattr(parents_kernel, "MAX_SLOTS", 256)
        assert search(frame, effort=effort) == expected


def test_the_hash_seed_changes_nothing():
    code = (
        "from surebits.network import search;"
        "print(search(dict.fromkeys({'x', 'y', 'z'}, [0, 1]), counts=[9, 7], score='bic').arcs)"
    )
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": s}
        )
        for s in "12"
    }
    assert len(printed) == 1
    assert printed.pop().count(b"('") == 2


def test_counts_are_repeated_rows_and_the_scale_of_weights_means_nothing():
    frame, _ = sample(None, "random10", 300, 2)
    counts = np.random.default_rng(0).integers(4, size=300)
    assert search(frame, counts=counts) == search(frame.loc[frame.index.repeat(counts)])
    assert search(frame, weights=np.full(300, 0.3)) == search(frame)
    assert search(frame, weights=counts * 1e6 + 1e6) == search(frame, weights=counts + 1)


def test_a_real_table_keeps_lone_columns_and_names_its_identifiers():
    random = np.random.default_rng(0)
    height = random.normal(size=600)
    graph = search(
        {
            "id": np.arange(600),
            "remark": [f"note {i % 400}" for i in range(600)],
            "height": height,
            "measured": [None if value > 0 else "yes" for value in height],
            "fixed": ["same"] * 600,
            "lone": random.integers(3, size=600),
        }
    )
    assert graph.nodes == ("fixed", "height", "lone", "measured")
    assert graph.left_out == ("id", "remark")
    assert any("'remark'" in note for note in graph.notes)
    assert graph.undecided in [(("height", "measured"),), (("measured", "height"),)]


def test_an_identifier_that_is_named_categorical_stays():
    table = {"id": [f"row {i}" for i in range(50)], "half": [0, 1] * 25}
    assert search(table, categorical="id").nodes == ("half", "id")


@pytest.mark.parametrize("rows", [100, 400, 700, 1300, 10_000])
@pytest.mark.parametrize("learn", [search, sb.network.miic])
def test_unrelated_columns_of_many_states_are_not_linked(learn, rows):
    random = np.random.default_rng(rows)
    codes = {f"c{size}": random.integers(size, size=rows) for size in (3, 11, 29, 30, 100, 400)}
    tails = {f"z{power}": random.zipf(power, rows) for power in (1.3, 1.5, 2)}
    words = {name: np.char.add("s", values.astype(str)) for name, values in (codes | tails).items()}
    assert learn(words).links == ()
    assert learn(random.normal(size=(rows, 8)), bins=round(rows ** (1 / 3))).links == ()


@pytest.mark.parametrize("seed", range(4))
def test_the_independent_parts_of_a_total_stay_apart(seed):
    a, b = np.random.default_rng(seed).integers(4, size=(2, 6000))
    assert search({"a": a, "b": b, "total": a + b}).arcs == (("a", "total"), ("b", "total"))


def test_rare_states_pay_in_full_for_one_parent_and_less_for_more():
    random = np.random.default_rng(0)
    data = read_data({name: random.choice(4, 2000, p=[0.94, 0.02, 0.02, 0.02]) for name in "abc"})
    textbook = data.scoring(SCORES["qnml"])
    plain, default = (
        np.diff(data.scores(scoring, [(0, []), (0, [1]), (0, [1, 2])]))
        for scoring in (textbook, allow_for_margins(data.rows, textbook))
    )
    assert default[0] == pytest.approx(plain[0])
    assert plain[1] + 10 < default[1] < 0


def test_wide_noise_does_not_crowd_out_a_real_link():
    table = np.random.default_rng(0).normal(size=(300, 60))
    table[:, 1] += table[:, 0]
    assert list(map(set, search(table).links)) == [{"0", "1"}]


def test_the_examples_noise_stays_apart():
    linked = {node for link in search(example.path()).links for node in link}
    assert "branch" in linked
    assert linked.isdisjoint({"coupon_code", "shoe_size"})


def test_a_column_of_many_states_can_be_a_parent():
    town = np.random.default_rng(0).integers(300, size=20_000)
    table = {"town": town.astype(str), "county": town % 7, "coast": town % 2}
    assert set(map(frozenset, search(table).arcs)) == {
        frozenset({"town", "county"}),
        frozenset({"town", "coast"}),
    }


def test_the_bootstrap_repeats_and_tells_sure_links_from_others():
    frame, _ = sample(None, "random8", 400, 5)
    with sb.threads(1):
        graph = search(frame, bootstrap=8, effort=0)
    assert search(frame[::-1], bootstrap=8, effort=0).to_dict() == graph.to_dict()
    assert graph.to_dict()["frequency"][0] == 1


@pytest.mark.parametrize("seconds", [0, 0.01, 0.2])
def test_a_time_limit_ends_an_endless_search_with_a_valid_graph(seconds):
    frame, _ = sample(None, "random60", 2000, 0)
    graph = search(frame, effort=1e9, time_limit=seconds, required=[("v0001", "v0000")])
    assert ("v0001", "v0000") in graph.arcs
    assert any("time limit" in note for note in graph.notes)


@pytest.mark.parametrize("bootstrap", [0, 3])
@pytest.mark.usefixtures("ctrl_c")
def test_ctrl_c_ends_an_endless_search_and_its_threads(bootstrap, monkeypatch):
    frame, _ = sample(None, "random20", 500, 0)
    search(frame, effort=0)
    before, first = set(threading.enumerate()), iter([_thread.interrupt_main])
    monkeypatch.setattr(annealing, "is_full", lambda cache: next(first, list)())
    with pytest.raises(KeyboardInterrupt):
        search(frame, effort=1e9, bootstrap=bootstrap)
    for _ in range(3000):  # one that is only just starting cannot be joined
        if before.issuperset(threading.enumerate()):
            break
        time.sleep(0.01)
    assert before.issuperset(threading.enumerate())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"score": "mdl"}, "Unknown score 'mdl'"),
        ({"effort": -1}, "effort"),
        ({"arc_penalty": math.nan}, "arc_penalty"),
        ({"time_limit": "soon"}, "time_limit"),
        ({"seed": -1}, "seed"),
        ({"bootstrap": 0.5}, "bootstrap"),
        ({"equivalent_sample_size": 0}, "equivalent_sample_size"),
        ({"required": [("a", "b"), ("b", "a")]}, "cycle"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        search({"a": [0, 1, 1], "b": [0, 1, 0]}, **arguments)


def test_tables_that_cannot_be_searched_are_refused():
    with pytest.raises(ValueError, match="'id'"):
        search({"id": [f"row {i}" for i in range(50)]})
    with pytest.raises(ValueError, match="'code' has 70,000 states"):
        search({"code": np.arange(350_000) % 70_000}, categorical=["code"])
