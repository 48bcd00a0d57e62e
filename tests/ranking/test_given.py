"""Rankings by what each column adds to some that are given."""

import numpy as np
import pandas as pd
import pytest

import surebits as sb


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    known, missed, e, f = rng.normal(size=(4, 3000))
    store, day = rng.integers(0, 100, 3000), rng.integers(0, 2000, 3000)
    columns = {"known": known, "copy": known + 0.1 * f, "missed": missed, "store": store}
    columns |= {"day": day.astype("M8[D]"), "word": rng.choice(list("abc"), 3000), "flat": 1}
    y = 3 * known - 0.5 * missed + e
    return pd.DataFrame(columns | {"row": np.arange(3000), "y": y})


@pytest.mark.parametrize("given", [["known"], ["word"], ["known", "store", "day"]])
def test_each_row_is_the_test_of_that_column(frame, given):
    ranking = sb.rank_columns(frame, "y", given=given)
    assert set(ranking.names) == set(frame) - {"y", *given}
    for row in ranking:
        test = sb.independence_test(frame[row.name], frame["y"], given=frame[given])
        assert (row.score, row.p_value) == pytest.approx((test.score, test.p_value), 1e-6, 1e-12)


def test_predictions_show_what_a_model_misses(frame, tmp_path):
    frame.to_csv(tmp_path / "t.csv", index=False)
    for data in (frame, tmp_path / "t.csv"):
        ranking = sb.rank_columns(data, "y", given=3 * frame["known"].to_numpy())
        assert [row.name for row in ranking if row.verdict == "informative"] == ["missed"]
        assert ranking[0].correlation == pytest.approx(-0.5 / 1.25**0.5, abs=0.04)
        assert abs(ranking[0].score - np.log2(1.25) / 2) < 3 * ranking[0].error < 0.05
        assert (ranking["row"].verdict, ranking["flat"].verdict) == ("identifier", "constant")


def test_class_probabilities(frame):
    rng = np.random.default_rng(1)
    logits = np.outer(frame["known"], [-2, 0, 2])
    label = (logits + np.outer(frame["missed"], [0, 1, 0]) + rng.gumbel(size=(3000, 3))).argmax(1)
    chances = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    ranking = sb.rank_columns(frame, label.astype(str), given=chances, ignore="y")
    assert [row.name for row in ranking if row.verdict == "informative"] == ["missed"]


def test_a_missed_common_cause_is_doubtful():
    a, b, c, e, f = np.random.default_rng(0).normal(size=(5, 20_000))
    wave = np.sin(3 * (a + b + c))
    ranking = sb.rank_columns({"a": a, "b": b, "x": wave + e}, wave + f, given=["a", "b", c])
    assert ranking["x"].verdict == "doubtful" and "common cause" in str(ranking.notes)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("knwon", "did you mean 'known'"),
        (["knwon"], "did you mean 'known'"),
        ("y", "cannot also be the given column"),
        (np.zeros(5), "Unequal lengths"),
    ],
)
def test_bad_input(frame, given, message):
    with pytest.raises(ValueError, match=message):
        sb.rank_columns(frame, "y", given=given)
