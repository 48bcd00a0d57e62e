"""Every form of documents gives the same token ranking."""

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
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer

import surebits as sb
from surebits.io.base import Source
from surebits.tokens import documents, tokenize
from tests.tokens.corpus import assert_same, corpus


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
