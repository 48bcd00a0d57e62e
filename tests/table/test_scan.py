"""Any cutting of the rows into batches, on any number of threads, gives one result."""

import pickle
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import surebits as sb
from surebits.io.base import Part, Source
from surebits.io.columns import as_column
from surebits.schema import sketches, summary
from tests.coding import plain_table
from tests.ranking.test_ranking import assert_same

ROWS = 30_000


class Batches(Source):
    """Rows cut at random places, with empty batches, whose counters travel by pickle."""

    def __init__(self, data, count, seed):
        self.data, self.names, self.passes = data, list(data), 0
        cuts = np.random.default_rng(seed).integers(0, ROWS, count).tolist()
        self.bounds = list(pairwise(sorted([0, 0, ROWS, *cuts])))

    def parts(self, columns):
        self.passes += 1
        return (Part(partial(self.load, columns, *ends), 0.0) for ends in self.bounds)

    def load(self, columns, start, stop):
        return {name: as_column(self.data[name], name)[start:stop] for name in columns}

    def fold(self, columns, start):
        return pickle.loads(pickle.dumps(super().fold(columns, pickle.loads(pickle.dumps(start)))))


@pytest.fixture
def low_caps(monkeypatch):
    monkeypatch.setattr(summary, "EXACT_STATES", 4000)
    monkeypatch.setattr(summary, "EXACT_NUMBERS", 1000)
    monkeypatch.setattr(sketches, "SAMPLED_VALUES", 1500)
    monkeypatch.setattr(sketches, "COMMON_SHARE", 2**-8)


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(3)
    user = rng.integers(0, 6000, ROWS)
    odds = rng.normal(0, 2, 6000)[user] + (signal := rng.normal(size=ROWS))
    label = np.where(odds + rng.logistic(size=ROWS) > 0, "yes", "no")
    return {
        "row": np.arange(ROWS),
        "key": np.array([f"k{i}" for i in rng.permutation(ROWS)]),
        "user": user * 7919,
        "page": np.where(signal > 1, "home", rng.integers(0, 10**6, ROWS).astype(str)),
        "signal": np.where(rng.random(ROWS) < 0.1, np.nan, signal),
        "spike": np.where(signal > 0.5, 0.123, rng.random(ROWS)),
        "late_fraction": np.append(rng.integers(0, 9000, ROWS - 1), 0.5),
        "when": np.datetime64("2020-01-01", "s") + rng.integers(0, 10**8, ROWS),
        "weight": rng.lognormal(size=ROWS),
        "odds": odds,
        "label": label,
    }


@pytest.mark.parametrize("capped", [False, True])
@pytest.mark.parametrize(
    ("target", "weights"), [("label", None), ("label", "weight"), ("odds", None)]
)
def test_batches_give_the_ranking_of_the_whole(request, table, capped, target, weights):
    if capped:
        request.getfixturevalue("low_caps")
    expected = sb.rank_columns(table, target, weights=weights)
    order = np.argsort(table["signal"])
    for threads, rows in ((1, table), (3, {name: values[order] for name, values in table.items()})):
        source = Batches(rows, 12, threads)
        with sb.threads(threads):
            assert_same(sb.rank_columns(source, target, weights=weights), expected)
        assert source.passes <= 2


def test_ordinary_columns_take_one_pass(table):
    source = Batches(table, 5, 0)
    sb.rank_columns(source, "label")
    assert source.passes == 1


def test_a_column_that_changes_its_kind_is_named(tmp_path):
    for name, x in (("a", [1, 2]), ("b", ["p", "q"])):
        pq.write_table(pa.table({"x": x, "y": [0, 1]}), tmp_path / f"{name}.parquet")
    with pytest.raises(ValueError, match="'x' holds values of different kinds"):
        sb.rank_columns(tmp_path, "y")


def test_a_sample_of_values_comes_close_and_says_so(request, table):
    exact = sb.rank_columns(table, "label")
    request.getfixturevalue("low_caps")
    sampled = sb.rank_columns(table, "label")
    assert sampled["user"].reading == "sampled"
    assert sampled["user"].score == pytest.approx(exact["user"].score, rel=0.15)
    assert sampled["page"].score == pytest.approx(exact["page"].score, abs=0.005)
    assert sampled["row"].verdict == sampled["key"].verdict == "identifier"
    assert any("'user'" in note and "by hash" in note for note in sampled.notes)


@pytest.mark.usefixtures("low_caps")
def test_gathered_codes_keep_the_order_of_the_rows(table):
    labels = np.where(np.arange(ROWS) % 7 == 0, None, table["label"])
    whole, readings = plain_table(table, target=labels, counts=np.arange(ROWS) % 3)
    pieces, others = plain_table(Batches(table, 9, 0), target=labels, counts=np.arange(ROWS) % 3)
    assert np.array_equal(whole.row_weights.layers, pieces.row_weights.layers)
    for one, other in zip(readings, others, strict=True):
        assert np.array_equal(whole[one].array, pieces[other].array)
        assert one.coder.labels == other.coder.labels
        assert np.unique(whole[one].array).tolist() == list(range(one.coder.states))
