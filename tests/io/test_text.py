"""Separators, headers and cells of text files and sheets."""

import json
from datetime import UTC, date, datetime, time, timedelta

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import surebits as sb
from surebits.io import open_source
from surebits.io.arrow import strings
from surebits.io.files import column as column_module
from surebits.io.files import delimited
from surebits.io.files.spellings import find_groups
from tests.io.reading import contents

GRID = {"a": [1, 30, 5], "b": [2.5, -4, 6]}


def clock(*parts):
    return timedelta(**dict(zip(("hours", "minutes", "seconds"), parts, strict=False)))


@pytest.mark.parametrize(
    "text",
    [
        "a b\n1 2.5\n30 -4\n5 6\n",
        "   a    b\n   1  2.5 \n  30   -4\n   5    6",
        "a\t\tb\n1\t \t2.5\n30\t-4\n5 6\n",
        '"a" "b"\r\n1 2.5\r\n30 -4\r\n5 6\r\n',
        "# made by a model, today\na b\n1 2.5\n30 -4\n5 6\n",
        "# a b\n1 2.5\n30 -4\n5 6\n",
        "a  b\n1 \t2.5\n30 \t-4\n5 \t6\n",
        "A long title\na b\n1 2.5\n30 -4\n5 6\n",
    ],
)
def test_numbers_are_split_at_runs_of_spaces(read, text):
    assert read(text)[0] == GRID


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("full name\nAnn Lee\nBo Ek\nCy Oh\n", ["full name"]),
        ("amount\n1 234\n5 678\n9 012\n", ["amount"]),
        ("home address\n12 High\n7 Low\n9 Mid\n", ["home address"]),
        ("net sales\tunits\n1 234\t5\n2 345\t6\n", ["net sales", "units"]),
        ("My data\na\tb\n" + "1\t2.5\n" * 20, ["a", "b"]),
        ("a, b\n1, 2\n3, 4\n", ["a", "b"]),
        ("a ; b\n1 ; 2\n3 ; 4\n", ["a", "b"]),
        ("n,a|b,y\n1,2|3,4\n5,6|7,8\n", ["n", "a|b", "y"]),
        ("n,a;b,y\n1,2;3,4\n5,6;7,8\n", ["n", "a;b", "y"]),
        ("last, first|age\nLee, Ann|3\nEk, Bo|4\n", ["last, first", "age"]),
        ("size, m;mass, kg\n1,5;2,5\n3,5;4,5\n", ["size, m", "mass, kg"]),
    ],
)
def test_marks_inside_fields_do_not_split_them(read, text, names):
    assert list(read(text)[0]) == names


def test_comments_above_rows_without_a_header(read):
    assert read("# by the model\n1 2\n3 4\n", header=False)[0] == {
        "column_1": [1, 3],
        "column_2": [2, 4],
    }
    assert list(read("#,name\n1,a\n2,b\n")[0]) == ["#", "name"]


def test_a_ragged_row_of_spaced_numbers_is_refused(read):
    with pytest.raises(ValueError, match=r"Line 42 .* 1 field, not 2"):
        read("a  b\n" + " 1  2\n" * 40 + " 3   \n" + " 1  2\n" * 40)


ANSWERS = [f"{i % 5},{'ab'[i % 2]},{i % 3}" for i in range(40)]
IDS = ",".join(f'"{{""ImportId"":""QID{i}""}}"' for i in range(3))


@pytest.mark.parametrize(
    "rows",
    [
        ["How warm was it?,Which room?,Nights"],
        ["Your age in years,Name of the room,Q3"],
        ["QID7,QID8,QID9"],
        ["How warm was it?,Which room?,Nights", IDS],
        ["How warm was it?,Which room?,Nights", "QID7,QID8,QID9"],
    ],
)
def test_wording_under_the_header_is_no_respondent(read, rows):
    table, notes = read("\n".join(["Q1,Q2,Q3", *rows, *ANSWERS]))
    assert table == read("\n".join(["Q1,Q2,Q3", *ANSWERS]))[0]
    assert notes.count("describes the columns") == len(rows)


@pytest.mark.parametrize("row", ["no idea,a,will not say", "NA,c,NA", "old,c,many", "1,Why ask?,2"])
def test_an_odd_first_respondent_stays(read, row):
    assert len(read("\n".join(["Q1,Q2,Q3", row, *ANSWERS]))[0]["Q1"]) == 41


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (
            "Id,Grow?,,Buy?,\n,Peas,Kale,Peas,Kale",
            ["Id", "Grow?: Peas", "Grow?: Kale", "Buy?: Peas", "Buy?: Kale"],
        ),
        (
            "Id,Age,Grow?,,Town\n,Response,Peas,Kale,Response",
            ["Id", "Age", "Grow?: Peas", "Grow?: Kale", "Town"],
        ),
        (
            "Id,2023,2023,2024,2024\n,low,high,low,high",
            ["Id", "2023: low", "2023: high", "2024: low", "2024: high"],
        ),
    ],
)
def test_two_header_rows_make_the_names(read, header, names):
    table, notes = read(header + "".join(f"\n{i},{i % 2},{i % 3},3,4" for i in range(9)))
    assert list(table) == names
    assert table["Id"] == list(range(9))
    assert "two rows" in notes


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["9:30", "23:59", "NA"], [clock(9, 30), clock(23, 59), None]),
        (
            ["9:30", "09:30:15.5", "1:05 PM", "12:00 am"],
            [clock(9, 30), clock(9, 30, 15.5), clock(13, 5), clock(0)],
        ),
        (["59:30", "1:02:03", "9:58.5"], [clock(0, 59, 30), clock(1, 2, 3), clock(0, 9, 58.5)]),
        (["100:00:00", "-0:30:00"], [clock(100), clock(0, -30)]),
        (
            ["1 day, 2:03:04", "0 days 00:00:01", "-1 days +23:00:00"],
            [clock(26, 3, 4), clock(0, 0, 1), clock(-1)],
        ),
        (
            ["PT1H30M", "P1DT0.5S", "PT90M", "2h 5m", "3 min 20 s"],
            [clock(1, 30), clock(24, 0, 0.5), clock(1, 30), clock(2, 5), clock(0, 3, 20)],
        ),
        (
            [
                "2024-04",
                "2024Q2",
                "Q2 2024",
                "Apr 2024",
                "4/2024",
                "2024-W14",
                "2024-04-01/2024-04-07",
            ],
            [date(2024, 4, 1)] * 7,
        ),
        (
            ["2024-01-30", "45322", "2024-02-01"],
            [date(2024, 1, 30), date(2024, 1, 31), date(2024, 2, 1)],
        ),
        (["31/01/2024", "45322.5"], [datetime(2024, 1, 31), datetime(2024, 1, 31, 12)]),
        ([f"{2**53 + 1}.0", "7.0", ""], [2**53 + 1, 7, None]),
        ([str(2**63), str(2**64 - 1), str(2**53 + 1), "7"], [2**63, 2**64 - 1, 2**53 + 1, 7]),
        ([str(2**63), "-1"], [str(2**63), "-1"]),
        (["1,5e3", "2,5", "1e-2"], [1500, 2.5, 0.01]),
        (["1:75", "2:80"], ["1:75", "2:80"]),
    ],
)
def test_times_periods_and_long_numbers(column, cells, values):
    assert column(cells)[0] == values


@pytest.mark.parametrize("last", ["2024-01-03T00:00:00+09:00", "3 Jan 2024 0:00 +09:00"])
def test_times_keep_their_zone(column, last):
    found = column(["2024-01-01T23:00:00+09:00", last])[0]
    assert found[0] == datetime(2024, 1, 1, 14, tzinfo=UTC)
    assert [value.hour for value in found] == [23, 0]


@pytest.mark.parametrize("odd", ["007", "NA", "nan", "about 7", "1,5", " 2.5 ", "1" * 25, "0x1F"])
@pytest.mark.parametrize("times", [1, 30_000])
def test_a_late_cell_is_read_as_an_early_one(column, monkeypatch, odd, times):
    monkeypatch.setattr(delimited, "HEAD_BYTES", 2**14)
    monkeypatch.setattr(column_module, "SAMPLE", 64)
    cells = [*(f"{i}.25" for i in range(5000)), *[odd] * times]
    values, notes = column(cells)
    assert column(cells[::-1]) == (values[::-1], notes)


@pytest.mark.parametrize("odd", ["", "NA", "1.5", "1.234,5", "45322", "1 Feb 2024 9:30", "soon"])
@pytest.mark.parametrize("form", ["{},25", "{:%Y-%m-%d}", "{:%Y-%m-%d %H:%M:%S}", "{:%d/%m/%Y}"])
def test_a_late_cell_among_commas_or_dates(column, monkeypatch, form, odd):
    monkeypatch.setattr(delimited, "HEAD_BYTES", 2**14)
    monkeypatch.setattr(column_module, "SAMPLE", 64)
    first = datetime(2001, 2, 3, 4)
    cells = [form.format(first + timedelta(i) if "%" in form else i) for i in range(3000)]
    values, notes = column([*cells, odd])
    assert str(values[2999])[:7] == ("2009-04" if "%" in form else "2999.25")
    assert column([odd, *cells[::-1]]) == (values[::-1], notes)


def test_columns_keep_their_own_decimal_marks(read, monkeypatch):
    monkeypatch.setattr(delimited, "HEAD_BYTES", 2**14)
    monkeypatch.setattr(column_module, "SAMPLE", 64)
    table, _ = read("a;b\n" + "".join(f"{i},5;{i}.5\n" for i in range(5000)))
    assert table["a"] == table["b"] == [i + 0.5 for i in range(5000)]


def test_small_whole_numbers_may_turn_to_others(tmp_path, small_blocks):
    late = np.arange(6000) > 5000
    x = np.random.default_rng(0).integers(9, size=6000)
    frame = pd.DataFrame({"a": x + late / 2, "b": x + late * 10**6, "y": x % 3})
    frame["c"] = frame["y"].mask(late)
    frame.to_csv(path := tmp_path / "t.csv", index=False, float_format="%.9g")
    assert sb.rank_columns(path, "y").rows == sb.rank_columns(frame, "y").rows
    np.testing.assert_allclose(*(sb.dependence_matrix(d).to_numpy() for d in (path, frame)))


def test_hashes_are_words_but_dates_among_them_are_not():
    rng = np.random.default_rng(0)
    hashes = [f"x{value:x}" for value in rng.integers(2**60, size=500)]
    groups = find_groups(strings([*hashes, "01dec2020", "01FEB2020", "1e5", "1d2h"]))
    kinds = {int(cell): group.form.kind for group in groups for cell in group.cells}
    assert [kinds[at] for at in range(504)] == [
        *["word"] * 500,
        "date",
        "date",
        "number",
        "duration",
    ]


def test_short_labels_above_numbers_are_not_an_answer(read):
    table, notes = read("Q1,Q2,Q3\nYour age,Region,Visits\n" + "31,north,2\n45,south,0\n" * 5)
    assert (table["Q1"], "describes the columns" in notes) == ([31, 45] * 5, True)


def test_halves_of_the_day_may_have_full_stops(column):
    assert column(["12:05 a.m.", "1:30 p. m.", "2:00PM"])[0] == [
        clock(0, 5),
        clock(13, 30),
        clock(14),
    ]


def test_floats_are_read_back_exactly(column):
    rng = np.random.default_rng(0)
    numbers = (rng.normal(size=20_000) * 10.0 ** rng.integers(-30, 30, 20_000)).tolist()
    assert column(map(repr, numbers))[0] == numbers


@pytest.mark.parametrize("rare_first", [True, False])
def test_one_value_typed_in_several_ways_is_merged(column, small_blocks, rare_first):
    usual, rare = ["Lyon", "Malmö", "New York"], ["LYON.", "Malmo\u0308", "new\xa0 york"]
    cells = rare + usual * 900 if rare_first else usual * 900 + rare
    values, notes = column(cells)
    assert values == usual * 901
    assert "3 other spellings" in notes
    assert column(cells, as_text="x") == (cells, "")


def test_one_spelling_among_many_values_is_merged(column):
    towns = [f"Town no. {i}" for i in range(500)]
    assert column([*towns, *towns, "town  no. 7."])[0] == [*towns, *towns, "Town no. 7"]


def test_short_codes_and_ids_are_not_merged(column):
    for cells in (
        ["AA", "Aa", "aa"],
        ["C++", "C#", "C"],
        ["Key0", *(f"key{i}" for i in range(40_000))],
    ):
        assert column(cells) == (cells, "")


def test_a_saved_index_is_left_out(read, tmp_path):
    frame = pd.DataFrame(GRID, index=[3, 9, 4])
    table, notes = read(frame.to_csv())
    assert table == GRID
    assert "saved index" in notes
    assert contents(pd.read_csv(tmp_path / "table.csv"))[0] == GRID
    twice = pd.read_csv(tmp_path / "table.csv")
    twice.to_parquet(tmp_path / "twice.parquet")
    assert read(twice.to_csv())[0] == contents(tmp_path / "twice.parquet")[0] == GRID
    for library in (pd, pl):
        assert contents(library.read_csv(tmp_path / "table.csv"))[0] == GRID
    assert read(frame.set_index(pd.Index([0, 0, 1]), append=True).to_csv())[0] == GRID
    assert list(read(frame.rename_axis("id").to_csv())[0]) == ["id", "a", "b"]


def test_a_sheet_keeps_times_durations_and_dates_that_lost_their_format(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["at", "took", "day"],
        [time(9, 30), timedelta(hours=30), date(2024, 1, 30)],
        [time(23, 0, 1), timedelta(minutes=5), 45322],
    ):
        book.active.append(row)
    for name, cell in (("Far", "XFD1048576"), ("Near", "Z5000")):
        stray = book.create_sheet(name, 0)
        stray["A1"] = stray[cell] = "x"
    for _ in range(10):
        book["Sheet"].append([time(1), timedelta(0), date(2024, 1, 1)])
    book.save(path := tmp_path / "book.xlsx")
    assert {name: values[:2] for name, values in contents(path)[0].items()} == {
        "at": [clock(9, 30), clock(23, 0, 1)],
        "took": [clock(30), clock(0, 5)],
        "day": [date(2024, 1, 30), date(2024, 1, 31)],
    }


@pytest.mark.parametrize("change", ["shrink", "grow", "replace", "remove"])
@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "feather"])
def test_a_file_that_changes_gives_rows_or_one_line(tmp_path, small_blocks, suffix, change):
    frame, path = (
        pd.DataFrame({"x": np.arange(9000) / 8, "y": ["a", "b,", "c"] * 3000}),
        tmp_path / f"t.{suffix}",
    )
    if suffix == "jsonl":
        path.write_text("\n".join(map(json.dumps, frame.to_dict("records"))))
    else:
        getattr(frame, f"to_{suffix}")(path, **{"index": False} if suffix == "csv" else {})
    source, stored = open_source(path), path.read_bytes()
    assert sb.rank_columns(source, "y").row_count == 9000
    others = {"shrink": stored[: len(stored) // 2], "grow": stored * 2, "replace": stored[::-1]}
    path.write_bytes(others[change]) if change in others else path.unlink()
    try:
        assert sb.rank_columns(source, "y").row_count > 0
    except ValueError as error:
        assert type(error) is ValueError
        assert "\n" not in str(error)
