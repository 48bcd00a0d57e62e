"""Family scores against their definitions."""

import math
from collections import Counter

import numpy as np
import pytest

from surebits._kernels.network.families import local_score, new_counters, score_additions
from surebits._kernels.network.scores import Kind
from surebits._kernels.special.regret import log2_regret
from surebits.counting.families import fold_rows
from surebits.counting.weights import UNWEIGHTED, RowWeights
from surebits.network.learn.data import Data


def naive_score(columns, counts, child, parents, kind, prior):
    cells, configurations = Counter(), Counter()
    for row, times in enumerate(counts):
        if times:
            key = tuple(columns[parent][row] for parent in parents)
            cells[key, columns[child][row]] += times
            configurations[key] += times
    sizes = [len(set(column[counts > 0])) for column in columns]
    n, r, q = counts.sum(), sizes[child], math.prod(sizes[parent] for parent in parents)
    if kind in (Kind.BDEU, Kind.K2):
        a = prior / (q * r) if kind == Kind.BDEU else 1
        nats = sum(math.lgamma(count + a) - math.lgamma(a) for count in cells.values())
        nats += sum(math.lgamma(r * a) - math.lgamma(m + r * a) for m in configurations.values())
        return nats / math.log(2)
    fit = sum(count * math.log2(count / configurations[key]) for (key, _), count in cells.items())
    if kind == Kind.FNML:
        return fit - sum(log2_regret(float(r), count) for count in configurations.values())
    quotient = log2_regret(float(q * r), n) - log2_regret(float(q), n)
    if kind == Kind.QNML:
        return fit - quotient
    each = {Kind.BIC: math.log2(n) / 2, Kind.AIC: math.log2(math.e), Kind.LOGLIK: 0}[kind]
    return fit - q * (r - 1) * each


def random_table(random, rows, sizes, counted):
    shared = random.integers(1000, size=rows)
    columns = [
        np.where(random.random(rows) < 0.6, shared, random.zipf(1.5, rows)) % size for size in sizes
    ]
    counts = {
        "once": np.ones(rows),
        "whole": random.choice([1.0, 1, 0, 2, 100_000], rows),
        "fractional": random.lognormal(size=rows),
    }[counted]
    counts[0] = 1
    return columns, counts


@pytest.mark.parametrize("kind", Kind)
@pytest.mark.parametrize("counted", ["once", "whole", "fractional"])
@pytest.mark.parametrize(
    ("length", "sizes"),
    [
        (1, [2, 2, 2]),
        (30, [9, 9, 9, 9, 9, 1]),
        (900, [2, 2, 3, 70, 400, 1, 2]),
        (2000, [2, 40, 50]),
    ],
)
def test_scores_match_their_definitions(kind, counted, length, sizes):
    random = np.random.default_rng(length + kind)
    columns, counts = random_table(random, length, sizes, counted)
    data = Data((), fold_rows(columns, RowWeights.of(counts)))
    rows = data.rows
    scoring = data.scoring(kind, prior=3, arc_penalty=0.5)
    counters = new_counters(rows, scoring)

    def expected(child, parents):
        score = naive_score(columns, counts, child, parents, kind, 3) - 0.5 * len(parents)
        return pytest.approx(score, rel=1e-11, abs=1e-13 * counts.sum())

    for count in range(min(5, len(sizes))):
        members = random.permutation(len(sizes))[: count + 1]
        child, parents, added = members[0], members[1:], np.empty(len(sizes))
        own = score_additions(rows, scoring, counters, child, parents, added)
        assert (
            own == local_score(rows, scoring, counters, child, parents) == expected(child, parents)
        )
        for column, score in enumerate(added):
            if column in members:
                assert score == -np.inf
            elif score > own or rows.sizes[column] <= 128:
                assert score == expected(child, [*parents, column])
            else:
                assert naive_score(columns, counts, child, [*parents, column], kind, 3) <= (
                    own + 0.5 * (count + 1) + 1e-6
                )


def test_interpolated_regrets_are_within_a_thousandth_of_a_bit_a_configuration():
    columns, counts = random_table(np.random.default_rng(0), 500, [5, 3, 20], "fractional")
    data, families = (
        Data((), fold_rows(columns, RowWeights.of(counts))),
        [(0, []), (1, [0]), (0, [1, 2])],
    )
    exact, quick = (data.scores(data.scoring(Kind.FNML, exact=e), families) for e in (True, False))
    assert (abs(exact - quick) < 1e-3 * np.array([1, 5, 60])).all()


def log_likelihoods(data, families):
    return data.scores(data.scoring(Kind.LOGLIK), families) / data.rows.weights.sum()


def test_only_the_parent_states_that_occur_are_counted():
    row = np.arange(300)
    parents = [(row % 150 + shift * (row % 150 // 30)) % 30 for shift in range(14)]
    data = Data((), fold_rows([row // 150 * (row % 150 < 50), *parents], UNWEIGHTED))
    assert log_likelihoods(data, [(0, range(1, 15))]) == pytest.approx([-1 / 3])


@pytest.mark.parametrize("width", [3, 200])
def test_folding_ignores_row_order(width):
    random = np.random.default_rng(0)
    table = random.integers(3, size=(width, 40))[:, random.integers(40, size=500)]
    one, other = (
        fold_rows(list(t), UNWEIGHTED).rows for t in (table, table[:, random.permutation(500)])
    )
    assert len(one.weights) == np.unique(table, axis=1).shape[1]
    assert one.weights.sum() == 500
    assert all(map(np.array_equal, one, other))


def test_a_resample_keeps_half_the_rows_and_the_dependence():
    column = np.arange(1000) % 4
    data = Data(("a", "b"), fold_rows([column, column // 2], UNWEIGHTED))
    drawn = data.resample(np.random.default_rng(1))
    assert 450 < drawn.rows.weights.sum() < 550
    assert not np.array_equal(drawn.rows.weights, data.rows.weights)
    assert log_likelihoods(drawn, [(1, [0]), (0, [1])]) == pytest.approx([0, -1], abs=0.02)
