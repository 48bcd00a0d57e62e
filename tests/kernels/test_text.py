"""The scan for rows and the sorting of cells, against Python's own parsers."""

import csv
import io
import re

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from surebits._kernels.text.fields import Plain, Stop, sort_cells
from surebits.io.arrow import strings, text_buffers
from surebits.io.files import rows as rows_module
from surebits.io.files.rows import Dialect, Rows, whole_rows

COMMAS = Dialect(",")
seeded = settings(max_examples=300, derandomize=True, deadline=None)
cells = st.text('ab,"\n\r é\0\\\ufeff', max_size=6) | st.text("xy", min_size=30, max_size=70)


def block(text):
    return np.frombuffer(text.encode(), np.uint8).copy()


def trimmed(table):
    return [[cell.strip(" ") for cell in row] for row in table]


@seeded
@given(
    st.lists(st.lists(cells, min_size=1, max_size=3), min_size=1, max_size=8),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_python_writes_is_read_back(table, quoting):
    text = io.StringIO(newline="")
    csv.writer(text, quoting=quoting).writerows(table)
    rows = Rows(block(text.getvalue()), COMMAS)
    assert rows.stop == Stop.END
    assert trimmed(rows.cells()) == [row for row in trimmed(table) if any(row)]


@seeded
@given(st.text('a,"\n\r \\', max_size=14))
def test_any_text_is_refused_or_split_as_python_splits_it(text):
    rows = Rows(block(text + "\n"), COMMAS)
    closed = re.sub(r'" +(?=[,\r\n])', '"', text + "\n")  # Python allows no spaces there
    try:
        table = list(
            csv.reader(io.StringIO(closed, newline=""), skipinitialspace=True, strict=True)
        )
    except csv.Error:
        assert rows.stop != Stop.END
        return
    assert rows.stop == Stop.END
    found, expected = (
        [[c.replace(" ", "") for c in row] for row in t] for t in (rows.cells(), table)
    )
    assert found == [row for row in expected if any(row)]


@seeded
@given(st.lists(st.lists(st.text("a1.", min_size=1), min_size=1), min_size=1), st.randoms())
def test_runs_of_spaces_and_tabs_are_one_delimiter(table, random):
    def gap(least):
        return "".join(random.choices(" \t", k=random.randint(least, 3)))

    text = "".join(gap(0) + gap(1).join(row) + gap(0) + "\r\n" for row in table)
    assert Rows(block(text), Dialect(" ")).cells() == table


@seeded
@given(
    st.lists(st.sampled_from(["a", '"a\nb"', ' "c,""\n"', "5'1\"", '""', 'x""y']), max_size=20),
    st.data(),
)
def test_a_block_is_cut_only_at_the_end_of_a_row(fields, data):
    text, ends = "", {0}
    for field in fields:
        text += field + data.draw(st.sampled_from(",\n"))
        ends |= {len(text)} if text[-1] == "\n" else set()
    size = data.draw(st.integers(0, len(text)))
    usual, rows_module.WINDOW = rows_module.WINDOW, data.draw(st.integers(1, 30))
    try:
        assert whole_rows(block(text[:size]), COMMAS) == max(end for end in ends if end <= size)
    finally:
        rows_module.WINDOW = usual


PATTERNS = {
    Plain.EMPTY: "",
    Plain.PADDED: " .*|.* ",
    Plain.SERIAL: r"[2-6]\d{4}",
    Plain.POINT_SERIAL: r"[2-6]\d{4}\.\d*",
    Plain.UNMARKED: r"-?(0|[1-9]\d{0,14}|\d{1,15}e-?\d{1,3})",
    Plain.POINT_OR_THOUSANDS: r"-?[1-9]\d?\d?\.\d{3}",
    Plain.COMMA_OR_THOUSANDS: r"-?[1-9]\d?\d?,\d{3}",
    Plain.POINT: r"-?\d{1,15}\.(\d+|\d*e-?\d{1,3})",
    Plain.COMMA: r"-?\d{1,15},(\d+|\d*e-?\d{1,3})",
    Plain.OTHER: ".*",
}


def test_ways_of_writing_a_number():
    rng = np.random.default_rng(0)
    pieces = [*"0129-.,e ", "", "123", "45678", "9" * 14, "7" * 33]
    texts = ["".join(rng.choice(pieces, size)) for size in rng.integers(1, 6, 5000)]
    offsets, data = text_buffers(strings(texts))
    seen = sort_cells(data, offsets, ways := np.empty(len(texts), np.uint8))
    expected = [next(w for w in PATTERNS if re.fullmatch(PATTERNS[w], text)) for text in texts]
    assert ways.tolist() == expected
    assert seen == 2 ** len(Plain) - 1
