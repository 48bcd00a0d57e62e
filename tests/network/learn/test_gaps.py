import numpy as np
import pandas as pd
import pytest

import surebits as sb
from surebits._kernels.network.gibbs import Tables, redraw
from surebits.network import Graph, miic, search
from surebits.network.learn.gaps import explain_gaps, gap_states
from surebits.network.learn.readings import node_readings
from surebits.table.dataset import open_dataset
from surebits.table.scan import scan
from surebits.table.table import read_table


def houses(rows=2000):
    rng = np.random.default_rng(0)
    garage, skipped = rng.random(rows) < 0.7, rng.random(rows) < 0.2
    frame = pd.DataFrame({name: rng.normal(size=rows) for name in ("a", "b", "pool", "size")})
    blank = {"a": skipped, "b": skipped, "pool": rng.random(rows) < 0.9, "size": ~garage}
    answer = pd.Series(np.where(garage, "yes", "no")).mask(rng.random(rows) < 0.1)
    return frame.mask(pd.DataFrame(blank)).assign(garage=answer)


@pytest.mark.parametrize("weights", [None, np.arange(2000) % 3 + 1.0])
@pytest.mark.parametrize(
    ("gaps", "expected"),
    [("auto", "pool size"), ("estimate", ""), ("state", "a b garage pool size")],
)
def test_gaps_are_a_state_where_they_are_the_fact(gaps, expected, weights):
    survey = scan(open_dataset(houses(), weights=weights), keep_codes=True)
    readings = node_readings(survey, sorted(survey.fields), None)
    blanks = explain_gaps(read_table(survey, readings), readings)
    assert gap_states(readings, blanks, gaps) == tuple(expected.split())


both_learners = pytest.mark.parametrize("learn", [search, miic])
CHAIN = Graph("abcd", [("a", "b"), ("b", "c"), ("c", "d")])


def chain(kind, rows=3000):
    """Four columns, of which those marked c are categories and those marked n numbers."""
    rng, table, last = np.random.default_rng(0), {}, np.zeros(rows)
    for name, mark in zip("abcd", kind, strict=True):
        last = 0.8 * last + 0.6 * rng.normal(size=rows)
        if mark == "c":
            last = np.sign(last)
        table[name] = np.where(last > 0, "up", "down") if mark == "c" else last
    return pd.DataFrame(table)


def blanked(frame, share):
    return frame.mask(np.random.default_rng(1).random(frame.shape) < share)


@both_learners
@pytest.mark.parametrize("kind", ["cccc", "nnnn", "nccn"])
@pytest.mark.parametrize("share", [0.05, 0.3])
def test_gaps_at_random_invent_no_links(learn, kind, share):
    graph = learn(blanked(chain(kind), share))
    assert graph.distance(CHAIN) == 0
    assert graph.notes == ("The gaps in 'a', 'b', 'c', 'd' were estimated.",)
    whole = learn(chain(kind))
    assert graph.strength["b", "c"] == pytest.approx(whole.strength["b", "c"], rel=0.2)


@both_learners
def test_questions_that_are_skipped_together_get_a_note_and_no_link(learn):
    graph = learn(houses())
    assert list(map(set, graph.links)) == [{"garage", "size"}]
    assert graph.settings["gap_states"] == ("pool", "size")
    assert "Being blank depends on another column: 'a' on 'b', 'b' on 'a'." in graph.notes[-1]
    assert {"a", "b"} in map(set, learn(houses(), gaps="state").links)


@both_learners
def test_with_gaps_order_threads_and_counts_change_nothing(learn):
    frame, counts = blanked(chain("nccc", 400), 0.2), np.arange(400) % 3
    expected = learn(frame.loc[frame.index.repeat(counts)], bootstrap=2)
    with sb.threads(1):
        found = learn(frame.iloc[::-1, ::-1], counts=counts[::-1], bootstrap=2)
    assert found.to_dict() == expected.to_dict()


@both_learners
@pytest.mark.parametrize("gaps", ["auto", "estimate"])
def test_columns_with_next_to_nothing_in_them_stay_apart(learn, gaps):
    frame = chain("nccn", 300).assign(none=np.nan, one=[2.5] + [np.nan] * 299)
    frame["few"] = pd.Series(np.arange(12) / 7)[np.random.default_rng(0).permutation(12)].set_axis(
        range(0, 300, 25)
    )
    graph = learn(frame, gaps=gaps, bootstrap=3, weights=1 + np.arange(300) % 2)
    assert graph.distance(Graph(frame.columns, CHAIN.arcs)) == 0


def test_huge_counts_with_gaps_need_no_row_each():
    table = {"a": ["x", "x", "y", "y", None], "b": ["x", "y", "x", "y", "x"]}
    assert len(search(table, counts=[4e9, 1e9, 1e9, 4e9, 1e9]).links) == 1


def test_a_gap_is_redrawn_from_the_product_of_its_families():
    # Its own table has three states, and that of its child two, of which the second was seen.
    own, child = np.array([0.5, 0.3, 0.2]), np.array([[0.9, 0.1], [0.5, 0.5], [0.2, 0.8]])
    codes, uniform = np.ones(3100, np.uint16), (np.arange(3100) + 0.5) / 3100
    tables = Tables(np.append(own, child), np.int32([[1], [6]]).repeat(3100, axis=1))
    redraw(tables, np.arange(2), np.array([1, 2]), 3, codes, np.arange(3100), uniform)
    odds = own * child[:, 1]
    assert np.bincount(codes) == pytest.approx(3100 * odds / odds.sum(), abs=1)
    assert np.array_equal(tables.cells, [codes, 4 + 2 * codes])
