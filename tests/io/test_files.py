"""Tables in files, as people save them."""

import bz2
import gzip
import io
import json
import lzma
import random
import sys
import zipfile
from datetime import UTC, date, datetime

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import surebits as sb
from surebits.io.columns import holds_text
from surebits.io.files import open_files, streams
from tests.io.reading import CLEAN, TABLE, contents

MANY = [f"{i}.5" for i in range(100)]


def zipped(data):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("table.csv", data)
    return packed.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n\n  \n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", ",\n", 1),
        CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "\xa0,"),
        CLEAN.replace(",", "\u202f,\u3000"),
        CLEAN.replace("ann", "\u200bann"),
        CLEAN.replace(",", " | "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " , ").replace("-2000.25", '"-2,000.25"'),
        gzip.compress(CLEAN.encode()),
        bz2.compress(CLEAN.encode()),
        lzma.compress(CLEAN.encode()),
        pa.compress(CLEAN.encode(), "zstd", asbytes=True),
        zipped(CLEAN),
    ],
    ids=lambda text: "",
)
def test_ways_of_saving_change_nothing(read, text):
    assert read(text) == (TABLE, "")


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("Sales\n\n" + CLEAN, "1 row above the header"),
        ("Sales,,\n,,\n" + CLEAN, "1 row above the header"),
        ("Sales, by day\n" + CLEAN.replace(",", ";"), "1 row above the header"),
        ("# made: today\n# by: me, you\n" + CLEAN, "2 rows above the header"),
        ("Shop,12,\nBy,me,\n" + CLEAN, "2 rows above the header"),
        ("Who,What,\n" + CLEAN, "1 row above the header"),
        ("sep=,\n" + CLEAN, "1 row above the header"),
        (CLEAN.replace("day\n", "day\n,(kg),\n"), "row of units"),
        (CLEAN + ",,\n,,\n", "2 rows with every field empty"),
        (CLEAN + "Total,-1998.75,\n", "holds totals"),
    ],
)
def test_rows_that_are_not_data_are_skipped_with_a_note(read, text, note):
    table, notes = read(text)
    assert table == TABLE
    assert note in notes


def test_rows_that_only_resemble_titles_units_or_totals_stay(read):
    assert read(",x\nann,a\nbo,b\n") == ({"column_1": ["ann", "bo"], "x": ["a", "b"]}, "")
    assert read("firm,size\nShell,5\nBP,7\nTotal,6\n")[0]["size"] == [5, 7, 6]
    assert read("firm,size\nShell,5\nBP,7\nTotal,60\n")[0]["size"] == [5, 7, 60]
    assert read(",,v\na,b,x\nc,d,y\n")[0]["v"] == ["x", "y"]
    assert read("a,b\n<5,>7\n1,2\n3,4\n5,6\n")[0]["a"][0] == "<5"
    assert read("a,b\nlow,low\n1,2\n3,4\nlow,6\n")[0]["a"] == ["low", "1", "3", "low"]
    assert read("a,b,c\nann,kg,m\nbo,1,2\ncy,3,4\ndi,5,6\n")[0]["a"][0] == "ann"
    assert read("a,b\nNA,?\n1,2\n3,4\n5,6\n")[0]["a"] == [None, 1, 3, 5]


def test_one_column_needs_no_delimiter(read):
    assert read("x\na\nb;c\nd\ne\n")[0] == {"x": ["a", "b;c", "d", "e"]}


def test_options(read):
    assert read("1,a\n2,b\n", header=False)[0] == {"column_1": [1, 2], "column_2": ["a", "b"]}
    assert "header=False" in read("1,a\n2,b\n")[1]
    assert read('x,y,z\n"1\n' + CLEAN, skip_rows=2) == (TABLE, "")
    assert read(CLEAN.replace(",", "~"), delimiter="~")[0] == TABLE
    assert read("a b\n1 2\n", delimiter=" ")[0] == {"a": [1], "b": [2]}
    assert read('a\tb\n"x\ty"\n', quoting=False)[0] == {"a": ['"x'], "b": ['y"']}
    assert read("a,b\n1,x\ngone,gone\n", missing=["gone"])[0] == {"a": [1, None], "b": ["x", None]}
    assert read("v\n1.10\n1.1\n", as_text=["V"])[0] == {"v": ["1.10", "1.1"]}
    for encoding in ("cp1252", "utf-16"):
        assert read("é,b\nü,1\n".encode(encoding), encoding=encoding)[0] == {"é": ["ü"], "b": [1]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n3\n5,6\n", "Line 3 .* 1 field, not 2"),
        ("a,b\n1,2\n3,4\n5", "Line 4 .* 1 field, not 2"),
        ('a,b\r\n"x\r\ny",2\r\n\r\n3,4,5\r\n', "Line 5 .* 3 fields, not 2"),
        ("a,b\n" + "1,2,3\n" * 20, "Line 2 .* 3 fields"),
        ("a,b,c\n" + "1,2\n" * 20, "Line 2 .* 2 fields"),
        ('a,b\n1,2\n3,"x\n5,6\n', "Line 3 .* never closed.*--no-quoting"),
        ('a,b\n1,"x\n3,"y"\n', "Line 2 .* not closed.*--no-quoting"),
        ("a,b\n1,2\nü,3\n".encode("cp1252"), "Line 3 .*--encoding"),
        ("a,a\n1,2\n", "named 'a'.*--no-header"),
        ("a,\n" + "1,\n" * 99 + "1,2\n", "Line 101 .* field 2, which has no name"),
        ("", "empty"),
        ("\n \n", "empty"),
        (gzip.compress(CLEAN.encode())[:-20], "cut short"),
    ],
    ids=lambda text: "",
)
def test_broken_files_are_refused(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize(
    "options",
    [
        {"delimiter": "::"},
        {"encoding": "hex"},
        {"decimal": ";"},
        {"date_order": "x"},
        {"skip_rows": -1},
        {"skip_rows": 10**12},
    ],
)
def test_bad_options_are_named(read, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        read(CLEAN, **options)


def test_limits(read, small_blocks, monkeypatch):
    long = "x" * 50_000
    assert read(f'a,b\n1,"{long}"\n2,{long}\n')[0] == {"a": [1, 2], "b": [long, long]}
    monkeypatch.setattr(streams, "MAX_ROW_BYTES", 20_000)
    with pytest.raises(ValueError, match=r"Line 3 .* is a quote never closed"):
        read('a,b\n1,2\n3,"4\n' + "5,6\n" * 50_000)
    monkeypatch.setattr(streams, "MAX_COLUMNS", 2)
    with pytest.raises(ValueError, match="3 columns, past the limit of 2"):
        read(CLEAN)


def test_excel_leaves_off_empty_columns_for_sixteen_rows(read):
    table, notes = read("a,b,c\n" + "1,2,3\n" * 15 + "4,5\n" * 16 + "1,2,3\n" * 16 + "4,5\n")
    assert table["c"] == [3] * 15 + [None] * 16 + [3] * 16 + [None]
    assert "17 rows end early" in notes
    with pytest.raises(ValueError, match=r"Line 54 .* 1 field"):
        read("a,b,c\n" + ("1,2,3\n" * 16 + "4,5\n" * 16)[6:] + "1,2,3\n" * 16 + "4,5\n" * 5 + "4")


def test_excel_groups_are_found_across_blocks(read, small_blocks):
    text = "a,b,c\n" + "1,2,3\n" * 4095 + "4,5\n" * 8000 + "1,2,3\n" * 4096 + "4\n" * 3
    assert read(text)[0]["c"] == [3] * 4095 + [None] * 8000 + [3] * 4096 + [None] * 3


@pytest.mark.parametrize(
    ("runs", "line"),
    [
        ([5, 16, 7], 7),
        ([15, 13, 7], 17),
        ([40, 30], 42),
        ([5000, 5000], 5002),
        ([15, 1], 17),
        ([15, 16, 20, 1], 53),
    ],
)
def test_short_rows_that_excel_did_not_save_are_refused(read, small_blocks, runs, line):
    rows = (("1,2,3\n", "4,5\n")[at % 2] * length for at, length in enumerate(runs))
    with pytest.raises(ValueError, match=f"Line {line} .* 2 fields, not 3"):
        read("a,b,c\n" + "".join(rows))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1e3", "+2", ".5", "7.", "-1.5E-2", "inf"], [1000, 2, 0.5, 7, -0.015, float("inf")]),
        (["1.e5", "1.0e999", "0." + "3" * 40, "2.5e-320"], [1e5, float("inf"), 1 / 3, 2.5e-320]),
        (
            ["2024-01-01 10:00:00", "2024-01-01T10:00:01"],
            [datetime(2024, 1, 1, 10, 0, s) for s in (0, 1)],
        ),
        (["(1.5)", "−2", "3-"], [-1.5, -2, -3]),
        (["1,234.5", "12,34,567", "1,000"], [1234.5, 1234567, 1000]),
        (["1.234,5", "2.000", "0,125"], [1234.5, 2000, 0.125]),
        (["1\xa0234,5", "2 000", "1'000"], [1234.5, 2000, 1000]),
        (["1.234", "2"], [1.234, 2]),
        (["$1.50", "-$2", "$-3", "($4)"], [1.5, -2, -3, -4]),
        (["5 kg", "6.5kg"], [5, 6.5]),
        (["1", "NA", "?", "n/a", "#DIV/0!", ""], [1, None, None, None, None, None]),
        (["9007199254740993", "-9007199254740995", "1", ""], [2**53 + 1, -(2**53) - 3, 1, None]),
        (["TRUE", "false", "NA"], [True, False, None]),
        (["31/01/2024", "1/2/2024"], [date(2024, 1, 31), date(2024, 2, 1)]),
        (["1/31/24", "1/2/99"], [date(2024, 1, 31), date(1999, 1, 2)]),
        (["1/1/2023", "1/1/2024"], [date(2023, 1, 1), date(2024, 1, 1)]),
        (
            ["2024/2/29", "29 Feb 2024", "Thu, February 29th, 2024", "29.02.2024"],
            [date(2024, 2, 29)] * 4,
        ),
        (
            ["2024-01-01T13:30:00Z", "2024-01-01 15:00+01:30", "1 Jan 2024 1:30 PM"],
            [datetime(2024, 1, 1, 13, 30, tzinfo=UTC)] * 3,
        ),
        (
            ["2024-01-01", "2024-01-01 12:00:01.25 am"],
            [datetime(2024, 1, 1), datetime(2024, 1, 1, 0, 0, 1, 250000)],
        ),
    ],
)
def test_spellings(column, cells, values):
    assert column(cells)[0] == values


@pytest.mark.parametrize(
    "cells",
    [
        ["042", "42"],
        [*map(str, range(1000)), "007"],
        ["NA", "EU", "?"],
        ["1", "2", "3", "4+"] * 50,
        ["$5", "€5"],
        ["1.2.10", "1.2.11"],
        ["2023-02-29", "2023-13-01"],
        ["2" * 20, "2" * 19 + "3"],
        ["true", "false", "maybe"],
        [*MANY, *"abcdefgh"],
        [*MANY, *["yes", "no"] * 500],
    ],
)
def test_text_stays_as_it_is_written(column, cells):
    assert column(cells)[0] == cells


def test_a_stray_word_is_missing_and_named(column):
    values, notes = column([*MANY, "about 7"])
    assert values == [*map(float, MANY), None]
    assert "1 other cell as missing ('about 7')" in notes
    assert column([*MANY, *["<0.5"] * 80])[0] == [*map(float, MANY), *[None] * 80]
    assert "because of '<0.5', '>99'" in column([*MANY, *["<0.5", ">99"] * 20])[1]
    assert "because of '007'" in column([*range(100), "007"])[1]
    assert "because of 'many'" in column(["1", "2", "3", "many"])[1]


def test_a_categorical_column_keeps_its_words(tmp_path, small_blocks):
    cells = [*map(str, list(range(50)) * 60), "1.0", "NA", "", "other", "unknown"]
    same = [*cells[:-5], "1", None, None, "other", "unknown"]
    labels = [at % 2 for at in range(len(cells))]
    path = tmp_path / "t.csv"
    path.write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in zip(cells, labels, strict=True)))
    found, expected = (
        sb.rank_columns(data, "y", categorical="x") for data in (path, {"x": same, "y": labels})
    )
    assert found["x"].states == 53
    assert found["x"].score == pytest.approx(expected["x"].score, abs=1e-12)
    assert found.notes == expected.notes


def test_ambiguity_is_settled_by_an_option_or_by_other_columns(read, column):
    with pytest.raises(ValueError, match=r"'01/02/2024'.*--date-order"):
        column(["01/02/2024", "03/04/2024"])
    assert column(["01/02/2024"], date_order="mdy")[0] == [date(2024, 1, 2)]
    assert column(["01/02/03"], date_order="ymd")[0] == [date(2001, 2, 3)]
    for text in ("a\tb\n1,234\t1\n5\t2\n", "a;b\n1.234;1\n5;2\n"):
        with pytest.raises(ValueError, match="--decimal"):
            read(text)
    assert column(["1,234"], decimal=".")[0] == [1234]
    assert column(["1,234"], decimal=",")[0] == [1.234]
    assert read("a;b\n1.234;0.5\n5;1\n")[0]["a"] == [1.234, 5]
    table, notes = read("a;b\n1.234;0,5\n5;1\n")
    assert table["a"] == [1234, 5]
    assert "other columns" in notes


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    "cells",
    [
        [*map(str, range(3000)), "007"],
        [*[""] * 3000, "word"],
        [*["1.234"] * 3000, "0,5"],
        [*["01/02/2024"] * 3000, "01/31/2024"],
        [*["2024-01-01"] * 3000, "2024-01-01 12:00"],
        [*map(str, range(3000)), str(2**53 + 1)],
        [*(f"w{i}" for i in range(300)), *(f"{i}.5" for i in range(40_000))],
    ],
    ids=lambda cells: cells[-1],
)
def test_row_order_and_blocks_do_not_change_a_reading(column, small_blocks, cells, threads):
    order = random.Random(0).sample(range(len(cells)), len(cells))
    with sb.threads(threads):
        forward, backward = column(cells)[0], column(cells[::-1])[0]
        shuffled = column([cells[i] for i in order])[0]
    assert backward == forward[::-1]
    assert shuffled == [forward[i] for i in order]


def test_a_pass_is_repeated_only_if_its_guess_was_wrong(tmp_path, small_blocks):
    class Kinds(set):
        def add(self, batch):
            self.update(["text" if holds_text(batch["x"]) else "number"])

        merge = set.update

    for last, kind, passes in (("7", "number", 1), ("007", "text", 2)):
        (tmp_path / "x.csv").write_text("\n".join(["x", *map(str, range(9000)), last]))
        starts = []
        with sb.threads(1):
            source = open_files(tmp_path / "x.csv", {})
            assert source.fold(["x"], lambda: starts.append(1) or Kinds()) == {kind}  # noqa: B023
        assert len(starts) == passes


def test_quoted_line_ends_and_line_numbers_across_blocks(read, small_blocks):
    text = "a,b\r\n" + '1,"x\r\n""y"",\r\nz"\r\n2,5\'1"\r\n' * 3000
    assert read(text)[0]["b"] == ['x\r\n"y",\r\nz', "5'1\""] * 3000
    with pytest.raises(ValueError, match="Line 12002 "):
        read(text + "3\r\n")


def test_a_file_ranks_as_its_rows_do_in_memory(tmp_path, small_blocks):
    rng = np.random.default_rng(0)
    label = rng.integers(3, size=2000)
    table = pa.table(
        {
            "word": pa.array(
                rng.choice(list("abc"), 2000), mask=label == rng.integers(9, size=2000)
            ),
            "whole": rng.integers(500, size=2000) + 50 * label,
            "real": rng.normal(label) * 10.0 ** rng.integers(-9, 9, 2000),
            "time": (rng.integers(10**8, size=2000) + 10**7 * label).astype("M8[s]"),
            "label": label,
        }
    )
    pyarrow.csv.write_csv(table, tmp_path / "t.csv")
    pq.write_table(table, tmp_path / "t.parquet", row_group_size=300)
    lines = (json.dumps(row, default=str) for row in table.to_pylist())
    (tmp_path / "t.jsonl").write_text("\n".join(lines))
    for target in ("label", "real"):
        expected = {row.name: row.score for row in sb.rank_columns(table, target)}
        for path in tmp_path.iterdir():
            found = {row.name: row.score for row in sb.rank_columns(path, target)}
            assert found == pytest.approx(expected, abs=1e-12)


def test_standard_input(monkeypatch):
    stored = io.BytesIO()
    pq.write_table(pa.table(TABLE), stored)
    for data in (CLEAN.encode(), gzip.compress(CLEAN.encode()), stored.getvalue()):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        assert contents("-") == (TABLE, "")


def test_several_files_are_typed_as_one(tmp_path):
    (tmp_path / "1.csv").write_text("a,b\n42,x\n")
    (tmp_path / "2.csv").write_text("b;a\ny;042\n")
    assert contents(tmp_path)[0] == {"a": ["42", "042"], "b": ["x", "y"]}
    (tmp_path / "3.csv").write_text("a,c\n1,2\n")
    with pytest.raises(ValueError, match=r"3\.csv.* only one has 'b', 'c'"):
        contents([tmp_path / "1.csv", tmp_path / "3.csv"])
    with pytest.raises(ValueError, match="no file or folder"):
        contents(tmp_path / "4.csv")


def test_a_header_repeated_by_joining_files_is_refused(tmp_path):
    (path := tmp_path / "joined.csv").write_text("size,label\n1,a\n2,b\n" * 2)
    with pytest.raises(ValueError, match=r"Line 4 .* repeats the header"):
        sb.rank_columns(path, "label")
