"""Entropy and mutual information of columns as users hold them."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, ValuesView
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from surebits.counting.cells import count_cells
from surebits.counting.codes import Codes, joint_codes, one_state, recode
from surebits.counting.strata import count_within
from surebits.counting.weights import RowWeights
from surebits.io.columns import as_column, is_declared_categorical
from surebits.schema.binning import MAX_AUTO_BINS, BinCount, check_bins, equal_count_bins
from surebits.schema.encoding import encode
from surebits.schema.readings import IDENTIFIER_SHARE, IDENTIFIER_SPAN
from surebits.schema.values import kind_of
from surebits.stats.information import assess, check_correction
from surebits.support.messages import plural
from surebits.table.weights import row_weights_of

# So many fractional numbers, no two of them equal, are more likely measurements than labels.
SUSPECT_FROM = 10


class Coded(NamedTuple):
    """The arguments of a measure, ready to count."""

    columns: list[Codes]
    given: Codes | None
    row_weights: RowWeights
    notes: tuple[str, ...]  # what was binned


def entropy(
    x: Any,
    *,
    given: Any = None,
    bins: BinCount | None = "auto",
    counts: Any = None,
    weights: Any = None,
) -> float:
    """The entropy `H(x | given) = −Σ p(x, given) · log2 p(x | given)`, in bits a row.

    Missing is a state of its own. The other arguments are those of `mutual_information`.

    >>> entropy(["heads", "tails"])
    1.0
    >>> entropy(["a", "a", "b", None], given=[[0, 0, 1, 1]])
    0.5
    """
    (codes,), strata, row_weights, _ = code_columns({"x": x}, given, bins, counts, weights)
    cells = count_cells(strata or one_state(len(codes.array)), codes, row_weights)
    within = cells.mass / cells.margin(0, cells.mass)[cells.x]
    return abs(float((cells.mass * np.log2(within)).sum() / cells.mass.sum()))


def mutual_information(
    x: Any,
    y: Any,
    *,
    given: Any = None,
    correction: str = "none",
    bins: BinCount | None = "auto",
    counts: Any = None,
    weights: Any = None,
) -> float:
    """The information `I(x; y | given) = H(x | given) − H(x | y, given)`, in bits a row.

    Each value is a state, and so is missing.

    - `given`: a list of columns to hold fixed; a single column or a table of them will do too.
    - `correction`: `"chance"` subtracts the mean over all shuffles of `y` within each state of
      `given`; `"nml"` and `"bic"` subtract the cost of the model. The result can be negative.
    - `bins`: `"auto"` cuts fractional numbers and dates that have over 32 values into about `n^⅓`
      equal-count bins. A number sets how many, for those columns and for whole numbers that have
      over 32 values. `None` bins nothing, and pandas categories are never binned.
    - `counts`: how often each row occurs. `weights`: sampling weights, whose scale means nothing.

    >>> a, b, differ = [0, 0, 1, 1], [0, 1, 0, 1], [0, 1, 1, 0]
    >>> mutual_information(a, differ), mutual_information(a, differ, given=[b])
    (0.0, 1.0)
    >>> mutual_information(["r1", "r2", "r3", "r4"], differ, correction="chance")
    0.0
    """
    check_correction(correction)
    (xs, ys), fixed, row_weights, _ = code_columns({"x": x, "y": y}, given, bins, counts, weights)
    cells, strata = count_within(xs, ys, fixed, row_weights)
    return assess(cells, correction, strata, test=False).score


def code_columns(
    named: Mapping[str, Any],
    given: Any,
    bins: BinCount | None,
    counts: Any,
    weights: Any,
    *,
    testing: bool = False,
) -> Coded:
    """Check, encode and bin the arguments that the measures share.

    ``testing`` also bins the named columns where whole numbers are so scattered that nearly every
    row has its own, since a test of those as states could find nothing.
    """
    if bins is not None:
        check_bins(bins)
    columns = {name: as_column(values, name) for name, values in named.items()}
    rows = len(columns["x"])
    conditions = {f"given[{i}]": values for i, values in enumerate(_conditions(given, rows))}
    columns |= {name: as_column(values, name) for name, values in conditions.items()}
    for name, column in columns.items():
        if len(column) != rows:
            raise ValueError(
                f"Unequal lengths: x has {plural(rows, 'row')} but {name} has {len(column):,}."
            )
    if not rows:
        raise ValueError("There are no rows to measure: x is empty.")
    row_weights, codes = row_weights_of(rows, counts, weights), []
    notes: list[str] = []
    for name, held in {**named, **conditions}.items():
        states, values = encode(columns[name])
        kind, declared = kind_of(values), is_declared_categorical(held)
        if kind == "whole" and bins == "auto":
            cut = testing and name in named and _are_scattered(states, values, row_weights)
        else:
            cut = kind not in ("text", "truth")
        if cut and bins is not None and not declared:
            states = _binned(name, states, values, bins, row_weights, notes)
        codes.append(states)
    fixed = joint_codes(codes[len(named) :]) if conditions else None
    return Coded(codes[: len(named)], fixed, row_weights, tuple(notes))


def _conditions(given: Any, rows: int) -> Iterable[Any]:
    """The columns in a list of them, in a table, or in one alone."""
    if given is None:
        return ()
    if isinstance(given, Mapping):
        return given.values()
    if hasattr(given, "iloc") and hasattr(given, "columns"):
        return [column for _, column in given.items()]
    if hasattr(given, "columns") and hasattr(given, "__arrow_c_stream__"):
        return pa.table(given).columns
    if isinstance(given, np.ndarray) and given.ndim == 2:
        return given.T if len(given) == rows else given
    if isinstance(given, Iterator | ValuesView):
        given = list(given)
    if isinstance(given, list | tuple) and all(
        hasattr(first, "__len__") and not isinstance(first, str | bytes) for first in given[:1]
    ):
        return given
    return [given]


def _occurring(
    codes: Codes, values: np.ndarray, row_weights: RowWeights
) -> tuple[np.ndarray, np.ndarray]:
    """The places of the values that occur, and the rows of each."""
    seen = count_cells(codes, one_state(len(codes.array)), row_weights)
    present = seen.x < len(values)
    return seen.x[present], seen.rows[present]


def _are_scattered(codes: Codes, values: np.ndarray, row_weights: RowWeights) -> bool:
    """Whether whole numbers seldom repeat, and lie too far apart to be row numbers."""
    if len(values) <= MAX_AUTO_BINS:
        return False
    used, rows = _occurring(codes, values, row_weights)
    if len(used) < max(IDENTIFIER_SHARE * rows.sum(), 1):
        return False
    return int(values[used[-1]]) - int(values[used[0]]) >= IDENTIFIER_SPAN * len(used)


def _binned(
    name: str,
    codes: Codes,
    values: np.ndarray,
    bins: BinCount,
    row_weights: RowWeights,
    notes: list[str],
) -> Codes:
    """A column's bins, which are then noted; or its values, if they are few."""
    kind, (used, rows) = kind_of(values), _occurring(codes, values, row_weights)
    if len(used) <= (MAX_AUTO_BINS if bins == "auto" or kind == "whole" else bins):
        if bins == "auto" and kind == "number" and len(used) >= max(SUSPECT_FROM, rows.sum()):
            warnings.warn(
                f"{name} looks continuous, but has too few values to be binned unasked, so each "
                "is a state. Pass a number of bins, or bins=None to keep them.",
                stacklevel=4,
            )
        return codes
    places = equal_count_bins(rows, bins)
    count = int(places[-1]) + 1
    lookup = np.full(codes.size, count)
    lookup[used] = places
    notes.append(f"{name} was cut into {plural(count, 'equal-count bin')}.")
    return recode(codes, lookup, count + 1)
