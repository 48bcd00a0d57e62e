"""Documents as the rows of a SciPy sparse matrix, and the names of its columns."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from surebits.counting.codes import whole_range
from surebits.io.hashed import index_text
from surebits.schema.encoding import factorize
from surebits.schema.lists import Lists, as_values, python_rows, refuse_bytes
from surebits.schema.values import Values
from surebits.support.messages import listed


class ColumnNames(NamedTuple):
    """The token that each column stands for."""

    names: np.ndarray
    values: Values  # the same, to sort by


def is_sparse(documents: Any) -> bool:
    """Whether these are a SciPy sparse matrix."""
    return type(documents).__module__.startswith("scipy.sparse")


def column_names(given: Any, matrix: Any) -> ColumnNames:
    """Check ``feature_names`` against the matrix."""
    if not is_sparse(matrix):
        raise ValueError("feature_names is only for documents that are a sparse matrix.")
    names, size = python_rows(given, "feature_names"), matrix.shape[-1]
    if len(names) != size:
        raise ValueError(f"Unequal lengths: {size:,} columns but {len(names):,} feature_names.")
    values = as_values(names)
    refuse_bytes(values)
    distinct = np.unique(values) if isinstance(values, np.ndarray) else index_text([values])[1]
    if len(distinct) < size:
        repeated = [name for name, times in Counter(names).items() if times > 1]
        raise ValueError(f"feature_names are repeated: {listed(repeated)}.")
    if isinstance(values, np.ndarray):
        return ColumnNames(values, values)
    if isinstance(given, np.ndarray) and given.dtype == object:
        return ColumnNames(given, values)
    return ColumnNames(np.fromiter(names, object, size), values)


def matrix_lists(matrix: Any) -> Lists:
    """The columns that are above 0 in each row, without a copy where the matrix is CSR."""
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise ValueError("A sparse matrix needs a row of real counts for each document.")
    matrix = matrix.tocsr()
    bounds = matrix.indptr.astype(np.int64)
    codes, counts = matrix.indices[: bounds[-1]], matrix.data[: bounds[-1]]
    if len(counts) and not _all_positive(counts):
        if not (counts.min() >= 0 and counts.max() < np.inf):
            raise ValueError("The counts in a sparse matrix must be finite and not negative.")
        zeros = np.flatnonzero(counts == 0)
        bounds, codes = bounds - zeros.searchsorted(bounds), np.delete(codes, zeros)
    if matrix.shape[1] <= max(len(codes), 2**16):
        return Lists(bounds[:-1], bounds[1:], codes, np.arange(matrix.shape[1]))
    used, columns = factorize(codes)  # of a hashing vectorizer's many columns, few may occur
    return Lists(bounds[:-1], bounds[1:], used.array.astype(np.int32), columns)


def _all_positive(counts: np.ndarray) -> bool:
    """Whether all are finite and above 0. Such floats are in the order of their bits."""
    if counts.itemsize > 8:
        return False
    bits = np.dtype(f"i{counts.itemsize}")
    low, high = whole_range(counts.view(bits))
    return low > 0 and (counts.dtype.kind != "f" or high < counts.dtype.type(np.inf).view(bits))
