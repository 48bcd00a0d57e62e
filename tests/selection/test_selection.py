"""Selection, beside a twin that rescores every candidate."""

from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import surebits as sb
from surebits.counting.bands import as_band
from surebits.counting.codes import Codes
from surebits.counting.weights import UNWEIGHTED
from surebits.selection.conditions import Condition
from tests import naive_measures as naive

every_method = pytest.mark.parametrize("method", ["cmim", "jmi", "mrmr"])


def noise(rng, count, rows, states=4):
    return {f"noise{i:02}": rng.integers(0, states, rows) for i in range(count)}


def noisy(rng, column, states, kept=0.7):
    rows = len(column)
    return np.where(rng.random(rows) < kept, column, rng.integers(0, states, rows))


def factor_table(rows=6000, seed=0):
    """Noisy copies of three factors that make the label, among noise. They fill several bands."""
    rng = np.random.default_rng(seed)
    factors = rng.integers(0, 10, (3, rows))
    data = {f"c{i:02}": noisy(rng, factors[i % 3], 10, 0.5 + i / 200) for i in range(60)}
    return data | noise(rng, 40, rows, 10), (factors.sum(axis=0) > 13).astype(int)


def twin(data, label, k, method, **amounts):
    @cache
    def told(name, about=None, given=None):
        other, fixed = label if about is None else data[about], given and [data[given]]
        return sb.mutual_information(
            data[name], other, given=fixed, correction="chance", bins=None, **amounts
        )

    def criterion(name):
        if not picks or method == "cmim":
            return min([told(name), *(told(name, given=pick) for pick in picks)])
        if method == "jmi":
            return sum(told(name, given=pick) for pick in picks)
        return told(name) - np.mean([told(name, about=pick) for pick in picks])

    picks, gains = [], []
    while len(picks) < k:
        best = max((name for name in data if name[0] == "c" and name not in picks), key=criterion)
        gains.append(min(told(best, given=pick) for pick in picks or [None]))
        picks.append(best)
    return picks, gains


@every_method
@pytest.mark.parametrize("amounts", [None, "counts", "weights"])
def test_picks_are_those_of_the_twin(method, amounts):
    data, label = factor_table()
    extra = {amounts: np.random.default_rng(1).integers(1, 3, len(label))} if amounts else {}
    picks, gains = twin(data, label, 7, method, **extra)
    selection = sb.select_columns(data, label, k=7, method=method, categorical=True, **extra)
    assert selection.names == picks
    assert [row.score for row in selection] == pytest.approx(gains, abs=1e-12)


@pytest.mark.parametrize(("strata", "states"), [(3, 4), (3, 400), (2500, 4)])
def test_a_condition_follows_the_definition(strata, states):
    rng = np.random.default_rng(0)
    z, y, x = (rng.integers(0, size, 600) for size in (strata, 2, states))
    condition = Condition(Codes(z, strata), Codes(y, 2), UNWEIGHTED)
    (found,), (overlap,) = condition.measure(as_band([x], [states]), np.array([0]), overlap=True)
    assert found[0] == pytest.approx(naive.information(x, y, z), abs=1e-12)
    assert found[1] == pytest.approx(naive.penalty(x.tolist(), y.tolist(), z.tolist(), "chance"))
    assert overlap == pytest.approx(
        sb.mutual_information(x, z, correction="chance", bins=None), abs=1e-12
    )


def test_ceilings_bound_the_information_closely():
    rng = np.random.default_rng(0)
    z, y = rng.integers(0, 3, (2, 2000))
    columns = [noisy(rng, (y + z) % 3, 3, kept) for kept in (0, 0, 0.1, 0.3, 0.6, 1)]
    condition = Condition(Codes(z, 4), Codes(y, 3), UNWEIGHTED).grouped()
    ceilings = condition.ceilings(as_band(columns, [4] * 6).marked())
    exact = np.array([naive.information(x, y, z) for x in columns])
    assert (exact <= ceilings).all() and (ceilings < 2.5 * exact).all()


@every_method
@pytest.mark.parametrize("k", [None, 30])
def test_one_of_two_duplicates_and_no_identifier(method, k):
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 3, (2, 2000))
    data = {"a": a, "a_again": (2 - a).astype(str), "b": b, "flat": a * 0} | noise(rng, 5, 2000)
    data |= {"row": np.arange(2000), "key": rng.permutation(2000).astype(str)}
    selection = sb.select_columns(data, noisy(rng, 2 * a + b > 3, 2), k=k, method=method)
    assert selection.names[:2] == ["a", "b"] and len(selection) == (7 if k else 2)
    assert {row.verdict for row in selection[2:]} <= {"no more than chance"}
    assert "'key', 'row'" in selection.notes[0]
    assert ("Only 7 columns" if k else "No other column") in selection.notes[1]


@every_method
@pytest.mark.parametrize("k", [None, 2])
def test_the_second_half_of_a_xor_pair(method, k):
    rng = np.random.default_rng(0)
    even, rare = rng.random(3000) < 0.5, rng.random(3000) < 0.3
    data = noise(rng, 90, 3000) | {"even": even, "rare": rare, "rough": noisy(rng, rare, 2)}
    selection = sb.select_columns(data, even ^ rare, k=k, method=method)
    assert selection.names == ["even", "rare"]
    assert selection["rare"].given == "even" and selection["rare"].score > 0.8


def test_jmi_takes_a_partner_before_a_weak_column():
    rng = np.random.default_rng(0)
    even, rare = rng.random(3000) < 0.5, rng.random(3000) < 0.3
    label = even ^ rare
    data = noise(rng, 200, 3000) | {"even": even, "rare": rare, "weak": noisy(rng, label, 2, 0.2)}
    assert sb.select_columns(data, label, k=2, method="jmi").names == ["even", "rare"]
    assert sb.select_columns(data, label, method="cmim").names == ["even", "weak", "rare"]


@every_method
def test_a_column_that_tells_only_given_two_picks(method):
    rng = np.random.default_rng(0)
    a, b, c = rng.integers(0, 2, (3, 4000))
    label = np.where(rng.random(4000) < 0.5, a ^ b ^ c, a & b)
    selection = sb.select_columns(
        noise(rng, 20, 4000) | {"a": a, "b": b, "c": c}, label, method=method
    )
    assert sorted(selection.names[:2]) == ["a", "b"] and selection.names[2:] == ["c"]
    assert selection[2].given == ", ".join(selection.names[:2])


@every_method
def test_it_stops_once_the_picks_together_say_it_all(method):
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 2, (2, 4000))
    data = {"a": a, "b": b, "mix": noisy(rng, a + b, 3, 0.3), "near": noisy(rng, a, 2)}
    assert sorted(sb.select_columns(data, a + b, method=method).names) == ["a", "b"]


@every_method
def test_it_stops_once_sparse_picks_settle_the_target(method):
    rng = np.random.default_rng(0)
    causes = rng.integers(0, 5, (4, 4000))  # six rows to a combination
    label = causes.sum(axis=0) > 8
    data = {f"cause{i}": column for i, column in enumerate(causes)}
    echoes = {f"echo{i}": noisy(rng, label, 2, 0.2) for i in range(3)}
    assert set(sb.select_columns(data | echoes, label, method=method).names) == set(data)


def test_many_weak_columns_are_all_found():
    rng = np.random.default_rng(0)
    causes = rng.integers(0, 2, (12, 6000))
    label = 0.5 * (causes.sum(axis=0) - 6) > rng.logistic(size=6000)
    data = {f"cause{i}": column for i, column in enumerate(causes)}
    assert set(sb.select_columns(data | noise(rng, 30, 6000), label, method="cmim").names) == set(
        data
    )


@every_method
def test_a_pick_with_many_states_hides_no_weak_column(method):
    rng = np.random.default_rng(0)
    store, coin = rng.integers(0, 400, 4000), rng.integers(0, 2, 4000)
    label = 2 * rng.normal(size=400)[store] + 0.6 * coin > rng.logistic(size=4000)
    assert sb.independence_test(coin, label, given=[store]).p_value > 0.005
    regions = {f"region{i}": rng.integers(0, 5, 400)[store] for i in range(10)}
    selection = sb.select_columns(regions | {"store": store, "coin": coin}, label, method=method)
    assert selection.names == ["store", "coin"] and selection["coin"].given == "store"


def test_noise_is_rarely_picked_however_many_columns_there_are():
    wrong = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        a, b = rng.integers(0, 2, (2, 400))
        data = noise(rng, 100, 400) | {"a": a, "b": b}
        wrong += sorted(sb.select_columns(data, noisy(rng, a + b, 3), method="cmim").names) != [
            "a",
            "b",
        ]
    assert wrong <= 4


@every_method
def test_no_order_and_no_source_matters(method, tmp_path):
    data, label = factor_table(2500)
    data |= {"twin": data["c59"], "label": label}
    first = sb.select_columns(data, "label", method=method)
    order = np.random.default_rng(0).permutation(2500)
    pq.write_table(pa.table({n: data[n][order] for n in reversed(data)}), tmp_path / "t.parquet")
    with sb.threads(1):
        second = sb.select_columns(tmp_path / "t.parquet", "label", method=method)
    assert first.names == second.names and "twin" not in first.names
    assert first.to_dict()["score"] == pytest.approx(second.to_dict()["score"], abs=1e-12)
    assert sb.select_columns(data, "label", k=5, method=method).names == first.names[:5]


def test_columns_are_read_as_the_ranking_reads_them():
    rng = np.random.default_rng(0)
    store, height = rng.integers(0, 400, 20_000), rng.normal(size=20_000)
    label = np.where(rng.random(20_000) < 0.01, np.nan, rng.normal(size=400)[store] + height > 0)
    data = {"store": store, "height": height}
    selection, ranking = sb.select_columns(data, label), sb.rank_columns(data, label)
    assert {(r.name, r.alone) for r in selection} == {(r.name, r.score) for r in ranking}
    assert selection["store"].reading == ranking["store"].reading == "categories"
    assert selection.dropped_rows == np.isnan(label).sum()


@pytest.mark.parametrize("method", ["forward", "cmim", "jmi", "mrmr"])
def test_required_columns_come_first_and_are_added_to(method):
    rng = np.random.default_rng(0)
    size, site = rng.integers(0, 4, (2, 3000))
    data = {"size": size, "again": size, "band": size // 2, "site": site} | noise(rng, 2, 3000)
    data |= {"row": np.arange(3000), "flat": size * 0}
    label = rng.random(3000) < 0.1 + 0.4 * (size // 2) + 0.1 * site
    asked = ["noise01", "size", "again", "row", "flat"]
    selection = sb.select_columns(data, label, method=method, required=asked, alpha=0.01)
    assert selection.names == [*asked, "site"]
    assert [row.name for row in selection if row.verdict == "informative"] == ["size", "site"]
    assert "Identifiers" not in str(selection)
    assert sb.select_columns(data, label, method=method, required="Band", k=1).names == ["band"]


def test_names_are_the_labels_of_a_frame():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=[7, 0, 5])
    selection = sb.select_columns(frame, frame[5] > 0, k=1)
    assert frame[selection.names].equals(frame[[5]]) and 5 in selection
    assert selection["5"] is selection[0]
    assert sb.select_columns(frame.to_numpy(), frame[5] > 0, k=1).names == ["2"]


def test_nothing_to_pick():
    for data in ({"x": [0, 1] * 20}, {"x": [3] * 40}):
        selection = sb.select_columns(data, [0, 0, 1, 1] * 10)
        assert selection.names == [] and selection.to_pandas().columns[0] == "name"
        assert "No column tells more than chance" in str(selection)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"k": 0}, "k must be a whole number from 1"),
        ({"k": 1.5}, "k must be a whole number from 1"),
        ({"method": "mim"}, "Unknown method 'mim'"),
        ({"alpha": 2}, "alpha"),
        ({"required": "label"}, "'label' cannot be required"),
        ({"required": ["xx"]}, "did you mean 'x'"),
        ({"required": ["x", "z"], "k": 1}, "at least 2"),
        ({"target": None}, "not None"),
        ({"target": "lable"}, "did you mean 'label'"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        sb.select_columns(
            {"x": [0, 1], "z": [0, 1], "label": [1, 0]}, **{"target": "label"} | arguments
        )


@every_method
def test_a_noisy_copy_of_a_number_adds_nothing(method):
    z, e, f = np.random.default_rng(0).normal(size=(3, 100_000))
    selection = sb.select_columns({"z": z, "copy": z + 0.1 * f}, 2 * z + e, k=2, method=method)
    assert selection.names == ["z", "copy"] and selection[1].verdict == "no more than chance"
    assert selection[1].p_value > 0.01 and abs(selection[1].score) < 1e-4


@every_method
@pytest.mark.parametrize(("rows", "weak"), [(1000, 0.35), (30_000, 0.06)])
def test_numbers_too_weak_for_their_tables_are_found(method, rows, weak):
    rng = np.random.default_rng(0)
    data = {f"x{i:02}": column for i, column in enumerate(rng.normal(size=(30, rows)))}
    y = data["x00"] + 0.5 * data["x01"] + weak * data["x02"] + rng.normal(size=rows)
    assert sb.select_columns(data, y, method=method).names == ["x00", "x01", "x02"]


@pytest.mark.parametrize("amounts", [None, "counts", "weights"])
def test_in_a_long_table_terms_find_a_weak_number_and_no_copy(amounts):
    rng = np.random.default_rng(0)
    kind, (x, error, blur) = rng.integers(0, 20, 30_000), rng.normal(size=(3, 30_000))
    data = {"kind": kind.astype(str), "x": np.where(blur > 2, np.nan, x), "copy": kind + blur}
    extra = {amounts: rng.integers(9, 11, 30_000) / 10} if amounts else {}
    selection = sb.select_columns(data, kind / 10 + 0.06 * x + error > 1, method="cmim", **extra)
    assert selection.names == ["kind", "x"] and selection["x"].given == "kind"
