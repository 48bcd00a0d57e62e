"""What every result offers: a table to print, convert, save and plot."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pyarrow as pa

from surebits.report import require_extra
from surebits.report.figures import Figure, bars
from surebits.report.table import html_table, notebook_view
from surebits.report.terminal import text_pieces
from surebits.report.text import Table
from surebits.results.files import csv_pieces, json_pieces
from surebits.support.messages import check_choice, check_whole, require
from surebits.support.output import PathLike, whole_file, write_text

PRINTED_ROWS = 40
PICTURES = (".html", ".png", ".svg", ".pdf")  # the kinds of file that need the plot extra


class Result(ABC):
    """Base of the frozen result dataclasses, which declare ``repr=False``."""

    notes: tuple[str, ...]  # what was binned, dropped or flagged, in plain sentences

    @property
    @abstractmethod
    def title(self) -> str:
        """One line that says what the table holds, with its unit."""

    @abstractmethod
    def to_dict(self) -> Mapping[str, Sequence[Any] | np.ndarray]:
        """The table, as columns by name."""

    def to_arrow(self) -> pa.Table:
        """The table in Arrow."""
        return pa.table(dict(self.to_dict()))

    def to_pandas(self) -> Any:
        """The table as a pandas frame."""
        return require("pandas", "pandas").DataFrame(self.to_dict())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def to_text(self, rows: int | None = PRINTED_ROWS) -> str:
        """What ``print`` shows, with at most this many rows; ``None`` is all."""
        return "".join(text_pieces(self.title, self._readable(), self.notes, rows, sys.stdout))[:-1]

    def __repr__(self) -> str:
        return self.to_text()

    def to_csv(self) -> str:
        """The table as CSV. Text that a spreadsheet would run as a formula gains a ``'``."""
        return "".join(self._pieces("csv"))

    def to_json(self) -> str:
        """A JSON object with the ``title``, ``settings``, ``notes`` and ``rows``."""
        return "".join(self._pieces("json"))

    def to_html(self) -> str:
        """A page with pictures and explanations that needs no other file, and no network."""
        require_extra()
        from surebits.report.pages import render_page

        templates = [kind.__name__ for kind in type(self).__mro__]
        facts = {"title": self.title, "notes": self.notes, **self._settings(), **self._facts()}
        return render_page(templates, self._figure(), self._readable(), facts)

    def _repr_html_(self) -> str:
        try:
            require_extra()
        except ImportError:
            picture = ""
        else:
            from surebits.report.pages import render_picture

            picture = render_picture(self._figure())
        table = html_table(self._readable(), PRINTED_ROWS)
        return notebook_view(self.title, picture, table, self.notes)

    def plot(self, ax: Any = None, *, top: int | None = None, of: Any = None) -> Any:
        """Draw the result with matplotlib, in ``ax`` or in a new figure, and return the axes.

        ``top`` is the most bars, columns or links to draw. ``of`` names any column or token, to
        draw instead how the target varies across its values.
        """
        require_extra()
        from surebits.report.plots import draw

        top = None if top is None else check_whole("top", top, 1)
        figure = self._figure(top) if of is None else self._figure_of(of, top)
        if ax is not None:
            return draw(figure, ax, own_figure=False)
        from matplotlib import pyplot

        return draw(figure, pyplot.figure().add_subplot(), own_figure=True)

    def write(self, path: PathLike) -> None:
        """Save the table (``.csv``, ``.json``), the page (``.html``) or the plot (``.png``,
        ``.svg``, ``.pdf``). The file appears whole or not at all.
        """
        suffix = Path(path).suffix.lower()
        check_choice("file extension", suffix, sorted({".csv", ".json", *PICTURES}))
        with whole_file(path) as stream:
            if suffix not in PICTURES:
                write_text(self._pieces(suffix[1:]), stream)
            elif suffix == ".html":
                write_text([self.to_html()], stream)
            else:
                require_extra()
                from surebits.report.plots import save

                save(self._figure(), stream, suffix.removeprefix("."))

    def _pieces(self, kind: str, stream: TextIO | None = None) -> Iterator[str]:
        """All rows as ``csv``, ``json`` or a ``table`` to suit the stream, a batch at a time."""
        if kind == "csv":
            return csv_pieces(self._table())
        if kind == "json":
            return json_pieces(self.title, self._settings(), self.notes, self._table())
        return text_pieces(self.title, self._readable(), self.notes, None, stream)

    def _table(self) -> Table:
        """`to_dict` for readers that take slices, so a column may make its values on demand."""
        return self.to_dict()

    def _readable(self) -> Table:
        """The table as it is printed."""
        return self._table()

    def _figure(self, top: int | None = None) -> Figure:
        """The one picture that sums up the result, with at most ``top`` things in it."""
        return bars(self.title, self._table(), top, "none", lambda row: True)

    def _figure_of(self, name: Any, top: int | None = None) -> Figure:
        """The picture of one column or token."""
        raise ValueError("This result has no target to break down; plot it without 'of'.")

    def _facts(self) -> dict[str, Any]:
        """Plain data for the page, beside the settings. The template is named as the class is."""
        return {}

    def _settings(self) -> dict[str, Any]:
        """The public fields that hold a single value, and what a ``settings`` field holds."""
        fields = {name: getattr(self, name) for name in getattr(self, "__dataclass_fields__", ())}
        single = {k: value for k, value in fields.items() if k[0] != "_" and np.isscalar(value)}
        return single | dict(fields.get("settings", {}))
