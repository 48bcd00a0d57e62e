"""A table as the learners need it: columns in order of name, and equal rows folded into one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from surebits._kernels.counting.grouping import MAX_STATES, Rows
from surebits._kernels.network.families import Scoring, new_scratch, score_families
from surebits.counting.families import arrange, fold_rows
from surebits.support.messages import as_list, find_name, listed
from surebits.support.threads import spans, thread_map
from surebits.table.gather import CodedColumn, gather

Family = tuple[int, Sequence[int]]  # a child and its parents, by position

FEW_STATES = 32  # so many are never free text


@dataclass(frozen=True)
class Data:
    """The distinct rows of the columns that take part."""

    names: tuple[str, ...]
    rows: Rows
    left_out: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def resample(self, random: np.random.Generator, most: float = np.inf) -> "Data":
        """As many rows as the table counts for, up to `most`, drawn with replacement."""
        row_weights = self.rows.weights
        drawn = random.multinomial(
            max(1, round(min(row_weights.sum(), most))), row_weights / row_weights.sum()
        )
        kept = np.flatnonzero(drawn)
        return replace(self, rows=arrange(list(self.rows.codes), kept, drawn[kept].astype(float)))

    def scores(self, scoring: Scoring, families: Sequence[Family]) -> np.ndarray:
        """The score of each family, in bits."""
        members = np.fromiter(chain(*((child, *parents) for child, parents in families)), np.int64)
        bounds = np.cumsum([0, *(len(parents) + 1 for _, parents in families)], dtype=np.int64)
        scores = np.empty(len(families))

        def score(span: slice) -> None:
            scratch = new_scratch(self.rows)
            score_families(self.rows, scoring, scratch, members, bounds[span.start :], scores[span])

        thread_map(score, spans(len(families), len(families) * len(self.rows.weights) / 4))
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
    rows = fold_rows([columns[name].codes for name in names], table.row_weights)
    return Data(tuple(names), rows, tuple(left_out), (*table.notes, *notes))


def _is_label(column: CodedColumn, rows: float) -> bool:
    """An identifier, or text whose values come less than twice each, on average."""
    return column.identifier or (
        column.kind == "text" and column.states > max(rows / 2, FEW_STATES)
    )
