"""How much every two columns of a table tell about each other."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from surebits._kernels.compiler import readonly
from surebits._kernels.stats.information import CHANCE, P_VALUE, RAW, SCORE
from surebits._kernels.stats.ladder import BEYOND, ERROR, GAPS, SIGN
from surebits.io.options import ReadOptions
from surebits.matrix.judging import judge_among
from surebits.matrix.notes import gap_notes, identifier_notes
from surebits.matrix.result import DependenceMatrix, Pair
from surebits.results.levels import asked_level, level_note
from surebits.schema.binning import BinCount
from surebits.stats.dependence import Dependences
from surebits.stats.doubts import table_notes
from surebits.stats.information import as_correlation, best_first, check_correction, margin_entropy
from surebits.stats.significance import allowing_for_all
from surebits.table.dataset import open_dataset
from surebits.table.scan import scan

__all__ = ["DependenceMatrix", "Pair", "dependence_matrix"]

MAX_COLUMNS = 10_000
BATCH_PAIRS = 2**16  # whose fields are worked out at a time, to save memory


def dependence_matrix(
    data: Any,
    *,
    correction: str = "chance",
    alpha: float | None = None,
    fdr: bool = False,
    bins: BinCount = "auto",
    categorical: Any = (),
    numeric: Any = (),
    counts: Any = None,
    weights: Any = None,
    **options: Unpack[ReadOptions],
) -> DependenceMatrix:
    """I(a; b) less a correction for every two columns, in bits a row.

    The arguments are those of `rank_columns`. Missing is a state of its own. An identifier is
    read only for its gaps and placeholders, unless ``correction`` is ``"none"``.

    Each p-value is for its pair alone. With ``alpha`` or ``fdr`` they allow for all the pairs.

    >>> data = {"coin": ["H", "T"] * 20, "die": [1, 1, 2, 2] * 10, "won": [True, False] * 20}
    >>> matrix = dependence_matrix(data, correction="none")
    >>> matrix[0][:3]
    ('coin', 'won', 1.0)
    >>> matrix.to_numpy().tolist()
    [[1.0, 0.0, 1.0], [0.0, 1.0, 0.0], [1.0, 0.0, 1.0]]
    """
    check_correction(correction)
    alpha = asked_level(alpha, fdr)
    dataset = open_dataset(
        data,
        bins=bins,
        categorical=categorical,
        numeric=numeric,
        counts=counts,
        weights=weights,
        **options,
    )
    if len(names := dataset.columns) > MAX_COLUMNS:
        raise ValueError(
            f"A matrix takes at most {MAX_COLUMNS:,} columns, not {len(names):,}. "
            "Leave some out with ignore."
        )
    survey = scan(dataset, keep_codes=True)
    fields = [survey.fields[name] for name in sorted(names)]
    pairs = np.array(np.triu_indices(len(names), 1), np.int32).T
    found = judge_among(survey, fields, pairs, correction)
    pooled = correction != "none"
    seen = {f.name: (f.main if pooled else f.whole) if f.identifier else f.plain for f in fields}
    order = best_first(found.findings[:, SCORE], range(len(pairs)))
    order = order[(found.void[order] & pooled).argsort(kind="stable")]
    leading = [fields[at] for at in dict.fromkeys(pairs[order[:20]].ravel().tolist())]
    pairs = np.array(sorted(range(len(names)), key=names.__getitem__), np.int32)[pairs[order].T]
    notes = [
        *survey.notes,
        *table_notes(survey, leading),
        *identifier_notes([f.name for f in fields if f.identifier], pooled),
    ]
    if alpha is not None:
        found.findings[:, P_VALUE] = allowing_for_all(found.findings[:, P_VALUE], fdr)
        notes.append(level_note(found.findings[:, P_VALUE], alpha, fdr, "pair"))
    matrix = DependenceMatrix(
        names,
        readonly(np.array([margin_entropy(seen[name].masses) for name in names])),
        tuple(
            "identifier" if pooled and survey.fields[n].identifier else seen[n].coder.description
            for n in names
        ),
        correction,
        survey.rows,
        (),
        alpha,
        bool(fdr),
        readonly(pairs),
        readonly(_measures(found, order)),
        readonly(found.findings[:, SIGN].astype(np.int8)[order]),
    )
    return replace(matrix, notes=(*notes, *gap_notes(matrix)))


def _measures(found: Dependences, order: np.ndarray) -> np.ndarray:
    """float64[field of `Pair` after the names, pair in this order]."""
    readings = found.ladders.readings
    entropies = np.array([margin_entropy(reading.plain.masses) for reading in readings])
    most, in_use = np.zeros(len(readings)), np.zeros(len(readings), bool)
    in_use[found.used] = True
    if in_use.any():
        most[in_use] = found.ladders.copy_scores(np.flatnonzero(in_use).tolist())
    measures = np.empty((len(Pair._fields) - 2, len(order)))
    for start in range(0, len(order), BATCH_PAIRS):
        some = order[(span := slice(start, start + BATCH_PAIRS))]
        figures, used = found.findings[some].T, found.used[some].T
        lesser = np.minimum(*entropies[used])
        share = (figures[SCORE] / np.where(lesser > 0, lesser, np.inf)).clip(max=1) + 0.0
        correlation = as_correlation(figures[BEYOND], np.minimum(*most[used]))
        signed = np.where(figures[SIGN] < 0, -correlation, correlation) + 0.0
        amounts = figures[[SCORE, RAW, CHANCE]]
        measures[:, span] = *amounts, share, figures[P_VALUE], signed, *figures[[ERROR, GAPS]]
    return measures
