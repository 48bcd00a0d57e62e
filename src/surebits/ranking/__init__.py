"""Rank a table's columns by what they tell about a target."""

from collections.abc import Mapping
from typing import Any, Unpack

from surebits.io.options import ReadOptions
from surebits.ranking.notes import notes_on
from surebits.ranking.result import Breakdown, ColumnScore, Ranking
from surebits.ranking.scoring import IDENTIFIER, INFORMATIVE, LEAK, Scored, score_columns
from surebits.schema.binning import BinCount
from surebits.stats import best_first, check_correction, margin_entropy
from surebits.table.dataset import open_dataset, required_target
from surebits.table.scan import scan

__all__ = ["Breakdown", "ColumnScore", "Ranking", "rank_columns"]

BROKEN_DOWN = 6  # leading columns whose cells the result keeps


def rank_columns(
    data: Any,
    target: Any,
    *,
    correction: str = "chance",
    bins: BinCount = "auto",
    categorical: Any = (),
    counts: Any = None,
    weights: Any = None,
    **options: Unpack[ReadOptions],
) -> Ranking:
    """Rank columns by I(column; target) less a correction, in bits a row.

    - ``data``: a path or paths, a data frame, a dict of columns or a 2-D array.
    - ``target``, ``counts`` (frequencies) and ``weights`` (sampling weights): a column's name,
      or an array.
    - ``correction``: ``"chance"`` subtracts the information that shuffling the target would give
      on average. The others are ``"nml"``, ``"bic"`` and ``"none"``.
    - ``bins``: how many equal-count bins numbers and dates go into.
    - ``categorical``: columns, the target too, whose numbers are codes and are never binned;
      ``True`` for all.

    Missing is a state of its own. Rows whose target is missing are dropped.

    >>> data = {"id": range(40), "coin": ["H", "T"] * 20, "won": [True, False] * 20}
    >>> for row in rank_columns(data, "won"):
    ...     print(row.name, round(row.information, 2), round(row.score, 2), row.verdict)
    coin 1.0 0.98 gives the target away
    id 1.0 0.0 identifier
    """
    check_correction(correction)
    dataset = open_dataset(
        data,
        target=required_target(target),
        bins=bins,
        categorical=categorical,
        counts=counts,
        weights=weights,
        **options,
    )
    survey = scan(dataset)
    assert survey.target is not None and dataset.roles.target is not None
    scored = score_columns(survey, correction, bins)
    scored = {name: scored[name] for name in _order(scored, correction)}
    entropy = margin_entropy(survey.target.cells.mass)
    informative = [name for name, column in scored.items() if column.verdict in (INFORMATIVE, LEAK)]
    return Ranking(
        tuple(_row(name, column, entropy) for name, column in scored.items()),
        dataset.roles.target,
        entropy,
        correction,
        survey.rows,
        survey.dropped,
        notes_on(survey, scored),
        {name: scored[name].simplified().reading for name in informative[:BROKEN_DOWN]},
        survey.target,
    )


def _order(scored: Mapping[str, Scored], correction: str) -> list[str]:
    """Best first. Once corrected, an identifier counts as 0 at most, and never leads."""
    names = list(scored)
    held_back = {n for n in names if scored[n].verdict == IDENTIFIER and correction != "none"}
    scores = {name: column.information.score for name, column in scored.items()}
    scores |= {name: min(scores[name], 0.0) for name in held_back}
    order = [names[i] for i in best_first(list(scores.values()), names)]
    order.insert(0, order.pop(next((i for i, n in enumerate(order) if n not in held_back), 0)))
    return order


def _row(name: str, column: Scored, entropy: float) -> ColumnScore:
    raw, chance, score = map(float, column.information[:3])
    share = score / entropy if entropy else 0.0
    return ColumnScore(
        name,
        score,
        raw,
        chance,
        share,
        column.states,
        column.described,
        column.p_value,
        column.verdict,
    )
