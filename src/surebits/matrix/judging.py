"""Judge many pairs of a table's columns, in one pass over the rows."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from surebits.counting.pairs import PairCounter
from surebits.schema.fields import Field
from surebits.stats.dependence import Dependences, judge_pairs, readings_of
from surebits.support.threads import columns_work, thread_map
from surebits.table.scan import Survey
from surebits.table.table import Table, fold_tables, schema_of


class _Pairs(PairCounter):
    """Column ``i`` is coded by coder ``places[i][1]`` of the table's column ``places[i][0]``."""

    def __init__(
        self, places: list[tuple[str, int]], states: list[int], usual: int, sampled: bool
    ) -> None:
        super().__init__(states, usual, sampled)
        self.places = places

    def add(self, table: Table) -> None:
        names = list(table.schema)
        first = table.codes(names[0])
        work = columns_work(len(first[0].array), len(names))
        codes = dict(zip(names, [first, *thread_map(table.codes, names[1:], work)], strict=True))
        self.add_codes([codes[name][which].array for name, which in self.places], table.row_weights)


def judge_among(
    survey: Survey, fields: Sequence[Field], pairs: np.ndarray, correction: str
) -> Dependences:
    """Judge int[pair, 2] of these fields. Identifiers count as they are only if uncorrected."""
    raw = correction == "none"
    readings = readings_of(fields, raw)
    schema = schema_of(readings)
    places = [(reading.name, schema[reading.name].index(reading.coder)) for reading in readings]
    states, sampled = [r.coder.states for r in readings], survey.dataset.roles.weights is not None
    counter = fold_tables(survey, readings, partial(_Pairs, places, states, len(fields), sampled))
    return judge_pairs(fields, pairs, counter.tables, correction, raw)
