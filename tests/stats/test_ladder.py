"""The ladder of readings: its terms, its p-values and its scores."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats

import surebits as sb
from benchmarks import power
from surebits._kernels.stats import terms

margins = st.lists(st.integers(1, 1000), min_size=3, max_size=45)


def ladder_of(sizes, gaps=0):
    masses = np.array([*sizes, *[gaps] * bool(gaps)], float)
    layout = np.array([[0, len(masses), len(sizes), 1, bool(gaps)]])
    grids = np.zeros((terms.GRIDS, len(masses)), np.int32)
    ladders = terms.Ladders(layout, np.zeros((len(masses), terms.TERMS)), grids)
    terms.fill_ladders(ladders, masses, masses.sum())
    return ladders, masses / masses.sum()


@given(margins, st.sampled_from([0, 1, 500]))
def test_terms_are_orthonormal_under_the_margin(sizes, gaps):
    ladders, shares = ladder_of(sizes, gaps)
    for family in (slice(0, terms.WAVES), slice(terms.WAVES, terms.NORMAL)):
        own = ladders.terms[:, family]
        own = own[:, own.any(axis=0)]
        np.testing.assert_allclose(shares @ own, 0, atol=1e-9)
        np.testing.assert_allclose(own.T * shares @ own, np.eye(own.shape[1]), atol=1e-9)
    assert (np.diff(ladders.grids) >= 0).all()


@given(margins)
def test_normal_scores_are_the_means_of_their_bins(sizes):
    ladders, shares = ladder_of(sizes)
    edges = special.ndtri(np.append(0, np.cumsum(sizes)) / sum(sizes))
    wanted = -np.diff(stats.norm.pdf(edges)) / shares
    np.testing.assert_allclose(ladders.terms[:, terms.NORMAL], wanted, atol=1e-8)


def naive_terms(values, functions):
    ranks = (stats.rankdata(values) - 0.5) / len(values)
    basis = np.linalg.qr(np.column_stack([ranks * 0 + 1, *(f(ranks) for f in functions)]))[0]
    return basis[:, 1:] * len(values) ** 0.5


def naive_rung(a, b):
    """The p-value of a smooth rung, from the rows."""
    n, r = len(a), a.T @ b / len(a)
    squares, bound = (r**2).sum(), min(r.shape)
    chi_square = -(n - 1 - (sum(r.shape) + 1) / 2) * bound * math.log1p(-squares / bound)
    if (p := stats.chi2.sf(chi_square, r.size)) >= 0.01:
        return p
    c = a @ r @ b.T
    found = optimize.minimize_scalar(lambda t: np.log(np.exp(t * c).mean()) - t * squares, (0, 1))
    return max(p, stats.chi2.sf(-2 * n * found.fun, r.size))


@pytest.mark.parametrize("slope", [0, 0.03, 0.06])
def test_the_p_value_follows_the_definition(slope):
    rng = np.random.default_rng(3)
    x = rng.permutation(np.arange(600) % 10)
    y = rng.random(600) < 0.25 + slope * x
    classes = naive_terms(y, [lambda u: u])
    powers = [lambda u, k=k: u**k for k in range(1, 5)]
    waves = [lambda u, k=k: np.cos(np.pi * k * u) for k in range(1, 9)]
    rungs = {0.3: powers[:1], 0.25: powers[:2], 0.1: powers, 0.1000001: waves}
    evidence = sum(w / naive_rung(naive_terms(x, own), classes) for w, own in rungs.items())
    evidence += 0.25 / sb.independence_test(x, y, categorical=True).p_value
    wanted = min((1.2 - 25 / 600) / evidence, 1)
    assert sb.independence_test(x, y).p_value == pytest.approx(wanted, rel=0.02)


@pytest.mark.parametrize("shape", power.SHAPES)
@pytest.mark.parametrize("binary", [False, True])
def test_each_shape_is_found(shape, binary):
    rng = np.random.default_rng(0)
    x, y = power.SHAPES[shape](rng, *rng.normal(size=(2, 2000)), 3 / 2000**0.5, binary)
    assert sb.independence_test(x, y > np.quantile(y, 0.7) if binary else y).p_value < 1e-4


@pytest.mark.parametrize("margin", power.MARGINS)
@pytest.mark.parametrize("weighted", [False, True])
def test_noise_keeps_to_the_level(margin, weighted):
    rng = np.random.default_rng(1)
    columns = np.vstack([power.MARGINS[margin](rng, (50, 1500)), rng.normal(size=(30, 1500))])
    weights = rng.lognormal(size=1500) if weighted else None
    p_values = sb.dependence_matrix(columns.T, weights=weights).to_dict()["p_value"]
    assert np.mean(p_values <= 0.05) <= 0.06 and np.mean(p_values <= 0.002) <= 0.005


def test_weights_that_follow_one_of_three_classes_raise_no_alarms():
    rng = np.random.default_rng(2)
    y = rng.choice(list("abc"), 1500, p=[0.9, 0.07, 0.03])
    ranking = sb.rank_columns(rng.normal(size=(1500, 1500)), y, weights=np.where(y == "c", 30, 1))
    assert np.mean([row.p_value <= 0.05 for row in ranking]) <= 0.07


@pytest.mark.parametrize("r", [0.1, -0.5, 0.9, -0.97])
def test_gaussian_columns_show_their_correlation(r):
    x, noise = np.random.default_rng(4).normal(size=(2, 50_000))
    row = sb.rank_columns({"x": np.exp(x)}, r * x + math.sqrt(1 - r * r) * noise)[0]
    assert row.correlation == pytest.approx(r, abs=0.012)
    assert row.score == pytest.approx(-math.log2(1 - r * r) / 2, rel=0.04, abs=3 * row.error)


def test_a_bend_has_no_sign():
    x, noise = np.random.default_rng(5).normal(size=(2, 5000))
    assert sb.rank_columns({"x": x}, -(x**2) + noise)[0].correlation > 0.6


@pytest.mark.parametrize("share", [0.05, 0.004, 0.0007, 0.0002])
@pytest.mark.parametrize("side", [1, -1])
def test_a_threshold_that_makes_a_rare_class_gives_it_away(share, side):
    amount = np.random.default_rng(6).lognormal(size=300_000)
    label = amount > np.quantile(amount, 1 - share)
    assert sb.rank_columns({"amount": side * amount}, label)[0].verdict == "gives the target away"


def test_ten_rows_show_a_steady_fall():
    doses = [500, 320, 150, 90, 40, 22, 10, 5, 3, 2]
    assert sb.independence_test(doses, np.arange(10) / 7).p_value < 0.05


def test_weak_measurements_lead_whole_noise():
    rng = np.random.default_rng(7)
    label, values = rng.integers(2, size=2000), rng.normal(size=(2000, 300))
    values[:, :10] += 0.3 * label[:, None]
    ranking = sb.rank_columns((300 + 50 * values).round(), label)
    assert sorted(map(int, ranking.names[:10])) == list(range(10))


@given(margins, st.integers(1, 10**6))
def test_gaps_have_the_last_bin_of_every_grid_however_many_they_are(sizes, gaps):
    steps = np.diff(ladder_of(sizes, gaps)[0].grids[np.arange(terms.GRIDS) != terms.PLAIN])
    assert (steps >= 0).all() and (steps[:, -1] > 0).all()
