"""All pairs of columns against a target: false alarms, power and speed.

``python -m benchmarks.pairs [alarms] [power] [speed] [wide] [SEED]``. The peer is the
two-dimensional search of MDFS, which ``pip install mdfs`` builds.
"""

import sys
import time

import numpy as np
from scipy.special import expit

import surebits as sb
from benchmarks.timing import duration, peak_megabytes, race

RUNS, COLUMNS = 100, 12


def numbers(rng, rows, correlation=0.0):
    shared, own = rng.normal(size=(rows, 1)), rng.normal(size=(rows, COLUMNS))
    return correlation**0.5 * shared + (1 - correlation) ** 0.5 * own


def coin(rng, chances):
    return rng.random(len(chances)) < chances


def with_gaps(rng, x):
    return np.where(rng.random(x.shape) < 0.2, np.nan, x)


def noisy(rng, signal, size=1.0):
    return signal + size * rng.normal(size=len(signal))


def only_two(rng, x):
    """The others become noise: two that went with a curve's column would really interact."""
    return np.hstack([x[:, :2], rng.normal(size=x[:, 2:].shape)])


def total(x):
    return x[:, :3].sum(axis=1)


# Each turns normal columns into a table, a target and perhaps weights. No pair matters.
NULLS = {
    "Noise": lambda rng, x: (x, coin(rng, np.full(len(x), 0.5))),
    "Noise, a class of 3%": lambda rng, x: (x, coin(rng, np.full(len(x), 0.03))),
    "Noise, gaps, a number": lambda rng, x: (with_gaps(rng, x), rng.normal(size=len(x))),
    "Noise, 20 categories, 6 classes": lambda rng, x: (
        (np.abs(x) * 7).astype(int).clip(max=19).astype(str),
        rng.integers(6, size=len(x)).astype(str),
    ),
    "Noise, weights": lambda rng, x: (x, rng.random(len(x)) < 0.3, rng.lognormal(size=len(x))),
    "Log odds add up": lambda rng, x: (x, coin(rng, expit(2 * total(x)))),
    "Rates add up": lambda rng, x: (x > 0, coin(rng, 0.05 + 0.3 * total(x > 0))),
    "Means add up": lambda rng, x: (x, noisy(rng, total(x), 0.5)),
    "Curves add up": lambda rng, x: (
        only_two(rng, x),
        noisy(rng, x[:, 0] ** 2 + np.sin(2 * x[:, 1])),
    ),
    "One curve": lambda rng, x: (only_two(rng, x), noisy(rng, x[:, 0] ** 2) > 1),
    "Three values add up": lambda rng, x: (
        z := np.digitize(x, [-0.5, 1]),
        coin(rng, expit(1.5 * total(z) - 4)),
    ),
    "Noisy copies of one cause": lambda rng, x: (
        x[:, :1] + 0.5 * rng.normal(size=x.shape),
        coin(rng, expit(2 * x[:, 0])),
    ),
}

# Each gives what the first two columns do to the target.
PAIRS = {
    "XOR": lambda a, b: np.sign(a * b),
    "product": lambda a, b: a * b,
    "switched slope": lambda a, b: 2 * a * (b > 0),
    "corner": lambda a, b: 7.0 * ((a > 0.67) & (b > 0.67)),
    "checkers": lambda a, b: 1.3 * np.sign((np.abs(a) - 0.67) * (np.abs(b) - 0.67)),
}


def found(x, y, weights=None):
    rows = sb.rank_pairs(x, y, weights=weights, top_k=5)
    return [row[:2] for row in rows if row.verdict == "informative"]


def alarms(seed):
    """The share of tables with any informative pair, which should be at most 5%."""
    settings = [(200, 0), (3000, 0), (200, 0.8), (3000, 0.8), (50_000, 0), (50_000, 0.8)]
    print("| Table | " + " | ".join(f"{rows:,} rows, r = {r}" for rows, r in settings) + " |")
    for name, draw in NULLS.items():
        shares = []
        for rows, correlation in settings:
            rng, runs = np.random.default_rng([seed, rows]), RUNS if rows < 10**4 else RUNS // 10
            tables = (draw(rng, numbers(rng, rows, correlation)) for _ in range(runs))
            shares.append(f"{sum(bool(found(*table)) for table in tables)} of {runs}")
        print(f"| {name} | " + " | ".join(shares) + " |", flush=True)


def power(seed, rows=2000, columns=100, runs=RUNS // 5):
    """How often a weak pair is called informative, beside three columns that tell much alone."""
    print("| Target | " + " | ".join(PAIRS) + " |")
    for kind in ("A number", "Two classes"):
        rng, shares = np.random.default_rng(seed), []
        for shape in PAIRS.values():
            hits = 0
            for _ in range(runs):
                x = rng.normal(size=(rows, columns))
                y = noisy(rng, 0.22 * shape(x[:, 0], x[:, 1]) + 0.5 * total(x[:, 2:]))
                hits += ("0", "1") in found(x, y if kind == "A number" else y > np.median(y))
            shares.append(f"{hits} of {runs}")
        print(f"| {kind} | " + " | ".join(shares) + " |", flush=True)


def planted(rng, x, strength):
    """Two classes that follow the XOR of the second and last columns."""
    ends = x[:, [1, -1]] > np.median(x[:, 1]) - 1e-9
    return coin(rng, 0.5 + strength * (ends[:, 0] ^ ends[:, 1]) - strength / 2)


def speed(seed, shape=(20_000, 500)):
    from mdfs import compute_max_ig

    rng = np.random.default_rng(seed)
    tables = {
        "numbers": rng.normal(size=shape),
        "numbers to two decimals": rng.normal(size=shape).round(2),
        "three-valued columns": rng.integers(3, size=shape),
    }
    for name, x in tables.items():
        x, y = np.asfortranarray(x), planted(rng, x, 0.1)
        theirs = x.astype(np.float64), y.astype(np.int32)
        assert found(x, y)[0] == ("1", "499")
        race(
            f"All pairs of 500 {name}, 20,000 rows",
            lambda x=x, y=y: sb.rank_pairs(x, y),
            "MDFS",
            lambda theirs=theirs: compute_max_ig(*theirs, dimensions=2, seed=0),
        )


def wide(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(3, size=(2000, 20_000), dtype=np.uint8)
    y = planted(rng, x, 0.25)
    found(x[:, :10], y)
    start = time.perf_counter()
    pairs = found(x, y)
    print(
        f"20,000 three-valued columns, 2,000 rows: found {pairs} of [('1', '19999')] in "
        f"{duration(time.perf_counter() - start)}; peak memory {peak_megabytes():.0f} MB"
    )


if __name__ == "__main__":
    words = sys.argv[1:]
    seed = next((int(word) for word in words if word.isdigit()), 0)
    parts = wide, speed, power, alarms
    for part in [part for part in parts if part.__name__ in words] or parts:
        part(seed)
