"""From a table's values to a node's states, and back."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from surebits.counting.codes import recode
from surebits.io.columns import Column, dictionary, holds_text
from surebits.network.tables import State
from surebits.schema.coders import Bins, Categories
from surebits.schema.encoding import factorize
from surebits.schema.values import Values, kind_of, labels_of
from surebits.support.messages import find_name, listed, quoted
from surebits.table.dataset import Dataset, open_dataset


def open_nodes(data: Any, nodes: Collection[str], **options: Any) -> Dataset:
    """The columns of ``data`` that these nodes stand for, in their order."""
    dataset = open_dataset(data, **options)
    known = dict.fromkeys(dataset.columns)
    return replace(dataset, columns=[find_name(node, known) for node in nodes])


def label(state: State) -> str:
    """A state as text, by which values of any type are matched to it."""
    return state if isinstance(state, str) else str(state).removesuffix(".0")


def states_of(coder: Categories | Bins) -> tuple[State, ...]:
    """The values, or the labels of the bins, and then ``None`` if any are missing."""
    if isinstance(coder, Bins):
        present: Sequence[State] = coder.labels[: len(coder.edges) + 1]
    else:
        present = _plain(coder.values)
    return (*present, *[None] * coder.has_missing)


def encoded(
    name: str, states: Sequence[State], edges: np.ndarray | None, column: Column
) -> np.ndarray:
    """The position of each row's value among the states."""
    if edges is not None and not holds_text(column):
        try:
            bins = Bins(edges).encode(column)
        except ValueError as error:
            raise ValueError(f"Column {quoted(name)}: {error}") from None
        if bins.max(initial=0) >= len(states):
            raise _unknown(name, None, states)
        return bins
    codes, values = factorize(column)
    found = [*_plain(values), None][: codes.size]
    places = {_key(state, kind_of(values)): place for place, state in enumerate(states)}
    places |= {label(state): place for place, state in enumerate(states) if state is not None}
    lookup = [places.get(None if value is None else label(value), -1) for value in found]
    if -1 in lookup:
        raise _unknown(name, found[lookup.index(-1)], states)
    return recode(codes, np.array(lookup, np.int32), len(states)).array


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
