"""What holds for every source: the options, the pairing of rows, and notes on odd values."""

from datetime import date

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import surebits as sb
from surebits.sklearn import InformationSelector

ROWS = 600
GAP = np.arange(ROWS) % 3 == 0
VARIED = np.arange(ROWS) % 7
DAYS = np.where(GAP, np.datetime64("2200-12-31"), VARIED.astype("M8[D]")).astype("M8[ns]")


@pytest.fixture(params=["pandas", "polars", "lazy", "arrow", "dask", "csv", "parquet"])
def stored(request, tmp_path):
    def stored(**columns):
        frame = pd.DataFrame(columns)
        if request.param in ("csv", "parquet"):
            path = tmp_path / f"t.{request.param}"
            getattr(frame, f"to_{request.param}")(path, index=False)
            return path
        return {
            "pandas": lambda: frame,
            "polars": lambda: pl.from_pandas(frame),
            "lazy": lambda: pl.from_pandas(frame).lazy(),
            "arrow": lambda: pa.table(frame),
            "dask": lambda: dd.from_pandas(frame, 2),
        }[request.param]()

    return stored


@pytest.mark.parametrize(
    ("values", "code"),
    [
        (np.where(GAP, -999.9, VARIED).astype("f4"), "-999.9"),
        (np.where(GAP, -999.0, VARIED + 0.5), -999),
        (np.where(GAP, 2**60 + 1, 2**60 + 2 * VARIED), 2**60 + 1),
        (DAYS, date(2200, 12, 31)),
        (pd.DatetimeIndex(DAYS).tz_localize("Asia/Tokyo"), "2200-12-31"),
        (np.where(GAP, 0, 1 + VARIED).astype("m8[s]"), "0:00:00"),
        (pd.Categorical(np.where(GAP, "gone", VARIED.astype(str).astype(object) + "x")), "gone"),
        (GAP, True),
    ],
    ids=["float32", "float64", "long", "date", "zoned", "duration", "category", "truth"],
)
def test_missing_matches_values_of_every_type(stored, values, code):
    assert sb.rank_columns(stored(y=values, x=VARIED), "y", missing=[code]).row_count == 400


def test_missing_by_column(stored):
    data = stored(age=np.where(VARIED == 0, 99, 20), rating=np.where(GAP, 99, VARIED))
    for missing in ({"Rating": [99]}, {"rating": "99"}, ["rating=99"]):
        assert sb.rank_columns(data, "rating", missing=missing).row_count == 400
        assert sb.rank_columns(data, "age", missing=missing).row_count == ROWS
    with pytest.raises(ValueError, match="did you mean 'age'"):
        sb.rank_columns(data, "rating", missing={"aeg": [99]})


def test_as_text_makes_categories_of_numbers(stored):
    codes = np.arange(ROWS) % 100 + 0.5
    found = sb.rank_columns(stored(x=codes, y=GAP), "y", as_text="x")["x"]
    expected = sb.rank_columns({"x": codes.astype(str), "y": GAP}, "y")["x"]
    assert (found.states, found.score) == (100, pytest.approx(expected.score))


def test_spellings_that_stay_apart_get_a_note(tmp_path):
    frame = pd.DataFrame({"town": ["Lyon", "lyon", "Oslo"] * 20, "gene": ["AA", "Aa", "B"] * 20})
    frame["y"] = [0, 1] * 30
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    for data, options, states, apart in (
        (frame, {}, 3, 2),
        (path, {}, 2, 1),
        (path, {"as_text": ["town", "gene"]}, 3, 0),
    ):
        ranking = sb.rank_columns(data, "y", **options)
        assert (ranking["town"].states, ranking["gene"].states) == (states, 3)
        assert " ".join(ranking.notes).count("kept apart") == apart


@pytest.mark.parametrize("rows", [2000, 100_000])
def test_a_heavy_value_far_from_the_rest_is_pointed_out(rows):
    rng = np.random.default_rng(0)
    some, others = rng.random(rows) < 0.05, rng.random(rows) < 0.05
    coded = {
        "-999": np.where(some, -999, rng.normal(size=rows)),
        "-200": np.where(some, -200, rng.normal(1100, 200, rows).clip(600).round()),
        "99 and 98": np.where(some, 99, np.where(others, 98, rng.integers(1, 6, rows))),
    }
    sound = {
        "zeros": np.where(some, 0, rng.normal(1000, 10, rows)),
        "skewed": rng.lognormal(0, 2, rows).round(),
        "capped": rng.normal(size=rows).clip(-1, 1),
        "doses": rng.choice([1, 2, 5, 10, 50], rows),
        "outlier": np.append(rng.normal(size=rows - 1), 1e9),
        "endless": np.where(some, np.inf, rng.normal(size=rows)),
    }
    notes = [n for n in sb.rank_columns(coded | sound, others).notes if "far from the rest" in n]
    assert [note.split(" in ")[0] for note in notes] == [f"Column '{n}' has {n}" for n in coded]


def test_pandas_objects_in_another_order_are_refused():
    frame = pd.DataFrame({"x": VARIED, "w": 1 + VARIED})
    label, shuffled = frame["x"] > 3, frame.sort_values("x")
    calls = [
        lambda: sb.rank_columns(shuffled, label),
        lambda: sb.rank_columns(frame, "x", weights=shuffled["w"]),
        lambda: sb.rank_columns({"x": shuffled["x"], "y": label}, "y"),
        lambda: sb.select_columns(shuffled, label),
        lambda: sb.mutual_information(shuffled["x"], label),
        lambda: sb.independence_test(frame["x"], label, given=shuffled["w"]),
        lambda: sb.independence_test(frame["x"], label, grouped_by=shuffled["w"]),
        lambda: sb.independence_test(frame["x"], label, ordered_by=shuffled["w"]),
        lambda: sb.rank_columns(frame, "x", grouped_by=shuffled["w"]),
        lambda: sb.rank_columns(frame, "x", ordered_by=shuffled["w"]),
        lambda: sb.rank_tokens(shuffled["x"].astype(str), label),
        lambda: sb.clustering.mutual_info_score(shuffled["x"], label),
        lambda: sb.rank_columns({"x": shuffled["x"]}, label),
        lambda: sb.fit_bins(shuffled["x"], labels=label),
        lambda: sb.tft.vocabulary(shuffled["x"], label),
    ]
    for call in calls:
        with pytest.raises(ValueError, match=r"another order.*\.loc.*\.to_numpy"):
            call()
    assert sb.rank_columns(shuffled, label.loc[shuffled.index])["x"].score > 0.9
    assert sb.rank_columns(frame, label.set_axis(label.index + 5))["x"].score > 0.9
    assert InformationSelector().fit(shuffled, label).n_features_in_ == 2


@pytest.mark.parametrize("text", ["1,ann\n2,bo\n", "red,ann\nred,bo\n"])
def test_a_header_that_looks_like_data_is_named_when_the_target_is_not_found(tmp_path, text):
    (path := tmp_path / "t.csv").write_text(text)
    with pytest.raises(ValueError, match=r"No column 'y'.*--no-header"):
        sb.rank_columns(path, "y")


@pytest.mark.parametrize("option", [{"header": 0}, {"header": 1}, {"quoting": 3}, {"delimiter": 9}])
def test_pandas_numbers_are_not_taken_for_flags(tmp_path, option):
    (path := tmp_path / "t.csv").write_text("x,y\n1,2\n")
    with pytest.raises(ValueError, match="must be"):
        sb.rank_columns(path, "y", **option)


def test_a_misspelled_column_in_missing_is_refused():
    data = {"age": [1, 99] * 5, "y": ["9=unknown", "b"] * 5}
    with pytest.raises(ValueError, match="did you mean 'age'"):
        sb.rank_columns(data, "y", missing="agee=99")
    assert "Dropped 5 rows" in sb.rank_columns(data, "y", missing="9=unknown").notes[0]


def test_dates_that_are_all_missing_are_constant(stored):
    data = stored(day=DAYS[GAP], y=VARIED[GAP] > 3)
    assert sb.rank_columns(data, "y", missing=["2200-12-31"])["day"].verdict == "constant"
