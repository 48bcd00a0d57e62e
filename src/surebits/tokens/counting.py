"""Count the documents of each class that hold each token, in batches that add up."""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from surebits._kernels.compiler import readonly
from surebits._kernels.presence import RUN, count_presence
from surebits.counts import Codes, count_cells
from surebits.sources.base import Batch, merged
from surebits.sources.dataset import Roles, Rows
from surebits.support.threads import share_out, spans, thread_count, thread_map
from surebits.table.coders import Coder
from surebits.table.lists import Lists, refuse_bytes
from surebits.table.tally import Tally, combine, compact, is_due
from surebits.table.values import kind_of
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
                loads = None if rows.loads is None else rows.loads[:, span]
                counter._keep(count_lists(load(), Codes(classes[span], self.classes.states), loads))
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


def count_lists(lists: Lists, classes: Codes, loads: np.ndarray | None) -> Tally:
    """Count each token once a row."""
    refuse_bytes(lists.values)
    order = classes.array.argsort(kind="stable")
    columns = lists.starts, lists.stops, classes.array
    size, codes = len(lists.values), readonly(lists.codes)
    layers = 1 if loads is None else len(loads)

    def count(span: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        documents = np.array([column.take(order[span]) for column in columns], np.int64)
        own = None if loads is None else loads.take(order[span], axis=1)
        seen = np.zeros(size, np.uint32)
        sums = np.zeros((0 if loads is None else size, 3))
        runs = classes.size + documents.shape[1] // RUN
        room = min(int((documents[1] - documents[0]).sum()), size * runs)
        x, y, totals = np.empty(room, np.int32), np.empty(room, np.int32), np.empty((layers, room))
        found = count_presence(codes, documents, own, seen, sums, x, y, totals)
        if found < 0:
            raise ValueError("The sparse matrix has an entry outside its columns.")
        return x[:found], y[:found], totals[:, :found]

    parts = thread_map(count, spans(len(order), len(codes) // 2))
    x, y, totals = (np.concatenate(pieces, axis=-1) for pieces in zip(*parts, strict=True))
    cells = count_cells(Codes(x, size), Codes(y, classes.size), totals)
    return compact(lists.values, np.arange(classes.size), cells)
