import csv
import io
import json
import os
import tracemalloc
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

import surebits as sb
from surebits import example
from surebits.report.terminal import text_pieces
from surebits.report.text import shortened
from surebits.results import Result


@dataclass(frozen=True, repr=False)
class Scores(Result):
    names: list
    scores: list
    notes: tuple = ()
    rows_read: int = 7

    @property
    def title(self):
        return "Scores"

    def to_dict(self):
        return {"name": self.names, "score": np.array(self.scores, float)}


class Terminal(io.TextIOWrapper):
    def __init__(self, encoding="utf-8"):
        super().__init__(io.BytesIO(), encoding)

    def isatty(self):
        return True


def read_csv(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def test_table_has_bars_in_proportion_and_notes():
    result = Scores(["a", "日本", "c"], [0.5, 0.25, -0.01], ("One row was dropped.",))
    assert str(result) == repr(result)
    assert str(result).splitlines() == [
        "Scores",
        "",
        "name    score",
        "a      0.5000  ████████████",
        "日本   0.2500  ██████",
        "c     -0.0100",
        "",
        "- One row was dropped.",
    ]


def test_long_table_is_cut_unless_all_is_asked_for():
    result = Scores([f"c{i}" for i in range(1040)], [1] * 1040)
    assert str(result).endswith("\n... and 1,000 more rows")
    assert "c1039" in result.to_text(rows=None)


def test_empty_table():
    result = Scores([], [])
    assert str(result) == "Scores"
    assert result.to_csv() == "name,score\n"
    assert json.loads(result.to_json())["rows"] == []


@given(st.text(), st.integers(6, 40))
def test_shortened_fits_and_keeps_what_fits(text, width):
    text = "".join(filter(str.isalnum, text))
    assert cell_len(shortened(text, width)) <= width
    assert shortened(text, width) == text or cell_len(text) > width


def test_control_characters_never_reach_a_terminal():
    name = "a\x1b[2J\x07\r\n\x9b\u202e\ud800"
    text = str(Scores([name, "b"], [1, 0], (f"About {name}.",)))
    assert text.replace("\n", "").isprintable()
    assert text.count(r"a\x1b[2J\x07\r\n\x9b\u202e\ud800") == 2


def test_ascii_stream_gets_ascii():
    table = Scores(["größe", "x" * 99], [1, 0.5]).to_dict()
    text = "".join(text_pieces("≥", table, ["é"], None, Terminal("ascii")))
    assert text.isascii()
    assert r"gr\xf6\xdfe" in text and "#" * 12 in text and "x..x" in text


@pytest.mark.parametrize("width", [60, 80, 100])
def test_narrow_terminal_keeps_the_main_columns(monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    ranking = sb.rank_columns(example.path(), example.TARGET)
    text = "".join(ranking._pieces("table", Terminal()))
    assert max(map(cell_len, text.splitlines())) <= width
    assert "identifier" in text and "score" in text and "would also show: error, states" in text


@pytest.mark.parametrize("name", ["=1+1", "+a", "-5", "@x", " =1", "\t1", "\r1", "'=1"])
def test_formulas_stay_text_and_numbers_stay_numbers(name):
    assert read_csv(Scores([name], [-0.25]).to_csv())[1] == [f"'{name}", "-0.25"]


def test_no_formula_starts_after_a_semicolon():
    assert Scores(["a;=1"], [1]).to_csv() == 'name,score\n"a;=1",1.0\n'


@given(st.text(st.sampled_from("a'\",;\r\n é")), st.floats(allow_nan=False))
def test_csv_round_trip(name, score):
    (_, row) = read_csv(Scores([f"x{name}"], [score]).to_csv())
    assert (row[0], float(row[1])) == (f"x{name}", score)


def test_json_is_strict_and_holds_notes_and_settings(tmp_path):
    Scores(["=é\ud800", b"\xff"], [np.nan, 0.1], ("A note.",)).write(tmp_path / "out.JSON")
    assert json.loads((tmp_path / "out.JSON").read_bytes(), parse_constant=pytest.fail) == {
        "title": "Scores",
        "settings": {"rows_read": 7},
        "notes": ["A note."],
        "rows": [{"name": "=é\ud800", "score": None}, {"name": "\\xff", "score": 0.1}],
    }


def test_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(ValueError, match="zip"):
        Scores(["a", "b"], [1]).write(path)
    with pytest.raises(ValueError, match=r"'\.xlsx'.*'\.csv'"):
        Scores(["a"], [1]).write(tmp_path / "out.xlsx")
    assert os.listdir(tmp_path) == ["out.csv"] and path.read_text() == "old"


@pytest.mark.parametrize("size", [1, 2, 7])
def test_batches_change_nothing(monkeypatch, size):
    scores = Scores([1, None, "日本語の名前", True, "x" * 99, 2.5], [1e-5, 0, -3, 2e3, 1, 0.5])
    tokens = sb.rank_tokens(["a b", "b", "c"] * 9, [0, 1, 2] * 9, counts=[1, 1, 1.5] * 9)
    results = [scores, tokens, sb.dependence_matrix(example.path())]
    whole = [(r.to_csv(), r.to_json(), r.to_text(None), r.to_text(5)) for r in results]
    monkeypatch.setattr("surebits.report.text.BATCH_ROWS", size)
    assert [(r.to_csv(), r.to_json(), r.to_text(None), r.to_text(5)) for r in results] == whole


def test_a_matrix_is_saved_and_shown_without_building_all_its_rows(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    matrix = sb.dependence_matrix({f"c{i}": random.integers(2, size=50) for i in range(150)})
    monkeypatch.setattr("surebits.report.text.BATCH_ROWS", 50)
    monkeypatch.setattr(type(matrix), "to_dict", pytest.fail)
    assert "10,175 more rows" in matrix.to_html() and "11,135 more rows" in str(matrix)
    tracemalloc.start()
    try:
        matrix.write(tmp_path / "pairs.csv")
        matrix.write(tmp_path / "pairs.json")
        lines = sum(piece.count("\n") for piece in matrix._pieces("table"))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert lines > len(matrix) == len(json.loads((tmp_path / "pairs.json").read_text())["rows"])
    assert peak < (tmp_path / "pairs.csv").stat().st_size / 2


def test_printing_leaves_details_to_the_whole_table():
    ranking = sb.rank_columns(example.path(), example.TARGET)
    assert max(map(len, str(ranking).splitlines())) <= 104
    assert "also hold: error, states, information" in str(ranking)
    assert {"error", "states"} < set(ranking.to_text(None).splitlines()[2].split())
