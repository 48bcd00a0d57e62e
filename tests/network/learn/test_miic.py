import json
import math
from collections import Counter
from functools import cache
from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import surebits as sb
from benchmarks.mechanisms import simulated
from surebits._kernels.network.miic import FINALISTS
from surebits._kernels.network.scores import Kind
from surebits.network import Graph, miic
from surebits.network.learn.data import read_data
from surebits.network.learn.miic import _junctions, _peel, _weigh_pairs


def simulate(parents, rows=5000, seed=0):
    """Coins, each of which leans towards the share of its parents that show heads."""
    random, table = np.random.default_rng(seed), {}
    for name, causes in parents.items():
        lean = np.mean([table[cause] for cause in causes], axis=0) if causes else 0.5
        table[name] = (random.random(rows) < 0.05 + 0.9 * lean).astype(int)
    return table


def random_table(seed, columns, rows):
    random, table = np.random.default_rng(seed), {}
    for name in random.permutation([f"c{i:02}" for i in range(columns)]).tolist():
        size, causes = random.integers(2, 4), random.permutation(list(table))[:2].tolist()
        chances = random.dirichlet([0.4] * size, [3] * len(causes))
        below = chances[tuple(table[cause] for cause in causes)].cumsum(axis=-1)[..., :-1]
        table[name] = (below < random.random((rows, 1))).sum(axis=1)
    return dict(sorted(table.items()))


@cache
def regret(r, n):
    if r == 1 or n == 0:
        return 1.0
    if r == 2:
        return sum(math.comb(n, k) * k**k * (n - k) ** (n - k) / n**n for k in range(n + 1))
    return regret(r - 1, n) + n / (r - 2) * regret(r - 2, n)


def naive_information(columns, x, y, given, correction):
    """N·I(x;y|U) − k, from the paper."""

    def counts(*some):
        chosen = [columns[i] for i in (*some, *given)]
        return Counter(zip(*chosen, strict=True)).values() if chosen else [len(columns[x])]

    def plogp(*some):
        return sum(n * math.log2(n) for n in counts(*some))

    def cost(child, *some):
        return sum(math.log2(regret(sizes[child], n)) for n in counts(*some))

    sizes = [len(set(column)) for column in columns]
    k = cost(y, x) - cost(y) + cost(x, y) - cost(x)
    if correction == Kind.BIC:
        free = (sizes[x] - 1) * (sizes[y] - 1) * math.prod(sizes[u] for u in given)
        k = free * math.log2(len(columns[x]))
    return plogp(x, y) - plogp(x) - plogp(y) + plogp() - k / 2


def naive_skeleton(information, count):
    """Each pair's contributors, trying the neighbours in order of closeness."""
    given = dict.fromkeys(combinations(range(count), 2), ())
    for size in range(count):
        linked = {frozenset(pair) for pair, u in given.items() if information(*pair, u) > 0}
        for (x, y), u in given.items():
            now, best, likely = information(x, y, u), 0, 0
            if now <= 0 or len(u) < size:
                continue
            near = [z for z in range(count) if z not in (x, y, *u)]
            near = [z for z in near if {x, z} in linked or {y, z} in linked]
            for z in sorted(near, key=lambda z: -min(information(x, z), information(y, z))):
                left = information(x, y, (*u, z))
                against = 2 ** (now - information(x, z, u)) + 2 ** (now - information(y, z, u))
                likely += -math.log2(against) > best and now > left
                if (odds := min(now - left, -math.log2(against))) > best:
                    best, given[x, y] = odds, (*u, z)
                if likely == FINALISTS or information(x, y, given[x, y]) <= 0:
                    break
    return given


@pytest.mark.parametrize("correction", [Kind.FNML, Kind.BIC])
@pytest.mark.parametrize("seed", range(8))
def test_the_kernels_agree_with_the_definition(seed, correction):
    table = random_table(seed, 8, 400)
    columns = [column.tolist() for column in table.values()]

    @cache
    def information(x, y, given=()):
        return naive_information(columns, x, y, given, correction) - 0.5

    data = read_data(table)
    scores = _weigh_pairs(data, correction, 0.5, 0.0)
    skeleton = _peel(data, scores, np.zeros((8, 8), bool))
    given = naive_skeleton(information, 8)
    for (x, y), u in given.items():
        assert skeleton.linked[x, y] == (information(x, y, u) > 0)
        if (pair := skeleton.pair_of[x, y]) >= 0:
            assert tuple(skeleton.given[pair, : skeleton.sizes[pair]]) == u
            assert skeleton.information[pair] == pytest.approx(information(x, y, u))
    for z, around, shared, _ in _junctions(scores, skeleton, skeleton.linked):
        for (i, x), (j, y) in combinations(enumerate(around), 2):
            u = tuple(other for other in given[x, y] if other != z)
            expected = information(x, y, u) - information(x, y, (*u, z))
            assert shared[i, j] == pytest.approx(0 if skeleton.linked[x, y] else expected)


CHAIN = simulate({"a": "", "b": "a", "c": "b", "lone": ""})


@pytest.mark.parametrize("correction", ["nml", "bic"])
def test_chains_stay_undirected_and_colliders_pass_their_arrows_on(correction):
    assert miic(CHAIN, correction=correction) == Graph(CHAIN, edges=[("a", "b"), ("b", "c")])
    table = simulate({"y": "", "z": "", "c": "yz", "b": "c", "a": "b"})
    arcs = [("y", "c"), ("z", "c"), ("c", "b"), ("b", "a")]
    assert miic(table, correction=correction) == Graph(table, arcs)


def test_a_hidden_common_cause_is_reported():
    table = simulate({"h": "", "u": "", "v": "", "a": "uh", "b": "vh"})
    del table["h"]
    assert miic(table) == Graph("abuv", [("u", "a"), ("v", "b")], confounded=[("a", "b")])


@pytest.mark.parametrize("kind", ["nongauss", "anm", "mlp", "cg"])
def test_misfit_is_not_taken_for_a_hidden_cause(kind):
    assert miic(simulated(None, kind, 5000, 0)[0]).confounded == ()


def test_a_hidden_common_cause_of_numbers_is_reported():
    u, v, hidden, *noise = np.random.default_rng(0).normal(size=(5, 2000))
    table = {"u": u, "v": v, "a": u + hidden + noise[0], "b": v + hidden + noise[1]}
    assert miic(table) == Graph("abuv", [("u", "a"), ("v", "b")], confounded=[("a", "b")])


def test_copies_of_a_column_leave_their_links_to_the_first():
    table = {"p": CHAIN["a"], "q": 1 - CHAIN["a"], "r": CHAIN["a"], "b": CHAIN["b"]}
    assert miic(table) == Graph(table, edges=[("p", "b"), ("p", "q"), ("p", "r")])


def test_noise_has_few_links_however_wide():
    assert len(miic(np.random.default_rng(0).integers(0, 2, (1000, 100))).links) < 15


@pytest.mark.parametrize(
    "table", [{"a": [1]}, {"a": [1], "b": [2]}, {"a": [0, 1] * 9, "b": [7] * 18}]
)
def test_nothing_is_learned_from_nothing(table):
    graph = miic(table, bootstrap=2)
    assert graph == Graph(table)
    assert json.loads(graph.to_json())["rows"] == []


@pytest.mark.parametrize("size", [100, 400, 1000])
def test_columns_of_many_values_are_not_linked_by_chance(size):
    random = np.random.default_rng(size)
    table = {name: random.integers(0, size, 1500) for name in ("noise", "shop")}
    table["region"] = table["shop"] % 10
    table["tax"] = np.where(
        random.random(1500) < 0.8, table["region"], random.integers(0, 10, 1500)
    )
    graph = miic(table, categorical=True, required=[("noise", "region")])
    assert set(map(frozenset, graph.links)) == {
        frozenset(["region", other]) for other in ("noise", "shop", "tax")
    }
    assert graph.strength["noise", "region"] < 0.05
    del table["region"], table["tax"]
    assert miic(table, categorical=True).links == ()


def test_identifiers_are_named_and_left_out():
    graph = miic({**CHAIN, "id": [f"row {i}" for i in range(5000)]}, categorical={"a"})
    assert (graph.nodes, graph.left_out) == (("a", "b", "c", "lone"), ("id",))
    assert "'id'" in str(graph)
    assert json.loads(graph.to_json())["settings"]["correction"] == "nml"


def test_strength_is_the_information_given_the_other_parents():
    table = simulate({"a": "", "b": "", "c": "ab"})
    expected = sb.mutual_information(
        table["a"], table["c"], given=[table["b"]], correction="chance"
    )
    strength = miic(table).strength
    assert strength["a", "c"] == strength["c", "a"] == pytest.approx(expected)


def test_constraints_decide_directions():
    assert miic(CHAIN, tiers=[["c"], ["a", "b"]]).arcs == (("b", "a"), ("c", "b"))
    assert miic(CHAIN, forbidden=[("b", "c")]).arcs == (("b", "a"), ("c", "b"))
    assert miic(CHAIN, forbidden=[("a", "b"), ("b", "a")]).links == (("b", "c"),)
    graph = miic(CHAIN, required=[("lone", "a")])
    assert ("lone", "a") in graph.arcs
    assert ("lone", "a") not in graph.undecided


def test_the_limit_on_parents_drops_the_weakest_link():
    table = simulate({"weak": "", "strong": "", "effect": ["strong", "strong", "weak"]})
    assert miic(table, max_parents=1) == Graph(table, edges=[("effect", "strong")])
    assert miic(table, max_parents=1, required=[("weak", "effect")]).links == (("weak", "effect"),)


@given(st.integers(0, 1000), st.randoms(), st.sampled_from([None, 1, 2]))
def test_any_constraints_hold_in_the_graph_its_class_and_its_dag(seed, random, limit):
    table = random_table(seed, 8, 2000)
    order = random.sample(list(table), 8)
    required = [(random.choice(order[:i]), order[i]) for i in random.sample(range(1, 8), 2)]
    forbidden = set(random.sample(list(permutations(table, 2)), random.randint(0, 30)))
    forbidden -= set(required)
    graph = miic(
        table,
        required=required,
        forbidden=forbidden,
        tiers=[order[:2], order[6:]],
        max_parents=limit,
    )
    forbidden |= {(late, early) for late in order[6:] for early in order[:2]}
    for form in (graph, graph.cpdag(), graph.to_dag()):
        assert set(required) <= set(form.arcs)
        assert forbidden.isdisjoint([*form.arcs, *form.edges, *(edge[::-1] for edge in form.edges)])
    assert all(len(graph.to_dag().parents(node)) <= (limit or 8) for node in table)


def test_bootstrap_tells_sure_links_and_directions_from_doubtful_ones():
    table = simulate({"a": "", "b": "", "c": "ab", "x": "", "y": "x"}, rows=2000)
    graph = miic(table, bootstrap=20)
    assert graph.frequency["a", "c"] == graph.frequency["y", "x"] == 1
    assert graph.direction_frequency["a", "c"] > 0.9 > 0.3 > graph.direction_frequency["x", "y"]
    faint = miic({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]}, counts=[58, 42, 42, 58], bootstrap=50)
    assert 0.3 < faint.frequency["a", "b"] < 0.8


def test_order_threads_and_folding_change_nothing():
    table = random_table(0, 25, 3000)
    expected = miic(table, bootstrap=4).to_dict()
    order = np.random.default_rng(0).permutation(3000)
    with sb.threads(1):
        shuffled = {name: table[name][order] for name in reversed(table)}
        assert miic(shuffled, bootstrap=4).to_dict() == expected
    distinct, counts = np.unique(list(table.values()), axis=1, return_counts=True)
    assert (
        miic(dict(zip(table, distinct, strict=True)), counts=counts, bootstrap=4).to_dict()
        == expected
    )
    assert miic(table, weights=np.full(3000, 40.0)) == miic(table)


@pytest.mark.parametrize(
    "arguments", [{"correction": "chance"}, {"bootstrap": -1}, {"seed": 0.5}, {"arc_penalty": -1}]
)
def test_bad_settings_are_refused(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        miic(CHAIN, **arguments)
