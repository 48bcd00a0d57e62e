"""Count the documents of each class that hold each token, in batches that add up."""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from surebits.counting.cells import count_cells
from surebits.counting.codes import Codes
from surebits.counting.presence import presence_cells
from surebits.counting.weights import RowWeights
from surebits.io.base import Batch, merged
from surebits.schema.coders import Coder
from surebits.schema.lists import Lists, refuse_bytes
from surebits.schema.tally import Tally, combine, compact, is_due
from surebits.schema.values import kind_of
from surebits.support.threads import share_out, thread_count
from surebits.table.dataset import Roles, Rows
from surebits.tokens.documents import Block, Blocks


class TokenCounter:
    """A running count, which pickles and merges in any order. It holds only cells that occur."""

    def __init__(self, roles: Roles, classes: Coder, text: str, blocks: Blocks) -> None:
        self.roles, self.classes, self.text, self.blocks = roles, classes, text, blocks
        self.pile: list[Tally] = []

    def add(self, batch: Batch) -> None:
        """Count a batch, on as many threads as are free."""
        rows = Rows(batch, self.roles)
        if rows.target is None or not len(rows.target):
            return
        classes, blocks = self.classes.encode(rows.target), self.blocks(rows.column(self.text))

        def count(mine: Iterator[Block]) -> TokenCounter:
            counter = TokenCounter(self.roles, self.classes, self.text, self.blocks)
            for span, load in mine:
                row_weights = rows.row_weights[span]
                counter._keep(
                    count_lists(load(), Codes(classes[span], self.classes.states), row_weights)
                )
            return counter

        reduce(merged, share_out(blocks, count, min(thread_count(), len(blocks))), self)

    def merge(self, other: "TokenCounter") -> None:
        """Count another counter's documents."""
        for part in other.pile:
            self._keep(part)

    def total(self) -> Tally:
        """All that was counted. Its classes are the states of the coder."""
        if self.pile:
            return combine(self.pile)
        nothing = np.empty(0, np.int32)
        cells = count_cells(Codes(nothing, 0), Codes(nothing, self.classes.states))
        return Tally(nothing.astype(np.int64), np.arange(self.classes.states), cells)

    def _keep(self, part: Tally) -> None:
        if not len(part.values):
            return
        if self.pile and kind_of(part.values) != kind_of(self.pile[0].values):
            raise ValueError("Tokens must be all strings or all whole numbers, not int and str.")
        self.pile.append(part)
        if is_due(self.pile):
            self.pile = [combine(self.pile)]


def count_lists(lists: Lists, classes: Codes, row_weights: RowWeights) -> Tally:
    """Count each token once a row."""
    refuse_bytes(lists.values)
    tokens = Codes(lists.codes, len(lists.values))
    cells = presence_cells(tokens, lists.starts, lists.stops, classes, row_weights)
    return compact(lists.values, np.arange(classes.size), cells)
