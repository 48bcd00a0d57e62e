"""The keyword arguments that say how to read a table."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np

from surebits.support.messages import check_choice, check_whole, quoted

_FOR_EVERY_SOURCE = ("missing", "ignore", "as_text")


class ReadOptions(TypedDict, total=False):
    """Accepted by every function that takes ``data``. None is needed for an ordinary file.

    One that a source has no use for, such as ``sheet`` for a frame, is refused.

    - ``header``: whether the first row names the columns. If not, they are ``column_1``, ...
    - ``delimiter``: the character between fields. By default it is found from the file.
    - ``encoding``: any of Python's text encodings. By default UTF-8.
    - ``quoting``: whether double quotes enclose fields. If not, they are ordinary characters.
    - ``missing``: further values that mean a gap in any column, such as ``"-999"``; or a mapping
      from a column to its own.
    - ``ignore``: columns to leave out.
    - ``as_text``: columns to keep as text, as they are written.
    - ``sheet``: a workbook's sheet, by name or by position from 1.
    - ``skip_rows``: how many lines lie above the header. By default a title is skipped.
    - ``decimal``: the decimal mark, where ``1,234`` could be read in two ways.
    - ``date_order``: ``"dmy"``, ``"mdy"`` or ``"ymd"``, where ``01/02/03`` could be any.
    """

    header: bool
    delimiter: str | None
    encoding: str | None
    quoting: bool
    missing: Sequence[Any] | Mapping[str, Any]
    ignore: Sequence[str]
    as_text: Sequence[str]
    sheet: str | int | None
    skip_rows: int | None
    decimal: Literal[".", ","] | None
    date_order: Literal["dmy", "mdy", "ymd"] | None


def check_options(options: ReadOptions, source: str, useful: Collection[str] = ()) -> ReadOptions:
    """Refuse bad values, and options that would do nothing for a ``source``."""
    for name, value in options.items():
        flag = name in ("header", "quoting")
        if flag and not isinstance(value, bool | np.bool_ | None):  # pandas' 0 means the opposite
            raise ValueError(f"{name} must be True or False, not {quoted(value)}.")
        default = value is None or (flag and value)
        if not default and name not in useful and name not in _FOR_EVERY_SOURCE:
            raise ValueError(f"The option {name} does not apply to {source}; leave it out.")
    if options.get("delimiter") in ("\\t", "tab"):  # a tab is hard to type in a shell
        options = options | {"delimiter": "\t"}
    if (delimiter := options.get("delimiter")) is not None and (
        not isinstance(delimiter, str)
        or len(delimiter) != 1
        or not delimiter.isascii()
        or delimiter in '"\r\n\0'
    ):
        raise ValueError(
            f"The delimiter must be one ASCII character or 'tab', not {quoted(delimiter)}."
        )
    if encoding := options.get("encoding"):
        try:
            "".encode(encoding)
        except LookupError:
            raise ValueError(
                f"Unknown encoding {quoted(encoding)}; try 'cp1252' or 'utf-16'."
            ) from None
    if options.get("skip_rows") is not None:
        check_whole("skip_rows", options["skip_rows"], 0)
    if options.get("decimal") is not None:
        check_choice("decimal", options["decimal"], (".", ","))
    if options.get("date_order") is not None:
        check_choice("date_order", options["date_order"], ("dmy", "mdy", "ymd"))
    return options
