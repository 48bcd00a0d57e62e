"""Every job on small made-up data. The kernels that this calls are the ones that are prebuilt.

`python -m scripts.workload` checks an installed wheel: it fails if Numba was needed.
It may use only what a plain install has. A new job goes into one of the functions below.
"""

import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Any
from unittest import mock

import numpy as np
import scipy.sparse

import surebits as sb
from surebits import example

Table = dict[str, np.ndarray]
Weighting = dict[str, np.ndarray]

TARGETS = ("class", "number")


def made_up(rows: int, states: int) -> Table:
    """Columns of every kind, all related. The states of `many` decide how wide codes are."""
    random = np.random.default_rng(0)
    number = random.normal(size=rows)

    def noisy() -> np.ndarray:
        return number + random.normal(size=rows)

    return {
        "number": number,
        "class": np.where(noisy() > 0, "yes", "no"),
        "gaps": np.where(random.random(rows) < 0.1, np.nan, noisy()),
        "rounded": noisy().round(1),
        "whole": noisy().astype(np.int64),
        "few": np.where(random.random(rows) < 0.1, None, noisy().astype(np.int64).astype(str)),
        "flag": (noisy() > 0) ^ (number > 1),
        "date": np.datetime64("2020-01-01T00") + (noisy() * 5000).astype("m8[h]"),
        **{f"level {i}": (noisy() > 0).astype(str) for i in range(6)},
        "many": (noisy().argsort().argsort() * states // rows).astype(str),
    }


def weightings(rows: int) -> Iterator[Weighting]:
    """No weights, counts and sampling weights."""
    random = np.random.default_rng(1)
    yield from ({}, {"counts": random.integers(1, 4, rows)}, {"weights": random.random(rows)})


def columns(table: Table, weighting: Weighting) -> None:
    """The jobs that judge columns."""
    for target in TARGETS:
        sb.rank_columns(table, target, **weighting).effect("gaps")
        sb.rank_columns(table, target, given=["whole", "gaps"], **weighting)
        sb.rank_columns(table, target, grouped_by="many", **weighting)
        sb.rank_columns(table, target, ordered_by="date", **weighting)
        sb.rank_pairs(table, target, **weighting).to_text()
        sb.select_columns(table, target, **weighting)
        for method in ("cmim", "jmi", "mrmr"):
            sb.select_columns(table, target, k=3, method=method, **weighting)
    sb.dependence_matrix(table, **weighting)


def measures(table: Table, weighting: Weighting) -> None:
    """The jobs on two or three arrays."""
    for x, y, given in product(("gaps", "many"), TARGETS, (None, table["few"], table["rounded"])):
        sb.independence_test(table[x], table[y], given=given, **weighting)
        for correction in ("none", "chance", "nml"):
            sb.mutual_information(
                table[x], table[y], given=given, correction=correction, **weighting
            )
    sb.entropy(table["few"], given=table["many"], **weighting)
    sb.fit_bins(table["gaps"], labels=table["class"], **weighting)
    sb.fit_bins(table["gaps"], bins=1000, **weighting).transform(table["number"])


def tokens(table: Table, weighting: Weighting) -> None:
    """Text, and a sparse matrix."""
    counts = scipy.sparse.csr_array(np.c_[table["flag"], table["whole"] > 0].astype(int))
    for documents in (np.char.add("a word ", table["many"]), counts):
        sb.rank_tokens(documents, table["class"], **weighting)


def networks(table: Table, weighting: Weighting) -> None:
    """Learning from states and from numbers, with gaps and without, and then answering."""
    for names in (["class", "flag", "whole"], ["class", "flag", "few"], list(table)):
        some = {name: table[name] for name in names}
        sb.network.miic(some, **weighting)
        graph = sb.network.search(some, bootstrap=2, **weighting)
        sb.network.score(graph, some, **weighting)
        network = sb.network.fit(graph, some, **weighting)
        network.predict(some, "class")
        network.impute(some)
        network.log_likelihood(some)
        network.query("class")
        network.sample(10)


def large(table: Table, weighting: Weighting) -> None:
    """More values than are counted exactly, and more states than 16 bits hold."""
    sb.rank_columns(table, "class", **weighting)
    sb.select_columns(table, "class", k=2, **weighting)
    sb.dependence_matrix(table, **weighting)


def rare() -> None:
    """What only unusual tables reach: a million labels, crowded numbers, very many columns."""
    random = np.random.default_rng(2)
    labels = random.integers(2**40, size=1_100_000)
    crowded = np.append(1 + random.random(len(labels) - 1) / 1e9, 1.9)
    sb.rank_columns({"a": labels, "b": labels.astype(str), "c": crowded}, labels % 2)
    sb.rank_columns(random.random((2**21, 3)), 0)
    wide = random.normal(size=(200, 60))
    for target in (wide[:, 0] > 0, wide[:, :9].sum(axis=1)):
        sb.rank_columns(wide, target)
    states = random.integers(20, size=(3000, 40))
    for width, step, method in product((3, 40), (3, 30), ("cmim", "jmi")):
        classes = (states[:, :3].sum(axis=1) // step).astype(str)
        sb.select_columns(states[:, :width].astype(str), classes, k=3, method=method)
    with mock.patch("surebits.network.learn.annealing.is_full", return_value=True):
        sb.network.search(example.path())


def others() -> None:
    """Files, and the jobs that take no table."""
    sb.rank_columns(example.path(), example.TARGET).to_text()
    sb.rank_tokens(example.path(), example.TARGET, text="comment")
    labels: Any = np.arange(100) % 7
    for weights in (None, np.ones(100), labels + 1):
        with suppress(ValueError):  # unequal weights are refused
            sb.independence_test(labels, labels % 2, weights=weights, permutations=99)
    sb.clustering.adjusted_mutual_info_score(labels, labels % 2)
    sb.tft.vocabulary([["a", "b"], ["a"]], [0, 1], use_adjusted_mutual_info=True)
    sb.special.hypergeometric_pmf(9, 3, 4)
    sb.special.partial_mutual_information(2, 3, 4, 9)
    sb.special.partial_expected_mutual_information(9, 3, 4)
    sb.special.log2_regret(3, 9)
    sb.special.RegretTable(3, 9)(3, 9)


def run() -> None:
    """All of it."""
    plan = [
        (600, 12, [columns, measures, tokens, networks]),
        (3000, 300, [columns, measures]),
        (140_000, 70_000, [large]),
    ]
    with sb.quiet(), warnings.catch_warnings(action="ignore"):
        for rows, states, jobs in plan:
            table = made_up(rows, states)
            for job, weighting in product(jobs, weightings(rows)):
                job(table, weighting)
        rare()
        others()


if __name__ == "__main__":
    run()
    sys.exit("Some kernels were not prebuilt." if "numba" in sys.modules else 0)
