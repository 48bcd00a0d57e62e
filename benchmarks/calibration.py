"""How often `independence_test` and SciPy's G-test reject independent columns.

An argument sets the number of tables drawn for each row of the result.
"""

import sys

import numpy as np
from scipy import stats

import surebits as sb

LEVELS = (0.05, 0.001)


def even(states):
    return np.full(states, 1 / states)


def zipf(states):
    shares = 1 / np.arange(1, states + 1)
    return shares / shares.sum()


# Rows; the shares of x's and of y's states; strata; sampling weights, given a generator and y.
DESIGNS = {
    "Dense, 2 × 2": (1000, even(2), even(2), 1, None),
    "Dense, 5 × 4": (2000, even(5), even(4), 1, None),
    "Small, 3 × 3": (30, even(3), even(3), 1, None),
    "Sparse, 20 × 20": (1000, even(20), even(20), 1, None),
    "Sparse, 200 × 2": (1000, even(200), even(2), 1, None),
    "Very sparse, 100 × 100": (300, even(100), even(100), 1, None),
    "Zipf, 1,000 × 5": (3000, zipf(1000), zipf(5), 1, None),
    "Lopsided, 2 × 2": (1000, [0.004, 0.996], even(2), 1, None),
    "Lopsided, 3 × 3": (1000, [0.003, 0.007, 0.99], [0.2, 0.3, 0.5], 1, None),
    "Rare class, 50 × 2": (5000, zipf(50), [0.002, 0.998], 1, None),
    "2 × 2 in 30 strata": (150, even(2), even(2), 30, None),
    "3 × 3 in 5 strata": (150, zipf(3), zipf(3), 5, None),
    "Log-normal weights, 100 × 3": (
        *(2000, zipf(100), zipf(3), 1),
        lambda rng, y: rng.lognormal(size=len(y)),
    ),
    "Balancing weights, 20 × 2": (
        *(2000, zipf(20), [0.05, 0.95], 1),
        lambda rng, y: 1 / np.bincount(y)[y],
    ),
}


def g_test(x, y, given, weights):
    """SciPy's statistic and degrees of freedom, added over strata. Weights average 1."""
    strata = given[0] if given else np.zeros_like(x)
    table = np.zeros((strata.max() + 1, x.max() + 1, y.max() + 1))
    np.add.at(table, (strata, x, y), 1 if weights is None else weights / weights.mean())
    statistic = freedom = 0
    for layer in table:
        layer = layer[layer.any(axis=1)][:, layer.any(axis=0)]
        if min(layer.shape) > 1:
            found = stats.chi2_contingency(layer, correction=False, lambda_="log-likelihood")
            statistic, freedom = statistic + found.statistic, freedom + found.dof
    return stats.chi2.sf(statistic, freedom) if freedom else 1.0


def draw(rng, rows, x_shares, y_shares, strata, weigh):
    """The arguments of one test, on independent columns."""
    x, y = (rng.choice(len(shares), rows, p=shares) for shares in (x_shares, y_shares))
    given = [rng.integers(strata, size=rows)] if strata > 1 else None
    return {"x": x, "y": y, "given": given, "weights": weigh and weigh(rng, y)}


if __name__ == "__main__":
    tables = int(sys.argv[1]) if sys.argv[1:] else 10_000
    print("| Table | Rows | Ours at 5% | G-test at 5% | Ours at 0.1% | G-test at 0.1% |")
    print("|---|--:|--:|--:|--:|--:|")
    for seed, (name, design) in enumerate(DESIGNS.items()):
        rng = np.random.default_rng(seed)
        samples = (draw(rng, *design) for _ in range(tables))
        found = np.array(
            [(sb.independence_test(**s, categorical=True).p_value, g_test(**s)) for s in samples]
        )
        rates = [f"{rate:.2%}" for level in LEVELS for rate in (found <= level).mean(axis=0)]
        print(f"| {name} | {design[0]:,} |", " | ".join(rates), "|", flush=True)
