"""Made-up documents, and a comparison of two rankings of them."""

import numpy as np

WORDS = ["win", "Cash", "café", "東", "see", "you", "042", "42", "NA", "x", "rare", "rarer"]


def corpus(size=300, classes=3, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.integers(0, classes, size)
    odds = 1 / np.arange(1, len(WORDS) + 1) ** 2
    texts = [
        " ".join(rng.choice(WORDS, rng.integers(6), p=np.roll(odds, label) / odds.sum()))
        for label in labels % 3
    ]
    return texts, labels


def assert_same(found, expected):
    assert list(found) == list(expected)
    assert found.points_to.tolist() == expected.points_to.tolist()
    for name in ("scores", "information", "chance", "counts"):
        np.testing.assert_allclose(getattr(found, name), getattr(expected, name), 1e-13, 1e-12)
    np.testing.assert_allclose(found.p_values, expected.p_values, 1e-7)
