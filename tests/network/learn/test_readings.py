import numpy as np
import pandas as pd
import pytest

from surebits import network


def bills(rows=2000):
    rng = np.random.default_rng(0)
    due = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(900, size=rows), "D")
    late = rng.random(rows) < np.where(due.day_of_week >= 5, 0.7, 0.2)
    return pd.DataFrame({"due": due, "late": late, "noise": rng.normal(size=rows)})


@pytest.mark.parametrize("learn", [network.search, network.miic])
def test_a_date_is_linked_by_its_weekday(learn):
    graph = learn(bills())
    assert [set(link) for link in graph.links] == [{"due", "late"}]
    assert graph.notes == ("The dates in 'due' were read by their weekday.",)
    assert not learn(bills(), numeric="due").links


def test_a_date_keeps_its_order_where_that_tells_more():
    frame = bills()
    frame["price"] = frame.due.rank(pct=True) + 0.1 * frame.pop("noise")
    graph = network.search(frame)
    assert graph.settings["read_as"] == {}
    assert {"due", "price"} in map(set, graph.links)


def test_the_weekday_survives_saving_and_reads_new_dates(tmp_path):
    frame = bills()
    frame.loc[::10, "due"] = pd.NaT
    network.search(frame).write(tmp_path / "graph.json")
    network.fit(network.Graph.read(tmp_path / "graph.json"), frame).write(tmp_path / "bills.bif")
    fitted = network.read(tmp_path / "bills.bif")
    assert fitted.states["due"] == ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
    new = pd.DataFrame({"due": pd.to_datetime(["2031-03-01", "2031-03-03", None])})
    late = fitted.predict_proba(new, "late")[:, 1]
    assert late == pytest.approx([0.7, 0.2, frame.late.mean()], abs=0.06)
    assert fitted.query("late", {"due": "Sat"})[True] == pytest.approx(late[0])
    assert fitted.impute(frame)["due"].null_count == frame.due.isna().sum()
    assert np.isfinite(fitted.log_likelihood(fitted.sample(50)))


@pytest.mark.parametrize(("values", "read_as"), [(60, {"key": "codes"}), (1500, {})])
def test_whole_numbers_are_codes_only_if_new_rows_would_repeat_them(values, read_as):
    rng = np.random.default_rng(0)
    key = rng.integers(values, size=3000)
    table = {"key": key, "kind": rng.integers(2, size=values)[key]}
    graph = network.search(table)
    assert graph.settings["read_as"] == read_as
    assert (len(network.fit(graph, table).states["key"]) == values) == bool(read_as)


@pytest.mark.parametrize("gaps", ["estimate", "state"])
def test_a_new_code_is_summed_over(gaps, tmp_path):
    rng = np.random.default_rng(0)
    key, kinds = rng.integers(60, size=3000), rng.integers(2, size=60)
    table = {"key": [None, *key[1:].tolist()], "kind": kinds[key]}
    network.fit(network.search(table, gaps=gaps), table).write(tmp_path / "keys.bif")
    fitted = network.read(tmp_path / "keys.bif")
    old, new = fitted.predict_proba({"key": [7, 99]}, "kind")
    assert old[kinds[7]] > 0.95
    assert new == pytest.approx(list(fitted.query("kind").values()))
    filled = fitted.impute({"key": [99, None], "kind": [0, 1]})["key"]
    assert (filled[0].as_py(), filled.null_count) == (99, gaps == "state")
    with pytest.raises(ValueError, match="holds 'seven'"):
        fitted.predict({"key": ["seven"]}, "kind")
