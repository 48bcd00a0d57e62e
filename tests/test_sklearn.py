"""The selector, the binner and the scoring function inside scikit-learn."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.feature_selection import SelectFdr, SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import parametrize_with_checks

import surebits as sb
from surebits.sklearn import Binner, InformationSelector, information_scores


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    plan, age = rng.choice(np.array(["free", "paid", None]), 900), rng.uniform(18, 80, 900)
    frame = pd.DataFrame(
        {
            "id": [f"u{i}" for i in range(900)],
            "plan": plan,
            "joined": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 900, 900), "D"),
            "age": np.where(rng.random(900) < 0.05, np.nan, age),
            "colour": pd.Categorical(rng.choice(["red", "blue"], 900)),
        },
        index=np.arange(900)[::-1],
    )
    return frame, pd.Series(np.where((plan == "free") | (age > 60), "left", "stayed"), frame.index)


@pytest.mark.filterwarnings("ignore:No column tells more", "ignore:No pick is sure")
@parametrize_with_checks(
    [InformationSelector(), InformationSelector(2, method="jmi"), Binner(), Binner(supervised=True)]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_pipeline_on_strings_and_gaps(table):
    X, y = table
    pipeline = make_pipeline(
        InformationSelector(),
        Binner(supervised=True),
        OneHotEncoder(sparse_output=False, handle_unknown="ignore"),
        LogisticRegression(),
    ).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"informationselector__k": [1, 2]}, cv=2).fit(X, y)
    best = pickle.loads(pickle.dumps(search.best_estimator_))
    assert search.best_score_ > 0.95
    assert best[:2].get_feature_names_out().tolist() == ["plan", "age"]
    pd.testing.assert_frame_equal(best[0].transform(X), X[["plan", "age"]])
    codes = best[:2].transform(X)
    assert codes.index.equals(X.index) and codes.nunique().tolist() == [3, 3]
    assert best[1].coders_[1].edges == pytest.approx([60], abs=0.5)


def test_other_containers(table):
    X, y = table
    plain = InformationSelector().fit_transform(X, y)
    assert isinstance(plain, np.ndarray) and plain.shape == (900, 2)
    expected = Binner().fit_transform(X[["plan", "age"]])
    for same in (plain, plain.tolist(), pl.from_pandas(X[["plan", "age"]])):
        assert np.array_equal(Binner().fit_transform(same), expected)
    selector = InformationSelector().set_output(transform="polars")
    assert selector.fit_transform(pl.from_pandas(X), y.tolist()).columns == ["plan", "age"]


def test_the_binner_cuts_as_fit_bins_does(table):
    X, y = table
    for labels in (None, y):
        codes = Binner(4, supervised=labels is not None).fit_transform(X, y)
        for i in (2, 3):
            column = X.iloc[:, i]
            assert np.array_equal(
                codes[:, i], sb.fit_bins(column, bins=4, labels=labels).transform(column)
            )


def test_new_data(table):
    X, y = table
    binner = Binner(2, categorical=["zip"]).fit(pd.DataFrame({"zip": [10, 30], "x": [0.5, 1.5]}))
    new = pd.DataFrame({"zip": [30, None, 20], "x": [-np.inf, None, 9]})
    assert binner.transform(new).tolist() == [[1, 0], [2, 2], [3, 1]]
    with pytest.raises(ValueError, match="Cannot bin 'x'"):
        binner.transform(pd.DataFrame({"zip": [10], "x": ["high"]}))
    with pytest.raises(ValueError, match="same order"):
        InformationSelector().fit(X, y).transform(X.iloc[:, ::-1])


def test_scores_come_in_the_order_of_the_columns():
    rng = np.random.default_rng(0)
    X = np.column_stack([np.arange(500), rng.normal(size=(500, 12))])
    y = X[:, 11] + X[:, 2] > 0
    scores, p_values = information_scores(X, y)
    ranking = sb.rank_columns(X, y)
    assert scores.tolist() == [ranking[str(i)].score for i in range(13)]
    assert p_values.tolist() == [ranking[str(i)].p_value for i in range(13)]
    for selector in (
        SelectKBest(information_scores, k=2),
        SelectFdr(information_scores, alpha=1e-3),
    ):
        assert selector.fit(X, y).get_support(indices=True).tolist() == [2, 11]


def test_sparse_columns_count_by_presence():
    rng = np.random.default_rng(0)
    X = rng.poisson([0.3, 0, 1, 0.5, 30], (400, 5))
    y = (X[:, 3] > 0) ^ (rng.random(400) < 0.1)
    scores, _ = information_scores(sparse.csr_array(X), y)
    assert scores == pytest.approx(information_scores(X > 0, y)[0], abs=1e-12)
    assert SelectKBest(information_scores, k=1).fit(sparse.csc_matrix(X), y).get_support()[3]


def test_importing_surebits_does_not_import_scikit_learn():
    code = "import sys; from surebits import *; print('sklearn' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_the_selector_gives_an_array_unless_a_frame_is_asked_for(table):
    X, y = table
    selector = InformationSelector().fit(X, y)
    assert isinstance(selector.transform(X), np.ndarray)
    with config_context(transform_output="pandas"):
        pd.testing.assert_frame_equal(selector.transform(X), X[["plan", "age"]])


def test_groups_reach_the_selection():
    groups = np.arange(1000) // 25
    table = np.random.default_rng(0).normal(size=(40, 5))[groups]
    X, y = table[:, 1:], table[:, 0] > 0
    assert InformationSelector(alpha=0.05, method="cmim").fit(X, y).support_.any()
    assert not InformationSelector(alpha=0.05).fit(X, y, groups=groups).support_.any()


def test_a_selection_that_may_all_be_chance_warns():
    table = np.random.default_rng(0).normal(size=(60, 11))
    with pytest.warns(UserWarning, match="No pick is sure"):
        InformationSelector().fit(table[:, 1:], table[:, 0])


def test_all_columns_and_their_scores(table):
    X, y = table
    selector = InformationSelector("all").fit(X, y)
    assert selector.get_support().all()
    assert np.array_equal([selector.scores_, selector.pvalues_], information_scores(X, y))


@pytest.mark.parametrize("which", [["zip"], [1], [-1], np.array([False, True]), [False, True]])
def test_names_positions_and_masks(which):
    X = pd.DataFrame({"x": np.arange(40.0), "zip": np.arange(40) % 10 * 1.5})
    assert Binner(2, categorical=which).fit_transform(X).max(axis=0).tolist() == [1, 9]
    selector = InformationSelector(2, required=which, categorical=which).fit(X, X["x"] > 20)
    assert (selector.selection_[0].name, selector.selection_[0].reading) == ("zip", "categories")
    with pytest.raises(ValueError, match="mask has 1 entries"):
        Binner(categorical=[True]).fit(X)


def test_the_binner_goes_on_without_a_dropped_column(table):
    X, y = table
    pipeline = make_pipeline(InformationSelector(2), Binner(categorical=["colour", "plan"]))
    with pytest.warns(UserWarning, match="X has no column names"):
        plain = pipeline.fit_transform(X, y)
    assert np.array_equal(pipeline.set_output(transform="pandas").fit_transform(X, y), plain)


@pytest.mark.parametrize("kind", ["pandas", "polars"])
@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_any_frame_becomes_the_one_asked_for(table, kind, convert):
    X, y = convert(table[0].reset_index(drop=True)), table[1].to_numpy()
    found = InformationSelector(2).set_output(transform=kind).fit_transform(X, y)
    assert type(found).__module__.startswith(kind) and list(found.columns) == ["plan", "age"]
    assert found["age"].to_numpy() == pytest.approx(table[0]["age"].to_numpy(), nan_ok=True)
    codes = Binner().set_output(transform=kind).fit_transform(X)
    assert list(codes.columns) == list(table[0])


@pytest.mark.parametrize("columns", [30, 3000])
def test_a_sparse_matrix_stays_sparse(columns, monkeypatch):
    monkeypatch.setattr("surebits.sklearn.DENSE_COLUMNS", (50, 50))
    rng = np.random.default_rng(0)
    X = sparse.random_array((600, columns), density=0.2, format="csr", rng=rng)
    y = (X[:, [3, 20]].sum(axis=1) > 0) ^ (rng.random(600) < 0.1)
    selector = InformationSelector(alpha=0.01, required=[7]).fit(X, y)
    assert (selector.transform(X) != X[:, [3, 7, 20]]).nnz == 0
    assert f"{columns:,} being tested" in selector.selection_.notes[-1]
    assert sorted(selector.scores_.argsort()[-2:]) == [3, 20]
