import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics

from benchmarks.clustering import labelings
from surebits.clustering import adjusted_mutual_info_score as ami
from surebits.clustering import mutual_info_score as mi
from surebits.clustering import normalized_mutual_info_score as nmi
from tests import naive_measures as naive

METHODS = ["min", "geometric", "arithmetic", "max"]


def close(value):
    return pytest.approx(value, abs=1e-12)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("rows", "labels"), [(30, 4), (3000, 80)])
def test_agrees_with_scikit_learn(rows, labels, method):
    a, b = labelings(rows, labels)
    assert mi(a, b) == close(metrics.mutual_info_score(a, b))
    for ours in (ami, nmi):
        wanted = getattr(metrics, ours.__name__)(a, b, average_method=method)
        assert ours(a, b, average_method=method) == pytest.approx(wanted, abs=1e-10)


@pytest.mark.parametrize("method", METHODS)
def test_zero_over_zero(method):
    for same in (([], []), ([5], ["a"]), ([1, 1, 1], list("bbb")), ([3, 1, 2], list("abc"))):
        assert ami(*same, average_method=method) == nmi(*same, average_method=method) == 1
    assert ami([1, 1, 1], [1, 2, 3], average_method=method) == 0
    assert nmi([1, 1, 1], [1, 2, 3], average_method=method) == 0
    assert ami([1, 1, 2, 2, 2], range(5), average_method=method) == 0
    assert mi([], []) == 0


def test_thousands_of_equal_clusters():
    rows = np.arange(18_000)
    a, b = rows % 1800, rows % 1200
    chance = 1800 * 1200 * naive.expected(18_000, 10, 15) / 18_000
    wanted = (math.log2(600) - chance) / (math.log2(1800) - chance)
    assert ami(a, b, average_method="max") == close(wanted)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 3), st.integers(0, 5))))
def test_sample_weight_repeats_rows(rows):
    a, b, weights = np.array([(0, 0, 1), *rows]).T
    for score in (mi, nmi, ami):
        wanted = score(np.repeat(a, weights), np.repeat(b, weights))
        assert score(a, b, sample_weight=weights) == close(wanted)
    assert mi(a, b, sample_weight=weights / 7) == close(mi(a, b, sample_weight=weights))


@pytest.mark.parametrize("scale", [1, 1e-200, 0.01, 1e5, 1e17])
@pytest.mark.parametrize("form", [np.array, np.ndarray.tolist, sparse.csr_matrix, sparse.coo_array])
def test_contingency_may_be_fractional_huge_or_sparse(scale, form):
    table = form(np.array([[7, 0, 2], [0, 0, 0], [1, 0, 5]]) * scale)
    wanted = naive.information("aabb", "uvuv", weights=[7, 2, 1, 5]) * math.log(2)
    assert mi(None, None, contingency=table) == close(wanted)


def test_unused_categories_change_nothing():
    a, b = list("ppqqqp"), [0, 0, 1, 1, 0, 2]
    assert ami(pd.Categorical(a, categories=["p", "unused", "q"]), b) == close(ami(a, b))


def test_fractional_labels_warn():
    with pytest.warns(UserWarning, match="continuous"):
        assert ami([0.1, 0.7, 0.4], [0.9, 0.3, 0.2]) == 1


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ami([0, 1], [0]), r"inconsistent numbers of samples: \[2, 1\]"),
        (lambda: ami([[0, 1], [1, 0]], [0, 1]), "labels_true must be 1D"),
        (lambda: nmi([], [], average_method="mean"), "Unknown average_method"),
        (lambda: mi([0, 1], [0, 1], sample_weight=[1, np.inf]), "infinite"),
        (lambda: mi(None, None, contingency=[[1, -1]]), "negative"),
        (lambda: mi(None, None, contingency=[[1, None], [3, 4]]), "missing"),
        (lambda: mi(None, None, contingency=[1, 2]), "must be 2D"),
        (lambda: ami([0, 1], [np.nan, 2]), "labels_pred contains NaN"),
        (lambda: ami(["a", None], [0, 1]), "labels_true contains NaN or missing"),
        (lambda: ami([0, 1], [np.inf, 2]), "contains infinity"),
        (lambda: mi(None, [1]), "labels_true"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
