"""The fields of a row are counted as Arrow splits them."""

import csv
import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from surebits.io.files.rows import Dialect, Rows


def rows_of(text, **dialect):
    return Rows(np.frombuffer(bytearray(text.encode()), np.uint8), Dialect(",", **dialect))


@given(st.lists(st.lists(st.text('a,"\n ', max_size=4), max_size=4), min_size=1, max_size=5))
def test_ragged_rows_come_back_as_they_were_written(cells):
    cells = [["x", *row] for row in cells]
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(cells)
    rows = rows_of(text.getvalue())
    assert rows.widths().tolist() == list(map(len, cells))
    assert rows.cells() == cells


def test_only_a_quote_that_opens_a_field_hides_delimiters():
    text = '5" nail,3" nail\n "a,b" ,c\n'
    assert rows_of(text).widths().tolist() == [2, 2]
    assert rows_of(text, quoting=False).widths().tolist() == [2, 3]
    assert rows_of('"a\\",b",c\n', backslashes=True).widths().tolist() == [2]
