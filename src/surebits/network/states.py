"""From a table's values to a node's states, and back."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from surebits.counting.codes import recode
from surebits.io.columns import Column, dictionary, holds_text
from surebits.network.tables import State
from surebits.schema.coders import Bins, Categories, Coder
from surebits.schema.encoding import factorize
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
            return label(float(state))
    return None if state is None else label(state)


def _unknown(name: str, value: State, states: Sequence[State]) -> ValueError:
    held = "missing values" if value is None else quoted(value)
    return ValueError(
        f"Column {quoted(name)} holds {held}, but its states are {listed(states)}. "
        f"To allow for it, fit with states={{{quoted(name)}: [{quoted(value)}]}}."
    )


@dataclass(frozen=True, eq=False)
class States(Coder):
    """A node's states, which read any rows: numbers by its bins, and all else by its label."""

    name: str
    values: Sequence[State]
    edges: np.ndarray | None = None

    has_missing = False  # a node's missing state may stand anywhere among its values
    description = "states"

    @property
    def levels(self) -> int:
        return len(self.values)

    def _present_labels(self) -> list[str]:
        return list(map(label, self.values))

    def states_of(self, values: Values) -> np.ndarray:
        return self._places(_plain(values), kind_of(values))

    def encode(self, column: Column) -> np.ndarray:
        """The position of each row's value among the states. One that has none is refused."""
        if self.edges is None or holds_text(column):
            codes, values = factorize(column)
            lookup = self._places([*_plain(values), None][: codes.size], kind_of(values))
            return recode(codes, lookup, self.states).array
        try:
            bins = Bins(self.edges).encode(column)
        except ValueError as error:
            raise ValueError(f"Column {quoted(self.name)}: {error}") from None
        if bins.max(initial=0) >= self.states:
            raise _unknown(self.name, None, self.values)
        return bins

    def _places(self, found: Sequence[State], kind: str) -> np.ndarray:
        places = {_key(state, kind): place for place, state in enumerate(self.values)}
        places |= {label(state): at for at, state in enumerate(self.values) if state is not None}
        lookup = [places.get(None if value is None else label(value), -1) for value in found]
        if -1 in lookup:
            raise _unknown(self.name, found[lookup.index(-1)], self.values)
        return np.array(lookup, np.int32)
