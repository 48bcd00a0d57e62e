"""How often a weak dependence is found at the 5% level, and how often one that is not there.

``python -m benchmarks.power [power] [alarms] [alone] [SEED]``. The peer is the distance
correlation, by the χ² test of its unbiased estimate, on the same samples.
"""

import sys

import numpy as np
from scipy.special import chdtrc, ndtr

import surebits as sb

RUNS = 300
LEVELS = (0.05, 0.01, 1e-3, 1e-4)


def standardized(values):
    return (values - values.mean()) / (values.std() or 1)


def shape_of_mean(strength, curve):
    """The mean of y follows a curve of the rank of x."""
    return lambda rng, x, noise, size, _: (
        x,
        strength * size * standardized(curve(ndtr(x))) + noise,
    )


def ring(rng, x, noise, size, binary):
    angles = rng.uniform(0, 2 * np.pi, (2, len(x)))
    on_ring = rng.random(len(x)) < (12 if binary else 8) * size
    return np.cos(angles[0]) + 0.15 * x, np.sin(np.where(on_ring, *angles)) + 0.15 * noise


SHAPES = {
    "line": lambda rng, x, noise, size, _: (x, 3 * size * x + noise),
    "parabola": shape_of_mean(4.2, lambda u: (u - 0.5) ** 2),
    "sine": shape_of_mean(5, lambda u: np.sin(4 * np.pi * u)),
    "step": shape_of_mean(3.5, lambda u: u > 0.6),
    "tail": shape_of_mean(5, lambda u: u > 1 - max(0.02, 6 / len(u))),
    "spread": lambda rng, x, noise, size, binary: (
        x,
        np.exp((4.5 if binary else 3.2) * size * x) * noise,
    ),
    "ring": ring,
}

MARGINS = {
    "Numbers": lambda rng, size: rng.normal(size=size),
    "Ratings of 1 to 5": lambda rng, size: rng.choice(5, size, p=[0.03, 0.07, 0.2, 0.4, 0.3]) + 1,
    "Counts, 95% zero": lambda rng, size: rng.poisson(8, size) * (rng.random(size) < 0.05),
    "Numbers, 30% blank": lambda rng, size: np.where(
        rng.random(size) < 0.3, np.nan, rng.random(size)
    ),
    "A class of 2%": lambda rng, size: rng.random(size) < 0.02,
}


def distance_p_value(x, y):
    from dcor import u_distance_correlation_sqr

    r = u_distance_correlation_sqr(x, y.astype(float), method="mergesort")
    return chdtrc(1, max(len(x) * r + 1, 0))


def power(seed, peer):
    print("| Rows | Target | " + " | ".join(SHAPES) + " | Mean | Distance correlation |")
    for rows in (100, 1000, 10_000):
        for binary in (False, True):
            rng, found = np.random.default_rng([seed, rows, binary]), []
            size = (1.35 if binary else 1) / rows**0.5  # effects shrink as rows grow
            for shape in SHAPES.values():
                for _ in range(RUNS):
                    x, y = shape(rng, *rng.normal(size=(2, rows)), size, binary)
                    y = y > np.quantile(y, 0.7) if binary else y
                    ours = sb.rank_columns({"x": x}, y)[0].p_value
                    found.append((ours, distance_p_value(x, y) if peer else 1))
            ours, theirs = (np.array(found).T <= 0.05).reshape(2, -1, RUNS).mean(axis=2)
            shares = " | ".join(f"{share:.0%}" for share in (*ours, ours.mean(), theirs.mean()))
            print(
                f"| {rows:,} | {'Two classes' if binary else 'A number'} | {shares} |", flush=True
            )


def alarms(seed, columns=450):
    """Every pair of many independent columns, each kind against itself and against numbers."""
    print("| Columns | Rows | Pairs | " + " | ".join(f"Over {level:g}" for level in LEVELS) + " |")
    for rows in (100, 3000):
        for name, draw in MARGINS.items():
            rng = np.random.default_rng([seed, rows])
            own = draw(rng, (columns, rows))
            data = {f"a{i}": column for i, column in enumerate(own)}
            data |= {
                f"b{i}": rng.normal(size=rows) for i in range(columns // 2 * (name != "Numbers"))
            }
            pairs = sb.dependence_matrix(data).to_dict()
            p = pairs["p_value"][np.char.startswith(pairs["first"].astype(str), "a")]
            ratios = " | ".join(f"{np.mean(p <= level) / level:.2f}" for level in LEVELS)
            print(f"| {name} | {rows:,} | {len(p):,} | {ratios} |", flush=True)


if __name__ == "__main__":
    words = sys.argv[1:]
    seed = next((int(word) for word in words if word.isdigit()), 0)
    if "alarms" not in words or "power" in words:
        power(seed, peer="alone" not in words)
    if "power" not in words or "alarms" in words:
        alarms(seed)
