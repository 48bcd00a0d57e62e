"""Bins fitted to labels, beside a search of every set of cuts."""

import math
from functools import cache
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import surebits as sb
from tests import naive_measures as naive

regret = cache(naive.regret_by_sum)


def code_length(values, labels, edges):
    places, classes = np.searchsorted(edges, values, "right"), len(set(labels))
    bits = len(edges) * (1 + math.log2(max(len(set(values)) - 1, 1)))
    for inside in (labels[places == place] for place in set(places)):
        bits += len(inside) * naive.entropy(inside) + regret(classes, len(inside))
    return bits


@given(
    cells=st.lists(st.tuples(st.integers(0, 7), st.integers(0, 2), st.integers(1, 12)), min_size=1),
    most=st.sampled_from([1, 2, 3, "auto"]),
)
def test_no_other_cuts_are_shorter(cells, most):
    values, labels, counts = np.array(cells).T
    edges = sb.fit_bins(values, labels=labels, counts=counts, bins=most).edges
    values, labels, places = values.repeat(counts), labels.repeat(counts), sorted(set(values))[1:]
    sizes = range(8 if most == "auto" else most)
    every = [cuts for size in sizes for cuts in combinations(places, size)]
    assert tuple(edges) in every
    shortest = min(code_length(values, labels, cuts) for cuts in every)
    assert code_length(values, labels, edges) == pytest.approx(shortest, abs=1e-8)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("rows", [30, 3000])
def test_noise_gets_one_bin(rows, weighted):
    rng, cut = np.random.default_rng(0), 0
    for _ in range(50):
        weights = 1000 * rng.lognormal(size=rows) if weighted else None
        labels = rng.integers(0, 3, rows)
        cut += len(sb.fit_bins(rng.random(rows), labels=labels, weights=weights).edges) > 0
    assert cut <= 2


@pytest.mark.parametrize("classes", [200, 500, 3000])
def test_noise_gets_one_bin_with_few_rows_to_a_class(classes):
    rng = np.random.default_rng(0)
    labels = rng.integers(0, classes, 1000).astype(str)
    assert sum(len(sb.fit_bins(rng.random(1000), labels=labels).edges) for _ in range(5)) == 0


def test_cuts_are_exact_among_many_values():
    rng = np.random.default_rng(0)
    values = rng.random(200_000)
    assert sb.fit_bins(values, labels=values > 0.3).edges.tolist() == [values[values > 0.3].min()]
    chance = np.select([values < 0.3, values < 0.5, values < 0.5005], [0.2, 0.6, 0.0], 0.6)
    labels = rng.random(200_000) < chance
    edges = sb.fit_bins(values, labels=labels).edges
    assert edges == pytest.approx([0.3, 0.5, 0.5005], abs=2e-4)
    assert np.array_equal(sb.fit_bins(values[::-1], labels=labels[::-1]).edges, edges)


def test_more_bins_than_the_label_blind_limit():
    values = np.arange(5000)
    assert sb.fit_bins(values, labels=values // 50, categorical=True).edges.tolist() == list(
        range(50, 5000, 50)
    )


def test_labels_may_be_a_table_of_classes():
    values = np.arange(600)
    labels = {"late": values >= 200, "third": values // 400 + 0.5}
    assert sb.fit_bins(values, labels=labels, categorical=True).edges.tolist() == [200, 400]
    with pytest.raises(ValueError, match="a label for each value"):
        sb.fit_bins(values, labels="late")


def test_gaps_dates_and_quantities():
    days = np.arange("2024-01-01", "2024-03-01", dtype="M8[D]")
    labels = ["old"] * 31 + [None] + ["new"] * 28
    assert sb.fit_bins(days, labels=labels).edges == np.datetime64("2024-02-02")
    fitted = sb.fit_bins([*range(40), None], labels=[0] * 10 + [1] * 31)
    assert fitted.transform([9, 10, None]).tolist() == [0, 1, 2]
    assert not len(sb.fit_bins([1, 2, None], labels=[None, None, "a"]).edges)
    steps = np.random.default_rng(0).random(2000) + 5 * (np.arange(2000) >= 1000)
    assert sb.fit_bins(np.arange(2000), labels=steps, bins=2).edges == pytest.approx(1000, abs=5)


@pytest.mark.parametrize(
    ("values", "labels", "message"),
    [
        (["a", "b"], [0, 1], "Only numbers and dates"),
        ([np.nan, np.nan], [0, 1], "Only numbers and dates"),
        ([1, 2, 3], [0, 1], "Unequal lengths"),
        ([1, 2], [None, None], "no rows with a value"),
    ],
)
def test_bad_input(values, labels, message):
    with pytest.raises(ValueError, match=message):
        sb.fit_bins(values, labels=labels)


@pytest.mark.parametrize("start", [np.int64(-(2**62)), np.int64(2**53 - 50), np.uint64(2**63)])
def test_numbers_too_long_for_floats_fall_on_the_right_side_of_each_edge(start):
    values = start + np.arange(0, 40_000, 7).astype(start.dtype)
    bins = sb.fit_bins(values, bins=9)
    near = np.concatenate([bins.edges - 1, bins.edges, bins.edges + 1])
    assert len(bins.edges) == 8
    assert np.array_equal(bins.transform(near), bins.edges.searchsorted(near, "right"))
