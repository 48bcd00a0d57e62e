import math
from itertools import combinations, product

import numpy as np
import pandas as pd
import pyagrum
import pyarrow as pa
import pytest

import surebits as sb
from surebits.network import Graph, Network, fit, read
from surebits.network.inference import Solver
from surebits.network.tables import Node


def random_nodes(seed, count=7, zeros=0.0, least=1):
    random, nodes = np.random.default_rng(seed), {}
    for name in (f"v{i}" for i in random.permutation(count)):
        parents = tuple(random.permutation(list(nodes))[: random.integers(4)].tolist())
        size = int(random.integers(least, 4))
        table = random.dirichlet(np.ones(size), [len(nodes[p].states) for p in parents])
        table[(random.random(table.shape) < zeros) & (table < table.max(-1, keepdims=True))] = 0
        nodes[name] = Node(tuple("abc"[:size]), parents, table / table.sum(-1, keepdims=True))
    return nodes


def worlds(nodes, row, do=()):
    """Each full assignment that agrees with a row, as its cell in each table, and its chance."""
    choices = [
        range(len(node.states)) if row.get(name) is None else [node.states.index(row[name])]
        for name, node in nodes.items()
    ]
    for states in product(*choices):
        at = dict(zip(nodes, states, strict=True))
        cells = {name: tuple(at[m] for m in (*node.parents, name)) for name, node in nodes.items()}
        yield cells, math.prod(nodes[n].table[cell] for n, cell in cells.items() if n not in do)


def naive_posterior(nodes, row, target, do=()):
    sums = np.zeros(len(nodes[target].states))
    for cells, chance in worlds(nodes, row, do):
        sums[cells[target][-1]] += chance
    return sums / sums.sum()


def with_gaps(network, count, share, seed=0):
    random = np.random.default_rng(seed)
    rows = network.sample(count, seed=seed).to_pylist()
    return [{n: None if random.random() < share else v for n, v in row.items()} for row in rows]


@pytest.mark.parametrize("seed", range(12))
def test_every_answer_agrees_with_enumeration(seed):
    nodes = random_nodes(seed, zeros=0.3 * (seed % 2))
    network = Network(nodes)
    rows = with_gaps(network, 12, 0.6)
    table = pa.Table.from_pylist(rows)
    chances = [sum(chance for _, chance in worlds(nodes, row)) for row in rows]
    assert network.log_likelihood(table, per_row=True) == pytest.approx(np.log2(chances), abs=1e-12)
    imputed = network.impute(table)
    for name, node in nodes.items():
        expected = np.array([naive_posterior(nodes, row | {name: None}, name) for row in rows])
        assert network.predict_proba(table, name) == pytest.approx(expected, abs=1e-12)
        likeliest = [node.states[at] for at in expected.argmax(axis=1)]
        assert network.predict(table, name).tolist() == likeliest
        assert imputed[name].to_pylist() == [
            row[name] or best for row, best in zip(rows, likeliest, strict=True)
        ]
        known = {n: v for n, v in rows[0].items() if v is not None}
        do = dict(list(known.items())[:2])
        found = network.query(name, {n: v for n, v in rows[0].items() if n not in do}, do)
        assert list(found) == list(node.states)
        assert list(found.values()) == pytest.approx(naive_posterior(nodes, known, name, do))


@pytest.mark.parametrize("seed", range(6))
def test_expected_counts_agree_with_enumeration(seed):
    nodes = random_nodes(seed, zeros=0.2, least=2)
    leaves = set(nodes).difference(*(node.parents for node in nodes.values()))
    network, solver = Network(nodes), Solver(nodes)
    pairs = zip(with_gaps(network, 9, 0.6), with_gaps(network, 9, 0), strict=True)
    rows = [row | {leaf: full[leaf] for leaf in leaves} for row, full in pairs]
    expected = {name: np.zeros(node.table.shape) for name, node in nodes.items()}
    for mass, row in enumerate(rows):
        total = sum(chance for _, chance in worlds(nodes, row))
        for cells, chance in worlds(nodes, row):
            for name, cell in cells.items():
                expected[name][cell] += mass * chance / total
    codes = {n: np.array([(*nodes[n].states, None).index(row[n]) for row in rows]) for n in nodes}
    counts, _ = solver.expected_counts(solver.rows(codes), np.arange(9.0), nodes, 4096)
    for name in nodes:
        assert solver.part(counts, name).ravel() == pytest.approx(expected[name].ravel())


def test_a_large_network_agrees_with_pyagrum_on_any_number_of_threads(tmp_path):
    network = Network(random_nodes(1, 60, least=2))
    network.write(path := str(tmp_path / "net.bif"))
    model, rows = pyagrum.loadBN(path), with_gaps(network, 5000, 0.6)
    table, target = pa.Table.from_pylist(rows), network.arcs[0][0]
    with sb.threads(3):
        found = network.predict_proba(table, target)
    with sb.threads(1):
        assert (network.predict_proba(table.select(network.nodes[::-1]), target) == found).all()
    for row, ours in zip(rows[::500], found[::500], strict=True):
        evidence = {n: v for n, v in row.items() if v is not None and n != target}
        theirs = pyagrum.getPosterior(model, target=target, evs=evidence).toarray()
        assert ours == pytest.approx(theirs, abs=1e-6)


def test_thousands_of_unlikely_values_do_not_underflow():
    clue = Node((0, 1), ("cause",), np.array([[0.01, 0.99], [0.01001, 0.98999]]))
    clues = {f"clue{i}": clue for i in range(1000)}
    network = Network({"cause": Node((0, 1), (), np.full(2, 0.5)), **clues})
    row, odds = dict.fromkeys(clues, np.zeros(1)), 1.001**1000
    assert network.predict_proba(row, "cause")[0, 1] == pytest.approx(odds / (1 + odds))
    bits = 1000 * math.log2(0.01) + math.log2((1 + odds) / 2)
    assert network.log_likelihood(row | {"cause": [None]}) == pytest.approx(bits)


def every_pair(causes):
    """Causes with a sign for each two, of whether they agree."""
    nodes = {f"c{i}": Node((0, 1), (), np.full(2, 0.5)) for i in range(causes)}
    table = np.array([[[0.4, 0.6], [0.5, 0.5]], [[0.5, 0.5], [0.4, 0.6]]])
    signs = {a + b: Node((0, 1), (a, b), table) for a, b in combinations(nodes, 2)}
    return Network(nodes | signs), {name: [1, 1] for name in signs}


def test_only_the_gaps_decide_whether_a_network_is_too_dense():
    network, signs = every_pair(40)
    with pytest.raises(ValueError, match=r"too dense.*around 'c\d+'.*max_parents"):
        network.predict(signs, "c0")
    known = {f"c{i}": [1, 0] for i in range(17, 40)}
    odds = [
        sum(
            math.comb(16, k) * 1.2 ** (math.comb(k + own + 23, 2) + math.comb(17 - k - own, 2))
            for k in range(17)
        )
        for own in (0, 1)
    ]
    found = network.predict_proba(signs | known, "c0")
    assert found[0, 0] == found[1, 1] == pytest.approx(odds[0] / sum(odds))


@pytest.fixture
def lawn():
    rows = {"rain": [0, 0, 1, 1], "wet": ["no", "yes", "yes", "yes"], "wind": [0, 1, 0, 1]}
    rows["mud"] = rows["wet"]
    return fit(Graph(rows, [("rain", "wet"), ("wet", "mud")]), rows, smoothing=0)


def test_impossible_evidence_is_named_even_where_it_has_no_bearing(lawn):
    rows = {"rain": [0, 1], "mud": ["no", "no"], "wind": [1, 1], "wet": [None, None]}
    cause = "is impossible: the network gives 'rain' = 1 with 'mud' = 'no' a probability of 0"
    for ask in (lambda: lawn.predict(rows, "wind"), lambda: lawn.predict(rows, "wet")):
        with pytest.raises(ValueError, match=f"Row 2 {cause}"):
            ask()
    with pytest.raises(ValueError, match=f"Row 2 {cause}"):
        lawn.impute(rows)
    with pytest.raises(ValueError, match=f"The evidence {cause}"):
        lawn.query("rain", {"rain": 1, "mud": "no", "wind": 0})
    assert lawn.log_likelihood(rows, per_row=True).tolist() == [-3, -math.inf]
    assert lawn.query("mud", {"rain": 1}, do={"wet": "no"}) == {"no": 1, "yes": 0}


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda n: n.predict({"wet": ["no", "damp"]}, "rain"), "'wet' holds 'damp'.*'no', 'yes'"),
        (lambda n: n.query("wet", {"rain": 2}), "'rain' holds 2"),
        (lambda n: n.query("wet", {"rian": 1}), "did you mean 'rain'"),
        (lambda n: n.query("wet", {"rain": [0, 1]}), "one value for 'rain'"),
        (lambda n: n.query("wet", ["rain"]), "maps nodes to values"),
        (lambda n: n.query("wet", {"rain": 1}, {"rain": 1}), "both evidence and do"),
        (lambda n: n.query("wet", do={"rain": None}), "needs a value"),
        (lambda n: n.predict({"rain": [1], "snow": [1]}, "rain"), "none of the columns"),
        (lambda n: n.predict({"rain": [1]}, "snow"), "No node 'snow'"),
        (lambda n: n.log_likelihood({"rain": [1]}, per_row=True, counts=[2]), "only the sum"),
    ],
)
def test_bad_questions_are_refused(lawn, ask, message):
    with pytest.raises(ValueError, match=message):
        ask(lawn)


def test_a_number_among_words_is_known_on_its_own():
    network = fit(Graph("x"), {"x": [1, "many"]})
    assert network.log_likelihood({"x": [1]}) == -1


def test_no_rows_get_no_answers(lawn):
    none = pd.DataFrame({"wet": ["no"], "RAIN": [0]})[:0]
    assert lawn.predict_proba(none, "mud").shape == (0, 2)
    assert lawn.impute(none).shape == (0, 2)


@pytest.mark.parametrize("unit", ["f8", "M8[D]", "m8[ms]"])
def test_numbers_and_times_go_in_and_come_out_also_after_saving(unit, tmp_path):
    x = np.r_[0:50, 1000:1100:2].astype(unit)
    network = fit(
        Graph("xy", [("x", "y")]), {"x": x, "y": np.arange(100) >= 50}, bins=2, smoothing=0
    )
    network.write(tmp_path / "net.bif")
    step = x[1] - x[0]
    for model in (network, read(tmp_path / "net.bif")):
        found = model.predict({"y": [False, True, None]}, "x")
        assert (found - x[0]) / step == pytest.approx([24.5, 1049, 536.75])
        assert model.query("y", {"x": x[-1] + step}) == {False: 0, True: 1}
        gappy = pa.table(
            {"x": pa.array(x[[3, 3]], mask=np.array([False, True])), "y": [None, True]}
        )
        assert model.impute(gappy).to_pydict() == {
            "x": pa.array(np.array([3, 1049]).astype(unit)).to_pylist(),
            "y": [False, True],
        }


def test_bins_without_means_stand_for_their_middles():
    bins = Node(("low", "mid", "high", None), ("y",), np.eye(4), np.array([1.0, 3.0]))
    network = Network({"x": bins, "y": Node((0, 1, 2, 3), (), np.full(4, 0.25))})
    np.testing.assert_array_equal(network.predict({"y": [0, 1, 2, 3]}, "x"), [0, 2, 4, np.nan])
    assert network.predict({"x": [np.nan, 1.5]}, "y").tolist() == [3, 1]
    assert network.impute({"x": [np.nan], "y": [None]}).to_pylist() == [{"x": None, "y": 3}]


def test_imputing_keeps_other_columns_and_known_values(lawn, tmp_path):
    frame = pd.DataFrame({"id": ["a", None], "Rain": [np.nan, 1], "wet": ["no", None]})
    frame.to_csv(tmp_path / "rows.csv", index=False)
    expected = {"id": ["a", None], "Rain": [0, 1], "wet": ["no", "yes"]}
    for source in (frame, frame.astype("category"), tmp_path / "rows.csv"):
        assert lawn.impute(source).to_pydict() == expected


@pytest.mark.parametrize(
    "kind", [pa.time32("s"), pa.date32(), pa.timestamp("s", "Europe/Paris"), pa.duration("ms")]
)
@pytest.mark.parametrize("distinct", [3, 99])
def test_imputed_times_keep_their_type(kind, distinct):
    ticks = np.arange(300) % distinct * 2000
    ticks = np.append(ticks // 10, [0] * 3) if kind.bit_width == 32 else np.append(ticks, [0] * 3)
    gaps = np.arange(303) == 302
    table = pa.table({"x": pa.array(ticks, f"int{kind.bit_width}", mask=gaps).view(kind)})
    found = fit(Graph("x"), table).impute(table)["x"]
    assert found[:302] == table["x"][:302] and not found.null_count


def test_a_markov_blanket_leaves_the_others_nothing_to_tell():
    network = Network(random_nodes(3, 25, least=2))
    rows = network.sample(50)
    for node in network.nodes:
        if blanket := network.graph.markov_blanket(node):
            whole = network.predict_proba(rows, node)
            assert network.predict_proba(rows.select(blanket), node) == pytest.approx(whole)
            assert network.predict_proba(rows.drop(blanket[0]), node) != pytest.approx(whole)
    hidden = Graph("abcdef", [("a", "b"), ("d", "c"), ("c", "e")], [("f", "a")], [("b", "c")])
    assert hidden.markov_blanket("a") == tuple("bcdf")
