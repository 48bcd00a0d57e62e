"""The keyword arguments that say how to read a table."""

from collections.abc import Sequence
from typing import Literal, TypedDict


class ReadOptions(TypedDict, total=False):
    """Accepted by every function that takes ``data``. None is needed for an ordinary file.

    - ``header``: whether the first row names the columns. If not, they are ``column_1``, ...
    - ``delimiter``: the character between fields. By default it is found from the file.
    - ``encoding``: any of Python's text encodings. By default UTF-8.
    - ``quoting``: whether double quotes enclose fields. If not, they are ordinary characters.
    - ``missing``: further values that mean a gap in any column, such as ``"-999"``.
    - ``ignore``: columns to leave out.
    - ``as_text``: columns of a text file or workbook to keep as they are written.
    - ``sheet``: a workbook's sheet, by name or by position from 1.
    - ``skip_rows``: how many lines lie above the header. By default a title is skipped.
    - ``decimal``: the decimal mark, where ``1,234`` could be read in two ways.
    - ``date_order``: ``"dmy"``, ``"mdy"`` or ``"ymd"``, where ``01/02/03`` could be any.
    """

    header: bool
    delimiter: str | None
    encoding: str | None
    quoting: bool
    missing: Sequence[str]
    ignore: Sequence[str]
    as_text: Sequence[str]
    sheet: str | int | None
    skip_rows: int | None
    decimal: Literal[".", ","] | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
