"""Bins for one column of numbers or dates."""

from dataclasses import replace
from typing import Any

import numpy as np

from surebits._kernels.stats.partition import bin_lengths, shortest_cuts
from surebits.counting.cells import Cells, count_cells, regroup
from surebits.counting.codes import Codes
from surebits.counting.weights import RowWeights
from surebits.io.columns import Column, as_column, holds_text
from surebits.schema.binning import BinCount
from surebits.schema.coders import Bins
from surebits.schema.encoding import factorize
from surebits.schema.readings import binned
from surebits.schema.tally import compact
from surebits.stats.guard import doubt
from surebits.stats.information import TIE
from surebits.table.dataset import Dataset, open_dataset
from surebits.table.scan import scan
from surebits.table.weights import row_weights_of

MOST_PLACES = 512  # for a cut, that are all tried against each other
REMEMBERED_REGRETS = 2**16
FEW_CLASSES = 8  # up to these, the code length alone decides

_NOT_NUMBERS = "Only numbers and dates can be binned, and these values hold none."


def fit_bins(
    values: Any,
    *,
    bins: BinCount = "auto",
    labels: Any = None,
    categorical: bool = False,
    counts: Any = None,
    weights: Any = None,
) -> Bins:
    """Bins with ``.edges`` and ``.transform(values)``. Missing values play no part in the cuts.

    Without ``labels``, they hold equal counts. Equal values share a bin, and a value heavier than
    a bin gets its own. ``"auto"`` is about the cube root of the rows, and at most 32.

    >>> fitted = fit_bins([0, 0, 0, 0, 0, 0, 1.5, 2.5, 3.5, 4.5], bins=3)
    >>> fitted.edges.tolist()
    [1.5, 3.5]
    >>> fitted.transform([0, 2, 9, None]).tolist()
    [0, 1, 2, 3]

    With ``labels``, they are the at most ``bins`` bins that describe the labels in the fewest bits:
    n·H(labels) + log2 C(classes, n) for each bin of n rows, where C is the regret, plus
    1 + log2(distinct values − 1) for each cut. Past 8 classes, the cuts must also pass a test of
    independence, or there is one bin. Labels are read as `rank_columns` reads a target;
    ``categorical`` says that their numbers are classes.

    >>> fit_bins(range(30), labels=["a"] * 7 + ["b"] * 23).edges.tolist()
    [7]
    >>> fit_bins(range(30), labels=["a", "b"] * 15).edges.tolist()
    []
    """
    column = as_column(values, "values")
    dataset = open_dataset(
        {"values": column},
        target=labels,
        bins=bins,
        categorical=["target"] if categorical and labels is not None else (),
        counts=counts,
        weights=weights,
    )
    if labels is not None:
        classes = label_classes(dataset, labels)
        return labelled_bins(column, classes, row_weights_of(len(column), counts, weights), bins)
    profile = scan(dataset).profiles["values"]
    if profile.kind == "text":
        raise ValueError(_NOT_NUMBERS)
    coder = binned(profile, bins).coder
    assert isinstance(coder, Bins)
    return coder


def label_classes(dataset: Dataset, labels: Any) -> Codes:
    """The class of each row of a dataset's target. One further state stands for none."""
    target = scan(replace(dataset, columns=[], bins="auto")).target
    assert target is not None
    return Codes(target.coder.encode(as_column(labels, "labels")), target.coder.states + 1)


def labelled_bins(column: Column, classes: Codes, row_weights: RowWeights, bins: BinCount) -> Bins:
    """The bins that describe the classes in the fewest bits."""
    if holds_text(column):
        raise ValueError(_NOT_NUMBERS)
    codes, values = factorize(column)
    x, y, totals, _ = count_cells(codes, classes, row_weights)
    known = (x < len(values)) & (y < classes.size - 1)
    has_missing = codes.size > len(values)
    if not len(values):
        raise ValueError(_NOT_NUMBERS)
    if not known.any():
        return Bins(values[:0], has_missing)
    cells = Cells(x[known], y[known], totals[:, known], (len(values), classes.size - 1))
    values, _, cells = compact(values, np.arange(classes.size - 1), cells)
    # With sampling weights, each cell holds its share of Kish's effective rows.
    scale = 1 if cells.squares is None else cells.mass.sum() / cells.squares.sum()
    cells = cells._replace(totals=cells.mass[None] * scale)
    most_bins = MOST_PLACES if bins == "auto" else min(bins, MOST_PLACES)
    return Bins(values[_best_cuts(cells, most_bins)], has_missing)


def _best_cuts(cells: Cells, most_bins: int) -> np.ndarray:
    """The first value of each bin after the first.

    Where there are too many places to try, a coarse choice is refined around each cut.
    """
    cut_bits = 1 + np.log2(max(cells.shape[0] - 1, 1))
    runs, firsts = _runs(cells)
    regrets, count = np.zeros(REMEMBERED_REGRETS), len(firsts)
    step = -(-count // MOST_PLACES)
    longest = np.argsort(-runs.margin(0, runs.rows), kind="stable")[: MOST_PLACES // 16]
    places = np.concatenate([np.arange(0, count, step), longest, longest + 1])
    while True:
        places = np.unique(np.append(places.clip(0, count - 1), 0))
        lookup = np.repeat(np.arange(len(places), dtype=np.int32), np.diff(places, append=count))
        groups = regroup(runs, lookup, len(places))
        starts = groups.x.searchsorted(np.arange(len(places) + 1))
        lengths = bin_lengths(groups.y, groups.rows, starts, cells.shape[1], regrets)
        cuts = places[shortest_cuts(lengths, cut_bits, most_bins, TIE * cells.rows.sum())]
        if step == 1 or not len(cuts):
            return firsts[cuts if _significant(runs, cuts, cut_bits) else cuts[:0]]
        reach = max(2, MOST_PLACES // (2 * len(cuts)))
        step = -(-2 * step // reach) if reach > 4 else -(-step // 2)
        places = (cuts[:, None] + step * np.arange(-reach, reach + 1)).ravel()


def _significant(cells: Cells, cuts: np.ndarray, cut_bits: float) -> bool:
    """Whether cuts are more than luck. With many small classes, NML cuts shuffled labels too."""
    if cells.shape[1] <= FEW_CLASSES:
        return True
    bins = regroup(cells, cuts.searchsorted(np.arange(cells.shape[0]), "right"), len(cuts) + 1)
    return doubt(bins, len(cuts) * cut_bits) <= 0


def _runs(cells: Cells) -> tuple[Cells, np.ndarray]:
    """Join neighbours that hold the same one class, as no best cut parts them; each run's start."""
    pure = np.bincount(cells.x) == 1
    label = np.empty(len(pure), np.int32)
    label[cells.x] = cells.y
    new = np.append(True, ~(pure[1:] & pure[:-1] & (label[1:] == label[:-1])))
    return regroup(cells, np.cumsum(new, dtype=np.int32) - 1, int(new.sum())), np.flatnonzero(new)
