"""Bins for one column of numbers or dates."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from surebits._kernels.stats.partition import bin_lengths, shortest_cuts
from surebits.counting.cells import Cells, regroup
from surebits.counting.codes import Codes
from surebits.counting.weights import RowWeights
from surebits.io.columns import Column, as_column
from surebits.io.memory import check_aligned
from surebits.ranking.scoring import IDENTIFIER, score_columns
from surebits.schema.binning import BinCount
from surebits.schema.classifier import equal_bins
from surebits.schema.coders import Bins, Coder
from surebits.schema.encoding import Encoded, factorize
from surebits.schema.tally import tally
from surebits.stats.guard import doubt
from surebits.stats.information import TIE
from surebits.support.threads import thread_map
from surebits.table.dataset import Dataset, open_dataset
from surebits.table.scan import scan
from surebits.table.table import read_table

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
    numeric: bool = False,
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
    ``categorical`` says that their numbers are classes, and ``numeric`` that they are a quantity.

    >>> fit_bins(range(30), labels=["a"] * 7 + ["b"] * 23).edges.tolist()
    [7]
    >>> fit_bins(range(30), labels=["a", "b"] * 15).edges.tolist()
    []
    """
    check_aligned({"values": values, "labels": labels, "counts": counts, "weights": weights})
    if isinstance(labels, str | Integral):
        raise ValueError("labels must hold a label for each value, not a column's name.")
    dataset = open_dataset(
        {"values": as_column(values, "values")},
        target=labels,
        bins=bins,
        categorical=bool(categorical),
        numeric=bool(numeric),
        counts=counts,
        weights=weights,
    )
    quantities, codes = dataset.numeric | {"values"}, dataset.categorical - {"values"}
    coder = fit_coders(replace(dataset, numeric=quantities, categorical=codes))["values"]
    if not isinstance(coder, Bins):
        raise ValueError(_NOT_NUMBERS)
    return coder


def fit_coders(dataset: Dataset) -> dict[str, Coder]:
    """A coder for each column of a table in memory: bins, fitted to its target if it has one.

    Whole numbers that tell clearly more of the target as codes stay codes.
    """
    roles = dataset.roles
    survey = scan(replace(dataset, targets=[], roles=roles._replace(target=None)))
    coders: dict[str, Coder] = {}
    for name, field in survey.fields.items():
        if field.order is None or (field.kind == "truth" and name not in dataset.numeric):
            coders[name] = field.plain.in_order().coder
        elif roles.target is None:
            coders[name] = equal_bins(name, survey.profiles[name], dataset.bins).coder
    if roles.target is not None:
        scores = score_columns(labelled := scan(replace(dataset, bins="auto")))
        table = read_table(labelled, [scores.target])

        def fit(name: str) -> Coder:
            if (
                labelled.fields[name].order
                and scores.readings[name] is (codes := labelled.fields[name].values)
                and scores.rows[name].verdict != IDENTIFIER
            ):
                return codes.coder
            (column,) = table.columns([name])
            fitted = _labelled_bins(column, table[scores.target], table.row_weights, dataset.bins)
            return Bins(fitted, survey.fields[name].main.coder.has_missing)

        names = [name for name in dataset.columns if name not in coders]
        coders |= zip(names, thread_map(fit, names, survey.rows * len(names)), strict=True)
    return coders


def _labelled_bins(
    column: Column, classes: Codes, row_weights: RowWeights, bins: BinCount
) -> np.ndarray:
    """The edges of the bins that describe the classes in the fewest bits."""
    codes, values = factorize(column)
    values, _, cells = tally(Encoded(codes, values), Encoded(classes, values), row_weights).only(
        np.ones(len(values), bool), missing=False
    )
    if not len(values):
        return values
    cells = cells._replace(totals=RowWeights(cells.totals).effective(len(cells.x))[None])
    return values[_best_cuts(cells, MOST_PLACES if bins == "auto" else min(bins, MOST_PLACES))]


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
