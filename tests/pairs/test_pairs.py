import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

import surebits as sb
from surebits import pairs


def named(result, verdict="informative"):
    return [row[:2] for row in result if row.verdict == verdict]


def table(rows=1500, columns=8):
    rng = np.random.default_rng(rows)
    return rng, {name: rng.normal(size=rows) for name in "abcdefghijklmnopqrstuvwxyz"[:columns]}


TARGETS = {
    "two classes": lambda z: z > 0,
    "a number": lambda z: z,
    "text": lambda z: np.array(["low", "middle", "high"])[np.digitize(z, [-0.5, 0.5])],
    "labels whose mean stays": lambda z: np.where(z > 0, 1, np.arange(len(z)) % 2 * 2),
    "a rare class": lambda z: z > 2,
    "dates": lambda z: np.datetime64("2020-01-01") + (100 * z).astype("m8[D]"),
}


@pytest.mark.parametrize("kind", TARGETS)
def test_a_product_is_found_and_drawn_for_any_target(kind):
    rng, data = table()
    result = sb.rank_pairs(data, TARGETS[kind](data["c"] * data["f"] + rng.normal(0, 0.3, 1500)))
    assert named(result) == [("c", "f")] and len(result) == 28
    assert result["f", "c"] == result[0]
    assert result.to_html().count('class="heat pair"') == 1


def test_gaps_text_calendars_and_codes_pair_up():
    rng, data = table(3000)
    blank, day = rng.random(3000) < 0.5, rng.integers(700, size=3000)
    data |= {
        "a": np.where(blank, np.nan, data["a"]),
        "day": np.datetime64("2024-01-01") + day,
        "shop": rng.choice(["x", "y", "z"], 3000),
        "zip": rng.integers(40, size=3000) * 7,
    }
    for y, pair in [
        (blank ^ (data["shop"] == "x"), ("a", "shop")),
        ((day % 7 > 4) ^ (data["b"] > 0), ("b", "day")),
        ((data["zip"] % 2 > 0) ^ (data["b"] > 0), ("b", "zip")),
    ]:
        result = sb.rank_pairs(data, y)
        assert named(result) == [pair]
        figure = result._figure_of(pair)
        assert figure.counts.sum() == 3000 and figure.counts.all()


def test_effects_that_add_up_are_no_pair_but_those_that_hide_each_other_are():
    rng, data = table(20_000)
    data["b"] = data["a"] + 0.1 * data["b"]
    data["d"] += data["c"]
    assert named(sb.rank_pairs(data, data["a"] + data["c"] + data["d"] + data["e"])) == []
    assert named(sb.rank_pairs(data, data["a"] - data["b"] + rng.normal(0, 0.1, 20_000))) == [
        ("a", "b")
    ]


def test_a_curve_in_one_column_is_no_pair_with_one_that_goes_with_it():
    rng, data = table(20_000, 2)
    data["b"] += data["a"]
    assert named(sb.rank_pairs(data, data["a"] ** 2 + rng.normal(0, 0.3, 20_000))) == []


def test_an_exact_sum_is_no_pair():
    _, data = table(100_000, 2)
    assert named(sb.rank_pairs(data, data["a"] + data["b"])) == []


def test_strong_columns_do_not_crowd_a_weak_pair_out(monkeypatch):
    monkeypatch.setattr(pairs, "SPARE_LEADERS", 2)
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=(60_000, 8))
    y = x[:, :5].sum(axis=1) + 0.15 * (x[:, 6] ^ x[:, 7]) + rng.normal(0, 0.5, 60_000)
    assert named(sb.rank_pairs(x, y, top_k=1)) == [("6", "7")]


def test_few_tables_without_a_pair_have_a_false_alarm():
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(60):
        x = rng.normal(size=(400, 6))
        alarms += bool(named(sb.rank_pairs(x, x[:, 0] + x[:, 1] > rng.logistic(size=400), top_k=1)))
    assert alarms <= 6


def test_the_p_value_allows_for_the_number_of_pairs():
    x = np.random.default_rng(0).integers(2, size=(200, 30))
    y = np.where(np.arange(200) < 120, x[:, 0] ^ x[:, 1], x[:, 2])
    two, many = sb.rank_pairs(x[:, :2], y)[0], sb.rank_pairs(x, y)[0]
    assert many.p_value / two.p_value == pytest.approx(435)
    assert sb.rank_pairs(x, y, alpha=many.p_value / 2)[0].verdict == "noise"


def test_order_threads_and_storage_change_nothing(tmp_path):
    rng, data = table(9000, 26)
    data["y"] = data["c"] * data["f"] + rng.normal(size=9000)
    expected, order = sb.rank_pairs(data, "y", top_k=20), rng.permutation(9000)
    parquet.write_table(pa.table(data), tmp_path / "t.parquet", row_group_size=2000)
    with sb.threads(3):
        assert sb.rank_pairs(tmp_path / "t.parquet", "y", top_k=20) == expected
    shuffled = {name: data[name][order] for name in reversed(data)}
    assert sb.rank_pairs(shuffled, "y", top_k=20) == expected


def test_counts_repeat_rows_and_weights_add_no_evidence():
    rng = np.random.default_rng(0)
    x, counts = rng.integers(3, size=(300, 5)), rng.integers(0, 4, 300)
    y = (x[:, 0] == x[:, 1]) ^ (rng.random(300) < 0.2)
    repeated = sb.rank_pairs(x.repeat(counts, axis=0), y.repeat(counts))
    assert [r.score for r in sb.rank_pairs(x, y, counts=counts)] == [r.score for r in repeated]
    plain = sb.rank_pairs(x, y)
    assert sb.rank_pairs(x, y, weights=np.full(300, 50.0)).rows == plain.rows
    weights = rng.lognormal(size=300)
    light, heavy = (sb.rank_pairs(x, y, weights=weights * k)[0] for k in (1, 1000))
    assert light.p_value == pytest.approx(heavy.p_value) and light.p_value > plain[0].p_value


@pytest.mark.parametrize("shuffled", [False, True])
def test_related_rows_make_chance_pairs_doubtful_and_leave_real_ones(shuffled):
    rng = np.random.default_rng(0)
    rows = np.arange(300).repeat(10)
    x = rng.normal(size=(300, 6))[rng.permutation(rows) if shuffled else rows]
    y = x[:, 0] * x[:, 1] > 0
    x += 0 if shuffled else rng.normal(0, 0.01, x.shape)
    result = sb.rank_pairs(x, y)
    assert named(result) == [("0", "1")] and named(result, "doubtful")
    assert "doubtful" in result.notes[-1]


@pytest.mark.parametrize(
    ("data", "target"),
    [
        ({"a": [1], "b": [2]}, [0]),
        ({"a": [1, 2, 1, 2], "b": [1, 1, 2, 2]}, [7] * 4),
        ({"a": [1, 2, 1, 2], "b": [None] * 4, "c": ["x"] * 4}, [0, 1, 1, 0]),
        ({"id": list("abcd"), "key": list("wxyz")}, [0, 1, 1, 0]),
    ],
)
def test_a_table_with_nothing_to_pair_gives_an_empty_result(data, target):
    result = sb.rank_pairs(data, target)
    assert len(result) == 0 and "No pair" in str(result) and "No pair" in result.to_html()
    assert result.to_csv().startswith("first,second,score,")


def test_bad_requests_are_refused(monkeypatch):
    _, data = table(50, 4)
    with pytest.raises(ValueError, match="at least two columns"):
        sb.rank_pairs(data, "a", ignore=["b", "c"])
    with pytest.raises(ValueError, match="top_k"):
        sb.rank_pairs(data, "a", top_k=0)
    with pytest.raises(ValueError, match="not among the 3 pairs"):
        sb.rank_pairs(data, "a")["a", "b"]
    with pytest.raises(ValueError, match="two names"):
        sb.rank_pairs(data, "a").plot(of="b")
    monkeypatch.setattr(pairs, "MAX_COLUMNS", 2)
    with pytest.raises(ValueError, match="limit for pairs is 2"):
        sb.rank_pairs(data, "a")


def test_the_picture_holds_each_cells_rate_and_keeps_names_as_text():
    from matplotlib.figure import Figure

    data = {"<i>a": ["<u>", "v"] * 200, "b": [0, 0, 1, 1] * 100}
    result = sb.rank_pairs(data, [0, 1, 1, 0] * 100)
    figure = result._figure_of(("b", "<i>a"))
    assert figure.states == [["<u>", "v"], ["0", "1"]]
    assert figure.texts[..., 0].tolist() == [["0%", "100%"], ["100%", "0%"]]
    assert "<u>" not in (page := result.to_html()) and "<i>a" not in page
    ax = result.plot(Figure().add_subplot(), of=("b", "<i>a"))
    assert [text.get_text() for text in ax.texts] == ["0%", "100%", "100%", "0%"]


def test_the_order_of_weighted_rows_changes_nothing():
    rng = np.random.default_rng(0)
    x, y, weights = rng.normal(size=(600, 60)), rng.random(600) < 0.4, rng.lognormal(size=600)
    first, second = (
        sb.rank_pairs(x[rows], y[rows], weights=weights[rows])
        for rows in (np.arange(600), rng.permutation(600))
    )
    assert [row[:2] for row in first] == [row[:2] for row in second]
