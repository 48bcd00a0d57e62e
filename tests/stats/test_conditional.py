"""Tests and information given numbers."""

from functools import partial
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

import surebits as sb
from benchmarks.conditions import SHAPES, common_cause, in_groups, rejected
from surebits._kernels.stats.strata import add_cell_powers, scatter_runs
from surebits.counting.codes import Codes
from surebits.counting.weights import UNWEIGHTED
from surebits.stats.conditional import Pooled
from surebits.stats.conditions import Conditions
from surebits.stats.terms import Variable


def figures(x, y, **options):
    test = sb.independence_test(x, y, **options)
    return test.score, test.bits, test.p_value


def close(values):
    return pytest.approx(values, rel=1e-5, abs=1e-9)


def rate(draw, runs=60):
    """How often the test rejects tables of x, y and options."""
    tables = (draw(np.random.default_rng([runs, seed])) for seed in range(runs))
    return np.mean([figures(x, y, **options)[2] <= 0.05 for x, y, options in tables])


@pytest.mark.parametrize("sigma", [0, 1])
def test_a_number_and_a_category_of_small_groups_raise_no_alarm(sigma):
    def draw(rng):
        z, w, e, f = rng.normal(size=(4, 600))
        given = [z, rng.integers(270, size=600).astype(str)]
        return z + e, z + f, {"given": given, "weights": np.exp(sigma * w)}

    assert rate(draw) <= 0.1


@pytest.mark.parametrize("design", [{"slopes": 0.5}, {"slopes": 3}, {"slopes": 1, "wave": True}])
def test_curves_that_differ_between_small_groups_are_no_link(design):
    assert rate(partial(in_groups, **design), 40) <= 0.13
    assert rate(partial(in_groups, **design, link=1), 10) >= 0.9


def test_heavy_rows_keep_the_level():
    assert rate(partial(in_groups, rows=2000, size=20, sigma=1), 200) <= 0.075


def test_weighted_series_raise_no_alarm():
    def draw(rng):
        z, e, f = lfilter([1], [1, -0.9], rng.normal(size=(3, 600)))
        given, weights = [z, rng.choice(list("abc"), 600)], rng.lognormal(size=600)
        return e, z + f, {"given": given, "weights": weights, "ordered_by": np.arange(600)}

    assert rate(draw, 20) <= 0.1


def mixed_table(rows=600):
    rng = np.random.default_rng(0)
    (a, b, c, e, f), group = rng.normal(size=(5, rows)), rng.choice(list("uvw"), rows)
    x, y = np.where(rng.random(rows) < 0.1, np.nan, a + b + e), a + (group == "u") + f + 0.15 * e
    return x, y, [a, b.round(1), np.where(c > 1.5, np.nan, c), group]


def test_sums_over_runs_match_their_definitions():
    rng, bounds = np.random.default_rng(0), np.array([0, 1, 9, 30])
    terms, masses, states = (
        rng.random((5, 30), np.float32),
        rng.random(30),
        rng.integers(4, size=30),
    )
    runs, scatter, powers = [*map(slice, bounds, bounds[1:])], np.empty((3, 15)), np.zeros((4, 4))
    scatter_runs(terms, masses, bounds, scatter)
    wanted = np.array([(terms * masses)[:, run] @ terms[:, run].T for run in runs])
    assert scatter == pytest.approx(wanted[:, *np.tril_indices(5)])
    add_cell_powers(states, masses, bounds, powers)
    cells = np.array([np.bincount(states[run], masses[run], 4) for run in runs])
    assert powers.T[1:] == pytest.approx(np.array([(cells**k).sum(axis=0) for k in (1, 2, 4)]))


def test_the_variance_is_that_of_all_shuffles_within_the_leaves():
    rng, ones = np.random.default_rng(0), np.ones(10)
    cell = Variable.of_codes(Codes(np.arange(10) // 5, 2), ones)
    leaves = Conditions([cell], UNWEIGHTED).leaves
    x, y = (leaves.residuals(Variable.of_numbers(v, ones)) for v in rng.normal(size=(2, 10)))
    wanted = 0
    for rows in (range(5), range(5, 10)):
        sums = [(x.terms[:2, rows] @ y.terms[:3, p].T).ravel() for p in permutations(rows)]
        wanted += np.cov(np.transpose(sums), bias=True)
    assert Pooled(leaves, x, y)._variance(2, 3) == pytest.approx(wanted, abs=1e-5)


@pytest.mark.parametrize(("rows", "count"), [(60, 2), (500, 1), (500, 4)])
def test_common_causes_raise_few_false_alarms(rows, count):
    assert np.mean([rejected(shape, rows, count, 15) for shape in SHAPES]) <= 0.08


def test_a_weak_link_is_found_given_five_numbers():
    assert rejected("line", 1000, 5, 40, link=4) >= 0.75


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("link", [0, 0.3, 2])
def test_the_score_is_the_information_of_a_gaussian_link(count, link):
    x, y, causes = common_cause(
        np.random.default_rng(0), "tight", 20_000, count, link * 20_000**0.5
    )
    score = sb.mutual_information(x, y, given=causes, correction="chance")
    assert score == pytest.approx(np.log2(1 + link**2) / 2, rel=0.1, abs=5e-4)


def test_no_order_of_rows_or_columns_matters():
    x, y, given = mixed_table()
    order = np.random.default_rng(1).permutation(len(x))
    turned = figures(y[order], x[order], given=[z[order] for z in reversed(given)])
    assert turned == close(figures(x, y, given=given))
    drawn = figures(x[order], y[order], given=[z[order] for z in given], permutations=99)
    assert drawn == close(figures(x, y, given=given, permutations=99))


def test_counts_repeat_rows_and_the_scale_of_weights_means_nothing():
    x, y, given = mixed_table()
    counts, weights = np.arange(len(x)) % 3, np.random.default_rng(1).lognormal(size=len(x))
    repeated = figures(x.repeat(counts), y.repeat(counts), given=[z.repeat(counts) for z in given])
    assert figures(x, y, given=given, counts=counts) == close(repeated)
    assert figures(x, y, given=given, counts=counts, weights=x.size * [0.3]) == close(repeated)
    weighted = figures(x, y, given=given, weights=weights)
    assert figures(x, y, given=given, weights=weights * 1e9 / 7) == close(weighted)


@pytest.mark.parametrize("values", [10, 60, 400, 10**6])
def test_storage_decides_nothing(values):
    rng = np.random.default_rng(0)
    z = rng.integers(0, values, 1000)
    x, y = 5 * z / values + rng.normal(size=(2, 1000))
    found = figures(x, y, given=[z])
    assert found[2] > 0.01
    assert figures(x, y, given=[z + 0.5]) == close(found)
    if values == 10**6:
        assert figures(x, y, given=[z.astype("M8[s]")])[2] > 0.01


def stores(rng):
    store = rng.integers(0, 300, 1200)
    x, y = rng.normal(size=300)[store] + rng.normal(size=(2, 1200))
    return x, y, {"given": [store]}


def slopes_by_group(rng):
    (z, e, f), up = rng.normal(size=(3, 600)), rng.random(600) < 0.5
    cause = np.where(up, 3, -3) * z
    return cause + e, cause + f, {"given": [z, up, rng.normal(size=600)]}


def many_states(rng):
    z, e, f = rng.normal(size=(3, 1000))
    return np.rint(8 * (z + e)).astype(str), 2 * z + f > 1, {"given": [z]}


def sampled_by_both(rng):
    z, e, f = rng.normal(size=(3, 3000))
    chance = np.where((e > 0) == (f > 0), 0.6, 0.15)
    kept = rng.random(3000) < chance
    return (z + e)[kept], (z + f)[kept], {"given": [z[kept]], "weights": 1 / chance[kept]}


def permuted(rng):
    x, y, causes = common_cause(rng, "tight", 200, 2)
    return x, y, {"given": causes, "permutations": 99}


@pytest.mark.parametrize("draw", [stores, slopes_by_group, many_states, sampled_by_both, permuted])
def test_other_true_nulls(draw):
    assert rate(draw, 100) <= 0.12


def test_links_that_no_trend_shows():
    rng = np.random.default_rng(0)
    (z, e, f), store = rng.normal(size=(3, 3000)), rng.integers(0, 200, 3000)
    assert figures(e, z + f + 0.3 * e**2, given=[z])[2] < 1e-6
    assert figures(e, z + f + 0.3 * e * z, given=[z])[2] < 1e-6
    assert figures(store.astype(str), z + f + rng.normal(size=200)[store] / 2, given=[z])[2] < 1e-6
    assert figures(e, z + f + 0.3 * e, given=[z], permutations=199)[2] == 1 / 200


def test_ordered_columns_gain_power_given_categories():
    rng = np.random.default_rng(0)
    (e, f), group = rng.normal(size=(2, 1000)), rng.choice(list("abcdefgh"), 1000)
    assert figures(e, f + 0.15 * e, given=[group])[2] < 0.001
    assert figures(e, f + 0.15 * e, given=[group], bins=10)[2] > 0.01


def test_a_missed_common_cause_is_doubted_and_a_real_link_is_not():
    z, e, f = np.split(np.random.default_rng(0).normal(size=(5, 20_000)), [3, 4])
    wave = np.sin(3 * z.sum(axis=0))
    missed = sb.independence_test(wave + e[0], wave + f[0], given=list(z))
    real = sb.independence_test(z[0] + e[0], z[1] + e[0] + f[0], given=list(z))
    assert missed.p_value < 1e-6 and "doubtful" in missed.notes[-1]
    assert real.p_value < 1e-6 and "doubtful" not in str(real.notes)


def customers(rng, link=0.0):
    group = np.arange(1000) // 10
    z, e, f = rng.normal(size=(3, 100))[:, group]
    return z + e, z + f + link * e, {"given": [z], "grouped_by": group}


def hidden_customers(rng, link=0.0):
    """The cause varies so much from row to row that it hides how alike a group's rows are."""
    group, (z, noise) = np.arange(1000) // 10, rng.normal(size=(2, 1000))
    e, f = rng.normal(size=(2, 100))[:, group]
    return 4 * z + e, 4 * z + f + link * e + noise / 3, {"given": [z], "grouped_by": group}


def drifting(rng, link=0.0):
    z, e, f = lfilter([1], [1, -0.9], rng.normal(size=(3, 1000)))
    return z + e, z + f + link * e, {"given": [z], "ordered_by": np.arange(1000)}


def regions(rng, link=0.0):
    group = np.arange(1000) // 10
    region, (e, f) = group % 3, rng.normal(size=(2, 100))[:, group]
    x, y = region + e > 1, region + f + link * e > 1
    return x, y, {"given": [region.astype(str)], "grouped_by": group}


@pytest.mark.parametrize("draw", [customers, hidden_customers, drifting, regions])
def test_conditions_in_related_rows(draw):
    assert rate(draw, 40) <= 0.13
    assert rate(partial(draw, link=1.0), 10) >= 0.8


cells = st.one_of(st.integers(0, 3), st.floats(-1e3, 1e3), st.just(np.nan))


@settings(max_examples=60, deadline=None)
@given(st.lists(st.tuples(*[cells] * 4, st.floats(0.01, 5)), min_size=1), st.booleans())
def test_any_table_gives_finite_figures(rows, sampled):
    x, y, a, b, amounts = np.array(rows).T
    options = {"weights" if sampled else "counts": amounts, "numeric": True}
    score, bits, p_value = figures(x, y, given=[a, b], **options)
    assert np.isfinite(score) and bits >= 0 and 0 <= p_value <= 1


@pytest.mark.parametrize(
    "shape",
    [
        lambda a, b: (a, 0.01, [a]),
        lambda a, b: (a, 0.02, [np.exp(2 * a)]),
        lambda a, b: (a * a, 0.1, [a]),
        lambda a, b: (a + b, 0.03, [a, b]),
    ],
)
def test_two_columns_that_follow_a_number_closely_are_not_linked_by_its_ranks(shape):
    nulls, links = [], []
    for a, b, e, f in np.random.default_rng(2).normal(size=(20, 4, 1000)):
        both, noise, given = shape(a, b)
        for found, link in ((nulls, 0), (links, 0.3)):
            x, y = both + noise * e, both + noise * (f + link * e)
            found.append(sb.independence_test(x, y, given=given).p_value <= 0.05)
    assert sum(nulls) <= 3 and all(links)


def test_a_link_beside_an_almost_exact_fit_is_doubtful():
    a, b, e = np.random.default_rng(0).normal(size=(3, 1000))
    test = sb.independence_test(a + b + e / 1000, a + b - e / 1000, given=[a, b])
    assert test.p_value < 1e-6 and "doubtful" in str(test)


@pytest.mark.parametrize("extreme", [1e308, np.inf, 1e-300])
def test_close_fits_take_any_values_and_counts_repeat_rows(extreme):
    z, e, f = np.random.default_rng(0).normal(size=(3, 400))
    x, y, counts = z + e / 20, z + (e + f) / 20, np.arange(400) % 3 + 1
    z[z.argmax() if extreme > 1 else abs(z).argmin()] = extreme
    counted = sb.independence_test(x, y, given=z, counts=counts)
    x, y, z = (column.repeat(counts) for column in (x, y, z))
    assert counted.p_value < 1e-9
    assert sb.independence_test(x, y, given=z).score == pytest.approx(counted.score, rel=0.02)
