import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax, ndtr

import surebits as sb
from surebits.network import Graph, fit, read, search
from surebits.network.trend import Trend

PAIR = Graph("xy", [("x", "y")])
JOIN = Graph("abc", [("a", "c"), ("b", "c")])


def summed(rows, seed, causes="ab"):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({name: random.normal(size=rows) for name in causes})
    return frame.assign(c=frame.sum(axis=1) + random.normal(size=rows))


def blanked(frame, share):
    return frame.mask(np.random.default_rng(0).random(frame.shape) < share)


def assert_same_tables(one, other, tolerance=1e-9):
    assert one.states == other.states
    for name in one.nodes:
        np.testing.assert_allclose(one.tables[name], other.tables[name], atol=tolerance)


def test_a_cause_that_is_blank_by_its_effect_gets_the_maximum_likelihood():
    table = {"x": [0, 1, 0, 1, None], "y": [0, 0, 1, 1, 1]}
    network = fit(PAIR, table, counts=[40, 10, 5, 20, 25], smoothing=0, gaps="estimate")
    assert network.states["x"] == (0, 1)
    joint = network.tables["x"][:, None] * network.tables["y"]
    assert joint == pytest.approx(np.array([[0.4, 0.1], [0.1, 0.4]]), abs=1e-3)
    assert network.log_likelihood({"x": [None], "y": [1]}) == pytest.approx(-1)


def test_a_gap_is_a_state_only_where_that_is_learned_or_asked_for():
    random = np.random.default_rng(0)
    x = random.random(1000) < 0.7
    y = random.choice(["p", "q"], 1000)
    fact, chance = ({"x": x, "y": np.where(kept, y, None)} for kept in (x, np.roll(x, 1)))
    assert fit(PAIR, fact).states["y"] == ("p", "q", None)
    assert fit(PAIR, fact, gaps="estimate").states["y"] == ("p", "q")
    assert fit(PAIR, chance).states["y"] == ("p", "q")
    assert fit(PAIR, chance, states={"y": ["r"]}).states["y"] == ("p", "q", "r")
    for network in (
        fit(PAIR, chance, gaps="state"),
        fit(PAIR, chance, states={"y": [None]}),
        fit(search(chance, gaps="state"), chance),
        fit(search(fact), chance),
    ):
        assert network.query("y")[None] == pytest.approx(0.3, abs=0.03)


def test_the_trend_is_the_peak_of_its_penalised_likelihood():
    counts = np.random.default_rng(0).poisson(1 + 9 * np.eye(5)[:, None], (5, 3, 5)).astype(float)
    trend = Trend([(counts.sum((1, 2)), 4), (counts.sum((0, 2)), 0), (counts.sum((0, 1)), 5)])
    trend.fitted(counts.reshape(-1, 5))
    first, second = trend.parents
    terms = np.array([[1, *first[:, i], *second[:, j]] for i in range(5) for j in range(3)])

    def loss(coefficients):
        logits = trend.offsets + terms[:, trend.inputs] * coefficients @ trend.basis[trend.outputs]
        return trend.ridge @ coefficients**2 / 2 - counts.ravel() @ log_softmax(logits, 1).ravel()

    assert loss(trend.coefficients) == pytest.approx(minimize(loss, 0 * trend.ridge).fun, abs=0.05)


@pytest.mark.parametrize(("rows", "share"), [(500, 0), (3000, 0.25), (40_000, 0)])
def test_a_sum_is_predicted_nearly_as_well_as_by_its_own_formula(rows, share):
    train, test = blanked(summed(rows, 1), share), summed(3000, 2)
    network = fit(JOIN, train)
    assert np.mean((network.predict(test, "c") - test.c) ** 2) < 1.2
    assert network.log_likelihood(test) > fit(JOIN, train, smoothing=0.5).log_likelihood(test)
    assert network.tables["c"].min() > 0


def test_a_category_follows_its_numbers_and_counts_overrule_the_trend():
    train, test = summed(2000, 1), summed(2000, 2)
    found = fit(JOIN, train.assign(c=train.c > 0)).predict_proba(test, "c")[:, 1]
    assert abs(found - ndtr(test.a + test.b)).mean() < 0.04  # most of it is the bins' width
    crossed = fit(JOIN, train.assign(c=train.a * train.b > 0))
    assert (crossed.predict(test, "c") == (test.a * test.b > 0)).mean() > 0.93


def test_order_threads_and_the_form_of_weights_change_nothing():
    frame = blanked(summed(3000, 1), 0.1)
    with sb.threads(1):
        network = fit(JOIN, frame)
    with sb.threads(3):
        assert_same_tables(fit(JOIN, frame[["c", "b", "a"]]), network, 0)
    assert_same_tables(fit(JOIN, frame[::-1]), network)
    assert_same_tables(fit(JOIN, frame, weights=np.full(3000, 7.0)), network)
    counts = np.arange(3000) % 3
    assert_same_tables(
        fit(JOIN, frame, counts=counts), fit(JOIN, frame.loc[frame.index.repeat(counts)])
    )


def test_sampling_weights_move_the_answers_and_add_no_evidence():
    train, test = summed(4000, 1), summed(3000, 2)
    uneven = fit(JOIN, train, weights=np.random.default_rng(0).lognormal(0, 1, 4000))
    assert np.mean((uneven.predict(test, "c") - test.c) ** 2) < 1.2
    tilted = fit(JOIN, train, weights=np.exp(train.a / 2))
    assert tilted.predict({"b": [0.0]}, "a") == pytest.approx([0.5], abs=0.06)


def test_many_numeric_parents_get_wider_bins():
    causes = "abdefgh"
    train, test = summed(3000, 1, causes), summed(1000, 2, causes)
    graph = Graph(train.columns, [(name, "c") for name in causes])
    network = fit(graph, train)
    assert 2**18 < network.tables["c"].size <= 2**21
    assert np.corrcoef(network.predict(test, "c"), test.c)[0, 1] > 0.85
    with pytest.raises(ValueError, match="'c' would hold"):
        fit(graph, train, bins=14)


@pytest.mark.parametrize("scale", [10, 0.1])
def test_a_number_of_few_values_takes_the_nearest(scale, tmp_path):
    x = np.arange(400) % 20 * scale
    fit(PAIR, {"x": x, "y": x >= 10 * scale}).write(tmp_path / "net.bif")
    network = read(tmp_path / "net.bif")
    assert network.states["x"] == tuple(x[:20])
    new = {"x": np.array([-5, 9.4, 9.6, 99]) * scale, "y": [True] * 4}
    assert network.predict(new, "y").tolist() == [False, False, True, True]
    assert network.predict(new, "x")[0] == pytest.approx(14.5 * scale, rel=0.01)


def test_infinities_and_members_that_never_meet_give_finite_answers():
    frame = summed(200, 1)
    frame.loc[:40, "c"], frame.loc[:99, "a"], frame.loc[100:, "b"] = np.inf, np.nan, np.nan
    network = fit(JOIN, frame, gaps="estimate")
    assert np.isfinite(network.predict(frame, "c")).all()
    assert np.isfinite(network.log_likelihood(frame))


def test_whole_numbers_that_seldom_repeat_stay_numbers_however_well_they_tell():
    random = np.random.default_rng(0)
    picks = random.integers(3000, size=6000)
    frame = pd.DataFrame({"x": random.integers(10**6, size=3000)[picks], "y": picks % 2})
    for graph in (PAIR, search(frame[:5000])):
        assert -7 < fit(graph, frame[:5000]).log_likelihood(frame[5000:]) / 1000 < -4
