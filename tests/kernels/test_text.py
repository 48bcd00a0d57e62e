"""The field splitter and the number reader, against Python's own."""

import csv
import io
import re

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from surebits._kernels.text.decimals import Plain, read_plain
from surebits._kernels.text.fields import Stop
from surebits.io.arrow import strings
from surebits.io.files import rows as rows_module
from surebits.io.files.rows import Dialect, Rows, scratch, whole_rows
from surebits.io.files.spellings import text_buffers

COMMAS = Dialect(ord(","), True)
cells = st.text('ab,"\n\r é', max_size=6) | st.text("xy", min_size=30, max_size=70)


def block(text):
    raw = text.encode()
    data = scratch(len(raw))
    data[:] = np.frombuffer(raw, np.uint8)
    return data


def plain(texts):
    offsets, data = text_buffers(strings(texts))
    values, ways = np.empty(len(texts)), np.empty(len(texts), np.uint8)
    read_plain(data, offsets, values, ways)
    return values, ways


@settings(max_examples=300)
@given(
    st.lists(st.lists(cells, min_size=3, max_size=3), min_size=1, max_size=8),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_python_writes_is_read_back(table, quoting):
    text = io.StringIO(newline="")
    csv.writer(text, quoting=quoting).writerows(table)
    trimmed = ([cell.strip(" ") for cell in row] for row in table)
    expected = [row for row in trimmed if any(row)]
    rows = Rows(block(text.getvalue()), COMMAS)
    assert rows.stop == Stop.END
    assert [rows.cells(row) for row in range(len(rows))] == expected
    last, first = rows.columns([2, 0], 3)
    assert first.to_pylist() == [row[0] for row in expected]
    assert last.to_pylist() == [row[2] for row in expected]


@settings(max_examples=500)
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


def test_decimals_are_rounded_as_python_rounds_them():
    rng = np.random.default_rng(0)
    texts = [
        repr(x) for x in (rng.normal(size=50_000) * 10.0 ** rng.integers(-3, 15, 50_000)).tolist()
    ]
    texts = [text for text in texts if "e" not in text]
    for digits, places in zip(
        rng.integers(10**15, 10**18, 50_000), rng.integers(1, 22, 50_000), strict=True
    ):
        padded = str(digits).zfill(places + 1)
        texts.append(f"{padded[:-places]}.{padded[-places:]}")
    texts += [f"{2**52 + i}.5" for i in range(50)] + [f"{2**53 + i}.0" for i in range(50)]  # ties
    assert plain(texts)[0].tolist() == [float(text) for text in texts]


@settings(max_examples=500)
@given(st.text("0129-.,e", max_size=8) | st.from_regex(r"\A[0-9]\.[0-9]?e-?[0-9]{0,4}\Z"))
def test_ways_of_writing_a_number(text):
    patterns = {
        Plain.EMPTY: "",
        Plain.WHOLE: r"-?(0|[1-9]\d*)",
        Plain.POINT_OR_THOUSANDS: r"-?[1-9]\d?\d?\.\d{3}",
        Plain.COMMA_OR_THOUSANDS: r"-?[1-9]\d?\d?,\d{3}",
        Plain.POINT: r"-?\d+\.\d+",
        Plain.COMMA: r"-?\d+,\d+",
        Plain.LONG: r"-?\d+\.\d*e-?\d{1,3}",
        Plain.OTHER: ".*",
    }
    way = next(way for way, pattern in patterns.items() if re.fullmatch(pattern, text))
    values, ways = plain([text])
    assert ways[0] == way
    expected = (
        np.nan if way in (Plain.EMPTY, Plain.LONG, Plain.OTHER) else float(text.replace(",", "."))
    )
    np.testing.assert_equal(values[0] + 0, expected + 0)
