"""Choose a few columns that together tell the most about a target."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Unpack

import numpy as np

from surebits.io.options import ReadOptions
from surebits.ranking.scoring import (
    CONSTANT,
    DOUBTFUL,
    IDENTIFIER,
    INFORMATIVE,
    LEAK,
    Scores,
    score_columns,
)
from surebits.ranking.tables import kept_tables
from surebits.schema.binning import BinCount
from surebits.selection.evidence import Candidates
from surebits.selection.forward import select_forward
from surebits.selection.notes import notes_on_picks
from surebits.selection.request import Found, Request
from surebits.selection.result import ADDS_NOTHING, LIKELY, SUPERSEDED, Pick, Selection
from surebits.selection.search import METHODS, Search
from surebits.stats.information import best_first, margin_entropy
from surebits.stats.significance import FALSE_ALARMS, check_level
from surebits.support.messages import as_list, check_choice, check_whole, quoted
from surebits.support.progress import progress
from surebits.support.threads import one_blas_thread
from surebits.table.dataset import Dataset, open_dataset, required_target
from surebits.table.scan import scan
from surebits.table.table import read_table

__all__ = ["Pick", "Selection", "select_columns"]


@one_blas_thread
def select_columns(
    data: Any,
    target: Any,
    *,
    k: int | None = None,
    method: str = "forward",
    required: Any = (),
    alpha: float | None = None,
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

    - ``method``: ``"forward"`` picks what a small additive model of all the earlier picks leaves
      unexplained. The others weigh a column c against one pick s at a time: ``"cmim"`` by the
      least I(c; target | s), ``"jmi"`` by its mean, ``"mrmr"`` by I(c; target) − mean I(c; s).
    - ``k``: how many to pick, the required ones included. By default ``"forward"`` keeps those
      that are likely to help a prediction, and the others keep those that are sure.
    - ``required``: columns that come first, whatever they tell.
    - ``alpha``: keep only sure picks, with this chance that noise gets among them at any one step.

    Identifiers, constants and duplicates of a pick are never picked, even if that leaves fewer
    than ``k``. The other arguments are those of `rank_columns`.

    >>> data = {"coin": [0, 1] * 40, "same": ["T", "H"] * 40, "rare": [0] * 64 + [1] * 16}
    >>> differ = [a ^ b for a, b in zip(data["coin"], data["rare"])]
    >>> [(row.name, row.verdict) for row in select_columns(data, differ)]
    [('coin', 'informative'), ('rare', 'informative')]
    """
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
    keys = data.keys() if isinstance(data, Mapping) else getattr(data, "columns", ())
    selection = select_from(dataset, k, method, required, alpha)
    return replace(selection, _labels={str(key): key for key in keys if isinstance(key, Integral)})


def select_from(
    dataset: Dataset, k: Any, method: str, required: Any, alpha: Any, passed_over: int = 0
) -> Selection:
    """`select_columns`, for columns that may be the leaders of so many more."""
    check_choice("method", method, ("forward", *METHODS))
    k = None if k is None else check_whole("k", k, 1)
    only_sure, alpha = alpha is not None, check_level(FALSE_ALARMS if alpha is None else alpha)
    first, tested = _required(dataset, required, k), len(dataset.columns) + passed_over
    survey = scan(dataset, keep_codes=True)
    scores = score_columns(
        replace(survey, encoded=dict(survey.encoded)), alpha=alpha * len(dataset.columns) / tested
    )
    scores = replace(scores, survey=survey)  # whose codes are still there
    request = Request(
        [*first, *_others(scores, first)], len(first), method, k, alpha, only_sure, tested
    )
    found: list[Found] = []
    if request.names and method == "forward":
        found = select_forward(scores, request)
    elif request.names:
        found = list(_by_tables(scores, request))
    rows = tuple(_row(pick, request.names, scores) for pick in found)
    return Selection(
        rows,
        scores.target.name,
        scores.entropy,
        "chance",
        survey.rows,
        survey.dropped,
        notes_on_picks(rows, scores, request),
        kept_tables(scores, [row.name for row in rows]),
        method,
        tuple(scores.rows.values()),
    )


def _required(dataset: Dataset, required: Any, k: int | None) -> list[str]:
    names = list(dict.fromkeys(map(dataset.source.find, as_list(required))))
    if absent := [name for name in names if name not in dataset.columns]:
        raise ValueError(f"{quoted(absent[0])} cannot be required: it is ignored or has a role.")
    if k is not None and k < len(names):
        raise ValueError(f"k includes the required columns, so it must be at least {len(names):,}.")
    return names


def _others(scores: Scores, required: list[str]) -> list[str]:
    rows = scores.rows
    names = [n for n in rows if rows[n].verdict not in (IDENTIFIER, CONSTANT) and n not in required]
    return [names[i] for i in best_first([rows[name].score for name in names], names)]


def _by_tables(scores: Scores, request: Request) -> Iterator[Found]:
    names, method, survey = request.names, request.method, scores.survey
    readings = [
        survey.fields[name].main
        if scores.rows[name].verdict == IDENTIFIER
        else scores.readings[name]
        for name in names
    ]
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
    search = Search(candidates, names, method, request.level, survey.rows)
    pad = request.k is not None and not request.only_sure
    with progress("Selecting", request.k) as advance:
        for at in range(request.k or len(names)):
            if not (step := search.require(at) if at < request.required else search.step(pad)):
                return
            yield Found(step.column, step.found.tolist(), step.given, step.beyond_chance)
            advance(1)


def _row(found: Found, names: Sequence[str], scores: Scores) -> Pick:
    column = scores.rows[names[found.column]]
    coder, doubts = scores.readings[column.name].coder, scores.doubts
    raw, chance, score, p_value = found.figures
    # Only columns that tell something alone were checked against rows that run or repeat.
    unchecked = column.verdict not in (INFORMATIVE, LEAK) and (doubts.running or doubts.copied)
    if found.needless:
        verdict = SUPERSEDED
    elif not (found.sure or found.likely):
        verdict = ADDS_NOTHING
    elif column.verdict == DOUBTFUL or (found.sure and unchecked):
        verdict = DOUBTFUL
    else:
        verdict = LIKELY if not found.sure else LEAK if column.verdict == LEAK else INFORMATIVE
    return Pick(
        column.name,
        score,
        raw,
        chance,
        min(score / (scores.entropy or np.inf), 1.0),
        ", ".join(names[pick] for pick in found.given) or None,
        column.score,
        coder.states,
        coder.description,
        p_value,
        verdict,
        found.together,
        found.stands_for,
    )
