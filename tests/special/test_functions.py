import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from surebits import special
from surebits.special import RegretTable, hypergeometric_pmf, log2_regret
from tests import naive_measures as naive

expected = special.partial_expected_mutual_information
partial = special.partial_mutual_information


def close(value, tolerance=1e-12):
    return pytest.approx(value, rel=tolerance, abs=tolerance)


def margins(seed, count=40):
    """n, x and y of every magnitude, near 0 and near n, with a mean that an oracle can walk."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        n = int(10 ** rng.uniform(0.5, 15))
        x = int(n ** rng.random())
        y = max(1, min(n, int(10 ** rng.uniform(-3, 3) * n / x)))
        yield n, *(n - size if rng.random() < 0.3 else size for size in (x, y))


def test_expected_information_of_whole_counts():
    for case in [*margins(0), (1000, 189, 190), (1000, 190, 190), (37, 37, 36), (80, 54, 54)]:
        assert expected(*case) == close(naive.expected(*case)), case


def test_expected_information_of_fractional_counts():
    cases = [(n + 0.75, x + 0.5, y + 0.125) for n, x, y in margins(1) if n < 1e12]
    for case in [*cases, (3.5, 0.5, 1.5), (0.9, 0.6, 0.7), (580.5, 290.25, 290), (90, 88.5, 70.5)]:
        assert expected(*case) == close(naive.expected(*case), 1e-10), case


def test_expected_information_tends_to_the_chi_squared_mean():
    assert expected(1e15, 3e14, 5e14) == close(0.7 * 0.5 / 2 / math.log(2))


def test_partial_information_keeps_its_digits_near_the_mean():
    n, x, y = 10**15 - 11, 3 * 10**14 + 7, 6 * 10**14 + 1
    for k in (0, 1, x * y // n, x * y // n + 1000, x):
        assert partial(k, x, y, n) == close(float(naive.partial(k, x, y, n)))
    assert partial(3, 0, 5, 5) == partial(3, 5, 0, 5) == expected(0, 0, 0) == 0


@given(st.integers(1, 300), st.floats(0, 1), st.floats(0, 1))
def test_probabilities_and_expectation_agree(n, a, b):
    x, y = round(a * n), round(b * n)
    counts, probabilities = hypergeometric_pmf(n, x, y)
    assert counts.tolist() == list(range(max(0, x + y - n), min(x, y) + 1))
    assert probabilities == pytest.approx(stats.hypergeom.pmf(counts, n, x, y), rel=1e-11, abs=0)
    assert expected(n, x, y) == close(probabilities @ partial(counts, x, y, n))


def test_fractional_support_rounds_halves_to_even():
    counts, probabilities = hypergeometric_pmf(10, 4.5, 7)
    assert counts.tolist() == [2, 3, 4]
    assert probabilities == close([float(p) for p in naive.pmf(10, 4.5, 7).values()])


def test_regret_by_its_definition():
    for r, n in [(1, 4), (2, 1), (2, 9), (3, 6), (5, 4), (20, 2)]:
        assert log2_regret(r, n) == close(naive.regret_by_definition(r, n))
    assert log2_regret([0, 1, 7], [5, 5, 0]).tolist() == [0, 0, 0]


@pytest.mark.parametrize("r", [1.25, 2, 3, 32, 33, 40.5, 1000, 1e12, 1e100])
def test_regret_on_both_sides_of_each_switch(r):
    for n in (1, 2, 50, 999, 1000, 1001):
        assert log2_regret(r, n) == close(naive.regret_by_sum(r, n))


def test_regret_of_huge_and_fractional_counts():
    for r, n in [
        (2, 1e15),
        (32, 2.0**53),
        (7, 0.01),
        (2, 999.5),
        (5, 1000.5),
        (1e12, 1e15),
        (1e9, 2.5),
    ]:
        assert log2_regret(r, n) == close(naive.regret_by_integral(r, n))
    assert (np.diff(log2_regret(2, np.arange(0, 1100, 0.5))) > 0).all()


def test_arrays_broadcast_and_scalars_give_floats():
    x, y = np.arange(150)[:, None], np.arange(0, 400, 2, dtype=np.int16)
    table = expected(400, x, y)
    assert table.shape == (150, 200)
    assert table[149, 31] == expected(400, 149, 62)
    assert type(log2_regret(np.int8(2), 3)) is float
    assert expected([], 0, 0).shape == (0,)


def test_a_margin_may_pass_n_by_rounding():
    assert expected(0.3, 0.1 + 0.2, 0.25) == expected(0.3, 0.3, 0.25)
    assert partial(2, 10 + 1e-9, 2, 10) == 0
    assert hypergeometric_pmf(10, 10 + 1e-9, 4)[0].tolist() == [4]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: expected(10, -1, 2), "x_i must be finite and not negative"),
        (lambda: expected(10, 1, [2, np.nan]), "y_j must be finite"),
        (lambda: log2_regret(2, np.inf), "n must be finite"),
        (lambda: log2_regret(1e200, 2), "at most"),
        (lambda: log2_regret("3", 2), "r must be a number"),
        (lambda: expected(10**15, 10**15 + 1, 2), "above n"),
        (lambda: partial(11, 5, 5, 10), "n_ij = 11 is above n"),
        (lambda: expected(9, [1, 2], [1, 2, 3]), "do not broadcast"),
        (lambda: hypergeometric_pmf(9, [1, 2], 3), "scalars only"),
        (lambda: hypergeometric_pmf(1e12, 1e11, 1e11), "too large"),
        (lambda: RegretTable(10**6, 10**6), "too large"),
        (lambda: RegretTable(2.5, 3), "max_r must be a whole number"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_table_holds_the_regrets_and_computes_the_rest():
    table, r, n = RegretTable(400, 1100), np.arange(401)[:, None], np.arange(0, 1101, 25)
    assert table.values[:, ::25] == close(log2_regret(r, n))
    assert table[7, 30] == table.values[7, 30]
    assert (
        table([401, 3, 2.5], [5, 1.5, 9]).tolist()
        == log2_regret([401, 3, 2.5], [5, 1.5, 9]).tolist()
    )
    assert not table.values.flags.writeable


@pytest.mark.parametrize("name", ["table.npy", "table.CSV"])
@pytest.mark.parametrize("size", [(5, 40), (1, 0)])
def test_table_survives_a_file(tmp_path, name, size):
    table = RegretTable(*size)
    table.write(tmp_path / name)
    assert np.array_equal(RegretTable.read(tmp_path / name).values, table.values)


def test_header_holds_every_digit(tmp_path):
    table = RegretTable(3, 9)
    table.write(tmp_path / "regret.h")
    head, body = (tmp_path / "regret.h").read_text().split(" = ")
    assert head.endswith("static const double log2_regret[4][10]")
    assert list(map(float, re.findall(r"\d[\d.]*", body))) == table.values.ravel().tolist()


@pytest.mark.parametrize("name", ["table.npy", "table.csv"])
def test_damaged_tables_are_refused(tmp_path, name):
    RegretTable(4, 9).write(path := tmp_path / name)
    whole = path.read_bytes()
    for damaged in (b"", whole[:-12], whole[:-40], b"hello" + whole):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="not a regret table"):
            RegretTable.read(path)
