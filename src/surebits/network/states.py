"""From a table's values to a node's states, and back."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from surebits.counting.codes import recode
from surebits.io.columns import Column, dictionary, holds_text
from surebits.io.overrides import as_dates
from surebits.network.tables import CODES, State
from surebits.schema.calendar import UNITS, Calendar, holds_dates
from surebits.schema.coders import Bins, Categories, Coder
from surebits.schema.encoding import encode
from surebits.schema.values import Values, kind_of, labels_of
from surebits.support.messages import listed, quoted


def label(state: State) -> str:
    """A state as text, by which values of any type are matched to it."""
    return state if isinstance(state, str) else str(state).removesuffix(".0")


def listed_states(coder: Coder) -> tuple[State, ...]:
    """The values, or the labels of the bins, and then ``None`` if any are missing."""
    present = (
        _plain(coder.values) if isinstance(coder, Categories) else coder.labels[: coder.levels]
    )
    return (*present, *[None] * coder.has_missing)


def decoded(codes: np.ndarray, states: Sequence[State]) -> Column:
    """A dictionary column of the states at these positions."""
    present = [state for state in states if state is not None]
    if len({isinstance(state, str) for state in present}) != 1:
        present = [label(state) for state in present]
    unsigned = any(isinstance(state, int) and state >= 2**63 for state in present)
    entries = pa.array(present, pa.uint64() if unsigned else None if present else pa.string())
    if None not in states:
        return dictionary(codes, entries)
    gap = states.index(None)
    return dictionary(codes - (codes > gap), entries, codes != gap)


def _plain(values: Values) -> list[Any]:
    """Numbers and truth values as Python's, and all else as text."""
    return values.tolist() if kind_of(values) in ("whole", "number", "truth") else labels_of(values)


def _key(state: State, kind: str) -> str | None:
    """A state's label once it is read as this kind of value, as ``TRUE`` or ``1.50`` may be."""
    if isinstance(state, str) and kind == "truth":
        return state.capitalize()
    if isinstance(state, str) and kind in ("whole", "number"):
        with suppress(ValueError):
            return label(float(state.removesuffix(" ‹number›")))  # as in a column of mixed objects
    return None if state is None else label(state)


@dataclass(frozen=True, eq=False)
class States(Coder):
    """A node's states, which read any rows: by its bins or its calendar, or else by label."""

    name: str
    values: Sequence[State]
    edges: np.ndarray | None = None
    read_as: str | None = None
    _by_kind: dict[str, dict[str | None, int]] = field(default_factory=dict)

    description = "states"

    @property
    def has_missing(self) -> bool:  # type: ignore[override]
        """A gap is coded past the values, as unknown, unless missing is one of them.

        So is a new code: its column came as numbers, of which any may turn up.
        """
        return None not in self.values or self.read_as == CODES

    @property
    def levels(self) -> int:
        return len(self.values)

    def _present_labels(self) -> list[str]:
        return list(map(label, self.values))

    def states_of(self, values: Values) -> np.ndarray:
        """The place of each value, and last that of a gap. One that has none gets `states`."""
        if (kind := kind_of(values)) not in self._by_kind:
            places = list(enumerate(self.values))
            self._by_kind[kind] = (
                {None: self.levels}
                | {_key(state, kind): at for at, state in places}
                | {label(state): at for at, state in places if state is not None}
            )
        place, none = (
            self._by_kind[kind].get,
            self.states - (self.read_as == CODES and kind in ("whole", "number")),
        )
        return np.array([place(key, none) for key in (*map(label, _plain(values)), None)], np.int32)

    def encode(self, column: Column) -> np.ndarray:
        """The position of each row's value among the states. One that has none is refused."""
        if self.read_as in UNITS or (self.edges is not None and self.edges.dtype.kind == "M"):
            column = as_dates(column)
        if self.edges is not None and not holds_text(column):
            try:
                return Bins(self.edges).encode(column)
            except ValueError as error:
                raise ValueError(f"Column {quoted(self.name)}: {error}") from None
        if self.read_as in UNITS and holds_dates(column):
            unit = Calendar(str(self.read_as))
            places = unit.encode(column)
            column = dictionary(places, pa.array(unit.labels), places < unit.levels)
        codes, values = encode(column)
        places = recode(codes, self.states_of(values), self.states + 1).array
        if places.max(initial=0) == self.states:
            first = int(codes.array[places.argmax()]) - codes.base
            raise self._unknown(quoted(_plain(values[first : first + 1])[0]))
        return places

    def _unknown(self, value: str) -> ValueError:
        fix = f"To allow for it, fit with states={{{quoted(self.name)}: [{value}]}}."
        if self.edges is not None or self.read_as:
            fix = "Pass its numbers or times as such, not as text."
        return ValueError(
            f"Column {quoted(self.name)} holds {value}, but its states are {listed(self.values)}. "
            + fix
        )
