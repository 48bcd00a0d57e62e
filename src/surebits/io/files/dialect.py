"""What separates the fields of a text file."""

import csv
import re
from collections import Counter

from surebits.io.columns import MISSING_WORDS
from surebits.io.files.layout import HEAD_ROWS

DELIMITERS = "\t;,|"  # the first wins a tie
NEARLY_ALL = 0.9  # of the lines; the reader will refuse the others by their number

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?|inf")
_SPACED = re.compile(r"(?<![^\s])[-+.\d]+ +(?!\d{3}\b)[-+.\d]+(?![^\s])")  # but not 1 234
_NOT_BETWEEN_FIELDS = re.compile(r", |(?<![\d,])\d+,\d+(?![\d,])")


def find_delimiter(head: bytes, quoting: bool) -> str | None:
    """The delimiter that nearly every line has, outside quotes. One column needs none."""
    text = head.decode("latin-1")
    text = re.sub(r'"[^"]*"', "_", text) if quoting else text
    lines = re.split("[\r\n]+", text.strip("\r\n"))
    cut_short = len(lines) > 3 and text[-1] not in "\r\n"
    lines = lines[: min(HEAD_ROWS, len(lines) - cut_short)]
    if _are_spaced_numbers([line for line in lines if line.strip() and line[0] not in "#%"]):
        return " "
    marks = ["".join(mark for mark in DELIMITERS if mark in line) for line in lines]
    usual = max(filter(None, marks), key=marks.count, default="")
    if not marks[0] and marks.count("") >= 0.75 * len(marks):
        return ","
    # Of marks that every line has, the one that the first has most often; titles have no say.
    first = _NOT_BETWEEN_FIELDS.sub("", lines[marks.index(usual)])
    sniffer = csv.Sniffer()
    sniffer.preferred = sorted(DELIMITERS, key=lambda mark: (mark != "\t", -first.count(mark)))
    try:
        shared = [line for line in marks if set(line) & set(usual)]
        return sniffer.sniff("\n".join(shared), DELIMITERS).delimiter
    except csv.Error:
        return None


def _are_spaced_numbers(lines: list[str]) -> bool:
    """Whether runs of spaces and tabs cut lines into a header and rows that are mostly numbers."""
    rows = [re.split("[ \t]+", line.strip(" \t")) for line in lines]
    widths = Counter(map(len, rows))
    width = max(widths, key=widths.__getitem__, default=0)
    top = next((at for at, row in enumerate(rows) if len(row) == width), 0)
    if width < 2 or widths[width] < NEARLY_ALL * (len(rows) - top):
        return False
    ((tabs, count),) = Counter(line.count("\t") for line in lines[top:]).most_common(1)
    if (
        tabs
        and count >= NEARLY_ALL * (len(rows) - top)
        and ("\t" in lines[top] or not any(map(_NUMBER.fullmatch, rows[top + 1])))  # or a title
        and not _SPACED.search("\n".join(lines[top + 1 :]))
    ):
        return False  # tabs alone will do
    # Under a header of another width, the spaces are inside the values, as in 1 234.
    if top and any(map(_NUMBER.fullmatch, rows[top])):
        return False
    cells = [
        cell for row in rows[top + 1 :] for cell in row[:100] if cell.lower() not in MISSING_WORDS
    ]
    numbers = sum(_NUMBER.fullmatch(cell) is not None for cell in cells)
    others = any(cell[-1] in ",;|" or cell[0] in ",;|" for cell in rows[top])
    return 2 * numbers > len(cells) and not others
