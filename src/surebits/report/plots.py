"""The figures in matplotlib."""

from collections.abc import Sequence
from functools import singledispatch
from textwrap import fill
from typing import Any, BinaryIO

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.figure import Figure as Canvas
from matplotlib.patches import FancyBboxPatch, Patch, PathPatch, Polygon
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.ticker import PercentFormatter

from surebits.report import colors
from surebits.report.figures import Bars, Diagram, Estimates, Figure, HeatMap, PairMap, Split
from surebits.report.layout import FONT_SIZE, lay_out
from surebits.report.text import printable, shortened
from surebits.support.messages import plural

NAME_CELLS = 32
MOST_NAMES = 120  # on a heat map's axis
MOST_NUMBERED = 20  # columns of a heat map whose squares hold their figures
WIDEST_INCHES = 60

Size = tuple[float, float]  # inches


def draw(figure: Figure, ax: Any, *, own_figure: bool) -> Any:
    """Fill the axes, and size the canvas to suit unless it is the caller's."""
    size = _draw(figure, ax, own_figure)
    if own_figure:
        ax.figure.set_size_inches(size)
        ax.figure.set_layout_engine("constrained")
    texts = ax.findobj(Text)
    families = _fonts_for("".join(text.get_text() for text in texts))
    for text in texts:  # dollar signs in a name start no formula
        text.set(parse_math=False, usetex=False, fontfamily=families)
    return ax


def save(figure: Figure, stream: BinaryIO, kind: str) -> None:
    """Write the plot as ``png``, ``svg`` or ``pdf``, with no window opened."""
    draw(figure, (canvas := Canvas()).add_subplot(), own_figure=True)
    canvas.savefig(stream, format=kind, dpi=150)


def _fonts_for(text: str) -> list[str]:
    """The usual font, then installed ones that have the characters that it lacks."""

    def lacks(path: str, characters: set[str]) -> set[str]:
        font = font_manager.get_font(path)
        return {c for c in characters if not font.get_char_index(ord(c))}

    families = list(rcParams["font.family"])
    missing = lacks(font_manager.findfont(font_manager.FontProperties()), set(text) - {"\n"})
    installed = font_manager.fontManager.ttflist
    for font in sorted(installed, key=lambda font: ("Sans" not in font.name, font.name)):
        usable = font.size == "scalable" and "Last Resort" not in font.name
        if missing and usable and (rest := lacks(font.fname, missing)) != missing:
            families, missing = [*families, font.name], rest
    return families


def _title(ax: Any, text: str) -> None:
    ax.set_title(fill(printable(text), 62, max_lines=3, placeholder=" …"), loc="left", size=10.5)


def _short(names: Sequence[str]) -> list[str]:
    return [shortened(name, NAME_CELLS) for name in names]


def _name_rows(ax: Any, names: Sequence[str]) -> None:
    ax.set_yticks(range(len(names)), _short(names))
    ax.set_ylim(max(len(names), 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right", "left"]].set_visible(False)


def _legend(ax: Any, keys: Sequence[tuple[str, str]], pad: float = 2.4) -> None:
    """Under the axes, at a distance that does not depend on their height."""
    handles = [Patch(color=color) for _, color in keys]
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": pad}
    ax.legend(handles, [name for name, _ in keys], ncols=3, frameon=False, fontsize=9, **place)


@singledispatch
def _draw(figure: Any, ax: Any, own_figure: bool) -> Size:
    """Draw one kind of figure, and return the size of canvas that suits it."""
    raise TypeError(f"Nothing draws a {type(figure).__name__}.")


@_draw.register
def _draw_bars(figure: Bars, ax: Any, own_figure: bool) -> Size:
    bars, places = figure.bars, range(len(figure.bars))
    real = [bar.real for bar in bars]
    ax.barh(places, real, 0.7, color=[colors.REAL if bar.sure else colors.UNSURE for bar in bars])
    ax.barh(places, [bar.chance for bar in bars], 0.7, left=real, color=colors.CHANCE)
    ax.set_xlim(0, figure.limit)
    for place, bar in enumerate(bars):
        if (whole := bar.real + bar.chance) > figure.limit * 1.001:
            ax.text(figure.limit, place, f"to {whole:.2g} › ", ha="right", va="center", size=8)
    _name_rows(ax, [bar.name for bar in bars])
    first = f". First {len(bars)} of {figure.total:,}" if len(bars) < figure.total else ""
    _title(ax, figure.title + first)
    if figure.taken_off:
        unsure = [("may be luck", colors.UNSURE)] * figure.shows_luck
        _legend(ax, [("real", colors.REAL), *unsure, (figure.taken_off, colors.CHANCE)])
    return 8, 1.6 + 0.27 * len(bars)


@_draw.register
def _draw_split(figure: Split, ax: Any, own_figure: bool) -> Size:
    starts = figure.shares.cumsum(axis=1) - figure.shares
    for shares, left, color in zip(figure.shares.T, starts.T, figure.colors, strict=True):
        ax.barh(range(len(shares)), shares, 0.75, left=left, color=color)
    ax.set_xlim(0, 1)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    _name_rows(ax, figure.states)
    _title(ax, f"How {figure.target} varies with {figure.name}")
    _legend(ax, list(zip(_short(figure.classes), figure.colors, strict=True)))
    return 8, 1.8 + 0.3 * len(figure.states)


@_draw.register
def _draw_estimates(figure: Estimates, ax: Any, own_figure: bool) -> Size:
    count, joined, several = len(figure.states), figure.joined, len(figure.series)
    for at, series in enumerate(figure.series):
        (middle, low, high), color = series.values, series.color
        places = np.arange(count) + 0.5 * ((at + 0.5) / several - 0.5) * (not joined)
        style = {"color": color, "fmt": "o", "markersize": 4, "linewidth": 1.3}
        errors = np.array([middle - low, high - middle])
        if joined:
            places[joined:] += 1  # gaps stand apart
            on, off = figure.on_curve, np.setdiff1d(range(count), figure.on_curve)
            ax.fill_between(places[on], low[on], high[on], color=color, alpha=0.2, linewidth=0)
            ax.plot(places[on], middle[on], "o-", color=color, markersize=4)
            ax.errorbar(places[off], middle[off], errors[:, off], alpha=0.6, **style)
        else:
            ax.errorbar(middle, places, xerr=errors, **style)
        (ax.axhline if joined else ax.axvline)(series.overall, color=color, lw=0.8, ls=":")
    (ax.set_yticks if joined else ax.set_xticks)(*zip(*figure.ticks, strict=True))
    ax.grid(axis="y" if joined else "x", color=colors.CHANCE, linewidth=0.5)
    ax.set_axisbelow(True)
    (start, _), (end, _) = figure.ticks[0], figure.ticks[-1]
    if joined:
        most, floor = figure.counts.max(), start - 0.16 * (end - start)
        ax.bar(
            places, 0.12 * (end - start) * figure.counts / most, bottom=floor, color=colors.CHANCE
        )
        apart = zip(places[joined:], figure.states[joined:], strict=True)
        marks = [mark for mark in figure.marks if count == joined or mark[0] < 0.9 * joined - 0.5]
        ax.set_xticks(*zip(*marks, *apart, strict=True))
        ax.set_ylim(floor, end + 0.03 * (end - start))
        ax.set_xlabel(f"{shortened(figure.name, NAME_CELLS)} (bars are rows, up to {most:,.0f})")
        ax.spines[["top", "right"]].set_visible(False)
    else:
        _name_rows(ax, figure.states)
        ax.set_xlim(start - 0.02 * (end - start), end + 0.02 * (end - start))
        beside = {"transform": ax.get_yaxis_transform(), "va": "center", "color": colors.FAINT}
        for place, rows in enumerate(figure.counts):
            ax.text(1.01, place, plural(rows, "row"), size=9, **beside)
    _title(ax, f"{figure.measure} by {figure.name}, with 95% intervals")
    if several > 1:
        keys = [(shortened(series.name, NAME_CELLS), series.color) for series in figure.series]
        _legend(ax, keys, 4 if joined else 2.4)
    return 8, 4.5 if joined else 1.4 + (0.28 + 0.04 * several) * count


@_draw.register
def _draw_heat_map(figure: HeatMap, ax: Any, own_figure: bool) -> Size:
    count, levels = len(figure.names), figure.levels
    image = np.zeros((count, count, 3), np.uint8)
    for row in range(count):
        image[row] = colors.shades(levels[row], figure.signs[row])
        image[row, row] = 255
    ax.imshow(image, aspect="auto", interpolation="nearest")
    ax.plot([-0.5, count - 0.5], [-0.5, count - 0.5], color=colors.CHANCE, linewidth=0.8)
    for row, column in np.argwhere(figure.sure).tolist() if count <= MOST_NUMBERED else ():
        ink = colors.ink_on("#" + image[row, column].tobytes().hex())
        ax.text(column, row, figure.text(row, column), color=ink, size=8, ha="center", va="center")
    names = _short(figure.names) if count <= MOST_NAMES else []
    ax.set_xticks(range(len(names)), names, rotation=90, size=9)
    ax.set_yticks(range(len(names)), names, size=9)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    key = ax.inset_axes((1.04, 0.15, 0.12, 0.75))
    steps, signs = np.meshgrid(np.linspace(0, 1, 64), list(colors.SIGNS), indexing="ij")
    key.imshow(colors.shades(steps, signs), aspect="auto", origin="lower", extent=(0, 3, 0, 1))
    key.set_xticks([0.5, 1.5, 2.5], ["rising", "falling", "neither"], rotation=90)
    key.yaxis.tick_right()
    key.tick_params(length=0, labelsize=9)
    key.spines[:].set_visible(False)
    which = f"\n(the {count} most related of {figure.total:,})" if count < figure.total else ""
    ax.set_title(f"Correlations of any shape, beyond luck{which}", loc="left", size=10.5)
    cell = 0.4 if count <= MOST_NUMBERED else 0.18
    side = max(3.5, cell * len(names) or 8) + 0.08 * max(map(len, names), default=0)
    return 1.16 * side + 0.5, side + 0.5


@_draw.register
def _draw_pair_map(figure: PairMap, ax: Any, own_figure: bool) -> Size:
    ax.imshow(colors.shades(figure.levels), aspect="auto", interpolation="nearest")
    for row, column in np.argwhere(figure.counts).tolist():
        faint, shade = figure.faint[row, column], colors.shade(figure.levels[row, column])
        style = {"color": colors.UNSURE if faint else colors.ink_on(shade), "size": 9}
        ax.text(column, row, figure.texts[row, column, 0], ha="center", va="center", **style)
    (down, across), (first, second) = map(_short, figure.states), _short(figure.names)
    ax.set_yticks(range(len(down)), down, size=9)
    ax.set_xticks(range(len(across)), across, size=9, rotation=30, ha="right")
    ax.set(ylabel=first, xlabel=second)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    _title(ax, f"{figure.measure} by {first} and {second}")
    return 4.5 + 0.5 * len(across), 2.5 + 0.35 * len(down)


@_draw.register
def _draw_network(diagram: Diagram, ax: Any, own_figure: bool) -> Size:
    figure = lay_out(diagram)
    width, height = max(figure.width, 216), max(figure.height, 72)
    if own_figure:
        scale = min(1, WIDEST_INCHES * 72 / max(width, height))
    else:
        room = ax.get_window_extent().size * 72 / ax.figure.dpi
        scale = min(room / (width, height))
    for line in figure.lines:
        path = Path(line.curve, [Path.MOVETO, *[Path.CURVE4] * (len(line.curve) - 1)])
        style: dict[str, Any] = {"color": colors.LINK, "linewidth": line.width * scale}
        dashes = "--" if line.link["kind"] == "confounded" else "-"
        ax.add_artist(PathPatch(path, fill=False, linestyle=dashes, **style))
        for head in line.heads:
            ax.add_artist(Polygon(head, **style))
    for box in figure.boxes:
        corner = np.subtract(box.center, (box.width / 2, box.height / 2)).tolist()
        shape = FancyBboxPatch(corner, box.width, box.height, "round,pad=0,rounding_size=6")
        shape.set(facecolor=colors.NODE if box.linked else "white", edgecolor=colors.OUTLINE)
        ax.add_artist(shape).set_linewidth(scale)
        size = FONT_SIZE * scale * 0.9  # matplotlib's usual font is a broad one
        ax.text(*box.center, "\n".join(box.lines), size=size, ha="center", va="center")
    spare = (width - figure.width) / 2
    ax.set(xlim=(-spare, width - spare), ylim=(height, 0), aspect="equal")
    ax.set_axis_off()
    _title(ax, figure.caption)
    return width * scale / 72 + 0.1, height * scale / 72 + 0.1 + 0.3 * bool(figure.caption)
