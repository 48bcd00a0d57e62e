import math

import numpy as np
import pytest
from scipy import special, stats

import surebits as sb
from benchmarks.calibration import DESIGNS, draw
from benchmarks.recipes import zipf
from surebits._kernels.stats.tails import gamma_tail
from tests import naive_measures as naive


def of_table(table, **options):
    x, y = np.indices(np.shape(table)).reshape(2, -1)
    return sb.independence_test(x, y, counts=np.ravel(table), categorical=True, **options)


@pytest.mark.parametrize("shape", [0.02, 0.5, 4, 90, 999, 1001, 1e6])
def test_gamma_tail(shape):
    for p in (0.9, 0.5, 1e-3, 1e-12):
        x = special.gammainccinv(shape, p)
        assert gamma_tail(float(shape), x) == pytest.approx(p, rel=1e-9 if shape < 1000 else 0.03)


@pytest.mark.parametrize(("n", "x", "y"), [(1000, 4, 500), (12, 6, 6), (300, 170, 41), (9, 1, 8)])
def test_two_by_two_is_exact(n, x, y):
    tables = {k: [[k, x - k], [y - k, n - x - y + k]] for k in naive.pmf(n, x, y)}
    bits = {k: naive.information("aabb", "uvuv", weights=np.ravel(t)) for k, t in tables.items()}
    chances = stats.hypergeom(n, x, y).pmf(list(tables))
    for k, table in tables.items():
        wanted = chances[np.array(list(bits.values())) >= bits[k] - 1e-12].sum()
        assert of_table(table).p_value == pytest.approx(wanted, rel=1e-9, abs=0)


def test_full_tables_agree_with_the_g_test():
    for table in ([[5100, 4900], [4900, 5100]], [[900, 1000, 1100], [1000, 1000, 1000]]):
        wanted = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood").pvalue
        assert of_table(table).p_value == pytest.approx(wanted, rel=0.02)
    huge = np.array([[1, 1, 1], [1, 1, 1]]) * 10**12 + np.array([[1, 0, -1], [-1, 0, 1]]) * 10**6
    assert of_table(huge).p_value == pytest.approx(math.exp(-2), rel=0.01)


@pytest.mark.parametrize(("x", "y"), [("aaabbbcc", "uuuvvwww"), ("aaaabbcd", "uuuvvvuw")])
def test_draws_agree_with_every_shuffle(x, y):
    wanted = np.mean(np.array(naive.shuffled_information(x, y)) >= naive.information(x, y) - 1e-12)
    assert sb.independence_test(list(x), list(y)).p_value == pytest.approx(wanted, rel=0.25)
    drawn = sb.independence_test(list(x), list(y), permutations=100_000)
    assert drawn.p_value == pytest.approx(wanted, rel=0.05)


def test_permutations_stay_within_strata():
    x, y, z = [0, 0, 1, 1] * 2, [0, 0, 1, 1, 2, 2, 3, 3], [0] * 4 + [1] * 4
    found = sb.independence_test(x, y, given=[z], permutations=50_000)
    assert found.p_value == pytest.approx(1 / 9, rel=0.05)


@pytest.mark.parametrize("permutations", [None, 20_000])
def test_numbering_order_and_threads_change_nothing(permutations):
    rng = np.random.default_rng(4)
    x, y, z = (zipf(rng, states, 40) for states in (4, 3, 2))
    first = sb.independence_test(x, y, given=[z], permutations=permutations)
    with sb.threads(1):
        again = sb.independence_test(
            -y[::-1], -x[::-1], given=[-z[::-1]], permutations=permutations
        )
    assert again.p_value == pytest.approx(first.p_value, rel=1e-12)
    if permutations:
        other = sb.independence_test(x, y, given=[z], permutations=permutations, seed=1)
        assert other.p_value != first.p_value


@pytest.mark.parametrize("name", DESIGNS)
def test_independent_columns_are_seldom_rejected(name):
    rng = np.random.default_rng(5)
    found = np.array(
        [sb.independence_test(**draw(rng, *DESIGNS[name])).p_value for _ in range(600)]
    )
    assert 0 < np.mean(found <= 0.05) < 0.075
    assert np.mean(found <= 0.001) < 0.006


def test_a_strong_effect_in_a_sparse_table_has_no_floor():
    assert of_table([[30, 0, 1], [0, 25, 0], [0, 1, 3]]).p_value < 1e-15
    pairs = np.arange(400) // 2
    assert sb.independence_test(pairs, pairs % 2).p_value < 1e-20


def test_identifiers_and_constants_are_never_significant():
    y = zipf(np.random.default_rng(6), 4, 500)
    found = sb.independence_test(np.arange(500), y)
    assert (found.score, found.p_value) == (0, 1)
    assert "can find nothing" in found.notes[1] and "numeric='x'" in found.notes[0]
    assert sb.independence_test(np.zeros(500), y).p_value == 1
    assert sb.independence_test(np.arange(500), y, counts=np.full(500, 0.4)).p_value > 0.5


@pytest.mark.parametrize("span", [8000, 10**6, 10**15])
def test_whole_numbers_that_seldom_repeat_are_quantities(span):
    income, noise = np.random.default_rng(7).integers(span, size=(2, 1000))
    found = sb.independence_test(income, income + noise)
    assert found.p_value < 1e-20
    assert found.score == pytest.approx(
        sb.independence_test(income + 0.5, income + noise + 0.5).score
    )
    assert sb.independence_test(income, noise).p_value > 0.01
    assert sb.independence_test(income, noise, bins=None).bits > 9
    assert sb.independence_test(income, noise, counts=np.full(1000, 2)).p_value < 1e-20


def test_a_rare_coincidence_is_as_surprising_as_it_is_rare():
    rows = np.arange(5000)
    assert sb.independence_test(rows.clip(1), rows.clip(0, 4997)).p_value == 1
    found = sb.independence_test(np.maximum(rows, 49), np.minimum(rows[::-1], 4998))
    assert found.p_value >= 50 * 49 / (5000 * 4999) / 2


def test_weights_can_make_and_undo_dependence():
    x, y = [0, 0, 1, 1], [0, 1, 0, 1]
    assert sb.independence_test(x, y, counts=[200] * 4, weights=[3, 1, 1, 3]).p_value < 1e-9
    assert (
        sb.independence_test(x, y, counts=[300, 100, 100, 300], weights=[1, 3, 3, 1]).p_value > 0.5
    )


def test_a_common_cause_explains_dependence_away():
    rng = np.random.default_rng(7)
    z = rng.integers(4, size=2000)
    x, y = z + rng.integers(3, size=(2, 2000))
    assert sb.independence_test(x, y).p_value < 1e-100
    assert sb.independence_test(x, y, given=[z]).p_value > 0.01


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"permutations": 0}, "permutations must be"),
        ({"permutations": 9, "weights": [1, 2]}, "sampling weights"),
        ({"permutations": 9, "counts": [1, 2.5]}, "whole counts"),
        ({"permutations": 9, "counts": [1, 1e12]}, "at most"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        sb.independence_test([0, 1], [0, 1], **options)


def test_too_many_permutations_are_refused_at_once():
    with pytest.raises(ValueError, match="from 1 to 10,000,000"):
        sb.independence_test([0, 1], [0, 1], permutations=10**15)
