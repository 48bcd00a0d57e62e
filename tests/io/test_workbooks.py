"""Excel workbooks."""

import openpyxl
import pytest

from tests.io.reading import TABLE, contents


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "About"
    book.active.append(["Read me"])
    sheet = book.create_sheet("Data")
    for row in (["Sales\nby day"], [], list(TABLE), *zip(*TABLE.values(), strict=True)):
        sheet.append([None, *row])
    other = book.create_sheet("Other")
    for row in (["a", "b"], [1.234, "0,5"], [2, "1,5"]):
        other.append(row)
    book.save(path := tmp_path / "book.xlsx")
    table, notes = contents(path)
    assert table == TABLE
    assert "Read sheet 'Data'" in notes
    assert contents(path, skip_rows=1)[0] == TABLE
    for sheet in ("other", 3, "3"):
        assert contents(path, sheet=sheet) == ({"a": [1.234, 2], "b": [0.5, 1.5]}, "")
    with pytest.raises(ValueError, match="did you mean 'Data'"):
        contents(path, sheet="Dta")
