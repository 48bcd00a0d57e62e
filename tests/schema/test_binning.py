import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import surebits as sb
from surebits._kernels.coding.quantiles import equal_count_starts
from surebits.schema.binning import Grid

INF, NAN = float("inf"), float("nan")


@pytest.mark.parametrize(
    ("values", "bins", "codes"),
    [
        ([1] * 7 + [4, 4, 9], 3, [0] * 7 + [1, 1, 2]),
        ([3] * 6 + [8] * 2, 4, [0] * 6 + [1] * 2),
        ([4e-300, 1e-300, 3e-300, 2e-300], 2, [1, 0, 1, 0]),
        ([INF, -INF, 0.5, INF, 0.7, 0.6], 3, [2, 0, 0, 2, 1, 1]),
        ([NAN, 0.4, 0.1, None, 0.3, 0.2], 2, [2, 1, 0, 2, 1, 0]),
        ([1, 2] + [5] * 10 + [7, 8], 3, [0, 0] + [1] * 10 + [2, 2]),
        (np.array([2**62 + 1, 2**62]), 2, [1, 0]),
        (np.array(["2021-05-01", "NaT", "2020-01-01"], "M8[D]"), 2, [1, 2, 0]),
        ([0.5, 1.5, None], 1, [0, 0, 1]),
    ],
)
def test_bins(values, bins, codes):
    assert sb.fit_bins(values, bins=bins).transform(values).tolist() == codes


@pytest.mark.parametrize(("rows", "bins"), [(3, 2), (1000, 10), (50_000, 32)])
def test_auto_is_the_cube_root(rows, bins):
    assert len(sb.fit_bins(np.arange(rows) + 0.5).edges) == bins - 1


@given(
    st.lists(st.integers(1, 5) | st.integers(1, 500), min_size=1, max_size=60), st.integers(1, 12)
)
def test_bins_are_ordered_and_give_heavy_values_their_own(counts, bins):
    groups = equal_count_starts(np.array(counts, float), bins).astype(int).cumsum() - 1
    assert groups[0] == 0 and set(np.diff(groups)) <= {0, 1} and groups[-1] < bins
    heavy = np.array(counts) > sum(counts) / bins
    if len(counts) <= bins or 2 * heavy.sum() < bins:
        assert (np.bincount(groups)[groups[heavy]] == 1).all()
    if len(counts) <= bins:
        assert groups.tolist() == list(range(len(counts)))


def test_the_rest_is_split_evenly_beside_a_heavy_value():
    values = np.concatenate([np.zeros(9000), np.arange(1, 901)])
    assert (
        np.bincount(sb.fit_bins(values, bins=10).transform(values)).tolist() == [9000] + [100] * 9
    )


ROWS = 200_000
SHAPES = {
    "normal": lambda rng: rng.normal(size=ROWS),
    "heavy tails": lambda rng: rng.standard_cauchy(ROWS) ** 3,
    "all octaves": lambda rng: 10.0 ** rng.uniform(-300, 300, ROWS),
    "tight with outliers": lambda rng: rng.normal(100, 1e-6, ROWS) + 20 * (rng.random(ROWS) < 1e-3),
    "cluster in a spread": lambda rng: np.where(
        rng.random(ROWS) < 0.5, rng.normal(3, 1e-9, ROWS), rng.normal(0, 5, ROWS)
    ),
    "sorted, of both signs": lambda rng: np.sort(rng.normal(size=ROWS)),
    "narrow, with marks": lambda rng: np.append(
        rng.normal(37, 0.5, ROWS - 6), [0, -999, 9999, 1e-300, 1e300, np.inf]
    ),
    "dates": lambda rng: np.datetime64("2020-01-01", "us") + rng.integers(0, 10**13, ROWS),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_edges_from_the_grid_are_within_a_thousandth_of_rank(shape):
    values = SHAPES[shape](np.random.default_rng(1))
    edges = sb.fit_bins(values).edges
    assert np.searchsorted(np.sort(values), edges) / ROWS == pytest.approx(
        np.arange(1, 32) / 32, abs=1e-3
    )
    assert np.array_equal(edges, sb.fit_bins(np.sort(values)).edges)


@pytest.mark.parametrize("bins", [0, -1, 2.5, "many", True, 10**9])
def test_bad_bin_counts(bins):
    with pytest.raises(ValueError, match="bins must be"):
        sb.fit_bins([1, 2], bins=bins)


def test_bins_refuse_values_of_another_kind():
    with pytest.raises(ValueError, match="for numbers, not text"):
        sb.fit_bins([1, 2]).transform(["a"])


@pytest.mark.parametrize("seed", range(12))
def test_a_number_gets_the_last_bucket_that_starts_at_or_below_it(seed):
    rng = np.random.default_rng(seed)
    marks = np.array([0.0, -0.0, np.nan, np.inf, -np.inf, 5e-324, -1e-300, 1e300, -999.0])
    numbers = rng.normal(rng.choice([0, 50]), size=5000) ** rng.choice([1, 9])
    numbers[rng.integers(5000, size=seed * 99)] = rng.choice(marks[: seed + 1], seed * 99)
    grids = [Grid() for _ in range(3)]
    grids[0].widen(numbers, None)
    for grid, part in zip(grids[1:], np.split(np.sort(numbers), [1234]), strict=True):
        grid.widen(part, None)
    grids[1].merge(grids[2])
    (codes, leasts), (again, same) = (grid.assign(numbers) for grid in grids[:2])
    assert np.array_equal(leasts, same) and np.array_equal(codes.array, again.array)
    assert (leasts[1:] > leasts[:-1]).all() and leasts[0] == np.nanmin(numbers)
    wanted = np.where(np.isnan(numbers), len(leasts), leasts.searchsorted(numbers, "right") - 1)
    assert np.array_equal(codes.array, wanted)
