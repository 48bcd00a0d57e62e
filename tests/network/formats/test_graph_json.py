import numpy as np
import pandas as pd
import pytest

from surebits.network import Graph, fit, miic, read, search


@pytest.mark.parametrize("learn", [search, miic])
def test_a_learned_graph_reads_back_whole(learn, tmp_path):
    a, b, noise, alone = np.random.default_rng(0).integers(3, size=(4, 400))
    table = {"=a": a, 'b "é"': b, "sum": a + b + (noise == 0), "alone": alone, "id": np.arange(400)}
    graph = learn(
        table,
        tiers=[["=a"], [], ["sum", "id"]],
        forbidden=[("alone", "sum")],
        max_parents=2,
        categorical=pd.Index(["sum"]),
        bootstrap=3,
    )
    graph.write(tmp_path / "graph.json")
    back = Graph.read(tmp_path / "graph.json")
    assert graph.links and back.to_json() == graph.to_json()
    for name in graph.__dataclass_fields__.keys() - {"settings"}:
        assert getattr(back, name) == getattr(graph, name)
    assert back.settings["categorical"] == ("sum",)
    assert fit(back, table).log_likelihood(table) == fit(graph, table).log_likelihood(table)


def test_every_kind_of_link_reads_back_and_other_files_are_refused(tmp_path):
    graph, path = Graph("abcde", [("b", "a")], [("b", "c")], [("c", "d")]), tmp_path / "graph.json"
    graph.write(path)
    assert Graph.read(path) == graph
    with pytest.raises(ValueError, match=r"Graph\.read"):
        read(path)
    for text, message in [
        (graph.to_csv(), "no whole graph"),
        (graph.to_json().replace('"version": 1', '"version": 2'), "upgrade"),
        (graph.to_json().replace('"edge"', "3"), "damaged"),
        (graph.to_json()[:-9], "Cannot read"),
    ]:
        path.write_text(text)
        with pytest.raises(ValueError, match=message):
            Graph.read(path)
