"""The statistic of one table, against definitions that share no code with it."""

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import minimize
from scipy.special import log_softmax, xlogy

from surebits._kernels.stats.interaction import interaction


def figures(table):
    a, b, t = np.nonzero(table)
    x, groups = a * table.shape[1] + b, [np.arange(size, dtype=np.int32) for size in table.shape]
    totals = table[a, b, t][None].astype(float)
    sides = [np.array([own, own]) for own in groups[:2]]
    x, t = x.astype(np.int32), t.astype(np.int32)
    return interaction(x, t, totals, *sides, groups[2], np.empty(0))


def told(table):
    table = table.reshape(-1, table.shape[-1])
    return xlogy(table, table / stats.contingency.expected_freq(table)).sum()


def deviance(table):
    """Half that of multinomial logistic regression on the indicators of both columns."""

    def loss(flat):
        effects = flat.reshape(-1, table.shape[2])
        return -(table * log_softmax(effects[: len(table), None] + effects[len(table) :], 2)).sum()

    best = minimize(loss, np.zeros(sum(table.shape[:2]) * table.shape[2])).fun
    return best + xlogy(table, table / table.sum(axis=2, keepdims=True)).sum()


@pytest.mark.parametrize("shape", [(2, 2, 2), (3, 4, 2), (4, 3, 3)])
def test_amounts_are_plain_information_less_half_the_degrees_of_freedom(shape):
    table = np.random.default_rng(shape).integers(200, 2000, shape)
    n, (a, b, t) = table.sum(), shape
    score, *amounts = np.multiply(figures(table)[:4], n)
    both, first, second = (
        told(own) - (states - 1) * (t - 1) / 2
        for own, states in ((table, a * b), (table.sum(1), a), (table.sum(0), b))
    )
    assert amounts == pytest.approx([both, first, second], abs=0.02)
    assert score <= both - first - second + 0.02


def test_without_separate_effects_it_is_the_test_of_no_three_way_term():
    rng = np.random.default_rng(1)
    table = rng.poisson(500 + 40 * np.einsum("i,j,k->ijk", [1, 0, -1], [1, -1, 0], [1, -1]))
    score, *_, p_value = figures(table)
    assert score * table.sum() == pytest.approx(deviance(table) - 2, rel=0.02)
    assert np.log(p_value) == pytest.approx(stats.chi2.logsf(2 * deviance(table), 4), rel=0.03)


@pytest.mark.parametrize("link", [lambda z: z, lambda z: 1 / (1 + np.exp(6 - 12 * z))])
def test_effects_that_add_up_on_either_scale_score_nothing(link):
    rates = link(np.add.outer([0.02, 0.2, 0.45], [0.0, 0.1, 0.5]))
    table = 1e6 * np.stack([rates, 1 - rates], axis=2)
    score, together, first, second, _, p_value = figures(table)
    assert together - first - second > 0.01
    assert score < 1e-5 and p_value > 0.5
