import json
import pickle

import numpy as np
import pytest
from matplotlib import pyplot
from scipy.stats import binomtest, norm

import surebits as sb
from surebits import example
from surebits.schema.values import as_floats

pyplot.switch_backend("agg")


def test_rates_have_wilsons_intervals_and_counts_repeat_rows():
    data = {"smokes": ["yes", "yes", "no", "no", None], "ill": [1, 0, 1, 0, 0]}
    table = sb.rank_columns(data, "ill", counts=[60, 40, 30, 270, 7]).effect("smokes").to_dict()
    assert table["state"].tolist() == ["no", "yes", "(missing)"]
    assert table["count"].tolist() == [300, 100, 7]
    for at, (ill, rows) in enumerate([(30, 300), (60, 100), (0, 7)]):
        expected = ill / rows, *binomtest(ill, rows).proportion_ci(method="wilson")
        found = [table[name][at] for name in ("rate_1", "low_1", "high_1")]
        assert found == pytest.approx(expected, abs=1e-6)
    assert table["rate_0"] == pytest.approx(1 - table["rate_1"])


def test_every_column_has_an_effect_that_prints_saves_and_pickles(tmp_path):
    ranking = pickle.loads(pickle.dumps(sb.rank_columns(example.path(), "churned")))
    for name in ranking.names:
        effect = ranking.effect(name)
        assert effect.to_pandas()["count"].sum() == 3000 and name in str(effect)
        assert len(json.loads(effect.to_json())["rows"]) == len(effect) <= 34
        assert "<svg" in effect.to_html() and "nan" not in effect.to_csv()
    assert len(ranking.effect("branch", top=200)) == 120
    assert ranking.effect("coupon_code", top=2).to_dict()["state"][-1] == "(684 others)"
    with pytest.raises(ValueError, match="did you mean 'branch'"):
        ranking.effect("brnach")
    picks = sb.select_columns(example.path(), "churned", k=2)
    assert picks.effect("contract").to_csv() == ranking.effect("contract").to_csv()


def test_a_ranking_keeps_no_large_table_whatever_the_order_of_rows():
    rng = np.random.default_rng(0)
    code = rng.integers(0, 20_000, 100_000).astype(str)
    data = {"id": np.arange(100_000), "code": code, "x": rng.random(100_000)}
    data["y"] = rng.random(100_000) < 0.3
    ranking = sb.rank_columns(data, "y")
    assert len(pickle.dumps(ranking)) < 40_000
    backward = sb.rank_columns({name: values[::-1] for name, values in data.items()}, "y")
    assert backward.effect("code", top=256).to_csv() == ranking.effect("code", top=256).to_csv()


def test_states_are_the_calendars_unit_or_the_tail_where_a_class_lives():
    rng = np.random.default_rng(0)
    days = rng.integers(0, 700, 20_000)
    late = rng.random(20_000) < np.where(days % 7 >= 5, 0.8, 0.1)
    table = sb.rank_columns({"sent": np.datetime64("2024-01-01") + days}, late).effect("sent")
    assert table.to_dict()["state"].tolist() == ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
    assert table.to_dict()["rate_True"] == pytest.approx([0.1] * 5 + [0.8] * 2, abs=0.03)
    amount = rng.random(20_000)
    table = sb.rank_columns({"amount": amount}, amount > 0.997).effect("amount").to_dict()
    assert table["rate_True"][-1] == 1 and table["count"][-1] < 70 < table["count"][0]


@pytest.mark.parametrize("weighted", [False, True])
def test_intervals_cover_the_truth(weighted):
    rng, means = np.random.default_rng(0), np.linspace(-1, 1, 200)
    group = rng.integers(0, 200, 40_000)
    y, weights = means[group] + rng.normal(size=40_000), None
    if weighted:  # a sample that favours high values, and weights that undo that
        chance = np.where(y > 0, 1, 0.25)
        kept = rng.random(40_000) < chance
        group, y, weights = group[kept], y[kept], 1 / chance[kept]

    def effect(target):
        ranking = sb.rank_columns({"g": group}, target, weights=weights, categorical="g")
        return ranking.effect("g", top=200).to_dict()

    table, truth = effect(y > 0), norm.cdf(means)
    assert 0.91 < np.mean((table["low_True"] <= truth) & (truth <= table["high_True"])) < 0.99
    table = effect(np.exp(y))
    assert np.mean((table["low"] <= np.exp(means)) & (np.exp(means) <= table["high"])) >= 0.95
    assert np.median(np.log(table["high"] / table["low"])) < 0.9
    assert abs(np.mean(np.log(table["median"]) - means)) < 0.03


@pytest.mark.parametrize("rows", [3000, 80_000])
@pytest.mark.parametrize("kind", ["number", "mostly zero", "date", "duration", "few"])
def test_medians_are_in_the_targets_own_units(kind, rows):
    rng = np.random.default_rng(0)
    group = rng.integers(0, 3, rows)
    y = group + rng.normal(size=rows)
    target = {
        "number": np.exp(y),
        "mostly zero": np.maximum(y - 1.5, 0),
        "date": (1e9 + y * 1e7).astype("M8[s]"),
        "duration": (1e8 + y * 1e7).astype("m8[s]"),
        "few": np.round(2 * y),
    }[kind]
    ranking = sb.rank_columns({"g": group}, target)
    table = ranking.effect("g").to_dict()
    for at in range(3):
        own = np.sort(target[group == at])
        assert table["low"][at] <= own[len(own) // 2] <= table["high"][at]
        for name, level in (("lower_quartile", 0.25), ("median", 0.5), ("upper_quartile", 0.75)):
            assert np.mean(own < table[name][at]) - 0.02 < level
            assert np.mean(own <= table[name][at]) + 0.02 > level
    assert "<polyline" in ranking.to_html() and "middle half" in str(ranking.effect("g"))
    assert ranking.effect("g").to_arrow().num_rows == 3
    drawn = ranking.plot(of="g").lines[0].get_ydata()
    assert drawn == pytest.approx(as_floats(table["median"]))
    pyplot.close("all")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "target", [[1] * 40, [0, 1] * 20, [*np.arange(39) / 3, np.inf], list(map(str, range(40)))]
)
def test_odd_columns_and_targets(target):
    data = {"blank": [None] * 40, "same": [1] * 40, "id": range(40), "x": np.arange(40) % 13 / 2}
    data["x"][:3] = np.nan, np.inf, -np.inf
    ranking = sb.rank_columns(data, target)
    for name in data:
        effect = ranking.effect(name)
        assert effect.to_dict()["count"].sum() == 40 and "nan" not in effect.to_html() + str(effect)
        assert name in ranking.plot(of=name).get_title("left")
    pyplot.close("all")


def test_very_many_classes_are_kept_as_the_commonest_and_the_rest():
    label = np.append(np.arange(15_000) % 5000, [4999] * 5000).astype(str)
    effect = sb.rank_columns({"x": np.arange(20_000) >= 15_000}, label).effect("x")
    assert (effect.classes[0], effect.classes[-1]) == ("4999", "(4,968 others)")
    assert effect.to_dict()["rate_4999"] == pytest.approx([3 / 15_000, 1])
    assert len(pickle.dumps(effect)) < 30_000


def test_intervals_allow_for_rows_that_repeat_a_customer():
    rng = np.random.default_rng(0)
    plan, spent = rng.integers(0, 3, 400), rng.normal(size=400)
    customer = np.repeat(np.arange(400), 10)
    for target, low, high in ((spent > 0, "low_True", "high_True"), (spent, "low", "high")):
        once = sb.rank_columns({"plan": plan}, target).effect("plan").to_dict()
        ranking = sb.rank_columns({"plan": plan[customer]}, target[customer], grouped_by=customer)
        table = ranking.effect("plan").to_dict()
        assert table["count"].sum() == 4000 and "related" in ranking.effect("plan").notes[-1]
        assert table[high] - table[low] == pytest.approx(once[high] - once[low], rel=0.3)
