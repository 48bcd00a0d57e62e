"""The dependence matrix and column selection, beside LightGBM and loops that correct nothing.

python -m benchmarks.selection [matrix] [select] [noise] [weighted] [fast_select] [forward]
[shapes] [bins] [errors]
"""

import sys
from functools import partial

import numpy as np

import surebits as sb
from benchmarks.recipes import plain_information, zipf
from benchmarks.timing import race

LOOP = "`bincount` loop"


def noisy_copies(columns, rows, states=10, seed=0):
    """Noisy copies of 25 factors, and a label that five of the factors make."""
    rng = np.random.default_rng(seed)
    factors = rng.integers(0, states, (25, rows), np.int32)
    data = {
        f"c{i:03}": np.where(
            rng.random(rows) < 0.7, factors[i % 25], rng.integers(0, states, rows, np.int32)
        )
        for i in range(columns)
    }
    return data, (2 * factors[:5].sum(axis=0) > 5 * (states - 1)).astype(np.int32)


def loop_matrix(data, states, weights=None):
    columns = list(data.values())
    matrix = np.zeros((len(columns), len(columns)))
    for i, first in enumerate(columns):
        scaled = first * states
        for j in range(i):
            table = np.bincount(scaled + columns[j], weights, states**2)
            matrix[i, j] = plain_information(table.reshape(states, states))
    return matrix


def loop_jmi(data, label, k, states):
    classes = label.max() + 1

    def told(key, size, column):
        table = np.bincount(key + column, minlength=size * classes)
        return plain_information(table.reshape(classes, size))

    left, key = dict(data), label * states
    picks = [max(left, key=lambda name: told(key, states, left[name]))]
    sums = dict.fromkeys(left, 0.0)
    while len(picks) < k:
        key = (label * states + left.pop(picks[-1])) * states
        for name, column in left.items():
            sums[name] += told(key, states**2, column)
        picks.append(max(left, key=sums.get))
    return picks


def race_matrix(columns, rows, states, weighted=False):
    data, _ = noisy_copies(columns, rows, states)
    weights = np.random.default_rng(1).lognormal(size=rows) if weighted else None
    race(
        f"All pairs of {columns:,} columns × {rows:,} rows, {states} states"
        + ", weighted" * weighted,
        lambda: sb.dependence_matrix(data, categorical=states > 32, weights=weights),
        LOOP,
        lambda: loop_matrix(data, states, weights),
    )


def race_selection(k, columns, rows, states, methods):
    data, label = noisy_copies(columns, rows, states)
    for name in methods:
        race(
            f"{name}, {k} of {columns:,} columns × {rows:,} rows, {states} states",
            lambda name=name: sb.select_columns(data, label, k=k, method=name.lower()),
            f"JMI by {LOOP}",
            lambda: loop_jmi(data, label, k, states),
            budget=3.0,
        )


def matrix():
    race_matrix(200, 100_000, 10)


def select():
    race_selection(20, 500, 100_000, 10, ["CMIM", "JMI", "mRMR"])


def noise():
    """With nothing to find, no candidate can be passed over."""
    rng = np.random.default_rng(0)
    data = {f"c{i:03}": rng.integers(0, 10, 100_000, np.int32) for i in range(400)}
    label = rng.integers(0, 2, 100_000, np.int32)
    race(
        "JMI, 20 of 400 columns of noise × 100,000 rows",
        lambda: sb.select_columns(data, label, k=20, method="jmi"),
        LOOP,
        lambda: loop_jmi(data, label, 20, 10),
    )


def weighted():
    """What sampling weights cost where they cost most: beside the same job without them."""
    rng = np.random.default_rng(0)
    weights = rng.lognormal(0, 0.5, 200_000)
    for states in (1000, 60_000):
        data = {f"c{i}": zipf(rng, states, len(weights)) for i in range(6)}
        label = (data["c0"] + data["c1"] * (rng.random(len(weights)) < 0.5)) % 3
        jobs = {
            "Matrix": partial(sb.dependence_matrix, data, categorical=True),
            "Forward": partial(sb.select_columns, data, label, categorical=True),
            "CMIM": partial(sb.select_columns, data, label, categorical=True, method="cmim"),
        }
        for name, job in jobs.items():
            what = f"{name}, weighted, 6 columns of {states:,} values × 200,000 rows"
            race(what, partial(job, weights=weights), "Ours, unweighted", job)


def fast_select():
    import fast_select as peer

    data, label = noisy_copies(200, 100_000)
    table, first = np.column_stack([*data.values()]), zipf(np.random.default_rng(0), 100, 10**6)
    races = {
        "Plain information of one pair, 10⁶ rows": (
            lambda: sb.mutual_information(first, first[::-1]),
            lambda: peer.calculate_mi_single_pair(first, first[::-1], backend="cpu"),
        ),
        "Rank 200 columns × 100,000 rows": (
            lambda: sb.rank_columns(data, label),
            lambda: [peer.calculate_mi_single_pair(x, label, backend="cpu") for x in data.values()],
        ),
        "All pairs of those": (
            lambda: sb.dependence_matrix(table),
            lambda: peer.calculate_mi_matrices(table, label, backend="cpu"),
        ),
        "mRMR, 20 of those": (
            lambda: sb.select_columns(table, label, k=20, method="mrmr"),
            lambda: peer.mRMR(20, backend="cpu").fit(table, label),
        ),
    }
    for job, (ours, theirs) in races.items():
        race(job, ours, "fast-select", theirs)


def forward():
    """Twenty of the numbers make the target, with a wave and a product among their effects."""
    from lightgbm import LGBMClassifier, LGBMRegressor

    rng = np.random.default_rng(0)
    X = rng.normal(size=(100_000, 200))
    signal = X[:, :20] @ np.linspace(1, 0.2, 20) + np.sin(2 * X[:, 3]) + X[:, 0] * X[:, 1]
    for kind, y, peer in (
        ("two classes", signal + rng.logistic(size=len(X)) > 0, LGBMClassifier),
        ("a number", signal + rng.normal(size=len(X)), LGBMRegressor),
    ):
        race(
            f"Forward, 20 of 200 numbers × 100,000 rows, for {kind}",
            lambda y=y: sb.select_columns(X, y, k=20),
            "one LightGBM fit",
            lambda y=y, peer=peer: peer(verbose=-1).fit(X, y),
            budget=10.0,
        )


def shapes():
    """Tall, wide, binary, many-valued and weighted tables."""
    race_matrix(20, 2_000_000, 10)
    race_matrix(400, 500, 3)
    race_matrix(100, 100_000, 2)
    race_matrix(100, 100_000, 32)
    race_matrix(16, 100_000, 1000)
    race_matrix(60, 100_000, 10, weighted=True)
    race_selection(10, 5000, 300, 3, ["CMIM", "JMI"])
    race_selection(10, 30, 2_000_000, 10, ["CMIM", "JMI"])


def bins():
    from sklearn.tree import DecisionTreeClassifier

    rng = np.random.default_rng(0)
    for rows in (1000, 1_000_000):
        x = rng.normal(size=rows)
        y = rng.random(rows) < np.where(np.abs(x) < 0.7, 0.2, 0.6)
        race(
            f"Bins from labels, {rows:,} rows",
            lambda x=x, y=y: sb.fit_bins(x, labels=y),
            "scikit-learn's tree, 3 leaves",
            lambda x=x, y=y: DecisionTreeClassifier(max_leaf_nodes=3).fit(x[:, None], y),
        )


def errors(trials=400):
    """How often noise is a sure pick, or is cut."""

    def sure(data, label):
        return {row.name for row in sb.select_columns(data, label) if row.verdict == "informative"}

    for rows, columns in ((100, 20), (1000, 200), (10_000, 20)):
        wrong = dict.fromkeys(["no cause", "two causes", "a cut"], 0)
        for seed in range(trials):
            rng = np.random.default_rng(seed)
            data = {
                f"noise{i}": zipf(rng, size, rows) if size else rng.lognormal(size=rows)
                for i, size in enumerate(np.resize([2, 5, 30, 0], columns))
            }
            a, b, coin = rng.integers(0, 2, (3, rows))
            label = np.where(rng.random(rows) < 0.7, a + b, rng.integers(0, 3, rows))
            label = (label, label > 0, label + rng.normal(size=rows) / 2)[seed % 3]
            wrong["two causes"] += bool(sure(data | {"a": a, "b": b}, label) - {"a", "b"})
            wrong["no cause"] += bool(sure(data, label))
            wrong["a cut"] += len(sb.fit_bins(rng.random(rows), labels=coin).edges) > 0
        rates = " | ".join(f"{what}: {count / trials:.1%}" for what, count in wrong.items())
        print(f"| {rows:,} rows, {columns} columns of noise | {rates} |", flush=True)


if __name__ == "__main__":
    timed = matrix, select, noise, weighted, fast_select, forward, shapes, bins
    for which in sys.argv[1:] or [job.__name__ for job in timed]:
        {job.__name__: job for job in (*timed, errors)}[which]()
