"""How much every two columns of a table tell about each other."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Unpack

import numpy as np

from surebits._kernels.compiler import readonly
from surebits._kernels.stats.information import CHANCE, P_VALUE, RAW, SCORE
from surebits.counting.pairs import PairCounter
from surebits.io.options import ReadOptions
from surebits.matrix.result import DependenceMatrix, Pair
from surebits.schema.binning import BinCount
from surebits.schema.coders import Bins, Categories
from surebits.schema.readings import describe, is_identifier, placeholders, plain_reading
from surebits.stats import best_first, check_correction, margin_entropy
from surebits.support.messages import listed
from surebits.table.dataset import Dataset, open_dataset
from surebits.table.gather import coded_table
from surebits.table.scan import Survey, scan

__all__ = ["DependenceMatrix", "Pair", "dependence_matrix"]

MAX_COLUMNS = 10_000


def dependence_matrix(
    data: Any,
    *,
    correction: str = "chance",
    bins: BinCount = "auto",
    categorical: Any = (),
    counts: Any = None,
    weights: Any = None,
    **options: Unpack[ReadOptions],
) -> DependenceMatrix:
    """I(a; b) less a correction for every two columns, in bits a row.

    The arguments are those of `rank_columns`. Missing is a state of its own. An identifier is
    read only for its gaps and placeholders, unless ``correction`` is ``"none"``.

    >>> data = {"coin": ["H", "T"] * 20, "die": [1, 1, 2, 2] * 10, "won": [True, False] * 20}
    >>> matrix = dependence_matrix(data, correction="none")
    >>> matrix[0][:3]
    ('coin', 'won', 1.0)
    >>> matrix.to_numpy().tolist()
    [[1.0, 0.0, 1.0], [0.0, 1.0, 0.0], [1.0, 0.0, 1.0]]
    """
    check_correction(correction)
    dataset = open_dataset(
        data, bins=bins, categorical=categorical, counts=counts, weights=weights, **options
    )
    if len(names := dataset.columns) > MAX_COLUMNS:
        raise ValueError(
            f"A matrix takes at most {MAX_COLUMNS:,} columns, not {len(names):,}. "
            "Leave some out with ignore."
        )
    survey = scan(dataset, keep_codes=dataset.source.in_memory)
    identifiers = {n for n in names if is_identifier(survey.profiles[n], survey.rows)}
    pooled = identifiers if correction != "none" else set()
    readings = {
        name: placeholders(profile, survey.rows)
        if name in pooled
        else plain_reading(profile, survey.rows, bins)
        for name, profile in survey.profiles.items()
    }
    counter = _count(dataset, survey, {name: reading.coder for name, reading in readings.items()})
    pairs, found = counter.assess(correction)
    place = {name: i for i, name in enumerate(names)}
    pairs = np.array([place[name] for name in counter.names], np.int32)[pairs.T]
    entropies = np.array([margin_entropy(readings[name].cells.mass) for name in names])
    blank = np.array([name in pooled for name in names]) & (entropies == 0)
    return DependenceMatrix(
        names,
        readonly(entropies),
        tuple("identifier" if n in pooled else describe(readings[n].coder) for n in names),
        correction,
        survey.rows,
        (*survey.notes, *_notes(sorted(identifiers), bool(pooled))),
        *_rows(names, entropies, blank, pairs, found),
    )


def _count(
    dataset: Dataset, survey: Survey, coders: Mapping[str, Categories | Bins]
) -> PairCounter:
    start = partial(PairCounter, dataset.roles, coders)
    if not survey.encoded:
        return dataset.source.fold(dataset.needed(coders), start)
    counter = start()
    table = coded_table(dataset, survey, {name: coders[name] for name in counter.names})
    counter.add_codes([column.codes for column in table.columns], table.row_weights)
    return counter


def _rows(
    names: list[str], entropies: np.ndarray, last: np.ndarray, pairs: np.ndarray, found: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's columns in order of name, and its measures: best first, but some columns last."""
    ranks = np.argsort(sorted(range(len(names)), key=names.__getitem__))
    pairs = np.where(ranks[pairs[0]] < ranks[pairs[1]], pairs, pairs[::-1])
    order = best_first(found[:, SCORE], ranks[pairs[0]] * len(names) + ranks[pairs[1]])
    if last.any():
        order = order[last[pairs].any(axis=0)[order].argsort(kind="stable")]
    pairs, found = pairs.take(order, axis=1), found.take(order, axis=0).T
    lesser = entropies[pairs].min(axis=0)
    share = np.divide(found[SCORE], lesser, out=np.zeros(len(order)), where=lesser > 0).clip(max=1)
    measures = np.array([found[SCORE], found[RAW], found[CHANCE], share, found[P_VALUE]])
    return readonly(pairs), readonly(measures)


def _notes(identifiers: list[str], pooled: bool) -> list[str]:
    if not identifiers:
        return []
    effect = "Only gaps and placeholders count there" if pooled else "Uncorrected, that misleads"
    return [f"Nearly every row has its own value in {listed(identifiers)}. {effect}."]
