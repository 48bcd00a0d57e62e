"""scikit-learn's three information scores, with its signatures and its unit, the nat.

Each also takes `sample_weight`, as frequencies: a weight of 2 is the row repeated. As in
scikit-learn, and unlike the rest of surebits, missing labels are refused.
"""

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from surebits.counting.cells import Cells, count_cells
from surebits.counting.codes import Codes
from surebits.counting.weights import RowWeights
from surebits.io.columns import as_column
from surebits.io.memory import check_aligned
from surebits.schema.encoding import encode
from surebits.schema.values import kind_of
from surebits.stats.information import assess
from surebits.support.messages import check_choice
from surebits.table.weights import amounts, row_weights_of

__all__ = ["adjusted_mutual_info_score", "mutual_info_score", "normalized_mutual_info_score"]

_AVERAGES: dict[str, Callable[[float, float], float]] = {
    "min": min,
    "geometric": lambda a, b: math.sqrt(a * b),
    "arithmetic": lambda a, b: (a + b) / 2,
    "max": max,
}


def mutual_info_score(
    labels_true: Any, labels_pred: Any, *, contingency: Any = None, sample_weight: Any = None
) -> float:
    """The mutual information `Σ p(u, v) · ln(p(u, v) / (p(u) · p(v)))` of two labelings, in nats.

    `contingency`, a dense or sparse table of whole or fractional counts, replaces the labels.

    >>> round(mutual_info_score([0, 0, 1, 1], ["b", "b", "a", "a"]), 6)  # ln 2
    0.693147
    >>> mutual_info_score(None, None, contingency=[[0.1, 0.1], [0.4, 0.4]])
    0.0
    """
    cells = _count(labels_true, labels_pred, contingency, sample_weight)
    return assess(cells, "none", test=False).raw * math.log(2)


def normalized_mutual_info_score(
    labels_true: Any,
    labels_pred: Any,
    *,
    average_method: str = "arithmetic",
    contingency: Any = None,
    sample_weight: Any = None,
) -> float:
    """`MI / mean(H(true), H(pred))`, from 0 to 1, and 1 for labelings that differ only in names.

    `average_method` is `"min"`, `"geometric"`, `"arithmetic"` or `"max"`.

    >>> normalized_mutual_info_score([0, 0, 1, 1], [0, 1, 2, 3], average_method="max")
    0.5
    """
    cells = _count(labels_true, labels_pred, contingency, sample_weight)
    return agreement(cells, "none", average_method)


def adjusted_mutual_info_score(
    labels_true: Any,
    labels_pred: Any,
    *,
    average_method: str = "arithmetic",
    contingency: Any = None,
    sample_weight: Any = None,
) -> float:
    """`(MI − E[MI]) / (mean(H(true), H(pred)) − E[MI])`, with the exact mean over all shuffles.

    It is 1 for labelings that differ only in names, about 0 for unrelated ones, and 0 for any
    other 0/0. `average_method` is `"min"`, `"geometric"`, `"arithmetic"` or `"max"`.

    >>> adjusted_mutual_info_score([0, 0, 1, 1], [1, 1, 0, 0])
    1.0
    >>> adjusted_mutual_info_score([0, 0, 1, 1], [0, 1, 2, 3])
    0.0
    """
    cells = _count(labels_true, labels_pred, contingency, sample_weight)
    return agreement(cells, "chance", average_method)


def agreement(cells: Cells, correction: str, average_method: str) -> float:
    """The corrected information as a share of the most that it could be."""
    check_choice("average_method", average_method, _AVERAGES)
    size = len(cells.x)
    if size <= min(cells.shape) and size == len(np.unique(cells.x)) == len(np.unique(cells.y)):
        return 1.0
    found = assess(cells, correction, test=False)
    most = _AVERAGES[average_method](found.x_entropy, found.y_entropy) - found.chance
    return found.score / most if found.score and most > 0 else 0.0


def _count(labels_true: Any, labels_pred: Any, contingency: Any, sample_weight: Any) -> Cells:
    if contingency is not None:
        if sample_weight is not None:
            raise ValueError("Pass sample_weight with labels; a contingency table holds its own.")
        return _table_cells(contingency)
    check_aligned({"labels_true": labels_true, "labels_pred": labels_pred})
    true, pred = _codes(labels_true, "labels_true"), _codes(labels_pred, "labels_pred")
    lengths = [len(true.array), len(pred.array)]
    if lengths[0] != lengths[1]:  # in scikit-learn's words, which callers may match
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: {lengths}. "
            "The labelings must have equal lengths."
        )
    if sample_weight is not None:
        sample_weight = amounts(sample_weight, "weights in sample_weight", lengths[0])
    return count_cells(true, pred, row_weights_of(lengths[0], sample_weight))


def _codes(labels: Any, name: str) -> Codes:
    nested = isinstance(labels, list | tuple) and labels and isinstance(labels[0], list | tuple)
    shape = (len(labels), len(labels[0])) if nested else getattr(labels, "shape", ())
    if len(shape) > 1:
        raise ValueError(f"{name} must be 1D: shape is {shape}")
    codes, values = encode(as_column(labels, name))
    floats = kind_of(values) == "number"
    if codes.size > len(values) and (codes.array == len(values) + codes.base).any():
        raise ValueError(f"{name} contains NaN or missing values; give those rows a label.")
    if floats and np.isinf(values).any():
        raise ValueError(f"{name} contains infinity; give those rows a label.")
    if floats and (values != np.floor(values)).any():
        warnings.warn(
            f"Clustering metrics expects discrete values but received continuous values for "
            f"{name}. Each distinct number is a label; surebits.fit_bins cuts numbers into bins.",
            stacklevel=4,
        )
    return codes


def _table_cells(table: Any) -> Cells:
    sparse = hasattr(table, "tocoo")
    table = table.tocoo() if sparse else np.asarray(table)
    if table.ndim != 2:
        raise ValueError(f"contingency must be 2D: shape is {table.shape}")
    x, y = (table.row, table.col) if sparse else np.nonzero(table != 0)
    counts = amounts(table.data if sparse else table[x, y], "counts in contingency")
    return count_cells(Codes(x, table.shape[0]), Codes(y, table.shape[1]), RowWeights.of(counts))
