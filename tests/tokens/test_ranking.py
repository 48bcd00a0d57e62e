"""Token rankings against their definition, through every kind of input."""

import json
import math
import pickle
from collections import Counter
from functools import partial

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer

import surebits as sb
from surebits.io.base import Source
from surebits.tokens import TokenRanking, documents, tokenize

WORDS = ["win", "Cash", "café", "東", "see", "you", "042", "42", "NA", "x", "rare", "rarer"]


def corpus(size=300, classes=3, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.integers(0, classes, size)
    odds = 1 / np.arange(1, len(WORDS) + 1) ** 2
    texts = [
        " ".join(rng.choice(WORDS, rng.integers(6), p=np.roll(odds, label) / odds.sum()))
        for label in labels % 3
    ]
    return texts, labels


def assert_same(found, expected):
    assert list(found) == list(expected)
    assert found.points_to.tolist() == expected.points_to.tolist()
    for name in ("scores", "information", "chance", "counts"):
        np.testing.assert_allclose(getattr(found, name), getattr(expected, name), 1e-13, 1e-12)
    np.testing.assert_allclose(found.p_values, expected.p_values, 1e-7)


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


def test_any_token_is_kept_as_it_is_and_survives_saving(tmp_path):
    lists = [["\n", "", "\n"], ["\n", "nul\0", ""], ["a\nb", "\r", " "], ["a\nb", "\ud800", "=1"]]
    ranking = sb.rank_tokens(lists, list("yynn"), correction="none")
    assert list(ranking) == ["", "\n", "a\nb", "\r", " ", "=1", "nul\0", "\ud800"]
    assert ranking.scores[:3].tolist() == [1, 1, 1]
    ranking.save(tmp_path / "tokens.json")
    assert_same(TokenRanking.load(tmp_path / "tokens.json"), ranking)


@pytest.mark.parametrize("options", [{"top_k": 3}, {"weights": np.arange(300)}, {"min_count": 999}])
def test_all_of_a_ranking_is_saved_and_pickled(tmp_path, options):
    ranking = sb.rank_tokens(*corpus(), **options)
    ranking.save(tmp_path / "saved")
    for copy in (TokenRanking.load(tmp_path / "saved"), pickle.loads(pickle.dumps(ranking))):
        assert copy.to_json() == ranking.to_json()
        assert copy.analyzer is tokenize
        assert all((copy.class_counts(t) == ranking.class_counts(t)).all() for t in ranking)


VERSION_1 = {
    "format": "surebits tokens",
    "version": 1,
    "analyzer": "custom",
    "columns": None,
    "names": ["hi"],
    "scores": [1.0],
    "information": [1.0],
    "chance": [0.0],
    "counts": [2],
    "points_to": ["b"],
    "classes": ["a", "b"],
    "target": "y",
    "target_entropy": 1.0,
    "correction": "none",
    "row_count": 4.0,
    "dropped_rows": 0.0,
    "tested": 1,
    "notes": [],
    "profiles": {"of_token": [0], "starts": [0, 1], "cells": [[1, 2]], "sizes": [[2, 2]]},
}


def test_version_1_still_opens(tmp_path):
    (path := tmp_path / "old.json").write_text(json.dumps(VERSION_1))
    ranking = TokenRanking.load(path)
    assert ranking["hi"] == ("hi", 1, 1, 0, 1, 2, "b", pytest.approx(1 / 3))
    with pytest.raises(ValueError, match="own analyzer"):
        ranking.analyzer("hi")
    assert TokenRanking.load(path, analyzer=str.split).analyzer("Hi") == ["Hi"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(VERSION_1 | {"version": 3}), "version 3"),
        (json.dumps(VERSION_1)[:-9], "not a whole file"),
        (json.dumps(VERSION_1).replace("[[1, 2]]", "[[7, 2]]"), "not a whole file"),
        ("[]", "not a whole file"),
    ],
)
def test_other_files_are_refused(tmp_path, text, message):
    (tmp_path / "other").write_text(text)
    with pytest.raises(ValueError, match=message):
        TokenRanking.load(tmp_path / "other")


@pytest.mark.parametrize(
    ("convert", "analyzer"), [(str, None), (str, str.split), (str.split, None)]
)
def test_count_vectorizer_finds_the_same_counts(convert, analyzer):
    texts, labels = corpus()
    given = list(map(convert, texts))
    ranking = sb.rank_tokens(given, labels, analyzer=analyzer, top_k=8)
    options = {"analyzer": ranking.analyzer, "binary": True, "lowercase": False}
    vectorizer = clone(CountVectorizer(vocabulary=ranking, **options))
    assert vectorizer.fit_transform(given).toarray().sum(axis=0).tolist() == ranking.counts.tolist()
    assert vectorizer.get_feature_names_out().tolist() == list(ranking)


def lists_of(texts):
    return list(map(tokenize, texts))


FORMS = {
    "generator": iter,
    "numpy": np.array,
    "bytes": lambda texts: [text.encode() for text in texts],
    "pandas": pd.Series,
    "objects": lambda texts: pd.Series([text or np.nan for text in texts], dtype=object),
    "category": partial(pd.Series, dtype="category"),
    "polars": lambda texts: pl.Series([text or None for text in texts]),
    "polars category": partial(pl.Series, dtype=pl.Categorical),
    "chunks": lambda texts: pa.chunked_array([texts[:7], [], texts[7:]], pa.string()),
    "lists": lists_of,
    "sets": lambda texts: [set(tokens) or None for tokens in lists_of(texts)],
    "counters": lambda texts: [Counter(tokens, never=0) for tokens in lists_of(texts)],
    "mixed": lambda texts: texts[:9] + lists_of(texts[9:]),
    "arrow lists": lambda texts: pa.array([tokens or None for tokens in lists_of(texts)]),
    "polars lists": lambda texts: pl.Series(lists_of(texts), dtype=pl.List(pl.String)),
    "pandas arrays": lambda texts: pa.array(lists_of(texts)).to_pandas(),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("gaps", [False, True])
def test_every_form_of_documents_agrees(form, gaps, monkeypatch):
    texts, labels = corpus()
    kept = np.flatnonzero(np.arange(300) % 7 >= gaps)
    expected = sb.rank_tokens([texts[i] for i in kept], labels[kept])
    monkeypatch.setattr(documents, "MIN_BLOCK", 100)
    monkeypatch.setattr(documents, "MAX_BLOCK", 200)
    with sb.threads(3):
        found = sb.rank_tokens(
            FORMS[form](texts), np.where(np.arange(300) % 7 < gaps, None, labels)
        )
    assert_same(found, expected)
    assert found.dropped_rows == 300 - len(kept)
    assert any("Dropped 43 rows" in note for note in found.notes) == gaps


@pytest.mark.parametrize(
    "layout", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.dok_array]
)
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32])
def test_sparse_matrices_agree_with_text(layout, dtype):
    texts, labels = corpus()
    vectorizer = CountVectorizer(analyzer=tokenize)
    matrix = layout(vectorizer.fit_transform(texts)[:, ::-1].astype(dtype))
    names = vectorizer.get_feature_names_out()[::-1]
    ranking = sb.rank_tokens(matrix, labels, feature_names=names)
    assert_same(ranking, sb.rank_tokens(texts, labels))
    assert names[ranking.columns].tolist() == list(ranking)


@pytest.mark.parametrize("width", [4, 2**40])
def test_stored_zeros_and_repeats_in_a_matrix(width):
    parts = [1.0, 1, 0, 2, -0.0, 1], [3, 3, 1, 3, 3, 0], [0, 3, 4, 5, 6]
    matrix = sparse.csr_array(parts, (4, width))
    ranking = sb.rank_tokens(matrix, [0, 0, 1, 1])
    assert (list(ranking), ranking.counts.tolist()) == ([3, 0], [2, 1])
    assert matrix.nnz == 6


@pytest.mark.parametrize("counts", [None, 2.0])
def test_more_documents_in_a_class_than_a_counter_holds(counts):
    size = 400_000
    matrix = sparse.csr_array(np.arange(size)[:, None] % [1, 3, 70_000] == 0)
    ranking = sb.rank_tokens(matrix, np.arange(size) == 1, counts=counts and np.full(size, counts))
    assert [ranking[j].count / (counts or 1) for j in range(3)] == [size, 133_334, 6]


@pytest.mark.parametrize("kind", ["pandas", "polars", "csv", "parquet", "dask"])
def test_tables_agree_with_lists(kind, tmp_path):
    texts, labels = corpus()
    rng = np.random.default_rng(1)
    loads = {"counts": rng.integers(0, 3, 300), "weights": rng.lognormal(size=300)}
    labels = [None if i % 50 == 0 else "abc"[label] for i, label in enumerate(labels)]
    data = frame = pd.DataFrame({"Body": texts, "y": labels, **loads})
    if kind == "csv":
        frame.to_csv(data := tmp_path / "data.csv", index=False)
    elif kind == "parquet":
        data = [tmp_path / "a.parquet", tmp_path / "b.parquet"]
        for path, part in zip(data, (frame[:100], frame[100:]), strict=True):
            pq.write_table(pa.Table.from_pandas(part), path, row_group_size=30)
    elif kind != "pandas":
        data = pl.from_pandas(frame) if kind == "polars" else dd.from_pandas(frame, npartitions=11)
    found = sb.rank_tokens(data, "y", text="body", counts="counts", weights="weights")
    assert_same(found, sb.rank_tokens(texts, labels, **loads))
    assert found.dropped_rows == loads["counts"][::50].sum()


def test_a_frame_may_hold_lists_of_tokens():
    texts, labels = corpus()
    frame = pl.DataFrame({"tokens": pl.Series(lists_of(texts), dtype=pl.List(str)), "y": labels})
    assert_same(sb.rank_tokens(frame, "y", text="tokens"), sb.rank_tokens(texts, labels))


class Scattered(Source):
    """Each slice has a counter of its own, which travels as a pickle and merges last first."""

    def __init__(self, table):
        self.names, self.table = table.column_names, table

    def parts(self, columns):
        raise AssertionError("Rows stay with the workers.")

    def fold(self, columns, start):
        total = start()
        for first, rows in ((290, 10), (200, 90), (200, 0), (199, 1), (0, 199)):
            counter = pickle.loads(pickle.dumps(start))()
            counter.add({name: self.table[name].slice(first, rows) for name in columns})
            total.merge(pickle.loads(pickle.dumps(counter)))
        return total


def test_counters_pickle_and_merge_in_any_order():
    texts, labels = corpus()
    source = Scattered(pa.table({"text": texts, "y": labels}))
    assert_same(sb.rank_tokens(source, "y", text="text"), sb.rank_tokens(texts, labels))


def test_text_in_a_file_is_read_as_written(tmp_path):
    (path := tmp_path / "codes.csv").write_text("text,y\n042,a\n42,b\nNA,a\n,b\n")
    assert sorted(sb.rank_tokens(path, "y", text="text")) == ["042", "42", "na"]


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
