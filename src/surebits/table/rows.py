"""The rows of a batch that count, and the columns that say which those are."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from surebits.counting.codes import Codes, joint_codes
from surebits.counting.weights import RowWeights
from surebits.io.arrow import strings
from surebits.io.base import Batch
from surebits.io.columns import Column, dictionary, take_rows
from surebits.io.overrides import Overrides
from surebits.schema.coders import Coder
from surebits.schema.encoding import present_rows
from surebits.support.messages import quoted
from surebits.table.weights import amounts


class DataChangedError(ValueError):
    """Two passes over the rows did not agree."""

    def __init__(self, *_: object) -> None:
        super().__init__(
            "The data changed while it was being read. Pass a copy that stays the same, "
            "or persist the frame."
        )


def checked_codes(coder: Coder, codes: np.ndarray) -> Codes:
    """Codes that kernels can trust: an earlier pass must have seen each of their states."""
    if len(codes) and codes.max() >= coder.states:
        raise DataChangedError
    return Codes(codes, coder.states)


class Roles(NamedTuple):
    """The columns that every batch is read by, and what the options ask of any column."""

    target: str | None
    counts: str | None
    weights: str | None
    overrides: Overrides
    parts: tuple[tuple[str, Coder], ...] = ()  # of a target that is several columns together
    groups: str | None = None
    times: str | None = None

    @property
    def related(self) -> list[str]:
        """The columns that say which rows belong together."""
        return [name for name in (self.groups, self.times) if name is not None]

    @property
    def columns(self) -> list[str]:
        """What to read from the source for these."""
        target: Sequence[str | None] = [name for name, _ in self.parts] or (self.target,)
        named = (*target, self.counts, self.weights, self.groups, self.times)
        return [name for name in named if name is not None]


class CountedRows:
    """The rows of a batch that count: those with a target, and a count and a weight above 0."""

    def __init__(self, batch: Batch, roles: Roles) -> None:
        self._batch, self._overrides = batch, roles.overrides
        self._kept: np.ndarray | None = None
        self._target: dict[str, Column] = {}
        if roles.parts:
            target: Column | None = _joint([(coder, self.column(n)) for n, coder in roles.parts])
        else:
            target = None if roles.target is None else self.column(roles.target)
        row_weights = RowWeights.of(
            None
            if roles.counts is None
            else amounts(self.column(roles.counts), f"counts in {quoted(roles.counts)}"),
            None
            if roles.weights is None
            else amounts(self.column(roles.weights), f"weights in {quoted(roles.weights)}"),
        )
        wanted = None if target is None else present_rows(target)
        self.dropped = 0.0  # for want of a target
        if wanted is not None and not wanted.all():
            self.dropped = float(row_weights.counts(len(wanted))[~wanted].sum())
        if (layers := row_weights.layers) is not None:
            wanted = layers[0] > 0 if wanted is None else wanted & (layers[0] > 0)
        if wanted is not None and not wanted.all():
            self._kept = np.flatnonzero(wanted)
            target = None if target is None else take_rows(target, self._kept)
            row_weights = row_weights[self._kept]
        self.target, self.row_weights = target, row_weights
        if roles.target is not None and target is not None:
            self._target[roles.target] = target

    def column(self, name: str) -> Column:
        """One column's rows."""
        if name in self._target:
            return self._target[name]
        column = self._overrides.apply(name, self._batch[name])
        return column if self._kept is None else take_rows(column, self._kept)


def _joint(parts: Sequence[tuple[Coder, Column]]) -> Column:
    """Text that names each row's states in some columns; missing where any of them is."""
    coded = [checked_codes(coder, coder.encode(column)) for coder, column in parts]
    present = np.all(
        [c.array < coder.levels for c, (coder, _) in zip(coded, parts, strict=True)], 0
    )
    _, some_row, joint = np.unique(joint_codes(coded).array, return_index=True, return_inverse=True)
    labels = [
        [json.dumps(text, ensure_ascii=False) if {*text} & {*',"'} else text for text in shown]
        for codes, (coder, _) in zip(coded, parts, strict=True)
        for shown in [map(coder.labels.__getitem__, codes.array[some_row].tolist())]
    ]
    return dictionary(joint, strings(map(", ".join, zip(*labels, strict=True))), present)
