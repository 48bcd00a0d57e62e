"""The dependence matrix, and the bands that count it."""

import pickle
from functools import reduce
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import surebits as sb
from surebits import matrix as pairwise
from surebits._kernels.counting.crossing import BLOCK
from surebits.counting import bands
from surebits.counting import pairs as counter
from surebits.counting.weights import UNWEIGHTED
from surebits.io.base import merged
from tests import naive_measures as naive


def related(rows, states, seed=0):
    """Columns with so many states each, all of which partly follow one hidden column."""
    rng = np.random.default_rng(seed)
    hidden = rng.integers(0, 10_000, rows)
    return {
        f"c{i:02}": np.where(rng.random(rows) < 0.5, hidden % size, rng.integers(0, size, rows))
        for i, size in enumerate(states)
    }


def assert_same(first, second):
    first, second = first.to_dict(), second.to_dict()
    assert [*first["first"], *first["second"]] == [*second["first"], *second["second"]]
    for name in ("score", "information", "chance", "share"):
        np.testing.assert_allclose(first[name], second[name], rtol=0, atol=1e-12)


@given(
    rows=st.sampled_from([1, 15, 16, 17, 255, 256, 4097, BLOCK, BLOCK + 1, 2 * BLOCK + 300]),
    states=st.lists(st.integers(1, 25), min_size=1, max_size=10),
    skew=st.sampled_from([1, 8]),
    seed=st.integers(0, 9),
)
def test_lanes_count_as_a_plain_loop_does(rows, states, skew, seed):
    rng = np.random.default_rng(seed)
    states = [*states, 256 - sum(states)][:: 1 - 2 * (seed % 2)]
    columns = [(rng.random(rows) ** skew * size).astype(int) for size in states]
    band = bands.as_band(columns, states)
    expected = np.zeros((256, 256))
    for x, x_start in zip(columns, band.offsets, strict=False):
        for y, y_start in zip(columns, band.offsets, strict=False):
            np.add.at(expected, (x + x_start, y + y_start), 1)
    pairs = np.argwhere(np.ones((len(states), len(states)))).copy()
    assert np.array_equal(
        bands.cross(band.grouped(), band.marked(), pairs, UNWEIGHTED)[0], expected
    )
    assert np.array_equal(bands.cross(band, band, pairs, UNWEIGHTED)[0], expected)


@pytest.mark.parametrize("correction", ["none", "chance", "nml", "bic"])
def test_scores_follow_the_definitions(correction):
    data = {n: c.tolist() for n, c in related(40, [1, 2, 2, 3, 3, 4, 7]).items()}
    for pair in sb.dependence_matrix(data, correction=correction, categorical=True):
        x, y = data[pair.first], data[pair.second]
        assert pair.information == pytest.approx(naive.information(x, y), abs=1e-12)
        assert pair.chance == pytest.approx(naive.penalty(x, y, [0] * 40, correction), abs=1e-12)
        lesser = min(naive.entropy(x), naive.entropy(y))
        assert pair.share == pytest.approx(pair.score / lesser if lesser else 0)


@pytest.mark.parametrize("amounts", [None, "counts", "weights"])
def test_every_way_of_counting_agrees_with_the_single_measure(amounts):
    data = related(3000, [2, 3, 5, 10, 10, 17, 30, 30, 30, 30, 30, 30, 30, 90, 200, 256, 257, 900])
    extra = {amounts: np.random.default_rng(1).integers(0, 4, 3000)} if amounts else {}
    matrix = sb.dependence_matrix(data, categorical=True, **extra)
    assert len(matrix) == len(list(combinations(data, 2)))
    for pair in matrix:
        alone = sb.mutual_information(
            data[pair.first], data[pair.second], correction="chance", categorical=True, **extra
        )
        assert pair.score == pytest.approx(alone, abs=1e-12)
    assert (np.diff(matrix.to_dict()["score"]) <= 1e-12).all()


def test_counts_equal_repeated_rows():
    data, counts = related(300, [3] * 8), np.arange(300) % 4
    repeated = {name: column.repeat(counts) for name, column in data.items()}
    assert_same(sb.dependence_matrix(data, counts=counts), sb.dependence_matrix(repeated))


def test_no_order_of_rows_or_columns_matters():
    data = related(9000, [4] * 12 + [32] * 40)
    data |= {"copy": data["c00"], "again": data["c00"], "text": data["c20"].astype(str)}
    order = np.random.default_rng(0).permutation(9000)
    first = sb.dependence_matrix(data)
    with sb.threads(1):
        second = sb.dependence_matrix({name: data[name][order] for name in reversed(data)})
    assert_same(first, second)
    assert first.order == second.order


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("least_held", [1, 2**25])
def test_files_give_what_memory_gives(tmp_path, monkeypatch, least_held, weights):
    rng = np.random.default_rng(0)
    data = related(6000, [2, 3, 3, 4, 4, 5, 6])
    data |= {"zip": (data["c06"] * 50 + np.arange(6000) % 50).astype(str)}
    data |= {"id": np.arange(6000).astype(str), "w": rng.lognormal(size=6000)}
    expected = sb.dependence_matrix(data, weights=weights)
    for i in range(4):
        pq.write_table(pa.table(data).slice(1500 * i, 1500), tmp_path / f"{i}.parquet")
    monkeypatch.setattr(counter, "LEAST_HELD", least_held)
    assert_same(sb.dependence_matrix(tmp_path, weights=weights), expected)


def filled(data, rows):
    running = counter.PairCounter([int(c.max()) + 1 for c in data.values()], len(data), False)
    running.add_codes([column[rows] for column in data.values()], UNWEIGHTED)
    return running


def all_cells(running):
    found = {}

    def keep(_, columns, tables):
        for pair, start, stop in zip(
            columns.tolist(), tables.starts, tables.starts[1:], strict=False
        ):
            found[tuple(pair)] = [part[start:stop].tolist() for part in tables[:3]]

    running.tables(np.array(list(combinations(range(len(running.states)), 2))), keep)
    return found


def test_counters_pickle_and_merge_in_any_order(monkeypatch):
    data = related(80_000, [2, 3, 4, 4, 5, 6, 300])
    expected = all_cells(filled(data, slice(None)))
    monkeypatch.setattr(counter, "LEAST_HELD", 1)
    cuts = [slice(0, 0), slice(0, 7), slice(7, 78_000), slice(78_000, None)]
    for order in (cuts, cuts[::-1]):
        parts = [pickle.loads(pickle.dumps(filled(data, rows))) for rows in order]
        assert {bool(part.tiles) for part in parts} == {True, False}
        assert all_cells(reduce(merged, parts)) == expected


def test_a_counter_keeps_the_smaller_of_codes_and_tables(monkeypatch):
    monkeypatch.setattr(counter, "LEAST_HELD", 10_000)
    rows = np.arange(400_000)
    tall = filled({"a": rows % 300, "b": rows % 600, "c": rows % 7, "d": rows % 3}, slice(None))
    assert len(pickle.dumps(tall)) < 400_000
    scattered = filled(related(50_000, [5000] * 8), slice(None))
    assert len(pickle.dumps(scattered)) < 1_300_000  # its cells would take ten times as much


def test_identifiers_never_lead():
    rows = np.arange(200)
    data = {"a_row": rows, "a_key": rows.astype(str), "x": rows % 2, "y": rows // 2 % 2}
    for correction in ("chance", "nml", "bic"):
        matrix = sb.dependence_matrix(data, correction=correction)
        assert matrix[0][:2] == ("x", "y") and matrix[0].score < 0
        assert matrix["a_row", "a_key"].score == 0
        assert matrix.readings[:3] == ("identifier", "identifier", "categories")
        assert "'a_key', 'a_row'" in matrix.notes[0]


def test_the_gaps_of_an_identifier_still_count():
    keys = [None if i < 15 else f"k{i}" for i in range(200)]
    matrix = sb.dependence_matrix({"key": keys, "guest": [key is None for key in keys]})
    assert matrix[0].share > 0.95


def test_matrix_forms():
    rng = np.random.default_rng(0)
    u, v = rng.integers(0, 4, (2, 500))
    data = {"d": u, "c": v, "b": u % 2, "a": v // 2, "flat": np.zeros(500)}
    matrix = sb.dependence_matrix(data, correction="none")
    assert matrix.names == list(data)
    expected = [[naive.information(x, y) for y in data.values()] for x in data.values()]
    np.testing.assert_allclose(matrix.to_numpy(), expected, atol=1e-12)
    shares = matrix.to_numpy("share")
    assert shares[0, 2] == pytest.approx(1) and shares.diagonal().tolist() == [1, 1, 1, 1, 0]
    place = matrix.order.index
    assert abs(place("d") - place("b")) == abs(place("c") - place("a")) == 1
    order = [matrix.names.index(name) for name in matrix.order]
    assert np.array_equal(matrix.to_numpy(ordered=True), matrix.to_numpy()[order][:, order])
    assert list(matrix.to_pandas().columns)[:3] == ["first", "second", "score"]
    assert pa.table(matrix).num_rows == 10 and matrix["d", "b"] == matrix["b", "d"]


def test_one_column_and_one_row():
    alone = sb.dependence_matrix({"coin": [0, 1]})
    assert len(alone) == 0 and alone.to_numpy().tolist() == [[1.0]] and alone.order == ["coin"]
    assert sb.dependence_matrix({"a": [1], "b": ["x"]}).to_numpy().tolist() == [[0, 0], [0, 0]]


def test_bad_input(monkeypatch):
    data = {"a": [0, 1], "b": [1, 1], "c": [2, 3]}
    with pytest.raises(ValueError, match="Unknown correction"):
        sb.dependence_matrix(data, correction="ami")
    with pytest.raises(ValueError, match="no rows"):
        sb.dependence_matrix({"a": [], "b": []})
    with pytest.raises(ValueError, match="Unknown unit"):
        sb.dependence_matrix(data).to_numpy("nats")
    with pytest.raises(ValueError, match="two different columns"):
        sb.dependence_matrix(data)["a", "a"]
    monkeypatch.setattr(pairwise, "MAX_COLUMNS", 2)
    with pytest.raises(ValueError, match="at most 2 columns, not 3"):
        sb.dependence_matrix(data)


def test_pairs_are_sliced_and_take_two_names():
    matrix = sb.dependence_matrix({"a": [0, 1] * 9, "b": [1, 0] * 9, "c": [0, 0, 1] * 6})
    assert matrix[:2] == (matrix["b", "a"], matrix[1]) and matrix[5:] == ()
    for key in ("a", ("a", "b", "c")):
        with pytest.raises(ValueError, match="two names"):
            matrix[key]
