"""A table as the learners need it: columns in order of name, and equal rows folded into one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from surebits._kernels.network.families import Scoring, new_counters, new_scoring, score_families
from surebits._kernels.network.scores import Kind
from surebits.counting.families import MAX_STATES, DistinctRows, Folded, fold_rows
from surebits.support.messages import as_list, find_name, listed
from surebits.support.threads import spans, thread_map
from surebits.table.gather import CodedColumn, gather

Family = tuple[int, Sequence[int]]  # a child and its parents, by position

FEW_STATES = 32  # so many are never free text


@dataclass(frozen=True)
class Data:
    """The distinct rows of the columns that take part."""

    names: tuple[str, ...]
    folded: Folded
    left_out: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def rows(self) -> DistinctRows:
        """The rows as the kernels take them."""
        return self.folded.rows

    @property
    def sampled(self) -> bool:
        """Whether the rows have unequal sampling weights."""
        return self.folded.row_weights.sampled

    def resample(self, random: np.random.Generator, most: float = np.inf) -> "Data":
        """The same columns, with as many rows as they have, up to `most`, drawn anew."""
        return replace(self, folded=self.folded.resample(random, most))

    def scoring(
        self, kind: Kind, prior: float = 1.0, arc_penalty: float = 0.0, exact: bool = True
    ) -> Scoring:
        """A score made ready for these rows, and for their design effects."""
        states, most = self.rows.sizes.astype(float), 1.0
        if self.sampled:
            effects = self.folded.row_weights.design_effects
            states = np.array([max(effects(codes).sum(), 1.0) for codes in self.rows.codes])
            most = max(float(effects(np.arange(len(self.rows.weights))).max()), 1.0)
        return new_scoring(self.rows, states, most, kind, prior, arc_penalty, exact)

    def scores(self, scoring: Scoring, families: Sequence[Family]) -> np.ndarray:
        """The score of each family, in bits."""
        members = np.fromiter(chain(*((child, *parents) for child, parents in families)), np.int64)
        bounds = np.cumsum([0, *(len(parents) + 1 for _, parents in families)], dtype=np.int64)
        scores = np.empty(len(families))

        def score(span: slice) -> None:
            counters = new_counters(self.rows)
            score_families(
                self.rows, scoring, counters, members, bounds[span.start :], scores[span]
            )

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
