"""Numbers in networks: the score against its definition, and what the learners find by it."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import surebits as sb
from benchmarks.mechanisms import simulated
from surebits._kernels.network.families import local_score, new_counters, score_additions
from surebits._kernels.network.scores import Kind
from surebits.network import miic, search
from surebits.network.learn.data import read_data
from surebits.network.learn.scores import allow_for_margins
from surebits.network.learn.search import complete

both_learners = pytest.mark.parametrize("learn", [search, miic])
COLLIDER = (("sun", "crop"), ("water", "crop"))


def field(rows, seed=0):
    sun, water, noise = np.random.default_rng(seed).normal(size=(3, rows))
    return {"sun": sun, "water": water, "crop": sun + water + noise}


def mixed(rows=600):
    """Curves, categories, and a number whose being blank is a state."""
    frame, _ = simulated(None, "logit", rows, 1, nodes=7)
    number = frame.select_dtypes(float).iloc[:, 0]
    return frame.assign(square=number**2 + np.sin(np.arange(rows)), high=number.where(number > 0.3))


def pairs(graph):
    return {"-".join(sorted(link)) for link in graph.links}


def test_the_kernels_agree_with_the_determinants():
    data = complete(read_data(mixed(), terms=True), 0)
    scoring, nodes = data.scoring(Kind.QNML, relative_penalty=0.1), len(data.names)
    counted = read_data(mixed(), terms=True, bins=2).scoring(Kind.QNML)
    counted = scoring._replace(gram=counted.gram, charges=counted.charges)
    products, bounds = scoring.gram
    assert {0, 1, 3} <= {*(bounds[:, 2] - bounds[:, 1])}

    def worth(columns):
        categories, every = (
            [t for c in columns for t in range(*bounds[c, [0, end]])] for end in (1, 2)
        )
        small, large = (np.linalg.det(products[np.ix_(t, t)]) for t in (categories, every))
        return 300 * np.log2(small / large)

    def expected(child, parents):
        numbers = worth([child, *parents]) - worth(parents) - scoring.charges[child, parents].sum()
        return pytest.approx(numbers + data.scores(counted, [(child, parents)])[0], abs=1e-6)

    counters, added = new_counters(data.rows, scoring), np.empty(nodes)
    for seed in range(25):
        child, *parents = np.random.default_rng(seed).permutation(nodes)[: 1 + seed % 5]
        family = data.rows, scoring, counters, child, np.array(parents, np.int64)
        assert local_score(*family) == expected(child, parents)
        assert score_additions(*family, added) == expected(child, parents)
        for other in {*range(nodes)} - {child, *parents}:
            assert added[other] == expected(child, [*parents, other])


def test_equivalent_graphs_score_alike():
    data = complete(read_data(mixed(), terms=True), 0)
    scoring = allow_for_margins(data.rows, data.scoring(Kind.QNML, 1, 2, relative_penalty=0.1))
    for a, b, c in combinations(range(len(data.names)), 3):
        one, other = (data.scores(scoring, [(x, [c]), (y, [c, x])]) for x, y in ((a, b), (b, a)))
        assert one.sum() == pytest.approx(other.sum())


@both_learners
@pytest.mark.parametrize("rows", [500, 20_000])
@pytest.mark.parametrize("seed", range(3))
def test_two_measurements_that_add_up_are_a_collider(learn, rows, seed):
    graph = learn(field(rows, seed))
    assert (graph.arcs, graph.undecided) == (COLLIDER, ())
    assert graph.strength["sun", "crop"] == pytest.approx(0.5, abs=3 / rows**0.5)


@both_learners
def test_curves_and_categories_are_linked_to_numbers(learn):
    dose, *noise = np.random.default_rng(0).normal(size=(4, 3000))
    ward = np.digitize(dose + noise[0], [-1, 1])
    table = {"dose": dose, "harm": abs(dose) + noise[1], "ward": np.array(list("abc"))[ward]}
    table["stay"] = (ward == 1) + noise[2]
    assert pairs(learn(table)) == {"dose-harm", "dose-ward", "stay-ward"}


@both_learners
def test_a_link_that_shows_only_in_the_spread_is_found(learn):
    size, other, noise = np.random.default_rng(0).normal(size=(3, 2000))
    assert pairs(learn({"size": size, "other": other, "error": size * noise})) == {"error-size"}


@pytest.mark.parametrize("kind", ["skewed", "anm", "logit"])
def test_the_search_recovers_a_network(kind):
    frame, truth = simulated(None, kind, 2000, 0, nodes=15)
    assert search(frame).distance(truth) <= len(truth.arcs) // 3


@pytest.mark.parametrize("options", [{"bins": 3}, {"score": "bic"}])
def test_bins_or_a_named_score_mean_tables_of_bins(options):
    table = field(2000)
    binned = {
        name: sb.fit_bins(x, bins=options.get("bins", "auto")).transform(x)
        for name, x in table.items()
    }
    assert search(table, **options) == search(binned, categorical=True, **options)


@both_learners
@pytest.mark.parametrize(("rows", "columns"), [(15, 30), (30, 60), (400, 8), (400, 60)])
def test_noise_is_seldom_linked_however_short_or_wide(learn, rows, columns):
    tables = np.random.default_rng(rows).normal(size=(5, rows, columns))
    assert sum(len(learn(table).links) for table in tables) <= 1


@both_learners
def test_the_relative_penalty_prunes_a_minor_link_beside_strong_ones(learn):
    a, b, *noise = np.random.default_rng(0).normal(size=(4, 20_000))
    table = {"a": a, "b": b, "c": a + 0.1 * b + 0.5 * noise[0], "d": b + 0.5 * noise[1]}
    assert pairs(learn(table)) == {"a-c", "b-d"}
    assert pairs(learn(table, relative_penalty=0)) == {"a-c", "b-c", "b-d"}


@both_learners
def test_only_ranks_matter_and_not_order_threads_or_counts(learn):
    frame = mixed(300)
    counts = np.random.default_rng(0).integers(1, 3, 300)
    expected = learn(frame.loc[frame.index.repeat(counts)], bootstrap=3)
    changed = frame.assign(square=np.exp(frame["square"])).iloc[::-1, ::-1]
    with sb.threads(1):
        found = learn(changed, counts=counts[::-1], bootstrap=3)
    assert (found, found.frequency) == (expected, expected.frequency)
    assert found.strength == pytest.approx(expected.strength)


@both_learners
def test_weights_undo_a_link_that_sampling_made(learn):
    table = pd.DataFrame(field(12_000))
    chance = np.where(table["sun"] * table["water"] > 0, 0.6, 0.15)
    kept = np.random.default_rng(1).random(12_000) < chance
    assert "sun-water" in pairs(learn(table[kept].drop(columns="crop")))
    assert learn(table[kept], weights=1 / chance[kept]).arcs == COLLIDER


@both_learners
def test_constraints_hold_among_numbers(learn):
    table = field(1000) | {"lone": np.random.default_rng(1).normal(size=1000)}
    graph = learn(table, required=[("lone", "sun")], tiers=[["crop"], ["water"]], max_parents=1)
    assert {("lone", "sun"), ("crop", "water")} <= {*graph.arcs}
    assert max(len(graph.to_dag().parents(node)) for node in table) == 1


@both_learners
def test_exact_copies_are_named_and_linked_once_each(learn):
    table = field(1000)
    table |= {"sun_lux": np.exp(table["sun"]), "sun_shade": -table["sun"]}
    table |= {"bed": np.arange(1000) % 3, "plot": np.array(list("zxy"))[np.arange(1000) % 3]}
    graph = learn(table)
    copied = [note.split(": ")[1] for note in graph.notes if "copies" in note]
    assert copied == ["'bed', 'plot'.", "'sun', 'sun_lux', 'sun_shade'."]
    assert len(graph.links) == 5
