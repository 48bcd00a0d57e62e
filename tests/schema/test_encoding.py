from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import surebits as sb
from surebits.io.columns import as_column
from surebits.schema.encoding import factorize
from surebits.schema.values import labels_of


def coded(values):
    return factorize(as_column(values, "x")).codes.array.tolist()


def naive_codes(values):
    order = sorted({value for value in values if value is not None})
    return [len(order) if value is None else order.index(value) for value in values]


def in_chunks(values, kind, *, dictionary=False):
    chunks = [pa.array([None, *part], kind)[1:] for part in (values[:2], [], values[2:])]
    return pa.chunked_array([c.dictionary_encode() for c in chunks] if dictionary else chunks)


TEXT_HOLDERS = [
    list,
    lambda values: np.array(values, object),
    *(lambda values, d=dtype: pd.Series(values, dtype=d) for dtype in (object, "str", "category")),
    lambda values: pd.Series(values, dtype="string[python]"),
    *(lambda values, d=dtype: pl.Series(values, dtype=d) for dtype in (pl.String, pl.Categorical)),
    *(lambda values, k=kind: in_chunks(values, k) for kind in (pa.string(), pa.string_view())),
    lambda values: in_chunks(values, pa.large_string(), dictionary=True),
]
# Few letters and lengths on both sides of 8, 12 and 16 bytes make near misses likely.
texts = st.builds(
    lambda a, n, b: a + "x" * n + b,
    *(st.text("aé", max_size=2), st.integers(0, 50), st.text("ab", max_size=2)),
)


@given(st.lists(st.none() | texts, min_size=1))
def test_text_is_coded_alike_in_every_holder(values):
    for hold in TEXT_HOLDERS:
        assert coded(hold(values)) == naive_codes(values)


@given(st.lists(st.none() | st.integers(-3, 3) | st.integers(-(2**63), 2**63 - 1), min_size=1))
def test_whole_numbers_are_coded_alike_in_every_holder(values):
    for held in (
        values,
        pd.Series(pd.array(values, dtype="Int64")),
        pl.Series(values, dtype=pl.Int64),
        in_chunks(values, pa.int64()),
        in_chunks(values, pa.int64(), dictionary=True),
    ):
        assert coded(held) == naive_codes(values)


@given(st.lists(st.floats() | st.sampled_from([0.0, -0.0, 1.0]), min_size=1))
def test_floats_join_both_zeros_and_all_nans(values):
    assert coded(np.array(values)) == naive_codes([v if v == v else None for v in values])


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", ">i4"])
def test_extremes_of_each_type(dtype):
    limits = np.iinfo(dtype)
    assert coded(np.array([limits.max, limits.min, limits.max - 1], dtype)) == [2, 0, 1]
    assert coded(np.array([limits.max, limits.max - 1], dtype)) == [1, 0]


@pytest.mark.parametrize("values", [5_000, 10**6])
def test_many_values_are_hashed_or_sorted(values):
    numbers = np.random.default_rng(0).integers(0, values, 50_000) * 10**9
    expected = np.unique(numbers, return_inverse=True)[1].tolist()
    words = [f"{number:030}" for number in numbers]
    assert coded(numbers / 7) == expected
    assert coded(numbers) == coded(words) == coded(np.array(words)) == expected


def test_long_columns_of_shared_objects_are_coded_on_threads():
    numbers = np.random.default_rng(0).integers(0, 51, 150_000)
    words = np.array([*(f"{i:040}" for i in range(50)), None])[numbers]
    with sb.threads(3):
        assert coded(pa.array(words)) == coded(words) == coded(list(words)) == numbers.tolist()


@pytest.mark.parametrize(
    ("values", "states"),
    [
        (["042", "42"], 2),
        ([7, "7"], 2),
        ([7, 7.0, "a"], 2),
        (["a", b"a"], 2),
        (["NA", "", None, "word"], 4),
        ([None, float("nan"), pd.NA, pd.NaT, "nan"], 2),
        ([1.5, "NA", "?", None], 2),
        ([2**53, 2**53 + 1, 0.5], 3),
        ([2**70, 2**70 + 1], 2),
        ([date(2020, 1, 1), datetime(2020, 1, 1, 12)], 2),
        ([(1, 2), (1, 2), (2, 1)], 2),
        (pa.array([Decimal(10**30), Decimal(10**30 + 1)]), 2),
        (np.array(["2020-01-01T00:00:00.000000001", "2020-01-01", "NaT"], "M8[ns]"), 3),
        (np.ma.array([1, 2, 3], mask=[0, 1, 1]), 2),
        (pd.Categorical(["a", "b"], categories=["a", "ghost", "b"]), 2),
        ([pd.Timestamp(1), pd.Timestamp(2), pd.NaT], 3),
        ([Decimal("Infinity"), Decimal(1)], 2),
        ([1, datetime(1970, 1, 1, microsecond=1), Decimal(2)], 3),
        ([np.float32(0.5), 2**53 + 1, 2**53], 3),
        (pa.nulls(3), 1),
    ],
)
def test_values_merge_only_where_they_are_equal(values, states):
    assert len(set(coded(values))) == states


def test_labels_are_as_people_write_them():
    for values, labels in (
        ([2.0, 1.5], ["1.5", "2"]),
        ([date(2020, 1, 2)], ["2020-01-02"]),
        (pd.cut(pd.Series([1, 7]), [0, 5, 10]), ["(0, 5]", "(5, 10]"]),
    ):
        assert labels_of(factorize(as_column(values, "x")).values) == labels


@pytest.mark.parametrize("values", ["text", 3, [[1], [2]], np.zeros((2, 2)), pa.array([[1]])])
def test_what_is_no_column_is_refused_by_name(values):
    with pytest.raises(ValueError, match="'x'"):
        as_column(values, "x")


@pytest.mark.parametrize("dtype", ["M8[D]", "M8[M]", "M8[ns]", "m8[D]"])
def test_a_list_of_numpy_times_is_read_as_their_array_is(dtype):
    times = np.array([400, 9, 10]).astype(dtype)
    found = factorize(as_column([*times, None], "x"))
    assert found.codes.array.tolist() == [2, 0, 1, 3]
    assert np.array_equal(found.values, np.sort(times))
