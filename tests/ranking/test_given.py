"""Rankings by what each column adds to some that are given."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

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
        (["known", "known"], "'known' is repeated"),
        (np.zeros(5), "Unequal lengths"),
    ],
)
def test_bad_input(frame, given, message):
    with pytest.raises(ValueError, match=message):
        sb.rank_columns(frame, "y", given=given)


def verdicts(*arguments, **options):
    return {row.name: row.verdict for row in sb.rank_columns(*arguments, **options)}


def test_the_title_and_the_page_say_what_is_given(frame, tmp_path):
    ranking = sb.rank_columns(frame, "y", given="known")
    assert "about 'y' beyond 'known'" in ranking.title
    ranking.write(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "held fixed" in page and "judged alone" not in page


def test_a_reading_that_only_shows_once_the_rest_is_explained(frame):
    rng = np.random.default_rng(2)
    weekend = (frame["day"].dt.day_of_week > 4).to_numpy()
    y = 50 * frame["known"] + weekend + rng.normal(size=100)[frame["store"]] + frame["missed"]
    alone, added = (
        sb.rank_columns(frame[["day", "store"]], y, given=g) for g in ((), frame["known"])
    )
    assert {row.verdict for row in alone} == {"noise"}
    assert [(row.reading, row.verdict) for row in added] == [
        ("categories", "informative"),
        ("weekday", "informative"),
    ]


@pytest.mark.parametrize("sign", [1, -1])
def test_nothing_adds_to_a_copy(frame, sign):
    assert {row.p_value for row in sb.rank_columns(frame, "y", given=sign * frame["y"] ** 3)} == {1}
    own = sb.rank_columns(frame, "y", given=[sign * frame["known"], frame["missed"]])["known"]
    assert (own.score, own.p_value) == (0, 1)


def test_one_off_values_add_nothing(frame):
    rng = np.random.default_rng(0)
    codes = {str(n): rng.integers(6000 + 1000 * n, size=3000).astype(str) for n in range(8)}
    ranking = sb.rank_columns(codes | {"id": frame["row"]}, frame["y"], given=frame["known"])
    assert min(row.p_value for row in ranking) > 0.01
    assert (ranking["id"].score, ranking["id"].p_value) == (0, 1)


def test_conditions_that_leave_each_row_alone_are_noted(frame):
    notes = sb.rank_columns(frame, "y", given=frame["row"].astype(str)).notes
    assert "100% of the rows share their given values with no other" in str(notes)


@pytest.mark.parametrize("design", ["ordered_by", "grouped_by"])
def test_related_rows(design):
    rng = np.random.default_rng(0)
    steps, by = rng.normal(size=(4, 1000)), np.arange(1000)
    if design == "grouped_by":
        by //= 20
        cause, own, real, rest = steps + 3 * rng.normal(size=(4, 50))[:, by]
    else:
        cause, own, real, rest = lfilter([1], [1, -0.98], steps)
    table = {"cause": cause, "null": cause + own, "real": real, "y": cause + rest + 0.7 * real}
    assert verdicts(table, "y", given="cause") == {"real": "informative", "null": "doubtful"}
    allowed = verdicts(table, "y", given="cause", **{design: by})
    assert allowed == {"real": "informative", "null": "noise"}


def test_a_date_can_be_given_in_groups(frame):
    found = verdicts(frame, "y", given=["known", "day"], grouped_by="store")
    assert [name for name in found if found[name] == "informative"] == ["missed"]


def test_a_file_sorted_by_what_is_given_is_not_doubted(frame):
    found = verdicts(
        frame.assign(x=frame["known"] + frame["missed"]).sort_values("known"), "y", given="known"
    )
    assert found["x"] == found["missed"] == "informative"


def test_rows_that_differ_in_what_is_given_are_no_copies():
    rng = np.random.default_rng(0)
    alike = {name: rng.integers(40, size=300).repeat(3).astype(str) for name in "abcd"}
    ranking = sb.rank_columns(alike | {"age": rng.normal(size=900)}, "a", given="age")
    assert "copies" not in str(ranking.notes)
