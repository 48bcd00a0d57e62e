"""Choose a few columns that together tell the most about a target."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np

from surebits._kernels.stats.information import CHANCE, FIELDS, P_VALUE, RAW, SCORE
from surebits.io.options import ReadOptions
from surebits.ranking import BROKEN_DOWN
from surebits.ranking.notes import notes_on
from surebits.ranking.scoring import (
    CONSTANT,
    FALSE_ALARMS,
    IDENTIFIER,
    INFORMATIVE,
    LEAK,
    Scored,
    score_columns,
)
from surebits.schema.binning import BinCount
from surebits.selection.evidence import Evidence
from surebits.selection.result import ADDS_NOTHING, Pick, Selection
from surebits.selection.search import METHODS, Search, Step
from surebits.stats import best_first, margin_entropy
from surebits.support.messages import check_choice, check_whole, listed, plural
from surebits.support.progress import progress
from surebits.table.dataset import Dataset, open_dataset, required_target
from surebits.table.gather import coded_table
from surebits.table.scan import Survey, scan

__all__ = ["Pick", "Selection", "select_columns"]


def select_columns(
    data: Any,
    target: Any,
    *,
    k: int | None = None,
    method: str = "cmim",
    bins: BinCount = "auto",
    categorical: Any = (),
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
        counts=counts,
        weights=weights,
        **options,
    )
    survey = scan(dataset, keep_codes=dataset.source.in_memory)
    assert survey.target is not None and dataset.roles.target is not None
    # Fewer states leave more rows for the tests given each pick.
    scored = {name: s.simplified() for name, s in score_columns(survey, "chance", bins).items()}
    names = [name for name in scored if scored[name].verdict not in (IDENTIFIER, CONSTANT)]
    names = [names[i] for i in best_first([scored[n].information.score for n in names], names)]
    steps = _search(dataset, survey, {name: scored[name] for name in names}, method, k)
    entropy = margin_entropy(survey.target.cells.mass)
    rows = tuple(_row(step, names, scored, entropy) for step in steps)
    flagged = {row.name: scored[row.name] for row in rows}
    return Selection(
        rows,
        dataset.roles.target,
        entropy,
        "chance",
        survey.rows,
        survey.dropped,
        (*notes_on(survey, flagged), *_notes(rows, scored, k)),
        {row.name: scored[row.name].reading for row in rows[:BROKEN_DOWN]},
        survey.target,
        method,
    )


def _search(
    dataset: Dataset, survey: Survey, candidates: Mapping[str, Scored], method: str, k: int | None
) -> list[Step]:
    if not candidates:
        return []
    table = coded_table(dataset, survey, {n: c.reading.coder for n, c in candidates.items()})
    assert table.target is not None
    alone = np.array([column.information[:FIELDS] for column in candidates.values()])
    alone[:, P_VALUE] = [column.p_value for column in candidates.values()]
    columns = [column.as_codes() for column in table.columns]
    evidence = Evidence(
        columns, alone, table.target.as_codes(), table.row_weights, method == "mrmr"
    )
    del table, columns  # so that the codes are freed as they move into bands
    level = FALSE_ALARMS / len(survey.profiles)
    search = Search(evidence, list(candidates), method, level, survey.rows)
    steps: list[Step] = []
    with progress("Selecting", k) as advance:
        while len(steps) != k and (step := search.step(pad=k is not None)):
            steps.append(step)
            advance(1)
    return steps


def _row(step: Step, names: Sequence[str], scored: Mapping[str, Scored], entropy: float) -> Pick:
    column = scored[name := names[step.column]]
    score, raw, chance, p_value = step.found[[SCORE, RAW, CHANCE, P_VALUE]].tolist()
    given = [names[pick] for pick in step.given]
    verdict = LEAK if column.verdict == LEAK and not step.given else INFORMATIVE
    return Pick(
        name,
        score,
        raw,
        chance,
        score / entropy if entropy else 0.0,
        ", ".join(given) or None,
        float(column.information.score),
        column.states,
        column.described,
        p_value,
        verdict if step.beyond_chance else ADDS_NOTHING,
    )


def _notes(rows: Sequence[Pick], scored: Mapping[str, Scored], k: int | None) -> list[str]:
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
