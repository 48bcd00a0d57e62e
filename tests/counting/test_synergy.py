from collections import Counter
from itertools import combinations
from math import expm1, log, sqrt

import numpy as np
import pytest

import surebits as sb
from surebits.counting import synergy
from surebits.counting.codes import Codes
from surebits.counting.weights import RowWeights


def nats(*columns):
    counts = Counter(zip(*columns, strict=True)).values()
    return -sum(k * log(k / len(columns[0])) for k in counts)


def naive_leaders(x, states, owners, y, top):
    def told(*columns):
        return nats(*columns) + nats(y) - nats(*columns, y)

    plain, net, n = {}, {}, len(y)
    for i, j in combinations(range(len(x)), 2):
        if owners[i] != owners[j]:
            a, b = told(x[i]), told(x[j])
            extra = told(x[i], x[j]) - a - b
            chance = sqrt(2 * (states[i] - 1) * (states[j] - 1) * (len(set(y)) - 1))
            plain[i, j] = 2 * sqrt(max(extra, 0)) - chance
            net[i, j] = 2 * sqrt(max(extra - n * expm1(2 * a / n) * expm1(2 * b / n), 0)) - chance
    kept = [pair for by in (plain, net) for pair in sorted(by, key=by.get, reverse=True)[:top]]
    return {pair: plain[pair] for pair in kept}


def leaders(x, states, owners, y, top, counts=None):
    layout = synergy.lay_out(Codes(y, int(y.max()) + 1), RowWeights.of(counts))
    pairs, merits = synergy.leading_pairs(
        lambda at: Codes(x[at], states[at]), states, owners, layout, top
    )
    return dict(zip(map(tuple, pairs.tolist()), merits.tolist(), strict=True))


@pytest.mark.parametrize(("rows", "top"), [(3, 1000), (64, 1000), (700, 1000), (700, 7)])
@pytest.mark.parametrize("tile", [5, 256])
def test_the_leaders_are_those_of_rescoring_every_pair(rows, top, tile, monkeypatch):
    monkeypatch.setattr(synergy, "TILE_PLANES", tile)
    monkeypatch.setattr(synergy, "TILE_WORK", tile**2 * 100)
    monkeypatch.setattr(synergy, "MIN_THREADED_WORK", 0)
    rng = np.random.default_rng(rows)
    states, owners = rng.integers(2, 6, 14), np.arange(14).clip(max=11)
    x = rng.integers(states[:, None], size=(14, rows)).astype(np.uint8)
    y = np.digitize(x[:3].sum(axis=0) + rng.normal(size=rows), [3, 5]).astype(np.uint8)
    with sb.threads(3):
        found = leaders(x, states, owners, y, top)
    assert found == pytest.approx(naive_leaders(x, states, owners, y, top), abs=1e-5)


def test_counts_repeat_rows():
    rng = np.random.default_rng(0)
    x, counts = rng.integers(3, size=(6, 90), dtype=np.uint8), rng.integers(1, 9, 90)
    layout = np.full(5, 3), np.arange(5)
    whole = x.repeat(counts, axis=1)
    assert leaders(x[:5], *layout, x[5], 99, counts * 1.0) == pytest.approx(
        naive_leaders(whole[:5], *layout, whole[5], 99), abs=1e-5
    )
