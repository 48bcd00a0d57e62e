import math

import duckdb
import numba
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import surebits as sb
from benchmarks.recipes import zipf
from surebits._kernels.stats.chance import chance_cumulants, fold_sizes
from surebits._kernels.stats.information import assess_table
from surebits.counting.codes import Codes
from surebits.counting.strata import count_within
from surebits.stats.information import CORRECTIONS, assess, best_first, check_correction
from surebits.table.weights import row_weights_of
from tests import naive_measures as naive

triples = st.lists(st.tuples(st.integers(0, 5), st.integers(-1, 2), st.integers(3, 5)), min_size=1)

WEIGHTS = {
    "log-normal": lambda rng, y: rng.lognormal(size=len(y)),
    "balancing": lambda rng, y: 1 / np.bincount(y)[y],
    "both": lambda rng, y: rng.lognormal(size=len(y)) / np.bincount(y)[y],
}


def close(value):
    return pytest.approx(value, abs=1e-12)


@given(triples, st.sampled_from(CORRECTIONS), st.booleans())
def test_information_by_its_definition(rows, correction, conditional):
    x, y, z = map(list, zip(*rows, strict=True))
    fixed, z = ([z], z) if conditional else (None, [0] * len(z))
    wanted = naive.information(x, y, z) - naive.penalty(x, y, z, correction)
    options = {"given": fixed, "correction": correction, "categorical": conditional}
    assert sb.mutual_information(x, y, **options) == close(wanted)
    assert sb.entropy(x, given=fixed) == close(naive.entropy(x, z) - naive.entropy(z))


@pytest.mark.parametrize(("rows", "states", "classes"), [(3000, 700, 4), (400, 3, 2), (900, 2, 30)])
def test_larger_tables_by_the_definition(rows, states, classes):
    rng = np.random.default_rng(rows)
    x, y, z = zipf(rng, states, rows), zipf(rng, classes, rows), [0] * rows
    x[: rows // 2 if states == 2 else 0] = 0
    wanted = naive.information(x, y) - naive.penalty(x, y, z, "chance")
    assert sb.mutual_information(x, y, correction="chance", bins=None) == close(wanted)


@numba.njit
def cumulants(xs, ys):
    x_room, y_room = np.empty((2, 2 * len(xs) + 2 * len(ys)))
    return chance_cumulants(fold_sizes(xs, None, x_room), fold_sizes(ys, None, y_room), 8.0, True)


@pytest.mark.parametrize(
    ("x", "y"), [("aaabbbcc", "uuuvvvww"), ("aaaaabcd", "uuuuuuvv"), ("aabbccdd", "uuuuvvvw")]
)
def test_cumulants_against_every_shuffle(x, y):
    nats = np.array(naive.shuffled_information(x, y)) * len(x) * math.log(2)
    sizes = (np.unique(list(c), return_counts=True)[1].astype(float) for c in (x, y))
    mean, variance, _ = cumulants(*sizes)
    assert mean == close(nats.mean())
    assert nats.var() - 1e-12 <= variance <= 1.5 * nats.var()


@given(triples, st.sampled_from(CORRECTIONS))
def test_counts_are_repeated_rows_and_equal_weights_are_none(rows, correction):
    x, y, z = np.array(rows).T
    counts = (np.arange(len(x)) + 1) % 4
    repeated = [np.repeat(column, counts) for column in (x, y, z)]
    wanted = sb.mutual_information(*repeated[:2], given=repeated[2:], correction=correction)
    for weights in (None, np.full(len(x), 0.3)):
        options = {"given": [z], "correction": correction, "counts": counts, "weights": weights}
        assert sb.mutual_information(x, y, **options) == close(wanted)


@given(triples, st.sampled_from(CORRECTIONS))
def test_weighted_scores_ignore_scale_order_and_side(rows, correction):
    x, y, z = np.array(rows).T
    weights = np.random.default_rng(len(x)).lognormal(size=len(x))
    found = sb.mutual_information(x, y, given=[z], correction=correction, weights=weights)
    options = {"given": [-z[::-1]], "correction": correction, "weights": weights[::-1] * 1e30}
    assert sb.mutual_information(-y[::-1], x[::-1], **options) == close(found)
    if correction == "none":
        assert found == close(naive.information(x, y, z, weights))


@pytest.mark.parametrize("weigh", [lambda rng, y: None, *WEIGHTS.values()])
def test_identifiers_score_exactly_zero_and_noise_about_zero(weigh):
    rng, rows = np.random.default_rng(3), 200_000
    y = zipf(rng, 3, rows)
    options = {"correction": "chance", "weights": weigh(rng, y)}
    assert sb.mutual_information(np.arange(rows), y, **options) == 0
    assert sb.mutual_information(y, np.arange(rows), given=[y == 1], **options) == 0
    for states in (10, 5000, 100_000):
        assert abs(sb.mutual_information(zipf(rng, states, rows), y, **options)) < 0.015


def test_an_identifier_scores_zero_against_a_lone_positive():
    rows = np.arange(10**6)
    assert sb.mutual_information(rows, rows == 5, correction="chance") == 0


def test_weights_of_every_magnitude_give_a_finite_score():
    rng = np.random.default_rng(0)
    x, y, weights = zipf(rng, 30, 60), zipf(rng, 5, 60), 10 ** rng.uniform(-300, 0, 60)
    for correction in CORRECTIONS:
        assert math.isfinite(sb.mutual_information(x, y, correction=correction, weights=weights))
    assert sb.independence_test(x, y, weights=weights).p_value > 0.05


@given(triples, st.sampled_from(CORRECTIONS), st.booleans())
def test_dense_tables_agree_with_cells(rows, correction, weighted):
    x, y, z = np.ascontiguousarray((np.array(rows) + 1).T)
    loads = row_weights_of(
        len(x), np.ones(len(x)), 1.0 + np.arange(len(x)) % 3 if weighted else None
    )
    table = np.zeros((loads.depth, 8, 7, 5))
    for layer, load in zip(table, loads.layers, strict=True):
        np.add.at(layer, (z, x, y), load)
    cells, strata = count_within(Codes(x, 7), Codes(y, 5), Codes(z, 8), loads)
    found = assess_table(
        table[0], table[1:] if weighted else None, check_correction(correction), True
    )
    assert found == close(assess(cells, correction, strata))


def test_only_the_strata_that_occur_are_counted():
    rng = np.random.default_rng(1)
    parents = np.tile(rng.integers(30, size=(12, 150)), 2)
    x = np.append(np.zeros(150), np.arange(150) < 50)
    assert sb.entropy(x, given=list(parents)) == close(1 / 3)


def test_conditions_come_in_any_container():
    a, b, differ = [0, 0, 1, 1], ["p", "q", "p", "q"], [0, 1, 1, 0]
    tables = [{"b": b}, pd.DataFrame({"b": b}), pl.DataFrame({"b": b}), pa.table({"b": b})]
    tables += [duckdb.from_arrow(tables[-1]), pd.DataFrame({"b": b})[["b", "b"]]]
    tables += [np.array([b, b]), iter([b, b]), {"b": b}.values()]
    for fixed in (b, [b], (pd.Series(b),), np.array(b), np.array([b]).T, pl.Series(b), *tables):
        assert sb.mutual_information(a, differ, given=fixed) == close(1)
    assert sb.mutual_information(a, differ, given=[]) == 0


def test_missing_is_one_state_and_types_stay_apart():
    assert sb.entropy([None, math.nan, "nan", "nan"]) == 1
    assert sb.entropy([7, "7", "07", None]) == 2


def test_measurements_are_binned_and_codes_are_not():
    rng = np.random.default_rng(2)
    x, noise = rng.normal(size=(2, 8000))
    assert sb.entropy(x) == close(math.log2(20))
    assert sb.entropy(np.append(x, [np.nan] * 4000), bins=2) == close(math.log2(3))
    assert sb.entropy(x, bins=None) == sb.entropy(np.arange(8000.0)) == close(math.log2(8000))
    assert sb.entropy(np.arange(8000), bins=4) == sb.entropy([0.5, 1.5, 2.5, 3.5]) == 2
    assert sb.entropy(np.arange(8), bins=4) == 3
    for declared in (pd.Categorical(x[:64]), pd.Series(range(64), dtype="category")):
        assert sb.entropy(declared) == sb.entropy(declared, bins=4) == 6
    assert sb.mutual_information(x, noise) < 0.05 < 0.4 < sb.mutual_information(x, x + noise)
    assert sb.entropy(x[:27]) == close(math.log2(3)) and sb.entropy(x[:8]) == 3
    assert sb.entropy(np.arange(8000), numeric=True) == close(math.log2(20))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"y": [1]}, "x has 2 rows but y has 1"),
        ({"given": [[1, 2], [1]]}, r"given\[1\] has 1"),
        ({"x": [], "y": []}, "no rows"),
        ({"correction": "aic"}, "Unknown correction"),
        ({"weights": [1, -1]}, "negative"),
        ({"counts": [0, 0]}, "no rows"),
        ({"bins": 0}, "bins must be"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        sb.mutual_information(**{"x": [1, 2], "y": [1, 2]} | options)


def test_ties_break_by_name():
    scores = [0.0, 0.5, 1e-16, 0.5 - 1e-14, 0.4, -1e-16]
    assert best_first(scores, list("ezfyad")).tolist() == [3, 1, 4, 5, 0, 2]
    assert best_first([], []).tolist() == []
