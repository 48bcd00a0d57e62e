"""Pairs whose evidence may come only from rows that repeat, or that are like their neighbours."""

import numpy as np

from surebits.counting.codes import Codes, joint_codes
from surebits.pairs.grids import for_target
from surebits.pairs.search import Judged, Search
from surebits.ranking.scoring import DOUBTFUL, INFORMATIVE
from surebits.stats.copies import find_copies
from surebits.stats.runs import comes_in_runs
from surebits.table.scan import Survey


def with_doubts(found: list[Judged], search: Search, survey: Survey) -> list[Judged]:
    """Judge the informative pairs again, on as few rows as the related ones are worth."""
    if survey.dataset.roles.counts or not any(one.row.verdict == INFORMATIVE for one in found):
        return found
    assert survey.target is not None
    copies = find_copies(survey, survey.target)
    copied = 1 + copies.spread * float(np.mean(copies.sizes - 1)) if copies else 1.0
    runs = comes_in_runs(search.target.codes, search.target.reading.ordered)

    def checked(one: Judged) -> Judged:
        if one.row.verdict != INFORMATIVE:
            return one
        effect = copied
        if runs and all(comes_in_runs(axis.codes, axis.reading.ordered) for axis in one.axes):
            sides = [axis.coded(one.grid) for axis in one.axes]
            cells = joint_codes([*sides, search.target.coded(for_target(one.grid))])
            effect = max(effect, _run_effect(cells))
        if effect == 1 or search.judge(*one.axes, effect).row.verdict == INFORMATIVE:
            return one
        return one._replace(row=one.row._replace(verdict=DOUBTFUL))

    return list(map(checked, found))


def _run_effect(cells: Codes) -> float:
    """(1 + κ)/(1 − κ): the design effect if a row repeats its neighbour's cell with chance κ."""
    states = cells.array
    by_chance = 1 - ((np.bincount(states) / len(states)) ** 2).sum()
    return float(2 * by_chance / np.mean(states[1:] != states[:-1]) - 1)
