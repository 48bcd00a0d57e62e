"""``grouped_by`` and ``ordered_by``."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import surebits as sb
from surebits._kernels.stats.series import predict_from_past
from surebits.io import memory
from surebits.stats.design import Design, Memory, Persistence, design_effects

ROWS = 600
GROUP, TIME = np.arange(ROWS) // 20, np.arange(ROWS)


def constant(rng):
    return rng.normal(size=ROWS)[GROUP]


def walk(rng):
    return rng.normal(size=ROWS).cumsum()


def seasonal(rng):
    return 2 * np.sin(2 * np.pi * (TIME / 12 + rng.random())) + rng.normal(size=ROWS)


def steps(rng):
    return rng.normal(size=ROWS)[(rng.random(ROWS) < 0.03).cumsum()]


def histories(rng):
    return rng.normal(size=(30, 20)).cumsum(axis=1).ravel()


def one_large_group(rng):
    return rng.normal(size=ROWS)[np.maximum(TIME, 250)]


DESIGNS = {
    constant: {"grouped_by": GROUP},
    one_large_group: {"grouped_by": np.maximum(TIME, 250)},
    walk: {"ordered_by": TIME},
    seasonal: {"ordered_by": TIME},
    steps: {"ordered_by": TIME // 3},
    histories: {"grouped_by": GROUP, "ordered_by": TIME % 20},
}


def of_every_kind(rng, draw):
    return {
        "number": draw(rng),
        "gappy": np.where(rng.random(ROWS) < 0.2, np.nan, draw(rng)),
        "words": pd.cut(draw(rng), 40, labels=False).astype(str),
        "rating": pd.cut(draw(rng), 5, labels=False),
        "date": np.datetime64("2020-01-01") + (40 * draw(rng)).astype(int),
    }


@pytest.mark.parametrize("draw", DESIGNS)
@pytest.mark.parametrize("classes", [False, True])
def test_false_alarms_stay_at_the_level(draw, classes):
    rng, p_values, naive = np.random.default_rng(1), [], []
    for _ in range(20):
        data, y = of_every_kind(rng, draw), draw(rng)
        y = y > np.median(y) if classes else y
        p_values += [row.p_value for row in sb.rank_columns(data, y, **DESIGNS[draw])]
        naive += [row.p_value for row in sb.rank_columns(data, y)]
    assert np.mean(np.less(p_values, 0.05)) <= 0.1 < 0.3 <= np.mean(np.less(naive, 0.05))


@pytest.mark.parametrize("draw", [walk, seasonal, histories])
def test_a_link_is_found(draw):
    rng = np.random.default_rng(2)
    x, y = draw(rng), draw(rng)
    assert sb.independence_test(x, y + 0.4 * x, **DESIGNS[draw]).p_value < 1e-4


def test_a_near_copy_of_a_walk_keeps_its_score():
    rng = np.random.default_rng(3)
    y = walk(rng)
    row = sb.rank_columns({"x": y + rng.normal(0, 0.3, ROWS)}, y, ordered_by=TIME)[0]
    assert row.correlation > 0.95
    assert row.p_value < 1e-10


def test_a_calendar_is_no_accident():
    rng = np.random.default_rng(4)
    data = {"day": np.datetime64("2020-01-06") + TIME, "weekday": (TIME % 7).astype(str)}
    y = lfilter([1], [1, -0.7], rng.normal(size=ROWS)) + 2 * (TIME % 7 >= 5)
    for design in ({}, {"ordered_by": TIME}):
        ranking = sb.rank_columns(data, y, **design)
        assert {row.verdict for row in ranking} == {"informative"}
        assert ranking["day"].reading == "weekday"


def test_constant_groups_count_as_one_row_each():
    rng = np.random.default_rng(5)
    x = rng.integers(3, size=60).astype(str)
    y = np.where(rng.random(60) < 0.4, x, rng.integers(3, size=60).astype(str))
    group = np.repeat(np.arange(60), rng.integers(1, 30, 60))
    found, once = (
        sb.independence_test(x[group], y[group], grouped_by=group),
        sb.independence_test(x, y),
    )
    assert found.score == pytest.approx(once.score)


@pytest.mark.parametrize(
    "design", [{"grouped_by": TIME}, {"grouped_by": 0 * TIME}, {"ordered_by": TIME}]
)
def test_independent_rows_lose_nothing(design):
    x, e = np.random.default_rng(6).normal(size=(2, ROWS))
    assert sb.independence_test(x, x / 5 + e, **design) == sb.independence_test(x, x / 5 + e)


@pytest.fixture
def panel():
    rng = np.random.default_rng(7)
    frame = pd.DataFrame(of_every_kind(rng, histories))
    frame["y"] = np.where(rng.random(ROWS) < 0.05, np.nan, histories(rng) + frame["number"] / 4)
    frame["who"] = pd.Series([f"c{g}" for g in GROUP]).mask(rng.random(ROWS) < 0.05)
    days = np.datetime64("2021-01-01") + TIME % 20
    frame["when"] = pd.Series(days).mask(rng.random(ROWS) < 0.05)
    frame["words"] = "w" + frame["words"]
    return frame


def p_values(data, **options):
    ranking = sb.rank_columns(data, "y", **{"grouped_by": "who", "ordered_by": "when"} | options)
    return {row.name: row.p_value for row in ranking}


def test_one_answer_whatever_the_source_order_or_job(panel, tmp_path, monkeypatch):
    expected = pytest.approx(found := p_values(panel), rel=1e-3)
    assert set(found) == {"number", "gappy", "words", "rating", "date"}
    panel.to_csv(tmp_path / "a.csv", index=False)
    assert p_values(tmp_path / "a.csv") == expected
    assert p_values(panel.sample(frac=1, random_state=0)) == expected
    assert p_values(panel.assign(when=panel["when"].dt.strftime("%b %d, %Y"))) == expected
    kept = panel.dropna(subset="y")
    design = {"grouped_by": kept["who"], "ordered_by": kept["when"]}
    assert p_values(kept.drop(columns=["who", "when"]), **design) == expected
    assert {
        n: sb.independence_test(kept[n], kept["y"], **design).p_value for n in found
    } == expected
    monkeypatch.setattr(memory, "MAX_PART_ROWS", 100)
    assert p_values(panel) == expected


def test_counts_repeat_rows_and_the_scale_of_weights_means_nothing(panel):
    amounts = np.random.default_rng(8).integers(0, 4, ROWS)
    repeated = p_values(panel.loc[panel.index.repeat(amounts)])
    assert p_values(panel, counts=amounts) == pytest.approx(repeated, rel=1e-3)
    weighted = p_values(panel, weights=amounts)
    assert p_values(panel, weights=amounts * 1e3) == pytest.approx(weighted, rel=1e-3)
    assert weighted["number"] < 0.01 < weighted["gappy"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grouped_by": "hwo"}, "did you mean 'who'"),
        ({"grouped_by": "y"}, "cannot also be the grouped_by"),
        ({"grouped_by": [1, 2]}, "Unequal lengths"),
        ({"ordered_by": "words"}, "Cannot order the rows by text"),
        ({"ordered_by": np.full(ROWS, np.nan)}, "has no values"),
    ],
)
def test_bad_designs_are_refused(panel, options, message):
    with pytest.raises(ValueError, match=message):
        p_values(panel, **options)


def test_the_test_refuses_names_and_permutations():
    with pytest.raises(ValueError, match="a value for each row"):
        sb.independence_test(GROUP, TIME, grouped_by="x")
    with pytest.raises(ValueError, match="Permutations cannot"):
        sb.independence_test(GROUP, TIME, grouped_by=GROUP, permutations=9)


@pytest.mark.parametrize("rows", [1, 2, 3, 12])
def test_very_few_rows(rows):
    x = np.arange(rows) + 0.5
    found = sb.independence_test(x, x**2, grouped_by=x // 3, ordered_by=x)
    assert 0 < found.p_value <= 1


def test_design_effects_are_those_of_kish_and_bartlett():
    rng, rows = np.random.default_rng(9), 40_000
    group, ones = np.arange(rows) // 10, np.ones(rows)
    design = Design.of(group, None, ones)
    terms = rng.normal(size=(2, 1, rows)) + rng.normal(size=(2, 1, rows))[..., group]
    effects = design_effects(*(Persistence(design, own) for own in terms))
    assert effects == pytest.approx(1 + 9 * 0.5**2, rel=0.05)
    design = Design.of(None, np.arange(rows), ones)
    terms = lfilter([1], [1, -0.8], rng.normal(size=(2, 1, rows)))
    effects = design_effects(*(Persistence(design, own) for own in terms))
    assert effects == pytest.approx((1 + 0.8**2) / (1 - 0.8**2), rel=0.1)


def test_autocovariances_and_predictions_match_their_definitions():
    values = np.random.default_rng(10).normal(size=30)
    covariances = [values[lag:] @ values[: 30 - lag] / 30 for lag in range(30)]
    assert Memory.of(values[None]).covariances[0] == pytest.approx(covariances, abs=1e-5)
    coefficients, out = np.array([0.5, 0.3, -0.2]), np.empty(30)
    predict_from_past(values, np.repeat([0, 12], [12, 18]), coefficients, out)
    padded = (np.append([own[0]] * 3, own[:-1]) for own in np.split(values, [12]))
    assert out == pytest.approx(np.hstack([np.convolve(p, coefficients, "valid") for p in padded]))
