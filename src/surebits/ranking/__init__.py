"""Rank a table's columns by what they tell about a target."""

from typing import Any, Unpack

from surebits.io.options import ReadOptions
from surebits.ranking.conditional import score_given
from surebits.ranking.effect import Effect
from surebits.ranking.notes import notes_on
from surebits.ranking.result import Ranking
from surebits.ranking.scoring import IDENTIFIER, NOISE, ColumnScore, score_columns
from surebits.ranking.tables import kept_tables
from surebits.schema.binning import BinCount
from surebits.stats.information import best_first, check_correction
from surebits.stats.significance import FALSE_ALARMS, check_level
from surebits.support.collector import collector_paused
from surebits.table.dataset import open_dataset, required_target
from surebits.table.scan import scan

__all__ = ["ColumnScore", "Effect", "Ranking", "rank_columns"]

MANY_COLUMNS = 1000


def rank_columns(
    data: Any,
    target: Any,
    *,
    given: Any = (),
    grouped_by: Any = None,
    ordered_by: Any = None,
    correction: str = "chance",
    alpha: float = FALSE_ALARMS,
    fdr: bool = False,
    bins: BinCount = "auto",
    categorical: Any = (),
    numeric: Any = (),
    counts: Any = None,
    weights: Any = None,
    **options: Unpack[ReadOptions],
) -> Ranking:
    """Rank columns by I(column; target) less a correction, in bits a row.

    - ``data``: a path or paths, a data frame, a dict of columns or a 2-D array.
    - ``target``, ``counts`` (frequencies) and ``weights`` (sampling weights): a column's name,
      or an array. Several names, or a table, make a target of those columns taken together.
    - ``given``: names or arrays to hold fixed, such as a model's predictions or its matrix of
      class probabilities. Each score is then what a column adds, as `independence_test` finds it.
    - ``grouped_by``, ``ordered_by``: a column's name, or an array, that says which rows belong
      together, such as a customer's, and when each happened. Without them, a column whose
      evidence may come only from rows that run or repeat is ``doubtful``.
    - ``correction``: ``"chance"`` subtracts the information that shuffling the target would give
      on average. The others are ``"nml"``, ``"bic"`` and ``"none"``.
    - ``alpha``: the chance that any column is called informative in error; or with ``fdr``, the
      share of those so called that are.
    - ``bins``: read numbers and dates only in so many equal-count bins.
    - ``categorical``: columns, the target too, whose numbers are codes and are never binned;
      ``True`` for all. ``numeric`` is the opposite: quantities, never codes or identifiers.

    Missing is a state of its own. Rows whose target is missing are dropped.

    >>> data = {"id": range(40), "coin": ["H", "T"] * 20, "won": [True, False] * 20}
    >>> for row in rank_columns(data, "won"):
    ...     print(row.name, round(row.information, 2), round(row.score, 2), row.verdict)
    coin 1.0 0.98 gives the target away
    id 1.0 0.0 identifier
    """
    check_correction(correction)
    alpha = check_level(alpha)
    dataset = open_dataset(
        data,
        target=required_target(target),
        given=given,
        bins=bins,
        categorical=categorical,
        numeric=numeric,
        counts=counts,
        weights=weights,
        grouped_by=grouped_by,
        ordered_by=ordered_by,
        **options,
    )
    is_wide = dataset.source.in_memory and len(dataset.columns) > MANY_COLUMNS
    with collector_paused(is_wide and not dataset.given):
        survey = scan(dataset, keep_codes=bool(dataset.given))
        scores = (score_given if dataset.given else score_columns)(survey, correction, alpha, fdr)
        rows = _best_first(list(scores.rows.values()), correction)
        return Ranking(
            rows,
            scores.target.name,
            scores.entropy,
            correction,
            survey.rows,
            survey.dropped,
            notes_on(scores, [row.name for row in rows if row.verdict != NOISE]),
            kept_tables(scores, scores.rows),
            given=dataset.given,
        )


def _best_first(rows: list[ColumnScore], correction: str) -> tuple[ColumnScore, ...]:
    """Once corrected, an identifier counts as 0 at most, and never leads."""
    held = IDENTIFIER if correction != "none" else None
    scores = [min(row.score, 0.0) if row.verdict == held else row.score for row in rows]
    rows = [rows[at] for at in best_first(scores, [row.name for row in rows]).tolist()]
    rows.insert(0, rows.pop(next((at for at, row in enumerate(rows) if row.verdict != held), 0)))
    return tuple(rows)
