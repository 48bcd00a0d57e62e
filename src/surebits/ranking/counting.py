"""How the tables of all the columns with the target are counted."""

import numpy as np

from surebits.counting.pairs import Use
from surebits.schema.fields import Field
from surebits.stats.dependence import Count, one_by_one, readings_of
from surebits.support.threads import thread_count, thread_map
from surebits.table.crosstab import Crosstab, target_codes
from surebits.table.scan import Survey

TABLES_A_TURN = 1024


def stand_ins(survey: Survey, crosstab: Crosstab) -> tuple[list[Field], np.ndarray, Count]:
    """Fields; which of them stands for each column; and how their pairs with the target count.

    Columns of a block that have one margin differ only in their tables, so one stands for all.
    """
    target, wide = survey.target, survey.wide
    assert target is not None
    if not wide or target.alternatives or survey.dataset.roles.related or survey.dataset.given:
        fields = list(survey.fields.values())
        return fields, np.arange(len(fields)), counter([*fields, target], crosstab)
    block, (examples, margins) = wide.block, wide.block.margins
    inside = np.array([name in block.places for name in survey.fields])
    names = np.array(list(survey.fields), object)
    fields = [block.field(name, None) for name in names[inside][examples]]
    fields += [survey.fields[name] for name in names[~inside]]
    which = np.empty(len(names), np.int64)
    which[inside], which[~inside] = margins, np.arange(len(examples), len(fields))
    singly, y = counter([*fields, target], crosstab), target_codes(wide, target.main)

    def count(pairs: np.ndarray, use: Use) -> None:
        own = pairs[:, 0] < len(examples)
        together, others = np.flatnonzero(own), np.flatnonzero(~own)

        def turn(start: int) -> None:
            some = together[span := slice(start, start + size)]
            use(some, pairs[some], block.tables(span, y))

        size = min(TABLES_A_TURN, len(together) // (2 * thread_count()) + 1)
        thread_map(turn, range(0, len(together), size))
        if len(others):
            singly(pairs[others], lambda at, *counted: use(others[at], *counted))

    return fields, which, count


def counter(fields: list[Field], crosstab: Crosstab) -> Count:
    """One table at a time."""
    return one_by_one(readings_of(fields, raw_identifiers=True), crosstab)
