"""Files that a release saved read back whole. Its expected.json describes them before saving."""

import json
from pathlib import Path

import pytest

import surebits as sb
from surebits.tokens import TokenRanking

FOLDER = Path(__file__).with_name("047be74")
EXPECTED = json.loads((FOLDER / "expected.json").read_text("utf-8"))


def assert_same(found, expected):
    if isinstance(expected, dict):
        assert found.keys() == expected.keys()
        for key in expected:
            assert_same(found[key], expected[key])
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-12, abs=0)
    else:
        assert (found, type(found)) == (expected, type(expected))


@pytest.mark.parametrize("name", EXPECTED["tokens"])
def test_token_rankings(name):
    analyzer = str.split if name == "tokens_analyzer" else None
    ranking = TokenRanking.load(FOLDER / f"{name}.json", analyzer=analyzer)
    fields = "classes target target_entropy correction row_count dropped_rows tested notes"
    found = {field: getattr(ranking, field) for field in fields.split()} | {
        "rows": ranking[:],
        "columns": None if ranking.columns is None else ranking.columns.tolist(),
        "class_counts": [
            [ranking.class_counts(token, weighted=weighted).tolist() for weighted in (False, True)]
            for token in ranking
        ],
        "analyzed": ranking.analyzer("Call me, Straße"),
    }
    assert_same(found, EXPECTED["tokens"][name])


@pytest.mark.parametrize("name", ["regrets.npy", "regrets.csv"])
def test_regret_tables(name):
    assert sb.special.RegretTable.read(FOLDER / name).values.tolist() == EXPECTED["regrets"]


@pytest.mark.parametrize("name", ["network.bif", "network.bif.gz"])
def test_networks(name):
    network = sb.network.read(FOLDER / name)
    found = {
        "nodes": network.nodes,
        "arcs": sorted(network.arcs),
        "states": network.states,
        "parents": network.parents,
        "tables": {node: table.tolist() for node, table in network.tables.items()},
        "log_likelihood": network.log_likelihood(FOLDER / "rows.parquet"),  # needs the bins' edges
    }
    assert_same(found, EXPECTED["network"])
