"""A sheet of a workbook, read as the CSV that it would be saved as."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from surebits.io.arrow import strings
from surebits.io.base import Part
from surebits.io.files.grid import Grid
from surebits.io.files.layout import HEAD_ROWS
from surebits.io.files.spellings import beyond_doubt
from surebits.io.files.streams import File, NoRowsError
from surebits.io.options import ReadOptions
from surebits.support.messages import find_name, listed

MINOR_SHEET = 0.1  # of the largest one's cells; a smaller sheet is a cover or notes


class Sheet(Grid):
    """The chosen sheet, or else the first one of substance. It is held in memory."""

    def __init__(self, file: File, options: ReadOptions) -> None:
        with (
            file.reading("a workbook", CalamineError),
            CalamineWorkbook.from_path(file.path) as book,
        ):
            sheet, self._others = _choose(book, options.get("sheet"))
        self._name, self._label = sheet.name, f"sheet {sheet.name!r} of {file.label}"
        numbered = enumerate(sheet.iter_rows() if sheet.height else (), 1)
        rows = {
            number: row
            for number, row in islice(numbered, options.get("skip_rows"), None)
            if row.count("") < len(row) and any(str(cell).strip() for cell in row)
        }
        if not rows:
            raise NoRowsError(File(file.path, self._label))
        super().__init__([[*map(_text, row)] for row in islice(rows.values(), HEAD_ROWS)], options)
        self._numbers = list(rows)[self._layout.rows_above :]
        body = [rows[number] for number in self._numbers]
        self._last = [*map(_text, body[-1])] if body else None
        self._texts = [
            strings([_text(row[at]) for row in body]) for at in range(len(self._layout.names))
        ]

    def parts(self, columns: Sequence[str]) -> Iterator[Part]:
        def read(places: Iterable[int]) -> list[Any]:
            return [self._texts[place] for place in places]

        yield Part(partial(self._batch, columns, read, self._last, True, self._fault), 1.0)

    def notes(self) -> list[str]:
        choice = f"Read sheet {self._name!r}; sheet (--sheet) can choose {listed(self._others)}."
        return [choice] * bool(self._others) + super().notes()

    def _fault(self, row: int, problem: str) -> ValueError:
        return ValueError(f"Row {self._numbers[row]} of {self._label} {problem}")


def _choose(book: CalamineWorkbook, wanted: str | int | None) -> tuple[Any, list[str]]:
    """The sheet to read, and the others that might have been meant."""
    names, load = book.sheet_names, partial(book.get_sheet_by_name, load_merged_cells=False)
    if wanted is not None:
        by_position = {str(at + 1): name for at, name in enumerate(names)}
        meant = wanted if wanted in names else by_position.get(str(wanted), wanted)
        return load(find_name(meant, names, "sheet")), []
    sizes, sheets = {}, {}
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
            sizes[about.name] = 1.0
            with suppress(CalamineError):  # a stray cell may stretch a sheet past the limit
                sheets[about.name] = sheet = load(about.name)
                top = sheet.to_python(nrows=HEAD_ROWS) or [[]]
                filled = sum(len(row) - row.count("") for row in top)
                rows = sum(any(row) for row in top)
                sizes[about.name] = filled * (sheet.height / len(top) if 2 * rows > len(top) else 1)
    most = max(sizes.values(), default=0)
    name = next((name for name in sizes if sizes[name] >= MINOR_SHEET * most), names[0])
    return sheets.get(name) or load(name), [n for n in sizes if sizes[n] and n != name]


def _text(cell: Any) -> str:
    if type(cell) is not float:
        return str(cell)
    return str(int(cell)) if cell.is_integer() and abs(cell) < 2**64 else beyond_doubt(repr(cell))
