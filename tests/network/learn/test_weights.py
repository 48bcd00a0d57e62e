"""Sampling weights neither invent links nor hide them."""

import numpy as np
import pytest

import surebits as sb
from surebits.counting.families import fold_rows
from surebits.counting.weights import RowWeights
from surebits.network import Graph, miic, score, search

ROWS = 3000
# How common the rare states of x and y are, and the weights.
DESIGNS = {
    "one column": (0.02, 0.75, lambda x, y, random: np.where(x > 0, 10.0, 1)),
    "both": (0.02, 0.05, lambda x, y, random: np.where(x > 0, 10.0, 1) * np.where(y > 0, 5, 1)),
    "neither": (0.75, 0.75, lambda x, y, random: np.where(random.random(ROWS) < 0.1, 10.0, 1)),
    "log-normal": (0.75, 0.75, lambda x, y, random: random.lognormal(0, 1.5, ROWS)),
    "heavy rows": (0.75, 0.75, lambda x, y, random: np.where(random.random(ROWS) < 0.002, 99, 1)),
    "balanced": (0.02, 0.75, lambda x, y, random: 1 / np.bincount(x)[x]),
    "cases and controls": (0.5, 0.75, lambda x, y, random: np.where(x > 0, 0.01, 1)),
}


def survey(design, seed, copied=0.0):
    random, (*shares, weigh) = np.random.default_rng(seed), DESIGNS[design]
    x, y = (np.where(random.random(ROWS) < p, random.integers(1, 4, ROWS), 0) for p in shares)
    y = np.where(random.random(ROWS) < copied, x, y)
    return {"x": x, "y": y}, weigh(x, y, random)


@pytest.mark.parametrize("learn", [search, miic])
@pytest.mark.parametrize("design", DESIGNS)
def test_weights_invent_no_links_and_hide_none(design, learn):
    def links(seed, copied):
        table, weights = survey(design, seed, copied)
        return len(learn(table, weights=weights).links)

    assert sum(links(seed, 0) for seed in range(20)) <= 2
    assert sum(links(seed, 0.6) for seed in range(5)) == 5


@pytest.mark.parametrize("name", ["fnml", "bic", "aic", "bdeu", "k2"])
def test_named_scores_invent_none_either(name):
    surveys = (survey("one column", seed) for seed in range(20))
    assert sum(len(search(t, weights=w, score=name).links) for t, w in surveys) <= 2


@pytest.mark.parametrize("learn", [search, miic])
def test_a_weak_link_among_rows_that_weigh_little_is_found(learn):
    table, weights = survey("cases and controls", 0, copied=0.25)
    assert len(learn(table, weights=weights).links) == 1


@pytest.mark.parametrize("learn", [search, miic])
def test_counts_order_and_scale_change_nothing(learn):
    table, weights = survey("both", 0, copied=0.01)
    expected = learn(table, weights=weights, bootstrap=10, required=[("x", "y")])
    (x, y, each), counts = np.unique([*table.values(), weights], axis=1, return_counts=True)
    folded = {"y": y.astype(int), "x": x.astype(int)}
    found = learn(folded, weights=each / 7e9, counts=counts, required=[("x", "y")])
    chance = sb.mutual_information(*table.values(), weights=weights, correction="chance", bins=None)
    assert found.strength["x", "y"] == pytest.approx(expected.strength["x", "y"])
    assert found.strength["x", "y"] == pytest.approx(max(chance, 0))
    equal = learn(table, weights=np.full(ROWS, 0.3), bootstrap=5)
    assert equal.to_dict() == learn(table, bootstrap=5).to_dict()


def test_a_state_is_charged_for_by_its_design_effect():
    # Σw = 12 and Σw² = 36 make 4 effective rows, and the states' design effects are ⅓ and 4/3.
    table, weights = {"a": list("xxxxyy")}, [1, 1, 1, 1, 4, 4]
    fit, bic = (score(Graph("a"), table, weights=weights, score=s) for s in ("loglik", "bic"))
    assert fit - bic == pytest.approx((1 / 3 + 4 / 3 - 1) * np.log2(4) / 2)


def test_a_resample_draws_rows_which_keep_their_weights():
    weights = np.repeat([1.0, 100.0, 0.0], [900, 100, 50])
    folded = fold_rows([np.zeros(1050, np.uint8)], RowWeights.of(None, weights))
    rows, mass, squares = folded.resample(np.random.default_rng(0)).row_weights.layers[:, 0]
    heavy = (mass - rows) / 99
    assert 450 < rows < 550
    assert 35 < heavy < 65
    assert squares == pytest.approx(rows + heavy * 9999)
