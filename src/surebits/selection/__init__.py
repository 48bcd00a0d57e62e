"""Choose a few columns that together tell the most about a target."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from surebits.io.options import ReadOptions
from surebits.ranking.notes import notes_on
from surebits.ranking.scoring import (
    CONSTANT,
    DOUBTFUL,
    IDENTIFIER,
    INFORMATIVE,
    LEAK,
    ColumnScore,
    Scores,
    score_columns,
)
from surebits.ranking.tables import kept_tables
from surebits.schema.binning import BinCount
from surebits.selection.evidence import Candidates
from surebits.selection.result import ADDS_NOTHING, Pick, Selection
from surebits.selection.search import METHODS, Search, Step
from surebits.stats.information import best_first, margin_entropy
from surebits.stats.significance import FALSE_ALARMS
from surebits.support.messages import check_choice, check_whole, listed, plural
from surebits.support.progress import progress
from surebits.table.dataset import open_dataset, required_target
from surebits.table.scan import Survey, scan
from surebits.table.table import read_table

__all__ = ["Pick", "Selection", "select_columns"]


def select_columns(
    data: Any,
    target: Any,
    *,
    k: int | None = None,
    method: str = "cmim",
    grouped_by: Any = None,
    ordered_by: Any = None,
    bins: BinCount = "auto",
    categorical: Any = (),
    numeric: Any = (),
    counts: Any = None,
    weights: Any = None,
    **options: Unpack[ReadOptions],
) -> Selection:
    """Pick columns one at a time by what they add to the earlier picks, in bits a row.

    With every term corrected for chance, the next pick is the column c that maximises:

    - ``"cmim"``: the least of I(c; target) and of I(c; target | s) over the picks s;
    - ``"jmi"``: the mean of I(c; target | s);
    - ``"mrmr"``: I(c; target) less the mean of I(c; s).

    Columns that add more than chance come first, and with no ``k`` the selection ends with them.
    Identifiers, constants and duplicates of a pick are never picked, even if that leaves fewer
    than ``k``. The other arguments are those of `rank_columns`.

    >>> data = {"coin": [0, 1] * 40, "same": ["T", "H"] * 40, "rare": [0] * 64 + [1] * 16}
    >>> differ = [a ^ b for a, b in zip(data["coin"], data["rare"])]
    >>> [(row.name, round(row.information, 2)) for row in select_columns(data, differ)]
    [('coin', 0.28), ('rare', 0.72)]
    """
    check_choice("method", method, METHODS)
    k = None if k is None else check_whole("k", k, 1)
    dataset = open_dataset(
        data,
        target=required_target(target),
        bins=bins,
        categorical=categorical,
        numeric=numeric,
        counts=counts,
        weights=weights,
        grouped_by=grouped_by,
        ordered_by=ordered_by,
        **options,
    )
    survey = scan(dataset, keep_codes=True)
    scores = score_columns(replace(survey, encoded=dict(survey.encoded)))
    names = [n for n, row in scores.rows.items() if row.verdict not in (IDENTIFIER, CONSTANT)]
    names = [names[i] for i in best_first([scores.rows[name].score for name in names], names)]
    steps = _search(survey, scores, names, method, k) if names else []
    rows = tuple(_row(step, names, scores) for step in steps)
    picked = [row.name for row in rows]
    return Selection(
        rows,
        scores.target.name,
        scores.entropy,
        "chance",
        survey.rows,
        survey.dropped,
        (*notes_on(scores, picked), *_notes(rows, scores.rows, k)),
        kept_tables(scores, picked),
        method,
    )


def _search(
    survey: Survey, scores: Scores, names: list[str], method: str, k: int | None
) -> list[Step]:
    readings = [scores.readings[name] for name in names]
    table = read_table(survey, [*readings, scores.target])
    alone = np.array(
        [(r.information, r.chance, r.score, r.p_value) for r in map(scores.rows.__getitem__, names)]
    )
    entropies = np.array(
        [margin_entropy(scores.cells(name).mass) for name in names]
    )  # with the target
    design = scores.related.design if scores.related else None
    candidates = Candidates(
        table, readings, scores.target, alone, entropies, method == "mrmr", design
    )
    del table
    search = Search(candidates, names, method, FALSE_ALARMS / len(scores.rows), survey.rows)
    steps: list[Step] = []
    with progress("Selecting", k) as advance:
        while len(steps) != k and (step := search.step(pad=k is not None)):
            steps.append(step)
            advance(1)
    return steps


def _row(step: Step, names: Sequence[str], scores: Scores) -> Pick:
    column = scores.rows[names[step.column]]
    coder = scores.readings[column.name].coder
    raw, chance, score, p_value = step.found.tolist()
    verdict = LEAK if column.verdict == LEAK and not step.given else INFORMATIVE
    verdict = DOUBTFUL if column.verdict == DOUBTFUL else verdict
    return Pick(
        column.name,
        score,
        raw,
        chance,
        min(score / (scores.entropy or np.inf), 1.0),
        ", ".join(names[pick] for pick in step.given) or None,
        column.score,
        coder.states,
        coder.description,
        p_value,
        verdict if step.beyond_chance else ADDS_NOTHING,
    )


def _notes(rows: Sequence[Pick], scored: Mapping[str, ColumnScore], k: int | None) -> list[str]:
    notes = []
    if identifiers := sorted(name for name in scored if scored[name].verdict == IDENTIFIER):
        notes.append(f"Identifiers are never picked: {listed(identifiers)}.")
    if k is None and len(rows) + len(identifiers) < len(scored):
        which = "other column adds" if rows else "column tells"
        notes.append(f"No {which} more than chance, allowing for {len(scored):,} being tested.")
    if k is not None and len(rows) < k:
        notes.append(
            f"Only {plural(len(rows), 'column')} could be picked, not {k:,}: "
            "identifiers, constants and duplicates never are."
        )
    return notes
