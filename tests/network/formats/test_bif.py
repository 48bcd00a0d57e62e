import gzip
import tracemalloc

import numpy as np
import pyagrum
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pgmpy.readwrite import BIFReader

from surebits.network import Graph, Network, fit, read
from surebits.network.formats.bif_reader import parse_bif
from surebits.network.tables import Node

GARDEN = """network garden {
}
variable rain {
  type discrete [ 2 ] { dry, wet };
}
variable lawn {
  type discrete [ 3 ] { <5, 5-12, 12+ };
}
probability ( rain ) {
  table 0.75, 0.25;
}
probability ( lawn | rain ) {
  (wet) 0.0, 0.5, 0.5;
  (dry) 0.7, 0.2, 0.1;
}
"""
LAWN = [[0.7, 0.2, 0.1], [0.0, 0.5, 0.5]]
LAWN_ROWS = "(wet) 0.0, 0.5, 0.5;\n  (dry) 0.7, 0.2, 0.1;"

AWKWARD = {
    "net price": ["007", "7", "-7", "0.5", "1e5"],
    "net_price": ["x y", "x_y", "X_y"],
    "Net_Price": ["(1, 2]", "[1, 2)", "≤ 3", "> 3"],
    "3rd": ["", "missing", None],
    'a "b" // c': ["ü", "u", "日本", "中国"],
    "constant": ["5"],
    "probability": ["table", "p;q", "}\n", "/* never"],
    "": ["never"],
    "defaulted": ["table1", "default.e"],
    "home-dest": ["a.b", "a-b"],
    "home.dest": ["x", "y"],
    "stable.1": ["e", "1"],
    "my_variable": ["default_", "a\\"],
}


def read_text(folder, text):
    (folder / "net.bif").write_text(text, encoding="utf-8")
    return read(folder / "net.bif")


def chain(states):
    """A random network in which each node has the two before it as parents."""
    random, names, nodes = np.random.default_rng(0), list(states), {}
    for i, name in enumerate(names):
        parents = tuple(names[max(i - 2, 0) : i])
        table = random.dirichlet(np.ones(len(states[name])), [len(states[p]) for p in parents])
        nodes[name] = Node(tuple(states[name]), parents, table / table.sum(-1, keepdims=True))
    return Network(nodes)


def assert_same(network, other):
    assert (network.states, network.parents) == (other.states, other.parents)
    for name in network.nodes:
        np.testing.assert_array_equal(network.tables[name], other.tables[name])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ("\n", "\r\n"),
        ("\n", " "),
        (",", " "),
        ("network", "\ufeff// a note; {\n/* and\nanother */ network"),
        ("{\n", '{\n property "url = http://a; {b}";\n'),
        ("wet };", "wet };\n  property url = http://a.org/*;"),
        ("{\n", '{ property see\n//a.org/b, 5" wide; // a note\n'),
        ("rain", '"rain"'),
        ("dry", '"dry"'),
        ("lawn | rain", "lawn rain"),
        (LAWN_ROWS, "table 0.7 0 0.2 0.5 0.1 0.5;"),
        (LAWN_ROWS, "default 7e-1, .2, .1; (wet) 0, .5, .5;"),
    ],
)
def test_every_dialect_reads_alike(tmp_path, old, new):
    network = read_text(tmp_path, GARDEN.replace(old, new))
    assert network.states == {"rain": ("dry", "wet"), "lawn": ("<5", "5-12", "12+")}
    assert network.arcs == (("rain", "lawn"),)
    assert network.tables["lawn"].tolist() == LAWN


def test_names_may_hold_spaces_and_rounded_rows_are_scaled(tmp_path):
    text = GARDEN.replace("rain", "last week").replace("wet", "very wet").replace("0.75", "0.74")
    network = read_text(tmp_path, text)
    assert network.states["last week"] == ("dry", "very wet")
    assert network.tables["last week"] == pytest.approx([74 / 99, 25 / 99])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (GARDEN, "", "line 1"),
        (GARDEN, "a,b\n1,2\n", "line 1"),
        ("[ 3 ]", "[ 4 ]", "line 7: 'lawn' must list 4"),
        ("dry, wet", "dry, dry", "line 4: 'rain'"),
        ("discrete [ 2 ]", "continuous", "line 4.*'rain'"),
        ("variable lawn", "variable rain", "line 6: 'rain' is declared twice"),
        ("wet };", "wet }; // original: [1]", "line 4: this comment"),
        ("0.75, 0.25;", "0.75, 0.25", "line 10.*'rain'"),
        ("0.75, 0.25", "0.75", "line 10: expected 2 numbers for 'rain'"),
        ("0.75, 0.25", "0.75, half", "line 10: expected 2 numbers"),
        ("0.75, 0.25", "0.75, 0.75", "line 10.*sum to 1"),
        ("0.75, 0.25", "1.25, -0.25", "line 10.*'rain'"),
        ("0.75, 0.25", "nan, 1", "line 10.*'rain'"),
        ("lawn | rain", "lawn | snow", "line 12: 'snow' is not declared"),
        ("lawn | rain", "lawn | lawn", "line 12.*twice"),
        ("lawn | rain", ",", "line 12: expected"),
        ("lawn | rain", "rain", "line 12: 'rain' has a second table"),
        ("(wet)", "(damp)", "line 13: 'rain' has no state 'damp'"),
        ("(wet)", "(wet, dry)", "line 13: expected one state"),
        ("(wet)", "(dry)", "line 14.*twice"),
        ("(wet) 0.0, 0.5, 0.5;", "", r"line 12.*'lawn' lacks the row \(wet\)"),
        ("0.1;\n}", "0.1;", "line 15"),
        ("probability ( rain ) {\n  table 0.75, 0.25;\n}", "", "line 3: 'rain' has no prob"),
        ("( rain ) {\n  table", "( rain | lawn ) {\n  default", "cycle, 'lawn' → 'rain'"),
    ],
)
def test_a_fault_is_refused_with_its_line_or_node(tmp_path, old, new, message):
    with pytest.raises(ValueError, match=f"net.bif.*{message}"):
        read_text(tmp_path, GARDEN.replace(old, new))


def test_a_short_file_cannot_ask_for_a_huge_table(tmp_path):
    names = [f"v{i}" for i in range(40)]
    text = "".join(f"variable {name} {{ type discrete [2] {{ a, b }}; }}\n" for name in names)
    families = [*names[1:], f"v0 | {', '.join(names[1:])}"]
    text += "".join(f"probability ( {family} ) {{ default 0.5, 0.5; }}\n" for family in families)
    with pytest.raises(ValueError, match=f"'v0' would hold {2**40:,}"):
        read_text(tmp_path, text)


def test_gzip_goes_out_and_in_and_a_cut_file_is_refused(tmp_path):
    network, path = read_text(tmp_path, GARDEN), tmp_path / "net.bif.gz"
    network.write(path)
    assert gzip.decompress(path.read_bytes()).startswith(b"network")
    assert_same(read(path), network)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(ValueError, match="Cannot read"):
        read(path)


def test_pyagrum_and_pgmpy_find_the_same_probabilities_under_awkward_names(tmp_path):
    network, path = chain(AWKWARD), str(tmp_path / "net.bif")
    network.write(path)
    assert_same(read(path), network)
    agrum, pgmpy, spelled = pyagrum.loadBN(path), BIFReader(path).get_model(), network.bif_names()
    assert pgmpy.check_model()
    assert agrum.size() == len(pgmpy.nodes) == len(AWKWARD)
    assert all(plain.isidentifier() for plain, _ in spelled.values())  # as bnlearn needs
    assert spelled["net_price"] == ("net_price", {"x y": "x_y_2", "x_y": "x_y", "X_y": "X_y"})
    for name, table in network.tables.items():
        axes = [*network.parents[name], name]
        for cell, expected in np.ndenumerate(table):
            at = {
                spelled[axis][0]: spelled[axis][1][network.states[axis][i]]
                for axis, i in zip(axes, cell, strict=True)
            }
            assert agrum.cpt(spelled[name][0])[at] == pytest.approx(expected, abs=1e-6)
            assert pgmpy.get_cpds(spelled[name][0]).get_value(**at) == expected


def test_we_read_what_pyagrum_and_pgmpy_write(tmp_path):
    network = chain({"a": ["x", "y"], "b": ["0", "1", "2"], "c": ["p", "q"]})
    ours, theirs = str(tmp_path / "ours.bif"), str(tmp_path / "theirs.bif")
    network.write(ours)
    for save in (pyagrum.loadBN(ours).saveBIF, BIFReader(ours).get_model().save):
        save(theirs)
        back = read(theirs)
        axes = [back.parents["c"].index(parent) for parent in "ab"]
        assert back.tables["c"].transpose(*axes, 2) == pytest.approx(network.tables["c"], abs=1e-5)


@pytest.mark.parametrize("bins", [3, "auto"])
def test_durations_under_a_microsecond_read_back(tmp_path, bins):
    rows = {"lag": (np.arange(60) % 6 * 100 - 200).astype("m8[ns]")}
    network = fit(Graph(rows), rows, bins=bins)
    network.write(tmp_path / "net.bif")
    assert_same(back := read(tmp_path / "net.bif"), network)
    assert "0:00:00.000000200" in str(back.states)
    assert back.log_likelihood(rows) == pytest.approx(-60 * np.log2(3 if bins == 3 else 6))


def test_bins_whose_labels_were_saved_alike_are_labelled_again(tmp_path):
    saved = '{"name": "rain", "states": ["0", "0"], "edges": [5], "type": "timedelta64[ns]"}'
    network = read_text(tmp_path, GARDEN.replace("wet };", f"wet }}; // original: {saved}"))
    assert network.states["rain"] == ("< 0:00:00.000000005", "≥ 0:00:00.000000005")


names = st.text(max_size=4) | st.text("aA_2-.e /*", max_size=4)


@given(
    st.dictionaries(
        names, st.lists(names | st.none(), min_size=1, max_size=4, unique=True), min_size=1
    )
)
def test_any_name_survives(tmp_path_factory, states):
    network, path = chain(states), tmp_path_factory.mktemp("names") / "net.bif"
    network.write(path)
    assert_same(read(path), network)
    assert pyagrum.loadBN(str(path)).size() == len(states)


def test_a_default_row_needs_little_more_memory_than_its_table():
    def text(parents):
        names = [f"p{i}" for i in range(parents)]
        blocks = [f"variable {n} {{ type discrete [2] {{a, b}}; }}" for n in ["x", *names]]
        families = [*names, f"x | {', '.join(names)}"]
        return "".join([*blocks, *(f"probability ({f}) {{ default .5, .5; }}" for f in families)])

    tracemalloc.start()
    try:
        table = parse_bif(text(18))["x"].table
        with pytest.raises(ValueError, match="may hold 50,000,000"):
            parse_bif(text(40))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (table == 0.5).all() and peak < 1.5 * table.nbytes


def test_a_comment_of_a_later_version_is_refused(tmp_path):
    path = tmp_path / "later.bif"
    fit(Graph(["a b"]), {"a b": [1, 2]}).write(path)
    path.write_text(path.read_text().replace('"version": 2', '"version": 3'))
    with pytest.raises(ValueError, match="line 5: a later surebits wrote this comment"):
        read(path)
