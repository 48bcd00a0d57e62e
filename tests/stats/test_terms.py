"""Terms, beside their definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm, rankdata

from surebits.counting.codes import Codes
from surebits.stats.terms import Variable

rows = st.lists(st.tuples(st.integers(-1, 12), st.integers(1, 5)), min_size=1, max_size=60)


def assert_orthonormal(terms, masses):
    terms = np.vstack([np.ones(len(masses)), terms])
    assert (terms * masses) @ terms.T / masses.sum() == pytest.approx(np.eye(len(terms)), abs=1e-8)


@given(rows, st.booleans())
def test_a_numbers_terms_are_orthonormal_and_counts_repeat_rows(rows, normal):
    values, counts = np.array(rows).T
    values = np.where(values < 0, np.nan, values)
    counted = Variable.of_numbers(values, counts * 1.0)
    repeated = Variable.of_numbers(values.repeat(counts), np.ones(counts.sum()))
    terms = counted.smooth(4, normal=normal)
    assert len(terms) == np.clip(len(set(values[values >= 0])) - 1, 0, 4)
    assert_orthonormal(np.vstack([terms, counted.gaps()]), counts)
    assert terms.repeat(counts, axis=1) == pytest.approx(repeated.smooth(4, normal=normal))


@given(rows)
def test_indicators_are_orthonormal(rows):
    states, counts = np.array(rows).T
    terms = Variable.of_codes(Codes(states, 14, -1), counts * 1.0).indicators(5)
    assert len(terms) == min(len(set(states)) - 1, 5)
    assert_orthonormal(terms, counts)


def test_ranks_scores_and_the_commonest_states():
    values = np.random.default_rng(0).poisson(3, 500)
    variable, ranks = Variable.of_numbers(values, np.ones(500)), (rankdata(values) - 0.5) / 500
    assert variable.ranks == pytest.approx(ranks)
    assert variable.normal_scores == pytest.approx(norm.ppf(ranks))
    assert np.corrcoef(variable.smooth(3)[0], ranks)[0, 1] == pytest.approx(1)
    assert np.corrcoef(variable.smooth(3, normal=True)[0], norm.ppf(ranks))[0, 1] == pytest.approx(
        1
    )
    terms = variable.indicators(20, least_mass=60)
    assert len(terms) == (np.bincount(values) >= 60).sum()
    assert ((terms[0] > 0) == (values == np.bincount(values).argmax())).all()
