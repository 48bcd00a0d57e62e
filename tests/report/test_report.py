import html
import io
import json
import os
import re
import shutil
import subprocess
import sys
from functools import cache
from itertools import combinations

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.text import Text

import surebits as sb
from surebits import example
from surebits.comparison import compare_columns
from surebits.network import Graph
from surebits.report.layout import WIDEST_LEGIBLE, lay_out

MARKUP, FORMULA, TARGET = '<b id=x>"a"&amp;', r"$\bad{$ _^", "</title><i id=x>$y^$"
NAMES = [MARKUP, FORMULA, "стоимость\x1b", "الدخل السنوي", "a long name " * 20, "W" * 200]

pyplot.switch_backend("agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def related(names, rows=600):
    """Columns that each follow an earlier one in their group of twenty."""
    random, columns = np.random.default_rng(0), []
    for i in range(len(names)):
        fresh = random.integers(0, 3, rows)
        parent = columns[random.integers(i - i % 20, i)] if i % 20 else fresh
        columns.append(np.where(random.random(rows) < 0.3, fresh, parent))
    values = np.array([MARKUP, FORMULA, "plain"])
    return {name: values[column] for name, column in zip(names, columns, strict=True)}


@cache
def results(size):
    names = NAMES if size == "odd" else [*NAMES, *(f"column {i}" for i in range(493))]
    data = related([TARGET, *names])
    documents = [[value] for value in data[MARKUP].tolist()]
    return {
        "rank": sb.rank_columns(data, TARGET),
        "select": sb.select_columns(data, TARGET, k=5),
        "tokens": sb.rank_tokens(documents, data[TARGET]),
        "matrix": sb.dependence_matrix(data),
        "network": sb.network.miic(data),
        "compare": compare_columns(data, MARKUP, TARGET),
    }


KINDS = ["rank", "select", "tokens", "matrix", "network", "compare"]

MEASURE = """<body><script>
onload = () => document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")]
  .map(({contentDocument: page}) => ({
    text: page.body.innerText,
    strays: page.querySelectorAll("#x, script, link, [href], [src]:not([src^=data])").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    broken: [...page.images].filter(image => !image.naturalWidth).length,
    bars: [...page.querySelectorAll(".bars .track")].map(track =>
      [...track.children].map(part => part.getBoundingClientRect().width)),
    spills: [...page.querySelectorAll(".node text")].filter(text =>
      text.getBBox().width > text.parentNode.querySelector("rect").getBBox().width).length,
    smallest: Math.min(99, ...[...page.querySelectorAll(".node text")]
      .map(text => text.getBoundingClientRect().height).filter(Boolean)),
  })))
</script>"""


def in_chromium(pages, width, folder):
    """What each page looks like in a window of this width."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH.")
    frames = (f'<iframe width={width} srcdoc="{html.escape(page)}"></iframe>' for page in pages)
    (path := folder / "all.html").write_text(
        f"<meta charset=utf-8>{MEASURE}{''.join(frames)}", "utf-8"
    )
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update", "--dump-dom"),
        *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
        f"--user-data-dir={folder / 'profile'}",
    ]
    shown = subprocess.run([chromium, *flags, path.as_uri()], capture_output=True, timeout=300)
    return json.loads(html.unescape(re.search("<body>(.*)</body>", shown.stdout.decode(), re.S)[1]))


@pytest.mark.parametrize(("size", "width"), [("odd", 380), ("wide", 1100)])
def test_pages_fit_and_show_names_as_text(tmp_path, size, width):
    pages = [result.to_html() for result in results(size).values()]
    for kind, page, seen in zip(KINDS, pages, in_chromium(pages, width, tmp_path), strict=True):
        assert MARKUP in seen["text"] and "\x1b" not in page, kind
        assert [seen[key] for key in ("strays", "overflow", "broken", "spills")] == [0] * 4, kind
        assert seen["smallest"] >= 9 and len(page) < 1_500_000, kind
        assert not re.search(r"https?:|url\(|@import", page), kind


def test_bars_on_the_page_are_in_proportion(tmp_path):
    ranking = sb.rank_columns(example.path(), example.TARGET)
    (seen,) = in_chromium([ranking.to_html()], 1100, tmp_path)
    pixels = seen["bars"][0][0] / ranking[0].score
    for row, (real, chance) in zip(ranking, seen["bars"], strict=True):
        assert real == pytest.approx(max(row.score, 0) * pixels, abs=1)
        assert real + chance == pytest.approx(row.information * pixels, abs=1)
    assert re.search("identifiers are: customer_id", seen["text"])
    assert re.search("cut into ranges.*tenure_months", seen["text"])


@pytest.mark.parametrize("kind", KINDS)
def test_plots_show_names_as_text(kind):
    result = results("odd")[kind]
    ax = result.plot(of=MARKUP) if kind == "select" else result.plot()
    ax.figure.savefig(io.BytesIO(), format="png")  # FORMULA would not parse
    shown = [text for text in ax.findobj(Text) if text.get_text() in (MARKUP, FORMULA)]
    assert shown
    for text in shown:
        assert ax.figure.bbox.padded(1).contains(*text.get_window_extent().min)


@pytest.mark.parametrize("kind", KINDS)
def test_notebook_views_with_and_without_the_extra(monkeypatch, kind):
    result = results("odd")[kind]
    assert 'class="surebits"' in (view := result._repr_html_()) and "id=x>" not in view
    monkeypatch.setitem(sys.modules, "jinja2", None)
    assert "<table>" in (view := result._repr_html_()) and "id=x>" not in view
    assert html.escape(MARKUP) in view
    for picture in (result.plot, result.to_html):
        with pytest.raises(ImportError, match="'plot' extra"):
            picture()


def test_plot_draws_in_the_callers_axes():
    ranking = results("wide")["rank"]
    canvas, ax = pyplot.subplots(figsize=(4, 3))
    assert ranking.plot(ax, top=3) is ax and canvas.get_size_inches().tolist() == [4, 3]
    expected = [row.score for row in ranking[:3]] + [row.chance for row in ranking[:3]]
    assert [bar.get_width() for bar in ax.patches] == pytest.approx(expected)
    with pytest.raises(ValueError, match="no target"):
        results("odd")["matrix"].plot(of=MARKUP)


def test_the_picture_of_two_classes_is_the_rate_of_the_rarer():
    data = {"smokes": ["yes", "yes", "no", "no"], "ill": [1, 0, 1, 0]}
    figure = sb.rank_columns(data, "ill", counts=[60, 40, 30, 270])._figure_of("smokes")
    assert (figure.states, figure.measure) == (["no", "yes"], "Rate of ill = 1")
    assert figure.counts.tolist() == [300, 100] and figure.ticks[-1] == (0.8, "80%")
    (series,) = figure.series
    assert [*series.values[0], series.overall] == pytest.approx([0.1, 0.6, 0.225])


def test_token_split_pools_the_classes_that_hold_it_least():
    ranking = sb.rank_tokens([f"w{i}" for i in range(20)] * 9, [f"c{i}" for i in range(20)] * 9)
    split = ranking._figure_of("w19")
    assert (split.classes[0], split.classes[-1]) == ("c19", "(13 others)")
    assert split.shares[1:, 0].tolist() == [1, 0]


def test_the_best_of_many_noise_tokens_are_not_called_real():
    random = np.random.default_rng(0)
    documents, labels = random.integers(0, 5000, (2000, 50)).tolist(), random.integers(0, 2, 2000)
    page = sb.rank_tokens(documents, labels, top_k=5).to_html()
    assert "No word clearly tells" in page and "5,000 different words" in page


def test_heat_map_keeps_the_closest_columns_together():
    data = related([f"c{i}" for i in range(60)])
    data |= {"a copy": data["c7"], "z copy": data["c45"]}
    names = sb.dependence_matrix(data)._figure(4).names
    assert sorted(map(sorted, (names[:2], names[2:]))) == [["a copy", "c7"], ["c45", "z copy"]]


def test_drawing_has_heads_only_where_decided_and_one_scale_of_widths():
    strength = {("a", "c"): 1, ("b", "c"): 0.5, ("d", "e"): 0.1, ("f", "g"): 0.01}
    graph = Graph("abcdefgh", [*strength][:3], confounded=[("f", "g")], strength=strength)
    drawing = lay_out(graph._figure())
    lines = sorted(drawing.lines, key=lambda line: -line.width)
    assert [(line.link["source"], len(line.heads)) for line in lines] == [
        *[("a", 1), ("b", 1), ("d", 0), ("f", 2)]
    ]
    assert len({line.width for line in lines}) == 4
    assert sorted(box.name for box in drawing.boxes) == list("abcdefgh")
    assert "not proof of cause" in graph.to_html()


def test_boxes_of_a_wide_network_lie_apart_on_the_page():
    drawing = lay_out(results("wide")["network"]._figure())
    assert drawing.width <= WIDEST_LEGIBLE and len(drawing.boxes) > 400
    for a, b in combinations(drawing.boxes, 2):
        across, down = abs(a.center[0] - b.center[0]), abs(a.center[1] - b.center[1])
        assert across > (a.width + b.width) / 2 or down > (a.height + b.height) / 2


def test_network_past_the_limit_says_what_is_drawn():
    graph = Graph(map(str, range(701)), [("0", str(i)) for i in range(1, 701)])
    assert "The first 100 of 700 links" in graph.to_html()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "make",
    [
        lambda: sb.rank_columns({"x": [1, 1], "y": [2, 2]}, "y"),
        lambda: sb.select_columns({"x": [1, 2, 1, 2], "y": [1, 1, 2, 2]}, "y"),
        lambda: sb.rank_tokens(["", ""], [0, 1]),
        lambda: sb.rank_tokens([[1], [2]] * 20, [False, True] * 20, correction="nml"),
        lambda: sb.dependence_matrix({"x": [1, 2]}),
        lambda: sb.independence_test([0, 1] * 9, [1, 0] * 9),
        lambda: sb.tft.vocabulary([b"a", b"\xff"], [0, 1]),
        lambda: Graph([]),
        lambda: Graph(["", " "]),
        lambda: Graph(map(str, range(30))),
    ],
)
def test_every_view_of_small_and_empty_results(tmp_path, make):
    result = make()
    result.write(tmp_path / "plot.svg")
    assert (tmp_path / "plot.svg").read_text("utf-8").rstrip().endswith("</svg>")
    assert not re.search(r"\bnan\b", result.to_html() + result._repr_html_() + str(result))


def test_the_matrix_page_leads_with_a_pair_that_is_more_than_luck():
    rng = np.random.default_rng(0)
    data = {"coin": [0, 1] * 100, "same": ["H", "T"] * 100}
    data |= {name: rng.integers(0, 60, 200).astype(str) for name in ("x", "y")}
    matrix = sb.dependence_matrix(data, correction="none")
    assert matrix[0][:2] == ("x", "y")
    assert re.search(r"coin.*same.*\s+have the most in common", matrix.to_html())
