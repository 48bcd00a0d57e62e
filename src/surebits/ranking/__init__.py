"""Rank a table's columns by what they tell about a target."""

from collections.abc import Mapping
from typing import Any, Unpack

from surebits.binning import BinCount
from surebits.measures import best_first, check_correction, margin_entropy
from surebits.ranking.result import Breakdown, ColumnScore, Ranking, breakdown
from surebits.ranking.scoring import IDENTIFIER, INFORMATIVE, LEAK, Scored, score_columns
from surebits.sources.dataset import open_dataset
from surebits.sources.options import ReadOptions
from surebits.sources.scan import scan
from surebits.support.messages import listed
from surebits.table.coders import Bins
from surebits.table.readings import Reading, describe

__all__ = ["Breakdown", "ColumnScore", "Ranking", "breakdown", "rank_columns", "score_columns"]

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
    if target is None:
        raise ValueError("The target must be a column's name or an array, not None.")
    dataset = open_dataset(
        data,
        target=target,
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
        (*survey.notes, *_target_notes(survey.target, survey.rows), *_flags(scored)),
        {name: scored[name].reading for name in informative[:BROKEN_DOWN]},
        survey.target,
    )


def _order(scored: Mapping[str, Scored], correction: str) -> list[str]:
    """Best first. An identifier's 0 does not lead even where all else is below chance."""
    names = list(scored)
    order = [names[i] for i in best_first([s.information.score for s in scored.values()], names)]
    if correction != "none":
        first = next((i for i, name in enumerate(order) if scored[name].verdict != IDENTIFIER), 0)
        order.insert(0, order.pop(first))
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


def _target_notes(target: Reading, rows: float) -> list[str]:
    if isinstance(target.coder, Bins):
        return [
            f"The target is a quantity, so it was cut into {describe(target.coder)} of equal count. "
            "If its values are classes, name it as categorical."
        ]
    if target.coder.states == 1:
        return ["The target has only one value, so no column can tell anything about it."]
    if target.coder.states > rows / 2:
        return ["Most rows have a target value of their own, which leaves little to be learned."]
    return []


def _flags(scored: Mapping[str, Scored]) -> list[str]:
    notes = []
    if leaks := [name for name, column in scored.items() if column.verdict == LEAK]:
        notes.append(
            f"The target is all but given away by {listed(leaks)}: "
            "check what is known only after the outcome."
        )
    if ordered := [name for name, column in scored.items() if column.sorted_by_target]:
        notes.append(
            f"The row numbers in {listed(ordered)} follow the target. "
            "That shows only that the rows were sorted."
        )
    return notes
