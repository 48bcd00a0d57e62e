"""Count the documents of each class that hold each token, in batches that add up."""

from collections.abc import Iterator

import numpy as np

from surebits.counting.cells import count_cells
from surebits.counting.codes import Codes
from surebits.counting.presence import presence_cells
from surebits.counting.weights import RowWeights
from surebits.schema.lists import Lists, refuse_bytes
from surebits.schema.tally import Tally, combine, compact, is_due
from surebits.schema.values import kind_of
from surebits.support.threads import share_out, thread_count
from surebits.table.table import Table
from surebits.tokens.documents import Block, Blocks


class TokenCounter:
    """A running count, which pickles and merges in any order. It holds only cells that occur."""

    def __init__(self, classes: int, text: str, blocks: Blocks) -> None:
        self.classes, self.text, self.blocks = classes, text, blocks
        self.pile: list[Tally] = []

    def add(self, table: Table) -> None:
        """Count a batch, on as many threads as are free."""
        (classes,), (documents,) = table.codes(str(table.roles.target)), table.columns([self.text])
        blocks = self.blocks(documents)

        def count(mine: Iterator[Block]) -> TokenCounter:
            counter = TokenCounter(self.classes, self.text, self.blocks)
            for span, load in mine:
                own = Codes(classes.array[span], self.classes)
                counter._keep(count_lists(load(), own, table.row_weights[span]))
            return counter

        for counter in share_out(blocks, count, min(thread_count(), len(blocks))):
            self.merge(counter)

    def merge(self, other: "TokenCounter") -> None:
        """Count another counter's documents."""
        for part in other.pile:
            self._keep(part)

    def total(self) -> Tally:
        """All that was counted. Its classes are the states of the coder."""
        if self.pile:
            return combine(self.pile)
        nothing = np.empty(0, np.int32)
        cells = count_cells(Codes(nothing, 0), Codes(nothing, self.classes))
        return Tally(nothing.astype(np.int64), np.arange(self.classes), cells)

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
