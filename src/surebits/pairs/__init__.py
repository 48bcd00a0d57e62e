"""Find the pairs of columns that tell more about a target together than apart."""

from typing import Any, Unpack

from surebits.io.options import ReadOptions
from surebits.pairs.grids import Axis
from surebits.pairs.result import PairRanking
from surebits.pairs.search import MAX_COLUMNS, PairScore, Search, sure_pairs
from surebits.ranking.scoring import INFORMATIVE
from surebits.schema.binning import BinCount
from surebits.stats.significance import FALSE_ALARMS, check_level
from surebits.support.messages import check_whole, listed
from surebits.table.dataset import open_dataset, required_target
from surebits.table.notes import target_notes
from surebits.table.scan import scan
from surebits.table.table import read_table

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

    The score is I(a, b; target) − I(a; target) − I(b; target) less chance, in bits a row, as far
    as no model in which the two effects add up explains it.

    - ``top_k``: how many pairs to keep. Every pair is screened, of at most 50,000 columns.
    - ``alpha``: the chance that any pair is called informative in error.

    The other arguments are those of `rank_columns`. Identifiers and constants are never paired.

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
    survey = scan(dataset, keep_codes=True)
    assert survey.target is not None
    fields = [field for field in survey.fields.values() if not field.identifier]
    readings = [reading for field in fields for reading in (field.main, *field.calendar)]
    table = read_table(survey, [*readings, survey.target.main])
    axes = [Axis(reading, table) for reading in readings]
    search = Search(survey, axes, Axis(survey.target.main, table))
    found = search.run(top_k + SPARE_LEADERS, alpha)

    notes = [*survey.notes]
    if not survey.target.order:
        notes += target_notes(survey.target.main)
    if identifiers := sorted(name for name, field in survey.fields.items() if field.identifier):
        notes.append(f"Identifiers are never paired: {listed(identifiers)}.")
    sure = sum(one.row.verdict == INFORMATIVE for one in found)
    if not sure:
        notes.append("No pair tells more together than chance and its separate effects explain.")
    elif sure > top_k:
        notes.append(f"More than these {top_k:,} pairs are informative; raise top_k to see them.")
    return PairRanking(
        tuple(one.row for one in found[:top_k]),
        survey.target.name,
        len({axis.reading.name for axis in search.axes}),
        survey.rows,
        survey.dropped,
        tuple(notes),
    )
