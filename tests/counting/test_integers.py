"""Every integer type through the kernels that are compiled once for them all."""

from collections import Counter

import numpy as np
import pytest

from surebits.counting.cells import count_cells, count_whole_numbers
from surebits.counting.codes import Codes, cell_keys, look_up, transpose, whole_range
from surebits.counting.weights import UNWEIGHTED, RowWeights

TYPES = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64]
ROWS = 5003  # two blocks and an odd rest


def columns(dtype):
    """Forty states at each end of the type and in its middle, with the states themselves."""
    states = np.random.default_rng(0).integers(40, size=ROWS)
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    for base in (low, (low + high) // 2 - 20, high - 39):
        yield Codes((states + base).astype(dtype), 40, base), states


def as_dict(cells, first=0):
    pairs = zip(cells.x.tolist(), cells.y.tolist(), cells.rows.tolist(), strict=True)
    return {(x + first, y): rows for x, y, rows in pairs}


@pytest.mark.parametrize("other", TYPES)
@pytest.mark.parametrize("dtype", TYPES)
def test_any_two_types_are_counted_alike(dtype, other):
    for (x, xs), (y, ys) in zip(columns(dtype), columns(other), strict=True):
        y, ys = y._replace(array=y.array[::-1]), ys[::-1]
        wanted = Counter(zip(xs.tolist(), ys.tolist(), strict=True))
        for row_weights in (UNWEIGHTED, RowWeights(np.ones((1, ROWS)))):
            assert as_dict(count_cells(x, y, row_weights)) == wanted
        for keys in (np.uint16, np.int32, np.int64):
            assert np.array_equal(cell_keys(x, y, 40, keys), xs * 40 + ys)


@pytest.mark.parametrize("dtype", TYPES)
def test_looking_up_ranges_and_transposing(dtype):
    for x, states in columns(dtype):
        for target in (np.uint8, np.uint16, np.int32):
            lookup = np.iinfo(target).max - np.arange(40)
            look_up(x.array, lookup, out := np.empty(ROWS, target), x.base)
            assert np.array_equal(out, lookup[states])
        matrix = np.tile(x.array, (60, 1)).T.copy()
        assert whole_range(matrix.ravel()) == (x.base, x.base + 39)
        assert np.array_equal(transpose(matrix, matrix.dtype), matrix.T)
        assert transpose(matrix[:, :0], matrix.dtype).shape == (0, len(matrix))


@pytest.mark.parametrize("dtype", TYPES)
def test_a_late_number_outside_the_guessed_range_is_never_miscounted(dtype):
    limits, classes = np.iinfo(dtype), Codes(np.zeros(ROWS, np.uint8), 1)
    for x, _ in columns(dtype):
        for late in (limits.min, limits.max, x.base - 1, x.base + 100, x.base + 2**32):
            if limits.min <= late <= limits.max:
                x.array[-1] = late
                found = count_whole_numbers(x.array, classes)
                wanted = Counter((number, 0) for number in x.array.tolist())
                assert as_dict(*found) == wanted if found else abs(late - x.base) > ROWS


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(64, 1), (67, 5), (1001, 13), (100_003, 3), (70, 3000)])
def test_large_matrices_are_streamed_into_columns(monkeypatch, dtype, shape):
    monkeypatch.setattr("surebits.counting.codes.UNCACHED_BYTES", 0)
    matrix = np.random.default_rng(0).normal(size=shape).astype(dtype)
    matrix[::7] = np.nan
    columns = transpose(matrix, matrix.dtype)
    assert columns.dtype == dtype and all(column.flags.c_contiguous for column in columns)
    assert np.array_equal(columns, matrix.T, equal_nan=True)
