"""Forward selection: what it picks, when it stops, and how sure it says it is."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

import surebits as sb
from surebits import example
from surebits.counting.sums import sums_by_state, weighted_sums
from surebits.selection.forward.model import RIDGE, Block, Model, Outcome
from surebits.selection.forward.views import Terms
from surebits.stats.terms import Variable


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def numbers(rng, rows, count=8):
    return {f"x{i}": column for i, column in enumerate(rng.normal(size=(count, rows)))}


def sure(selection):
    return [row.name for row in selection if row.verdict == "informative"]


@pytest.fixture
def mixed(rng):
    """A number, a bend with gaps, text of many values and a weekday make the target."""
    rows, data = 3000, numbers(rng, 3000, 6)
    shop, days = rng.integers(0, 150, rows), rng.integers(0, 900, rows)
    signal = data["x0"] + 0.7 * data["x1"] ** 2 + rng.normal(size=150)[shop] + 2 * (days % 7 == 3)
    data["x1"][rng.random(rows) < 0.1] = np.nan
    data |= {"shop": [f"s{i}" for i in shop], "day": np.datetime64("2020-01-01") + days}
    data["echo"] = data["x0"] + 0.5 * rng.normal(size=rows)
    return pd.DataFrame(data), signal + rng.normal(size=rows)


def test_sums_by_state_are_bincounts(rng):
    sizes = np.array([1, 256, 7])
    codes = rng.integers(0, sizes[:, None], (3, 5000)).astype(np.uint8)
    values = rng.standard_normal((6, 5000), np.float32)
    expected = [[np.bincount(c, v, n) for v in values] for c, n in zip(codes, sizes, strict=True)]
    found = sums_by_state(codes, np.append(0, sizes.cumsum()), values, np.arange(3))
    assert found == pytest.approx(np.hstack(expected).T)
    doubled = weighted_sums(codes[2].astype(np.intp), 7, values, np.full(5000, 2))
    assert doubled == pytest.approx(2 * np.array(expected[2]))


@pytest.mark.parametrize("classes", [2, 4])
def test_the_model_is_a_logistic_regression_with_a_ridge(rng, classes):
    terms, masses = rng.normal(size=(3, 800)).astype(np.float32), rng.integers(0, 3, 800) * 1.0
    label = (rng.normal(size=(classes, 3)) @ terms + rng.gumbel(size=(classes, 800))).argmax(axis=0)
    model = Model(Outcome(Terms(Variable(label, np.bincount(label) * 1.0, 0)), False), masses)
    model.add(Block(terms, np.full(3, RIDGE), 3))
    oracle = LogisticRegression(C=1 / RIDGE, tol=1e-8).fit(terms.T, label, masses)
    assert model.means[-1] == pytest.approx(oracle.predict_proba(terms.T)[:, -1], abs=0.02)


@pytest.mark.parametrize("kind", ["number", "two", "many"])
def test_every_kind_of_column_and_target(mixed, kind):
    frame, value = mixed
    bands = np.array(list("cadbe"))[pd.qcut(value, 5, labels=False)]
    selection = sb.select_columns(frame, {"number": value, "two": value > 1, "many": bands}[kind])
    assert sorted(sure(selection)) == ["day", "shop", "x0", "x1"]
    assert selection["x0"].stands_for == ("echo",)
    assert (np.diff([row.together for row in selection[:4]]) > 0).all()
    assert "stands in for" in selection.to_html() and "How many are enough" in selection.to_html()


def test_the_curve_is_the_information_of_gaussian_columns(rng):
    data = numbers(rng, 20_000, 4)
    selection = sb.select_columns(data, 2 * data["x0"] + data["x1"] + rng.normal(size=20_000))
    assert selection.names == ["x0", "x1"] and selection[1].score == pytest.approx(0.5, abs=0.02)
    assert [row.together for row in selection] == pytest.approx(np.log2([3, 6]) / 2, abs=0.05)


def test_the_curve_gains_nothing_from_lucky_picks(rng):
    selection = sb.select_columns(numbers(rng, 150, 200), rng.normal(size=150), k=6)
    assert sum(row.score for row in selection) > 0.1 and selection[-1].together < 0
    assert "may be chance" in selection.notes[-1]


def test_a_noisy_copy_adds_nothing_however_many_rows(rng):
    z, error, blur = rng.normal(size=(3, 200_000))
    for target in (2 * z + error, np.sin(3 * z) + 0.3 * error, (z > 0.3) + 0.3 * error > 0.5):
        assert sb.select_columns({"z": z, "copy": z + 0.1 * blur}, target, alpha=0.05).names == [
            "z"
        ]


@pytest.mark.parametrize("read", [np.asarray, np.sign, lambda x: np.where(x > 0, "on", "off")])
def test_a_pair_that_tells_only_together(rng, read):
    data = numbers(rng, 1500, 40)
    label = (data["x3"] * data["x17"] > 0) ^ (rng.random(1500) < 0.1)
    selection = sb.select_columns({name: read(x) for name, x in data.items()}, label)
    assert sorted(sure(selection)) == sorted(selection.names[:2]) == ["x17", "x3"]
    assert selection[1].together > 0.3


@pytest.mark.parametrize("k", [None, 3])
def test_columns_that_change_only_the_spread(rng, k):
    data = numbers(rng, 3000) | {"site": rng.choice(list("abcde"), 3000)}
    data["echo"] = data["x1"] + 0.5 * rng.normal(size=3000)
    spread = np.exp(data["x1"] / 3) * (1 + (data["site"] == "c"))
    selection = sb.select_columns(data, 2 * data["x0"] + spread * rng.normal(size=3000), k=k)
    assert sorted(sure(selection)) == sorted(selection.names[:3]) == ["site", "x0", "x1"]
    assert selection["x1"].score > 0.03


def test_a_spread_that_a_pick_sets_is_not_put_down_to_its_copy(rng):
    z, error, blur = rng.normal(size=(3, 50_000))
    target = 3 * z + (0.3 + np.abs(z)) * error
    assert sure(sb.select_columns({"z": z, "copy": z + 0.5 * blur}, target)) == ["z"]


def test_a_category_of_many_states_can_be_needless(rng):
    a, b, error = rng.normal(size=(3, 40_000))
    rough = np.rint(12 * (a + b + 0.5 * rng.normal(size=40_000))).astype(str)
    selection = sb.select_columns({"a": a, "b": b, "rough": rough}, a + b + error)
    assert [row.verdict for row in selection] == ["superseded", "informative", "informative"]


def test_two_words_are_read_as_two_numbers_are(rng):
    x, flag = rng.normal(size=800), rng.integers(0, 2, 800)
    target = x * (1 + flag) + rng.normal(size=800)
    words = np.array(["no", "yes"])[flag]
    first, second = (sb.select_columns({"x": x, "flag": f}, target) for f in (flag, words))
    assert first["flag"].score == pytest.approx(second["flag"].score) and first["flag"].score > 0.1


def test_picks_tell_no_more_than_the_target_holds(rng):
    a, b = rng.integers(0, 5, (2, 2000))
    selection = sb.select_columns({"a": a, "b": b}, (a + b) % 5)
    assert [selection[1].information, selection[1].together] == pytest.approx([2.32] * 2, abs=0.02)


def test_the_curve_rises_for_many_classes_that_few_columns_settle():
    X, y = load_digits(return_X_y=True)
    rows = np.random.default_rng(0).permutation(len(y))[:1300]
    together = sb.select_columns(X[rows], y[rows], k=6).to_dict()["together"]
    assert (np.diff([0, *together]) > 0.15).all()


def test_verdicts_follow_the_p_values(rng):
    data = numbers(rng, 300, 20)
    target = sum(data[f"x{i}"] * 0.6**i for i in range(8)) + rng.normal(size=300)
    selection = sb.select_columns(data, target, k=20)
    by_p = sorted(selection, key=lambda row: row.p_value)
    order = ["informative", "likely to help", "no more than chance"]
    assert [row.verdict for row in by_p] == sorted((r.verdict for r in by_p), key=order.index)
    assert {row.verdict for row in by_p} == set(order)
    assert all((row.p_value <= 0.05 / 20) == (row.verdict == "informative") for row in selection)
    assert sure(sb.select_columns(data, target)) == sure(selection)
    assert sb.select_columns(data, target, alpha=0.05).names == sure(selection)


def test_a_small_table_with_signal_gives_picks_and_says_that_they_may_be_chance(rng):
    data = numbers(rng, 50, 30)
    target = 0.3 * (data["x0"] + data["x1"]) + rng.normal(size=50)
    selection = sb.select_columns(data, target)
    assert len(selection) and not sure(selection) and "may be chance" in str(selection)
    assert not len(sb.select_columns(data, target, alpha=0.05))


def test_noise_is_seldom_sure(rng):
    tables = (numbers(rng, 200, 21) for _ in range(40))
    assert sum(bool(sure(sb.select_columns(data, "x20"))) for data in tables) <= 4


def test_no_order_no_source_and_no_counts_matter(mixed, rng, tmp_path):
    frame = mixed[0].assign(y=mixed[1] > 1, n=rng.integers(1, 3, 3000))
    first = sb.select_columns(frame, "y", counts="n", k=6)
    repeated = frame.loc[frame.index.repeat(frame["n"])].drop(columns="n")
    repeated.sample(frac=1, random_state=0).iloc[:, ::-1].to_parquet(
        tmp_path / "t.parquet", index=False
    )
    with sb.threads(1):
        second = sb.select_columns(tmp_path / "t.parquet", "y", k=6)
    assert first.names == second.names
    for field in ("score", "together"):
        assert first.to_dict()[field] == pytest.approx(second.to_dict()[field], abs=1e-5)


def test_sampling_weights_add_no_evidence(rng):
    data, weights = numbers(rng, 2000, 30), 1000 * rng.lognormal(0, 1.2, 2000)
    target = data["x0"] + data["x1"] + rng.normal(size=2000)
    assert sorted(sure(sb.select_columns(data, target, weights=weights))) == ["x0", "x1"]


@pytest.mark.parametrize("design", ["grouped_by", "ordered_by"])
def test_related_rows_make_no_noise_sure(rng, design):
    groups, own = np.arange(2000) // 40, rng.normal(size=(2, 2000))
    walks = rng.normal(size=(11, 2000)).cumsum(axis=1) / 20
    *slow, drift = rng.normal(size=(11, 50))[:, groups] if design == "grouped_by" else walks
    data = {f"slow{i}": column for i, column in enumerate(slow)} | {"real": own[0]}
    by, target = groups if design == "grouped_by" else np.arange(2000), own.sum(axis=0) + drift
    assert sure(sb.select_columns(data, target, **{design: by})) == ["real"]
    unasked = sb.select_columns(data, target)
    assert sure(unasked) == ["real"] and "doubtful" in str(unasked) and design in str(unasked)


def test_leaks_are_named_even_behind_a_pick(rng):
    data = numbers(rng, 1000, 3)
    label = data["x0"] + rng.normal(size=1000) > 0
    data |= {"refund": np.where(label, "yes", "no"), "void": ~label, "id": np.arange(1000)}
    selection = sb.select_columns(data, label)
    assert [(row.name, row.verdict) for row in selection] == [("refund", "gives the target away")]
    assert "given away by 'refund', 'void'" in str(selection) and "picked: 'id'" in str(selection)


@pytest.mark.parametrize("read", [np.asarray, np.sign])
def test_a_pick_that_later_ones_make_needless_is_not_sure(rng, read):
    data = numbers(rng, 5000, 4)
    total = data["x0"] + data["x1"]
    data["rough"] = total + 0.6 * rng.normal(size=5000)
    target = read(total + rng.normal(size=5000))
    assert sb.select_columns(data, target, k=1).names == ["rough"]
    assert sorted(sb.select_columns(data, target, alpha=0.05).names) == ["x0", "x1"]
    five = sb.select_columns(data, target, k=5)
    assert (five[0].name, five[0].verdict) == ("rough", "superseded") and five[0].p_value > 0.01
    assert "Superseded, since" in five.to_html()
    assert sorted(sure(five)) == ["x0", "x1"]
    assert sb.select_columns(data, target, required=["rough"], alpha=0.05).names[0] == "rough"


def test_a_design_effect_puts_no_proxy_ahead_of_its_cause():
    known = {"ignore": ["reminder_fee", "bill_no"], "missing": -999, "grouped_by": "customer"}
    selection = sb.select_columns(example.path("bills"), "paid_late", alpha=0.05, **known)
    assert selection.names == ["amount", "autopay", "due"]


def test_the_last_place_is_not_given_to_half_a_pair(rng):
    data = numbers(rng, 2000, 4)
    target = 2 * data["x0"] * data["x1"] + 0.7 * data["x2"] + rng.normal(size=2000) > 0
    assert sb.select_columns(data, target, k=1).names == ["x2"]
    assert sorted(sb.select_columns(data, target, k=2).names) == ["x0", "x1"]


def test_classes_that_are_nearly_told_apart_do_not_end_the_search():
    X, y = load_digits(return_X_y=True)
    rows = np.random.default_rng(0).permutation(len(y))[:1300]
    assert 20 <= len(sb.select_columns(X[rows], y[rows])) <= 38
