"""Identifiers, heavy values and the calendar."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import surebits as sb
from surebits.io.columns import as_column
from surebits.schema.calendar import Calendar
from surebits.schema.values import as_floats, from_floats


@pytest.mark.parametrize(
    ("name", "numbers", "identifier"),
    [
        ("x", np.arange(120), True),
        ("x", np.arange(1, 121), True),
        ("PassengerId", np.arange(892, 1012), True),
        ("customer_ID", np.arange(120) ** 2 + 5000, True),
        ("Order No.", np.arange(5000, 5120), True),
        ("year", np.arange(1901, 2021), False),
        ("paid", np.arange(500, 620), False),
        ("number_of_seats", np.arange(100, 220), False),
        ("dose", np.arange(120) * 5, False),
    ],
)
def test_whole_numbers_are_an_identifier_only_if_they_look_like_one(name, numbers, identifier):
    order = np.random.default_rng(0).permutation(120)
    data = {name: numbers[order], "level": order + np.sin(order) * 30}
    ranking = sb.rank_columns(data, "level")
    assert ranking[0].verdict == ("identifier" if identifier else "informative")
    assert not any("order of the rows" in note for note in ranking.notes)
    assert sb.network.miic(data).left_out == ((name,) if identifier else ())
    assert sb.rank_columns(data, "level", numeric=name)[0].verdict == "informative"


def test_years_that_follow_the_rows_get_a_note():
    data = {"year": np.arange(2020, 1900, -1), "wind": np.random.default_rng(0).random(120)}
    assert any("'year' follow the order" in note for note in sb.dependence_matrix(data).notes)
    assert not sb.dependence_matrix(data, numeric="year").notes


@pytest.mark.parametrize(
    ("start", "heavy"),
    [
        (np.datetime64("2020-01-01", "us"), np.datetime64("9999-12-31T23:59:59.999", "us")),
        (np.datetime64("2020-01-01", "ns"), np.datetime64("2262-04-11T23:47:16.854775807")),
        (np.datetime64("2020-01-01", "ns"), np.datetime64("1900-01-01T00:00:00.000000001")),
        (np.timedelta64(0, "ns"), np.timedelta64(2**62 + 1, "ns")),
        (0.5, 1e300),
    ],
)
def test_a_heavy_value_has_its_own_bin_among_very_many(start, heavy):
    rng = np.random.default_rng(1)
    current = rng.random(100_000) < 0.2
    values = np.where(current, heavy, start + rng.integers(10**14, size=100_000))
    bins = sb.fit_bins(values).transform(values)
    assert len(set(bins[current])) == 1 and bins[current][0] not in bins[~current]
    assert sb.dependence_matrix({"a": values, "b": current})[0].share > 0.99


@given(
    st.integers(-(2**63) + 2**12, 2**63 - 1), st.sampled_from(["i8", "M8[us]", "M8[ns]", "m8[ns]"])
)
def test_an_edge_is_the_least_value_with_its_float(number, dtype):
    value = np.array([number]).view(dtype)
    edge = from_floats(as_floats(value), value.dtype)
    assert edge <= value and as_floats(edge - 1) < as_floats(edge) == as_floats(value)


@pytest.mark.parametrize("zone", [None, "UTC", "Asia/Tokyo", "America/New_York"])
def test_the_calendar_agrees_with_pandas(zone):
    seconds = np.random.default_rng(2).integers(-(2**31) if zone is None else 0, 2**31, 3000)
    times = pd.Series(pd.to_datetime(seconds, unit="s", utc=True)).dt.tz_convert(zone)
    wanted = {
        "month": times.dt.month - 1,
        "day of the month": times.dt.day - 1,
        "weekday": times.dt.day_of_week,
        "hour": times.dt.hour,
    }
    for unit, states in wanted.items():
        assert Calendar(unit).encode(as_column(times, "times")).tolist() == states.tolist()


@pytest.mark.parametrize("rows", [3000, 100_000])
@pytest.mark.parametrize("unit", ["hour", "weekday", "day of the month", "month"])
def test_the_reading_names_the_unit_that_tells(unit, rows):
    rng = np.random.default_rng(3)
    times = pd.Series(
        pd.Timestamp("2001-01-01") + pd.to_timedelta(rng.integers(7 * 10**8, size=rows), "s")
    )
    parts = {
        "hour": times.dt.hour,
        "weekday": times.dt.day_of_week,
        "day of the month": times.dt.day,
    }
    late = rng.random(rows) < np.where(parts.get(unit, times.dt.month) % 5 == 1, 0.8, 0.1)
    times = times.mask(rng.random(rows) < 0.05)
    for target in (late, late + rng.random(rows)):
        row = sb.rank_columns({"sent": times}, target)[0]
        assert (row.reading, row.verdict) == (unit, "informative") and row.score > 0.15


def test_trying_the_calendar_keeps_to_the_level():
    rng = np.random.default_rng(4)
    times = np.datetime64("2020-01-01", "s") + rng.integers(10**8, size=(500, 1000))
    ranking = sb.rank_columns(times, rng.integers(2, size=500))
    assert np.mean([row.p_value <= 0.05 for row in ranking]) < 0.07


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_times_become_the_seconds_that_exact_arithmetic_gives(unit):
    per_second = int(np.timedelta64(1, "s") / np.timedelta64(1, unit))
    rng = np.random.default_rng(0)
    ticks = rng.integers(-9 * 10**9, 9 * 10**9, 300) * per_second + rng.integers(-1, 2, 300)
    wanted = [t // per_second + t % per_second / per_second for t in ticks.tolist()]
    found = as_floats(np.append(ticks.view(f"M8[{unit}]"), np.datetime64("NaT", unit)))
    assert found[:-1].tolist() == wanted and np.isnan(found[-1])


def test_a_code_for_gaps_is_shown_as_it_was_typed():
    values = np.append(np.linspace(0, 1, 90), [-999.9] * 10).astype(np.float32)
    assert "has -999.9 in" in sb.rank_columns({"x": values}, np.arange(100) % 2).notes[0]


def test_the_two_sides_of_a_cut_stay_apart():
    sides = pd.Series(pd.IntervalIndex.from_breaks([-np.inf, 3.0, np.inf]).repeat(5))
    assert sb.entropy(sides) == 1
