"""A table as the learners need it: columns in order of name, and equal rows folded into one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from surebits._kernels.bitsets import word_count
from surebits._kernels.families import Scoring, new_scratch, score_families
from surebits._kernels.grouping import MAX_STATES, Rows, set_marks
from surebits.network.states import row_masses
from surebits.sources.gather import CodedColumn, gather
from surebits.support.messages import as_list, find_name, listed
from surebits.support.threads import spans, thread_map

Family = tuple[int, Sequence[int]]  # a child and its parents, by position

FEW_STATES = 32  # so many are never free text
MAX_MARKED_STATES = 128  # past this, counting a column by itself is quicker than by its marks


@dataclass(frozen=True)
class Data:
    """The distinct rows of the columns that take part."""

    names: tuple[str, ...]
    rows: Rows
    left_out: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def resample(self, random: np.random.Generator, most: float = np.inf) -> "Data":
        """As many rows as the table counts for, up to `most`, drawn with replacement."""
        loads = self.rows.loads
        drawn = random.multinomial(max(1, round(min(loads.sum(), most))), loads / loads.sum())
        kept = np.flatnonzero(drawn)
        return replace(self, rows=_arrange(list(self.rows.codes), kept, drawn[kept].astype(float)))

    def scores(self, scoring: Scoring, families: Sequence[Family]) -> np.ndarray:
        """The score of each family, in bits."""
        members = np.fromiter(chain(*((child, *parents) for child, parents in families)), np.int64)
        bounds = np.cumsum([0, *(len(parents) + 1 for _, parents in families)], dtype=np.int64)
        scores = np.empty(len(families))

        def score(span: slice) -> None:
            scratch = new_scratch(self.rows)
            score_families(self.rows, scoring, scratch, members, bounds[span.start :], scores[span])

        thread_map(score, spans(len(families), len(families) * len(self.rows.loads) / 4))
        return scores


def read_data(data: Any, *, nodes: Collection[str] | None = None, **options: Any) -> Data:
    """Read a table with the options of `gather`, leaving out identifiers and free text.

    Those named in `categorical` stay. With `nodes`, just those take part, whatever they hold.
    """
    if "target" in options:
        raise ValueError("A network has no target; to make a column an effect only, use tiers.")
    table = gather(data, **options)
    columns = {column.name: column for column in table.columns}
    if nodes is None:
        labels = {name for name, column in columns.items() if _is_label(column, table.rows)}
        left_out = sorted(
            name for name in labels if name not in map(str, as_list(options.get("categorical")))
        )
        names = sorted(columns.keys() - left_out)
    else:
        left_out, names = [], [find_name(node, columns) for node in nodes]
    if not names:
        raise ValueError(f"No column is left to link; {listed(left_out)} are identifiers or text.")
    for name in names:
        if columns[name].states > MAX_STATES:
            raise ValueError(
                f"Column {name!r} has {columns[name].states:,} states, and a network takes "
                f"at most {MAX_STATES:,}; group its values, or leave it out with ignore."
            )
    notes = [f"Left out as identifiers or free text: {listed(left_out)}."] if left_out else []
    rows = fold_rows([columns[name].codes for name in names], table.loads)
    return Data(tuple(names), rows, tuple(left_out), (*table.notes, *notes))


def _is_label(column: CodedColumn, rows: float) -> bool:
    """An identifier, or text whose values come less than twice each, on average."""
    return column.identifier or (
        column.kind == "text" and column.states > max(rows / 2, FEW_STATES)
    )


def fold_rows(columns: list[np.ndarray], loads: np.ndarray | None) -> Rows:
    """The distinct rows with their loads, in an order that the table's own does not affect."""
    order, starts = _equal_rows(columns)
    if loads is None:
        return _arrange(columns, order[starts], np.diff(starts, append=len(order)).astype(float))
    folded = np.add.reduceat(row_masses(loads).take(order), starts)
    whole = folded.round()
    folded = np.where(abs(folded - whole) < 1e-14 * whole, whole, folded)  # as for equal weights
    return _arrange(columns, order[starts][folded > 0], folded[folded > 0])


def _equal_rows(columns: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The rows' lexicographic order, and where in it each run of equal rows starts."""
    keys, bound = np.zeros(len(columns[0]), np.int64), 1
    for codes in columns:
        size = int(codes.max()) + 1
        if bound * size >= 2**63:
            distinct, keys = np.unique(keys, return_inverse=True)
            if (bound := len(distinct)) == len(keys):
                break
        keys *= size
        keys += codes
        bound *= size
    order = keys.argsort()
    return order, np.flatnonzero(np.diff(keys.take(order), prepend=-1))


def _arrange(columns: list[np.ndarray], picked: np.ndarray, loads: np.ndarray) -> Rows:
    """Lay out the picked rows for the kernels, numbering the states that occur, rarest first."""
    single = loads == 1
    order = np.concatenate([np.flatnonzero(single), np.flatnonzero(~single)])
    picked = picked[order]
    codes = np.empty((len(columns), len(picked)), np.uint16)

    def renumber(column: int) -> int:
        taken = columns[column].take(picked).astype(np.intp)
        counts = np.bincount(taken)
        size = np.count_nonzero(counts)
        ranks = counts.argsort(kind="stable").argsort() - (len(counts) - size)
        ranks.astype(np.uint16).take(taken, out=codes[column], mode="clip")
        return int(size)

    sizes = np.array(thread_map(renumber, range(len(columns)), len(picked) * 2), np.int64)
    offsets = np.append(0, np.where(sizes <= MAX_MARKED_STATES, sizes, 0).cumsum())
    marks = np.zeros((len(picked), word_count(offsets[-1])), np.uint64)
    rows = Rows(codes, sizes, loads[order], int(single.sum()), offsets, marks)
    thread_map(lambda span: set_marks(rows, span.start, span.stop), spans(len(picked), codes.size))
    return rows
