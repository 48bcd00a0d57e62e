"""Find the pairs of columns that tell more about a target together than apart."""

from typing import Any, Unpack

from surebits.io.options import ReadOptions
from surebits.pairs.columns import read_axes
from surebits.pairs.doubts import with_doubts
from surebits.pairs.picture import cross
from surebits.pairs.result import DRAWN, PairRanking
from surebits.pairs.search import MAX_COLUMNS, Judged, PairScore, Search, sure_pairs
from surebits.ranking.scoring import DOUBTFUL, INFORMATIVE, NOISE
from surebits.ranking.tables import States, Tables, is_quantity, state_quantiles
from surebits.schema.binning import BinCount
from surebits.stats.significance import FALSE_ALARMS, check_level
from surebits.support.messages import check_whole, listed, plural
from surebits.table.dataset import open_dataset, required_target
from surebits.table.notes import target_notes
from surebits.table.scan import Survey

__all__ = ["PairRanking", "PairScore", "rank_pairs", "sure_pairs"]

SPARE_LEADERS = 100  # judged beyond those asked for, since the screen's order is rough


def rank_pairs(
    data: Any,
    target: Any,
    *,
    top_k: int = 100,
    alpha: float = FALSE_ALARMS,
    bins: BinCount = "auto",
    categorical: Any = (),
    numeric: Any = (),
    counts: Any = None,
    weights: Any = None,
    **options: Unpack[ReadOptions],
) -> PairRanking:
    """Rank pairs of columns by what they tell together beyond their separate effects.

    The score is I(a, b; target) − I(a; target) − I(b; target) less chance, in bits a row, less
    the part of it that comes from two effects merely adding up.

    - ``top_k``: how many pairs to keep. Every pair is screened, of at most 50,000 columns.
    - ``alpha``: the chance that any pair is called informative in error.

    The other arguments are as in `rank_columns`. Identifiers and constants are never paired.

    >>> data = {"a": [0, 1] * 200, "b": [0, 0, 1, 1] * 100, "c": [0] * 200 + [1] * 200}
    >>> best = rank_pairs(data, [0, 1, 1, 0] * 100)[0]
    >>> best.first, best.second, round(best.score, 2), best.verdict
    ('a', 'b', 1.0, 'informative')
    """
    top_k, alpha = check_whole("top_k", top_k, 1), check_level(alpha)
    dataset = open_dataset(
        data,
        target=required_target(target),
        bins=bins,
        categorical=categorical,
        numeric=numeric,
        counts=counts,
        weights=weights,
        **options,
    )
    if len(dataset.columns) < 2:
        raise ValueError("Pairs need at least two columns besides the target.")
    if len(dataset.columns) > MAX_COLUMNS:
        raise ValueError(
            f"There are {len(dataset.columns):,} columns, and the limit for pairs is "
            f"{MAX_COLUMNS:,}. Rank the columns first, and keep the leading ones."
        )
    survey, table, axes = read_axes(dataset)
    assert survey.target is not None
    outcome = survey.target.main
    search = Search(survey, table, axes, outcome, alpha)
    found = with_doubts(search.run(top_k + SPARE_LEADERS), search, survey)
    found.sort(key=lambda one: (INFORMATIVE, DOUBTFUL, NOISE).index(one.row.verdict))
    profile = survey.target_profile if is_quantity(outcome) else None
    return PairRanking(
        tuple(one.row for one in found[:top_k]),
        survey.target.name,
        len(set(search.owners.tolist())),
        survey.rows,
        survey.dropped,
        _notes(survey, found, top_k),
        tuple(
            cross(one.axes, one.grid, table[outcome], table.row_weights)
            for one in found[: min(top_k, DRAWN)]
        ),
        Tables({}, States(outcome.coder), profile and state_quantiles(outcome, profile)),
    )


def _notes(survey: Survey, found: list[Judged], top_k: int) -> tuple[str, ...]:
    assert survey.target is not None
    notes, verdicts = [*survey.notes], [one.row.verdict for one in found]
    if not survey.target.order:
        notes += target_notes(survey.target.main)
    if identifiers := sorted(name for name, field in survey.fields.items() if field.identifier):
        notes.append(f"Identifiers are never paired: {listed(identifiers)}.")
    if DOUBTFUL in verdicts:
        notes.append(
            "Rows repeat or are like their neighbours, which alone could explain the evidence for "
            f"{plural(verdicts.count(DOUBTFUL), 'pair')} called doubtful. Keep one row of each "
            "group, or rows far apart in time, to be sure."
        )
    elif INFORMATIVE not in verdicts:
        notes.append("No pair tells more together than chance and its separate effects explain.")
    if verdicts.count(INFORMATIVE) > top_k:
        notes.append("There are more informative pairs than these; raise top_k to see them.")
    return tuple(notes)
