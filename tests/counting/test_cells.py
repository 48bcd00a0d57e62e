from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import surebits as sb
from surebits.counting.cells import count_cells, regroup
from surebits.counting.codes import Codes, joint_codes, narrowed, sort_order
from surebits.counting.weights import UNWEIGHTED, RowWeights


def as_dict(cells, layer=0):
    pairs = zip(cells.x.tolist(), cells.y.tolist(), strict=True)
    return dict(zip(pairs, cells.totals[layer].tolist(), strict=True))


def naive_sums(x, y, amounts):
    sums = Counter()
    for a, b, amount in zip(x.tolist(), y.tolist(), amounts.tolist(), strict=True):
        sums[a, b] += amount
    return {cell: total for cell, total in sorted(sums.items()) if total}


@pytest.mark.parametrize("shape", [(1, 1), (3, 2), (70, 50), (5000, 5000), (2**20, 2**20)])
@pytest.mark.parametrize("rows", [1, 7, 5000])
def test_dense_and_sparse_counts_match_a_loop(shape, rows):
    rng = np.random.default_rng(rows)
    x, y = (rng.integers(0, size, rows) for size in shape)
    counts = rng.integers(0, 4, rows).astype(float)
    columns = Codes(x - 10**15, shape[0], -(10**15)), Codes(y + 3, shape[1], 3)
    for loads, amounts in ((UNWEIGHTED, np.ones(rows)), (RowWeights.of(counts), counts)):
        expected = naive_sums(x, y, amounts)
        assert list(as_dict(count_cells(*columns, loads)).items()) == list(expected.items())


@pytest.mark.parametrize("threads", [1, 2, 3])
def test_threads_add_up_and_rounding_does_not(threads):
    x = np.arange(600_000) % 3
    loads = np.array([np.ones(len(x)), np.full(len(x), 0.1), np.full(len(x), 0.01)])
    with sb.threads(threads):
        plain, weighed = (
            count_cells(Codes(x, 3), Codes(x, 3), given)
            for given in (UNWEIGHTED, RowWeights(loads))
        )
    assert plain.rows.tolist() == [200_000] * 3
    assert weighed.mass == pytest.approx([20_000] * 3, rel=1e-13)
    assert weighed.squares == pytest.approx([2_000] * 3, rel=1e-13)


@given(st.lists(st.tuples(*[st.integers(0, 9)] * 3), min_size=1), st.sampled_from([10, 10**9]))
def test_joint_codes_number_combinations_in_order(rows, size):
    joint = joint_codes([Codes(np.array(column), size) for column in zip(*rows, strict=True)])
    ranks = [sorted(set(rows)).index(row) for row in rows]
    assert np.unique(joint.array, return_inverse=True)[1].tolist() == ranks
    assert joint.array.max() < joint.size <= len(rows)


def test_regroup_merges_states():
    cells = count_cells(Codes(np.array([0, 1, 2, 2]), 3), Codes(np.array([0, 0, 0, 1]), 2))
    assert as_dict(regroup(cells, np.array([1, 0, 1]), 2)) == {(0, 0): 1, (1, 0): 2, (1, 1): 1}


@pytest.mark.parametrize("base", [-128, 250, -(2**62)])
def test_narrowing_wraps_around_correctly(base):
    assert narrowed(Codes(np.array([0, 254]) + base, 255, base)).array.tolist() == [0, 254]


@pytest.mark.parametrize("extremes", [[], [-(2**63), 2**63 - 1]])
def test_sort_order(extremes):
    keys = np.array([*extremes, *np.random.default_rng(0).integers(-100, 100, 900)])
    assert keys[sort_order(keys)].tolist() == sorted(keys.tolist())
