"""Token rankings against their definition, and their options."""

import math
from collections import Counter
from functools import partial

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import surebits as sb
from surebits.tokens import tokenize
from tests.tokens.corpus import assert_same, corpus


def naive(present, labels):
    """The information of presence and its mean over all shuffles, in bits a document."""
    n, raw, chance = len(labels), 0.0, 0.0
    cells = Counter(zip(present, labels, strict=True))
    for state, x in Counter(present).items():
        for label, y in Counter(labels).items():
            for k in range(1, min(x, y) + 1):
                bits = k / n * math.log2(k * n / (x * y))
                raw += bits * (cells[state, label] == k)
                chance += bits * math.comb(x, k) * math.comb(n - x, y - k) / math.comb(n, y)
    return raw, chance


@given(st.lists(st.tuples(st.lists(st.sampled_from("abcd")), st.sampled_from("uvw")), min_size=1))
def test_scores_follow_the_definition(rows):
    lists, labels = map(list, zip(*rows, strict=True))
    ranking = sb.rank_tokens(lists, labels)
    assert set(ranking) == set().union(*lists)
    for token in ranking:
        present = [token in tokens for tokens in lists]
        raw, chance = naive(present, labels)
        assert ranking[token][1:4] == pytest.approx((raw - chance, raw, chance), abs=1e-12)
        cells = Counter(zip(present, labels, strict=True))
        table = [[cells[state, label] for label in ranking.classes] for state in (True, False)]
        assert ranking.class_counts(token).tolist() == table
        assert ranking[token].count == sum(present)
    keys = [(-round(ranking[token].score, 11), token) for token in ranking]
    assert keys == sorted(keys)


@pytest.mark.parametrize("classes", [2, 40])
@pytest.mark.parametrize("correction", ["none", "chance", "nml", "bic"])
@pytest.mark.parametrize("loads", [[], ["counts"], ["weights"], ["counts", "weights"]])
def test_agrees_with_the_measures_of_two_columns(classes, correction, loads):
    texts, labels = corpus(classes=classes)
    texts = [f"{text} always" for text in texts]
    options = {name: np.random.default_rng(len(name)).lognormal(size=300) for name in loads}
    ranking = sb.rank_tokens(texts, labels, correction=correction, **options)
    for token in ranking:
        present = [token in tokenize(text) for text in texts]
        expected = sb.mutual_information(
            present, labels, correction=correction, bins=None, **options
        )
        assert ranking[token].score == pytest.approx(expected, abs=1e-12)
        if classes == 2:
            test = sb.independence_test(present, labels, **options)
            assert ranking[token].p_value == pytest.approx(test.p_value, rel=1e-7)
    assert (ranking["always"].information, ranking["always"].points_to) == (0, None)


def test_counts_repeat_rows_and_neither_order_nor_scale_matters():
    texts, labels = corpus()
    rng = np.random.default_rng(2)
    counts, weights, order = rng.integers(0, 4, 300), rng.lognormal(size=300), rng.permutation(300)
    texts = np.array(texts)
    repeated = sb.rank_tokens(texts.repeat(counts), labels.repeat(counts))
    assert_same(sb.rank_tokens(texts, labels, counts=counts), repeated)
    weighted = sb.rank_tokens(texts, labels, weights=weights)
    assert_same(sb.rank_tokens(texts[order], labels[order], weights=weights[order] * 1e9), weighted)
    table = weighted.class_counts("win", weighted=True).sum(axis=0)
    assert table / table.sum() == pytest.approx(np.bincount(labels, weights) / weights.sum())


def test_fractional_counts_lose_no_token():
    assert sb.rank_tokens(["a", "b"], [0, 1], counts=[0.5, 0.5]).counts.tolist() == [0.5, 0.5]


def test_weights_far_apart_stay_finite():
    weights = [1e12, 1e12, 1e-12, 1e-12, 1e12]
    ranking = sb.rank_tokens(["a", "a b", "b", "", "a"], [0, 1, 0, 1, 1], weights=weights)
    assert ranking["a"].information == pytest.approx(0, abs=1e-12)
    assert np.isfinite([ranking.scores, ranking.p_values]).all()


def test_a_rare_token_can_point_to_a_rare_class():
    ranking = sb.rank_tokens(["a"] * 3 + [""] * 7 + ["a"] * 2, [False] * 10 + [True] * 2)
    assert ranking["a"].points_to is True


def test_rows_by_token_by_position_and_by_slice():
    ranking = sb.rank_tokens(*corpus())
    rows = tuple(ranking[token] for token in ranking)
    assert (ranking[0], ranking[-1], ranking[1:3]) == (rows[0], rows[-1], rows[1:3])
    numbers = sb.rank_tokens([[7, 0], [7], [0], []], [1, 1, 0, 0])
    assert (numbers[0].name, numbers[:1][0].name) == (0, 7)


def test_top_k_min_count_and_quotas():
    texts, labels = corpus()
    full = sb.rank_tokens(texts, labels)
    every = list(full)
    for k in (1, 5, 99):
        assert list(sb.rank_tokens(texts, labels, top_k=k)) == every[:k]
    common = [token for token in every if full[token].count >= 12]
    assert 2 < len(common) < len(every)
    assert list(sb.rank_tokens(texts, labels, min_count=12)) == common
    numbers = [token for token in every if token.isdigit()]
    words = [token for token in every if not token.isdigit()]
    rank = partial(sb.rank_tokens, texts, labels)
    assert list(rank(groups=str.isdigit, quota=1)) == [words[0], numbers[0]]
    assert list(rank(groups=str.isdigit, quota={True: 2}, top_k=2)) == words[:2] + numbers
    assert list(rank(groups={"x": "letter"}, quota=5)) == ["x"]


def test_labels_that_are_quantities_are_binned_and_whole_numbers_that_repeat_are_not():
    texts, price = ["cheap"] * 50 + ["dear"] * 50, np.arange(100)
    assert len(sb.rank_tokens(texts, price // 2).classes) == 50
    assert len(sb.rank_tokens(texts, price).classes) == 5
    assert len(sb.rank_tokens(texts, price // 2, numeric=True).classes) == 5
    assert len(sb.rank_tokens(texts, price / 3, categorical=True).classes) == 100
    assert "bins" in sb.rank_tokens(texts, price / 3).notes[0]
    assert sb.rank_tokens(texts, price, bins=2)["dear"].points_to == "≥ 50"


@pytest.mark.parametrize(
    "given", [["", "…"], [[], []], [None, None], pa.nulls(2), np.full(2, np.nan)]
)
def test_no_tokens_is_an_empty_ranking(given):
    ranking = sb.rank_tokens(given, [0, 1])
    assert len(ranking) == len(ranking.to_pandas()) == pa.table(ranking).num_rows == 0
    assert "No token" in repr(ranking)


MATRIX = sparse.csr_array(np.eye(2))
TABLE = {"text": ["a", "b"], "y": [0, 1], "n": [1, 2]}


@pytest.mark.parametrize(
    ("given", "labels", "options", "message"),
    [
        ([], [], {}, "no rows"),
        (["a"], [0, 1], {}, "Unequal lengths"),
        (["a"], [None], {}, "no rows with a value"),
        (["a"], None, {}, "labels"),
        ("a b", [0], {}, "text='column'"),
        (TABLE, [0, 1], {}, "text='column'"),
        (TABLE, "y", {"text": "txet"}, "did you mean 'text'"),
        (TABLE, "text", {"text": "text"}, "holds the text"),
        (pa.table(TABLE), "y", {"text": "n"}, "not numbers"),
        (["a"], [0], {"missing": ["0"]}, "a table"),
        ([1, 2], [0, 1], {}, "string or a list"),
        ([["7", 7]], [0], {}, "int and str"),
        ([["a", None]], [0], {}, "NoneType"),
        ([[["a"]]], [0], {}, "not list"),
        ([[b"a"]], [0], {}, "decode"),
        (np.eye(2), [0, 1], {}, "ambiguous"),
        (-MATRIX, [0, 1], {}, "not negative"),
        (MATRIX * np.inf, [0, 1], {}, "finite"),
        (sparse.csr_array(([1], [5], [0, 1]), (1, 2)), [0], {}, "outside its columns"),
        (MATRIX, [0, 1], {"feature_names": ["a"]}, "2 columns but 1"),
        (MATRIX, [0, 1], {"feature_names": ["a", "a"]}, "repeated: 'a'"),
        (["a"], [0], {"feature_names": ["a"]}, "sparse"),
        (["a"], [0], {"weights": [-1]}, "negative"),
        (["a"], [0], {"top_k": 0}, "top_k"),
        (["a"], [0], {"min_count": -1}, "min_count"),
        (["a"], [0], {"quota": 1}, "together"),
        (["a"], [0], {"analyzer": str.lower}, "list of tokens"),
        (["a"], [0], {"analyzer": "word"}, "function"),
        (["a"], [0], {"correction": "best"}, "correction"),
    ],
)
def test_bad_input_is_named(given, labels, options, message):
    with pytest.raises(ValueError, match=message):
        sb.rank_tokens(given, labels, **options)
