"""A table's readings row by row, as the variables that terms are made of."""

from collections.abc import Collection, Mapping
from functools import cached_property

import numpy as np

from surebits.counting.codes import recode
from surebits.counting.weights import RowWeights
from surebits.io.columns import Column
from surebits.schema.coders import Bins, Categories
from surebits.schema.fields import Reading
from surebits.schema.values import order_of
from surebits.stats.terms import Variable
from surebits.table.table import Table


class Variables:
    """``readings`` are all that will be asked for, so that their numbers are read in one pass."""

    def __init__(self, table: Table, readings: Collection[Reading]) -> None:
        self._table = table
        self._binned = list(dict.fromkeys(r.name for r in readings if isinstance(r.coder, Bins)))

    def __call__(
        self, reading: Reading, by_rank: bool = True, row_weights: RowWeights | None = None
    ) -> Variable:
        """With a number's full ranks; or else by its states, of which only two have an order."""
        coder, codes = reading.coder, self._table[reading]
        masses = (row_weights or self._table.row_weights).effective(len(codes.array))
        if by_rank and reading.ordered and isinstance(coder, Bins):
            return Variable.of_numbers(self._numbers[reading.name], masses)
        if isinstance(coder, Categories) and not reading.ordered:  # whatever the rows' order was
            lookup = np.arange(coder.states)
            lookup[order_of(coder.values)] = np.arange(len(coder.values))
            codes = recode(codes, lookup, coder.states)
        ordered = reading.ordered and (by_rank or coder.levels == 2)
        return Variable.of_codes(codes, masses, coder.levels * ordered)

    @cached_property
    def _numbers(self) -> Mapping[str, Column]:
        return dict(zip(self._binned, self._table.columns(self._binned), strict=True))
