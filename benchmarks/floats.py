"""Tables of standard normal numbers, beside peers that see only a line or a difference of means.

python -m benchmarks.floats [tall] [wide] [kinds] [matrix]
"""

import sys

import numpy as np
import pandas as pd
from sklearn.feature_selection import f_classif, f_regression

import surebits as sb
from benchmarks.timing import race

KINDS = {
    "numbers": lambda table: table,
    "numbers in a frame": pd.DataFrame,
    "rounded numbers": lambda table: table.round(2),
    "genotypes": lambda table: (table > 0).astype(np.int8) + (table > 1),
}


def race_ranking(rows, columns, classes=True, kind="numbers"):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(rows, columns))
    target, table = table[:, :5].sum(axis=1) + rng.normal(size=rows), KINDS[kind](table)
    target, peer = (target > 0, f_classif) if classes else (target, f_regression)
    race(
        f"Rank {rows:,} rows × {columns:,} {kind}, {'two classes' if classes else 'a number'}",
        lambda: sb.rank_columns(table, target),
        f"`{peer.__name__}`",
        lambda: peer(table, target),
    )


def tall():
    race_ranking(10**6, 100)
    race_ranking(10**6, 100, classes=False)


def wide():
    race_ranking(10**4, 2000)
    race_ranking(200, 20_000)


def kinds():
    for shape in ((300_000, 150), (1500, 5000)):
        for kind in KINDS:
            race_ranking(*shape, kind=kind)


def matrix():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(10**5, 200)))
    race(
        "All pairs of 200 numbers × 100,000 rows",
        lambda: sb.dependence_matrix(frame),
        "pandas' Spearman",
        lambda: frame.corr("spearman"),
    )


if __name__ == "__main__":
    for which in sys.argv[1:] or ["tall", "wide", "kinds", "matrix"]:
        {job.__name__: job for job in (tall, wide, kinds, matrix)}[which]()
