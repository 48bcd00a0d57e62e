"""The options that commands share. Their docstrings are the help."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter, Token


def _whole(_: Any, tokens: Sequence[Token]) -> int:
    """The parser's own conversion would round 2.7 to 3."""
    try:
        return int(tokens[0].value)
    except ValueError:
        raise ValueError("It must be a whole number.") from None


def _bins(kind: Any, tokens: Sequence[Token]) -> int | None:
    return None if tokens[0].value == "auto" else _whole(kind, tokens)


Files = Annotated[
    list[str],
    Parameter(
        name="FILE",
        help="CSV, Parquet, JSON, a workbook and more; several, a folder, or - for standard input.",
    ),
]
Target = Annotated[
    list[str],
    Parameter(
        alias="-t", metavar="COLUMN", help="The column to explain. Repeat it for several together."
    ),
]
Given = Annotated[
    list[str] | None,
    Parameter(metavar="COLUMN", help="Rank by what a column adds to this one. Repeatable."),
]
Correction = Annotated[
    Literal["chance", "nml", "bic", "none"], Parameter(help="What to take off each score.")
]
Count = Annotated[int | None, Parameter(metavar="N", converter=_whole)]
Bins = Annotated[
    Count,
    Parameter(converter=_bins, help="Read numbers and dates only in so many bins of equal count."),
]
_Columns = Annotated[list[str], Parameter(metavar="COLUMN", show_default=False)]
_Flag = Annotated[bool, Parameter(show_default=False)]
Alpha = Annotated[
    float | None, Parameter(metavar="LEVEL", help="The chance of any false alarm; by default 0.05.")
]
Level = Annotated[
    float | None,
    Parameter(metavar="LEVEL", help="Adjust the p-values for all the tests; at most this is sure."),
]
Fdr = Annotated[_Flag, Parameter(help="Make --alpha the share of findings that may be false.")]
_Column = Annotated[str | None, Parameter(metavar="COLUMN")]
GroupedBy = Annotated[
    _Column,
    Parameter(help="The column that rows share if they belong together, such as a customer."),
]
OrderedBy = Annotated[_Column, Parameter(help="The column that says when each row happened.")]


@Parameter(name="*", group=Group("Reading the table", sort_key=2))
@dataclass(frozen=True)
class Reading:
    """How to read the table."""

    ignore: _Columns = field(default_factory=list)
    """Leave this column out. Repeat the option for more."""
    categorical: _Columns = field(default_factory=list)
    """This column's numbers are codes, never to be binned. Repeatable."""
    numeric: _Columns = field(default_factory=list)
    """This column's numbers are a quantity, never codes or an identifier. Repeatable."""
    as_text: _Columns = field(default_factory=list)
    """Keep this column as it is written. Repeatable."""
    missing: Annotated[
        list[str], Parameter(metavar="VALUE", show_default=False, allow_leading_hyphen=True)
    ] = field(default_factory=list)
    """A further value that means a gap, such as -999, or age=99 for one column. Repeatable."""
    counts: _Column = None
    """The column that says how many times each row occurs."""
    weights: _Column = None
    """The column of sampling weights."""
    no_header: _Flag = False
    """The first row is data. Columns are called column_1, column_2 and so on."""
    no_quoting: _Flag = False
    """Double quotes are ordinary characters."""
    delimiter: Annotated[str | None, Parameter(metavar="CHARACTER")] = None
    """What stands between fields, or 'tab'; by default it is found from the file."""
    encoding: Annotated[str | None, Parameter(metavar="NAME")] = None
    """Such as cp1252 or utf-16; by default UTF-8."""
    sheet: Annotated[str | None, Parameter(metavar="NAME")] = None
    """A workbook's sheet, by name or by position from 1."""
    skip_rows: Count = None
    """How many lines lie above the header; by default a title is skipped."""
    decimal: Annotated[Literal[".", ","] | None, Parameter(metavar="MARK", show_choices=False)] = (
        None
    )
    """'.' or ',', where 1,234 could be read in two ways."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """The order of day, month and year, where 01/02/03 could be any."""

    def keywords(self, **more: Any) -> dict[str, Any]:
        """Those of these options and of ``more`` that were given, as the library names them."""
        given = {k: value for k, value in (asdict(self) | more).items() if value not in (None, [])}
        return given | {name: not given.pop(f"no_{name}") for name in ("header", "quoting")}

    def open(self, files: list[str]) -> Any:
        """The table, for a command that hands it to more than one function."""
        from surebits.io import ReadOptions, open_source

        given = self.keywords()
        return open_source(
            files, **{k: given[k] for k in ReadOptions.__annotations__ if k in given}
        )


@Parameter(name="*", group=Group("Output", sort_key=1))
@dataclass(frozen=True)
class Output:
    """Where the result goes, and how the job runs."""

    format: Literal["table", "csv", "json"] | None = None
    """By default a table, or what the extension of --output says."""
    output: Annotated[str | None, Parameter(alias="-o", metavar="PATH")] = None
    """Save the result here instead of printing it."""
    report: Annotated[str | None, Parameter(metavar="PAGE.html")] = None
    """Also write one page with pictures and explanations. Needs the plot extra."""
    threads: Count = None
    """By default one for each available core."""
    quiet: Annotated[_Flag, Parameter(alias="-q")] = False
    """Write nothing but errors to standard error."""


PLAIN_READING, PLAIN_OUTPUT = Reading(), Output()
