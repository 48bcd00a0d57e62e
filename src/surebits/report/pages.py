"""The figures in HTML, through the templates."""

import base64
import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from surebits.report import colors
from surebits.report.figures import MOST_LINKS, Figure, HeatMap
from surebits.report.layout import FONT_SIZE, LINE_HEIGHT, lay_out
from surebits.report.table import html_table
from surebits.report.text import Table, first_rows, label, percent, printable, row_count, shortened
from surebits.support.messages import plural

TABLE_ROWS = 1000
MOST_PIXELS = 1000  # along a side of a matrix's overview


def render_page(
    templates: Sequence[str], figure: Figure, table: Table, facts: Mapping[str, Any]
) -> str:
    """A whole document, from the first of the templates that exists."""
    return _TEMPLATES.select_template([f"{name}.html" for name in templates]).render(
        facts,
        figure=figure,
        first={name: values[0] for name, values in first_rows(table, 1).items() if values},
        total=row_count(table),
        table=Markup(html_table(table, TABLE_ROWS)),
    )


def render_picture(figure: Figure) -> str:
    """A figure, with styles that reach nothing around it."""
    return _TEMPLATES.get_template("notebook.html").render(figure=figure)


def _png(figure: HeatMap) -> str:
    """A heat map as an address that holds the image. A pixel shows the darkest of its pairs."""
    from matplotlib.image import imsave

    starts = np.arange(0, len(figure.names), -(-len(figure.names) // MOST_PIXELS))
    keys = (figure.levels * 255).astype(np.int16) * 3 + figure.signs % 3  # the sign rides along
    levels, signs = np.divmod(
        np.maximum.reduceat(np.maximum.reduceat(keys, starts, 0), starts, 1), 3
    )
    imsave(image := io.BytesIO(), colors.shades(levels / 255, signs), format="png")
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()


def _visible(value: Any) -> Any:
    return printable(value) if type(value) is str else value


_TEMPLATES = Environment(
    loader=PackageLoader("surebits.report"),
    autoescape=True,
    finalize=_visible,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(
    colors=colors,
    lay_out=lay_out,
    zip=zip,
    MOST_LINKS=MOST_LINKS,
    FONT_SIZE=FONT_SIZE,
    LINE_HEIGHT=LINE_HEIGHT,
)
_TEMPLATES.filters.update(
    label=label, percent=percent, plural=plural, png=_png, shortened=shortened
)
