from collections import Counter
from math import comb, log2

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import surebits as sb
from surebits import example


def naive_information(x, y):
    """Mutual information and its expectation, from their definitions."""
    n, xs, ys = len(x), Counter(x), Counter(y)
    cells = Counter(zip(x, y, strict=True))
    raw = sum(k * log2(k * n / (xs[a] * ys[b])) for (a, b), k in cells.items())
    chance = sum(
        comb(a, k) * comb(n - a, b - k) / comb(n, b) * k * log2(k * n / (a * b))
        for a in xs.values()
        for b in ys.values()
        for k in range(1, min(a, b) + 1)
    )
    return raw / n, chance / n


def assert_same(one, other):
    assert one.names == other.names
    for first, second in zip(one, other, strict=True):
        assert first[1:5] == pytest.approx(second[1:5], abs=1e-12)
        assert (first.states, first.reading, first.verdict) == (
            second.states,
            second.reading,
            second.verdict,
        )
        assert first.p_value == pytest.approx(second.p_value, rel=1e-6)


@pytest.fixture(scope="module")
def customers():
    return pd.read_csv(example.path())


@given(st.lists(st.tuples(st.sampled_from(["a", "b", "c", None]), st.integers(0, 2)), min_size=1))
def test_scores_match_the_definitions(rows):
    x, y = zip(*rows * 2, strict=True)
    raw, chance = naive_information(x, y)
    row = sb.rank_columns({"x": x}, y, categorical=True)["x"]
    assert (row.information, row.chance, row.score) == pytest.approx(
        (raw, chance, raw - chance), abs=1e-12
    )
    assert row.states == len(set(x))


def test_the_example_tells_effects_from_noise(customers):
    plain = sb.rank_columns(customers, "churned", correction="none")
    ranking = sb.rank_columns(customers, "churned")
    assert plain.names[:2] == ["customer_id", "coupon_code"]
    assert ranking[0].name == "contract"
    assert (ranking["customer_id"].score, ranking["customer_id"].verdict) == (0, "identifier")
    assert ranking["coupon_code"].verdict == ranking["shoe_size"].verdict == "noise"
    assert (ranking["branch"].verdict, ranking["branch"].states) == ("informative", 120)
    assert ranking["tenure_months"].correlation < -0.3
    assert ranking.breakdowns()["branch"].amounts.sum() == 3000


@pytest.mark.parametrize(
    "hold",
    [
        pl.from_pandas,
        pa.table,
        lambda frame: pa.table(frame).to_reader(max_chunksize=700),
        duckdb.from_df,
        lambda frame: frame.to_dict("list"),
        lambda frame: frame.astype(object),
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.to_records(index=False),
        lambda frame: frame.iloc[::-1, ::-1],
        lambda frame: example.path(),
    ],
)
def test_every_holder_and_order_gives_one_ranking(customers, hold):
    assert_same(sb.rank_columns(hold(customers), "churned"), sb.rank_columns(customers, "churned"))


@pytest.mark.parametrize("dtype", [np.int64, np.float32])
def test_a_matrix_has_numbered_columns(dtype):
    matrix = np.random.default_rng(0).integers(0, 300, (500, 3)).astype(dtype)
    columns = {str(i): matrix[:, i].tolist() for i in range(3)}
    assert_same(sb.rank_columns(matrix, 2), sb.rank_columns(columns, "2"))


def test_counts_are_repeated_rows_and_weights_have_no_scale(customers):
    counts = np.random.default_rng(0).integers(0, 4, len(customers))
    repeated = customers.loc[customers.index.repeat(counts)].sample(frac=1, random_state=0)
    assert_same(
        sb.rank_columns(customers, "churned", counts=counts),
        sb.rank_columns(repeated, "churned", counts=np.ones(len(repeated))),  # so, not copies
    )
    weighed = sb.rank_columns(customers, "churned", weights=counts)
    assert_same(
        sb.rank_columns(customers.assign(w=counts * 1e-250), "churned", weights="w"), weighed
    )
    assert weighed["customer_id"].verdict == "identifier"
    assert weighed["coupon_code"].verdict == "noise"


@pytest.mark.parametrize("late", [3, 40, -1, 2**32 + 1, -(2**63)])
def test_a_late_number_outside_the_range_of_the_first_rows(late):
    x = [*[0, 1, 2] * 2000, late, late]
    y = [value % 2 for value in x]
    row = sb.rank_columns({"x": np.array(x)}, y, categorical=True)[0]
    assert row.states == 4
    assert row.information == pytest.approx(sb.entropy(y), abs=1e-12)


def test_renamed_columns_tie_and_sort_by_name():
    x = np.array([0, 0, 0, 0, 1, 1, 1, 2, 2, 2])
    ranking = sb.rank_columns(
        {"c": x, "a": 2 - x, "b": (x + 1) % 3}, list("pppppqqqqq"), categorical=True
    )
    assert ranking.names == ["a", "b", "c"]


@pytest.mark.parametrize("correction", ["chance", "nml", "bic"])
def test_an_identifier_never_leads(correction):
    data = {"id": [f"r{i}" for i in range(20)], "row": range(20), "noise": [0, 1] * 10}
    ranking = sb.rank_columns(data, [0] * 10 + [1] * 10, correction=correction)
    assert ranking.names == ["noise", "id", "row"]
    expected = sb.mutual_information(data["id"], [0] * 10 + [1] * 10, correction=correction)
    assert ranking["id"].score == ranking["row"].score == pytest.approx(expected, abs=1e-12)
    assert "id" in ranking


@pytest.mark.parametrize(
    "number",
    [
        lambda i: i + 100.0,
        lambda i: i * 10,
        lambda i: np.append(i[:-1], 999_999),
        lambda i: np.where(i % 7 == 3, np.nan, i),
    ],
)
def test_a_row_number_in_a_sorted_table_is_called_so(customers, number):
    ordered = customers.sort_values("churned").assign(row=number(np.arange(len(customers))))
    ranking = sb.rank_columns(ordered, "churned")
    assert (ranking["row"].score, ranking["row"].verdict) == (0, "identifier")
    assert any("'row'" in note and "sorted" in note for note in ranking.notes)


@pytest.mark.parametrize("filled", [0.1, 0.97])
def test_a_reference_filled_in_for_one_class_is_found(filled):
    target = np.random.default_rng(0).random(2000) < filled
    reference = [f"ref-{i}" if has else None for i, has in enumerate(target)]
    row = sb.rank_columns({"reference": reference}, target)[0]
    assert (row.reading, row.states, row.verdict) == (
        "rare values pooled",
        2,
        "gives the target away",
    )


def test_whole_numbers_are_read_as_suits_them_best():
    rng = np.random.default_rng(0)
    code, amount = rng.integers(0, 200, (2, 5000))
    target = rng.random(5000) < 0.2 + 0.3 * (code % 2) + amount / 500
    ranking = sb.rank_columns({"code": code, "amount": amount}, target)
    assert ranking["code"].reading == "categories"
    assert ranking["amount"].verdict == "informative"
    few = sb.rank_columns({"amount": amount[:150]}, amount[:150] > 100)
    assert (few["amount"].reading, few["amount"].verdict) == ("2 bins", "gives the target away")
    assert (
        sb.rank_columns({"amount": amount}, target, categorical="amount")[0].reading == "categories"
    )


def test_a_quantity_as_target_is_binned_and_classes_are_not():
    rng = np.random.default_rng(0)
    classes, quantity = rng.permutation(np.arange(3000) % 300), rng.integers(0, 10**6, 3000)
    colour = rng.choice(list("rgb"), 300)[classes]
    assert sb.rank_columns({"x": colour}, classes).target_entropy == pytest.approx(log2(300))
    assert sb.rank_columns({"x": colour}, classes, numeric="target").target_entropy < 4
    ranking = sb.rank_columns({"x": classes}, quantity)
    assert ranking.target_entropy == pytest.approx(log2(14), abs=1e-3)
    assert "14 bins" in ranking.notes[0]
    assert sb.rank_columns({"x": classes}, quantity, categorical="target").target_entropy > 11


@pytest.mark.parametrize(
    ("target", "classes"),
    [
        (np.arange(60) % 20 * 7, 20),
        (np.arange(12) % 3 + 0.5, 3),
        (np.append(np.arange(300) % 50, range(50, 80)), 7),
        (np.round(np.random.default_rng(0).normal(0, 40, 2000)) + 0.5, 13),
    ],
)
def test_classes_of_a_numeric_target(target, classes):
    ranking = sb.rank_columns({"copy": target.astype(str)}, target)
    assert ranking.target_entropy == pytest.approx(np.log2(classes), abs=0.05)
    assert ranking[0].verdict == "gives the target away" or "bins" in ranking.notes[0]


def test_a_smooth_quantity_is_shown_in_bins_even_where_categories_win_by_luck():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        age = rng.integers(18, 90, 2000)
        ranking = sb.rank_columns({"age": age}, rng.random(2000) < age / 120)
        assert ranking.breakdowns()["age"].states[0].startswith("<")


def test_verdicts_allow_for_the_number_of_columns():
    rng = np.random.default_rng(0)
    ranking = sb.rank_columns(rng.integers(0, 4, (400, 500)), rng.integers(0, 2, 400))
    assert 10 < sum(row.p_value < 0.05 for row in ranking) < 45
    assert {row.verdict for row in ranking} == {"noise"}


def test_missing_targets_are_dropped_and_missing_values_are_a_state():
    data = {
        "x": ["u", None, float("nan"), "-999", "u"],
        "same": [1, 1, 1, 1, 2],
        "none": [None] * 5,
    }
    ranking = sb.rank_columns(data, ["a", "b", "b", "b", None], missing=["-999"])
    assert (ranking.row_count, ranking.dropped_rows, ranking["x"].states) == (4, 1, 2)
    assert ranking["same"].verdict == ranking["none"].verdict == "constant"
    assert ranking.notes[0].startswith("Dropped 1 row")


@pytest.mark.parametrize(
    ("data", "arguments", "cause"),
    [
        ({"x": [1, 2], "churn": [1, 2]}, {"target": "chrun"}, "did you mean 'churn'"),
        ({"x": [1], "y": [1, 2]}, {}, "Unequal lengths"),
        ({"x": [1, 2]}, {"target": [1, 2, 3]}, "Unequal lengths"),
        ({"x": [1, 2, 3]}, {"target": [1, 2]}, "Unequal lengths"),
        ({"x": [], "y": []}, {}, "no rows"),
        ({"x": [1], "y": [None]}, {}, "no rows with a value for 'y'"),
        ({"x": [1], "y": [1]}, {"counts": [0]}, "no rows"),
        ({"y": [1]}, {}, "no columns"),
        (pd.DataFrame([[1, 2, 3]], columns=["x", "x", "y"]), {}, "repeated: 'x'"),
        ({"x": [1], "y": [1]}, {"weights": "y"}, "repeated"),
        ({"x": [1], "y": [1]}, {"weights": [-1]}, "negative"),
        ({"x": [1], "y": [1]}, {"counts": [float("inf")]}, "infinite"),
        ({"x": [1], "y": [1]}, {"counts": [1e160]}, "limit"),
        ({"x": [1], "y": [1]}, {"weights": [None]}, "missing"),
        ({"x": [1], "y": [1]}, {"weights": ["heavy"]}, "not text"),
        ({"x": [1], "y": [1]}, {"correction": "adjusted"}, "Unknown correction"),
        ({"x": [1], "y": [1]}, {"categorical": ["z"]}, "No column 'z'"),
        ({"x": [1], "y": [1]}, {"ignore": ["z"]}, "No column 'z'"),
        (42, {}, "Cannot read a table"),
    ],
)
def test_bad_input_names_its_cause(data, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        sb.rank_columns(data, **{"target": "y", **arguments})
