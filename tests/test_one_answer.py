"""One pair of columns has one score and one p-value, whichever job is asked."""

import numpy as np
import pandas as pd
import pytest

import surebits as sb
from surebits.sklearn import Binner, information_scores

ROWS = 4000


def columns(seed=0):
    """One of each kind, all of which partly follow a hidden store and a hidden size."""
    rng = np.random.default_rng(seed)
    store, size = rng.integers(300, size=ROWS), rng.normal(size=ROWS)
    signal = size + rng.normal(size=300)[store]
    noisy = lambda: signal + rng.normal(size=ROWS)  # noqa: E731
    days = 7 * rng.integers(200, size=ROWS) + np.where(noisy() > 0, 5, rng.integers(7, size=ROWS))
    return {
        "store": 1000 + rng.permutation(5000)[store],
        "price": (200_000 + 30_000 * noisy()).round().astype(int),
        "age": (45 + 8 * noisy()).round(),
        "rating": noisy().round().clip(-2, 2),
        "gappy": np.where(noisy() > 2, np.nan, noisy()),
        "flag": noisy() > 0,
        "town": np.char.add("t", (store // 5).astype(str)),
        "coupon": np.where(
            noisy() > 1, np.arange(ROWS).astype(str), rng.integers(500, size=ROWS).astype(str)
        ),
        "day": np.datetime64("2020-01-06") + days,
        "noise": rng.normal(size=ROWS),
    }


@pytest.mark.parametrize("amounts", [None, "counts", "weights"])
@pytest.mark.parametrize("correction", ["chance", "nml"])
def test_every_kind_of_pair(amounts, correction):
    data = columns()
    extra = {amounts: np.random.default_rng(1).integers(0, 3, ROWS)} if amounts else {}
    matrix = sb.dependence_matrix(data, correction=correction, **extra)
    for target, y in data.items():
        if target == "gappy":  # a ranking drops the rows that have no target
            continue
        for row in sb.rank_columns(data, target, correction=correction, **extra):
            pair, x = matrix[row.name, target], data[row.name]
            score = sb.mutual_information(x, y, correction=correction, **extra)
            assert [row.score, score] == pytest.approx([pair.score] * 2, abs=1e-9), pair
            p_values = [row.p_value, sb.independence_test(x, y, **extra).p_value]
            assert p_values == pytest.approx([pair.p_value] * 2, rel=1e-5), pair


def test_small_sparse_tables_have_one_p_value():
    rng = np.random.default_rng(2)
    for rows in rng.integers(12, 60, 100):
        x, y = rng.choice(list("abc"), rows, p=[0.7, 0.2, 0.1]), rng.choice(list("uv"), rows)
        found = sb.dependence_matrix({"x": x, "y": y})[0], sb.rank_columns({"x": x}, y)[0]
        assert [row.p_value for row in found] == pytest.approx(
            [sb.independence_test(y, x).p_value] * 2
        )


@pytest.mark.parametrize("name", ["price", "age", "rating"])
def test_adding_a_half_changes_nothing(name):
    data = columns()
    del data["store"]
    moved = data | {name: data[name] + 0.5}
    for target in (name, "flag", "gappy"):
        assert sb.rank_columns(data, target).rows == sb.rank_columns(moved, target).rows
    assert sb.select_columns(data, "flag").rows == sb.select_columns(moved, "flag").rows
    assert sb.network.search(data).to_dict() == sb.network.search(moved).to_dict()


def test_store_codes_are_codes_and_prices_are_quantities_in_every_job():
    rng = np.random.default_rng(3)
    store, price = 7 * rng.integers(100, size=ROWS), rng.integers(10_000, 90_000, ROWS)
    data = {
        "store": store,
        "price": price,
        "city": rng.integers(2, size=700)[store],
        "dear": price > 50_000,
    }
    ranking = sb.rank_columns(data, "city")
    assert (ranking["store"].reading, ranking["store"].verdict) == (
        "categories",
        "gives the target away",
    )
    assert sb.select_columns(data, "city")[0].states == 100
    graph = sb.network.search(data)
    assert {frozenset(arc) for arc in graph.arcs} == {
        frozenset(("store", "city")),
        frozenset(("price", "dear")),
    }
    for learned in (graph, sb.network.Graph(graph.nodes, graph.arcs)):
        states = sb.network.fit(learned, data).states
        assert (len(states["store"]), len(states["price"])) == (100, 16)
    frame = pd.DataFrame(data)[["store", "price"]]
    assert Binner(supervised=True).fit(frame, data["city"]).coders_[0].states == 101

    told = {"numeric": "Store"}
    assert sb.rank_columns(data, "city", **told)["store"].score < 0.5
    assert sb.dependence_matrix(data, **told)["store", "city"].score < 0.5
    assert sb.mutual_information(store, data["city"], correction="chance", numeric="X") < 0.5
    assert information_scores(frame, data["city"], **told)[0][0] < 0.5
    assert len(sb.network.fit(sb.network.miic(data, **told), data).states["store"]) == 16


@pytest.mark.parametrize("categorical", [True, np.True_, "ROW", ["Row", "y"]])
def test_categorical_means_one_thing(categorical):
    data = {"row": np.arange(200) % 190 * 3, "y": np.arange(200) % 2}
    assert sb.rank_columns(data, "y", categorical=categorical)["row"].states == 190
    for learn in (sb.network.search, sb.network.miic):
        graph = learn(data, categorical=categorical)
        assert len(sb.network.fit(graph, data).states["row"]) == 190


def test_a_column_is_not_both_and_text_is_no_quantity():
    data = {"a": [1, 2, 3] * 9, "b": list("xyz") * 9, "y": [0, 1, 1] * 9}
    with pytest.raises(ValueError, match="'a' cannot be both"):
        sb.rank_columns(data, "y", categorical="a", numeric="A")
    with pytest.raises(ValueError, match="'b' holds text"):
        sb.rank_columns(data, "y", numeric="b")
    assert len(sb.rank_columns(data, "y", numeric=True, categorical="a")) == 2


def test_a_pandas_category_can_be_named_a_quantity():
    x = pd.Series(np.arange(400) % 100, dtype="category")
    y = np.arange(400) % 100 > 40
    assert (
        sb.rank_columns({"x": x}, y, numeric="x").rows
        == sb.rank_columns({"x": x.astype(int)}, y, numeric="x").rows
    )
