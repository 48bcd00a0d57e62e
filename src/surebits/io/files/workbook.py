"""A sheet of a workbook, read as the CSV that it would be saved as."""

import csv
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from surebits.io.files.delimited import DelimitedFile
from surebits.io.files.spellings import beyond_doubt
from surebits.io.files.streams import File
from surebits.io.options import ReadOptions
from surebits.support.messages import find_name, listed

MINOR_SHEET = 0.1  # of the largest one's cells; a smaller sheet is a cover or notes


class Sheet(DelimitedFile):
    """The chosen sheet, or else the first one of substance."""

    def __init__(self, file: File, options: ReadOptions) -> None:
        try:
            with CalamineWorkbook.from_path(file.path) as book:
                sheet, self._others = _choose(book, options.get("sheet"))
        except CalamineError as error:
            raise ValueError(f"Cannot read {file.label} as a workbook: {error}") from error
        self._name = sheet.name
        saved = File.temporary(f"sheet {sheet.name!r} of {file.label}")
        with open(saved.path, "w", encoding="utf-8", newline="") as stream:
            writer, skip = csv.writer(stream), options.get("skip_rows") or 0
            for at, row in enumerate(sheet.iter_rows() if sheet.height else ()):
                blank = at < skip or row.count("") == len(row)  # a cell may hold several lines
                writer.writerow(() if blank else map(_text, row))
        super().__init__(saved, options | {"delimiter": ",", "quoting": True, "encoding": None})

    def notes(self) -> list[str]:
        choice = f"Read sheet {self._name!r}; sheet (--sheet) can choose {listed(self._others)}."
        return [choice] * bool(self._others) + super().notes()


def _choose(book: CalamineWorkbook, wanted: str | int | None) -> tuple[Any, list[str]]:
    """The sheet to read, and the others that might have been meant."""
    names = book.sheet_names
    if wanted is not None:
        by_position = {str(at + 1): name for at, name in enumerate(names)}
        meant = wanted if wanted in names else by_position.get(str(wanted), wanted)
        return book.get_sheet_by_name(find_name(meant, names, "sheet"), load_merged_cells=False), []
    sheets = [
        book.get_sheet_by_name(about.name, load_merged_cells=False)
        for about in book.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    ] or [book.get_sheet_by_index(0, load_merged_cells=False)]
    most = max(sheet.height * sheet.width for sheet in sheets)
    chosen = next(sheet for sheet in sheets if sheet.height * sheet.width >= MINOR_SHEET * most)
    return chosen, [sheet.name for sheet in sheets if sheet.height and sheet is not chosen]


def _text(cell: Any) -> Any:
    if type(cell) is not float:
        return cell
    whole = cell.is_integer() and abs(cell) < 2**63
    return int(cell) if whole else beyond_doubt(b"%r" % cell).decode()
