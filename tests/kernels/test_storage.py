"""A job that has run once needs no new machine code for the same table stored another way."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse

import surebits as sb
from scripts.workload import made_up
from surebits._kernels.compiler.dispatch import Kernel
from surebits._kernels.compiler.signatures import kind_of

ROWS = 400
TABLE = {k: v for k, v in made_up(ROWS, 12).items() if not k.startswith("level")}
TABLE["whole"] = TABLE["whole"] + 9
WEIGHTS = np.random.default_rng(0).integers(1, 4, ROWS).astype(float)
TYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "u8", ">i4", "f4", "f8"]


def strided(array):
    return np.repeat(array, 2)[::2]


def storages():
    """The table and its weights."""
    for dtype in TYPES:
        yield TABLE | {"whole": TABLE["whole"].astype(dtype)}, WEIGHTS.astype(dtype)
    floats = {name: TABLE[name].astype("f4") for name in ("number", "gaps", "rounded")}
    yield TABLE | floats | {"date": TABLE["date"].astype("M8[ns]")}, WEIGHTS
    yield {name: strided(column) for name, column in TABLE.items()}, strided(WEIGHTS)
    frame = pd.DataFrame(TABLE | {"date": TABLE["date"].astype("M8[s]")})
    yield frame.astype({"class": "category", "whole": "Int16"}), pd.Series(WEIGHTS)
    yield pa.concat_tables([pa.table(frame)[:9], pa.table(frame)[9:]]), WEIGHTS


def network(table, **weighting):
    sb.network.fit(sb.network.search(table, **weighting), table, **weighting).predict(
        table, "class"
    )


JOBS = {
    "rank": lambda t, **w: sb.rank_columns(t, "class", **w),
    "given": lambda t, **w: sb.rank_columns(t, "whole", given="rounded", **w),
    "select": lambda t, **w: sb.select_columns(t, "class", **w),
    "pairs": lambda t, **w: sb.rank_pairs(t, "class", **w),
    "matrix": sb.dependence_matrix,
    "miic": sb.network.miic,
    "network": network,
}


@pytest.fixture
def calls(monkeypatch):
    """Every kernel and signature that is called."""
    seen, call = set(), Kernel.__call__

    def watched(kernel, *arguments):
        seen.add((kernel, tuple(map(kind_of, arguments))))
        return call(kernel, *arguments)

    monkeypatch.setattr(Kernel, "__call__", watched)
    return seen


def assert_only_the_first_compiles(calls, runs):
    next(runs)
    first = set(calls)
    assert first and len(list(runs)) > 1
    assert [kernel.describe(signature) for kernel, signature in calls - first] == []


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("job", JOBS)
def test_tables(calls, job, weighted):
    runs = (
        JOBS[job](table, weights=weights if weighted else None)
        for table, weights in [(TABLE, WEIGHTS), *storages()]
    )
    assert_only_the_first_compiles(calls, runs)


@pytest.mark.parametrize("job", [sb.mutual_information, sb.independence_test])
def test_two_arrays_of_whole_numbers(calls, job):
    x, y = TABLE["whole"], TABLE["flag"]
    runs = (job(strided(x.astype(a)), y.astype(b)) for a in TYPES[:8] for b in TYPES[:8])
    assert_only_the_first_compiles(calls, runs)


def test_matrices(calls):
    matrix = np.column_stack([TABLE["whole"], TABLE["flag"], TABLE["whole"] // 2])
    stored = (matrix.astype(dtype, order) for dtype in TYPES[:8] for order in "CF")
    assert_only_the_first_compiles(calls, (sb.rank_columns(m, TABLE["flag"]) for m in stored))


def test_sparse_matrices(calls):
    def stored(indices, dtype):
        matrix = scipy.sparse.csr_array(np.eye(9, dtype=dtype)[TABLE["whole"] % 9])
        matrix.indices, matrix.indptr = (
            matrix.indices.astype(indices),
            matrix.indptr.astype(indices),
        )
        return matrix

    matrices = (stored(indices, dtype) for indices in ("i4", "i8") for dtype in ("i8", "f4", "?"))
    assert_only_the_first_compiles(calls, (sb.rank_tokens(m, TABLE["flag"]) for m in matrices))
