"""The figures in HTML, through the templates. A result's class names its template."""

import base64
import io
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from surebits.report import colors, figures
from surebits.report.layout import FONT_SIZE, LINE_HEIGHT
from surebits.report.table import html_table
from surebits.results import Result
from surebits.results.text import first_rows, label, printable, row_count, shortened
from surebits.support.messages import plural

TABLE_ROWS = 1000
MOST_PIXELS = 1000  # along a side of a matrix's overview


def render_page(result: Result) -> str:
    """A whole document."""
    names = [f"{kind.__name__}.html" for kind in type(result).__mro__]
    table = result.to_dict()
    return _TEMPLATES.select_template(names).render(
        result=result,
        figure=figures.main_figure(result),
        first={name: values[0] for name, values in first_rows(table, 1).items() if values},
        total=row_count(table),
        table=Markup(html_table(table, TABLE_ROWS)),
    )


def render_picture(result: Result) -> str:
    """The main figure, with styles that reach nothing around it."""
    return _TEMPLATES.get_template("notebook.html").render(figure=figures.main_figure(result))


def _percent(share: float) -> str:
    """Whole percents, or as many digits as keep a small share from reading as none."""
    if 0 < share < 0.001:
        return "<0.1%"
    return (
        f"{share:.1%}" if 0 < share < 0.095 or 0.995 <= share < 0.9995 else f"{max(share, 0):.0%}"
    )


def _png(levels: np.ndarray) -> str:
    """A heat map as an address that holds the image. A pixel shows the darkest of its pairs."""
    from matplotlib.image import imsave

    starts = np.arange(0, len(levels), -(-len(levels) // MOST_PIXELS))
    levels = np.maximum.reduceat(np.maximum.reduceat(np.nan_to_num(levels), starts, 0), starts, 1)
    imsave(image := io.BytesIO(), colors.shades(levels), format="png")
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
    colors=colors, figures=figures, zip=zip, FONT_SIZE=FONT_SIZE, LINE_HEIGHT=LINE_HEIGHT
)
_TEMPLATES.filters.update(
    label=label, percent=_percent, plural=plural, png=_png, shortened=shortened
)
