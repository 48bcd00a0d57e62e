"""Corrected ranking beside peers that correct nothing: ``python -m benchmarks.ranking [which]``."""

import sys
import tracemalloc

import numpy as np
import polars as pl

import surebits as sb
from benchmarks.recipes import plain_information, zipf
from benchmarks.timing import race

STATES = (2, 10, 100, 1000, 10_000)
CLASSES = 5


def integer_table(rows=10**6, columns=100, seed=0):
    rng = np.random.default_rng(seed)
    data = {f"c{i}": zipf(rng, STATES[i % len(STATES)], rows) for i in range(columns)}
    return data, rng.integers(0, CLASSES, rows, dtype=np.int32)


def as_strings(data):
    words = pl.Series([f"value {i}" for i in range(max(STATES))])
    return pl.DataFrame({name: words.gather(codes) for name, codes in data.items()})


def bincount_loop(data, target):
    scores = {}
    for name, codes in data.items():
        counts = np.bincount(codes * CLASSES + target, minlength=(codes.max() + 1) * CLASSES)
        scores[name] = plain_information(counts.reshape(-1, CLASSES))
    return scores


def polars_group_by(frame, target):
    """The counts alone: no information is worked out from them."""
    queries = [
        frame.lazy().group_by(name, target).len() for name in frame.columns if name != target
    ]
    return pl.collect_all(queries)


def integers():
    data, target = integer_table()
    race(
        "Rank 100 integer columns × 10⁶ rows",
        lambda: sb.rank_columns(data, target),
        "`bincount` loop",
        lambda: bincount_loop(data, target),
        repeats=9,
    )


def strings():
    data, target = integer_table()
    frame = as_strings(data).with_columns(y=target)
    race(
        "Rank 100 string columns × 10⁶ rows",
        lambda: sb.rank_columns(frame, "y"),
        "Polars `group_by`",
        lambda: polars_group_by(frame, "y"),
    )


def memory():
    data, target = integer_table()
    sb.rank_columns(data, target)
    tracemalloc.start()
    sb.rank_columns(data, target)
    peak = tracemalloc.get_traced_memory()[1]
    size = sum(codes.nbytes for codes in data.values())
    print(f"Ranking {size / 1e6:.0f} MB of integers allocates at most {peak / 1e6:.0f} MB.")


if __name__ == "__main__":
    for job in sys.argv[1:] or ["integers", "strings", "memory"]:
        globals()[job]()
