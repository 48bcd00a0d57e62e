"""From posteriors to values: predictions, their table, and a column with its gaps filled."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa

from surebits.io.arrow import TEXT, from_numpy, in_one_piece, is_text
from surebits.io.columns import Column, with_gaps_inline
from surebits.network.states import decoded, label
from surebits.network.tables import Node
from surebits.results import Result
from surebits.schema.coders import MISSING_LABEL, unlike
from surebits.schema.encoding import present_rows
from surebits.schema.values import as_floats, labels_of
from surebits.support.messages import plural, quoted
from surebits.table.dataset import Dataset
from surebits.table.rows import CountedRows


def predictions(node: Node, posterior: np.ndarray) -> np.ndarray:
    """Each row's likeliest state; or a number's expected value, unless it is likelier missing."""
    if node.edges is None:
        plain = len(set(map(type, node.states))) == 1 and isinstance(node.states[0], int | float)
        states = np.array(node.states, object)
        if plain and (typed := np.array(node.states)).tolist() == states.tolist():
            states = typed
        return states.take(_likeliest(posterior))
    shares = posterior[:, : len(node.edges) + 1]
    present = shares.sum(axis=1)
    means = _midpoints(node.edges) if node.means is None else node.means
    expected = shares @ means / np.where(present < 0.5, np.nan, present)
    if (kind := node.edges.dtype.kind) not in "Mm":
        return expected
    unit = np.result_type(node.edges, f"{kind}8[us]")
    ticks = expected / as_floats(np.ones(1, np.int64).view(unit))
    return np.where(np.isnan(ticks), -(2**63), np.rint(ticks)).astype(np.int64).view(unit)


def _likeliest(posterior: np.ndarray) -> np.ndarray:
    """Of states that only rounding parts, the first."""
    return posterior.round(12).argmax(axis=1)


def _midpoints(edges: np.ndarray) -> np.ndarray:
    """For a file that holds no means. The open bins are taken to be as wide as the next."""
    if not len(edges):
        return np.full(1, np.nan)
    bounds = np.pad(as_floats(edges), 1, "reflect", reflect_type="odd")
    return (bounds[:-1] + bounds[1:]) / 2


def whole_table(dataset: Dataset) -> pa.Table:
    """All the rows in Arrow, with null for every gap and with no dictionaries."""
    batches = []
    for part in dataset.source.parts(dataset.columns):
        rows = CountedRows(part.load(), dataset.roles)
        batches.append(pa.table({name: _plain(rows.column(name)) for name in dataset.columns}))
    if not batches:
        raise ValueError("There are no rows to count.")
    return pa.concat_tables(batches, promote_options="permissive")


def _plain(column: Column) -> Any:
    if isinstance(column, np.ndarray):
        return from_numpy(column, present_rows(column))
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if is_text(kind) and pa.types.is_dictionary(column.type):
        column = column.cast(pa.dictionary(pa.int32(), TEXT))
    if pa.types.is_floating(kind):
        return _plain(with_gaps_inline(column.cast(kind))).cast(kind)
    return column.cast(TEXT if is_text(kind) else kind)


def filled(column: pa.ChunkedArray, codes: np.ndarray, node: Node, posterior: np.ndarray) -> Any:
    """The column with a prediction for each unknown code, in its own type if that holds them."""
    known, gaps = in_one_piece(column), codes == len(node.states)
    places = np.arange(len(known))
    if node.edges is not None and (gaps.all() or not is_text(known.type)):
        found = _plain(predictions(node, posterior))
        kind = known.type if pa.types.is_temporal(known.type) else found.type
        if pa.types.is_time(kind):  # Arrow casts no duration to a time of day
            found = found.cast(pa.duration("ns")).view(pa.time64("ns"))
        if gaps.all():
            return found.cast(kind, safe=False)
        places[gaps] = len(known) + np.arange(len(found))
        both = pa.concat_arrays([part.cast(kind, safe=False) for part in (known, found)])
        return both.take(from_numpy(places))
    examples = np.full(len(node.states) + 1, -1)  # a row that holds each state
    examples[codes] = places
    codes = codes.copy()
    codes[gaps] = _likeliest(posterior)
    places[gaps] = examples.take(codes[gaps])
    if places.min() >= 0:
        return known.take(from_numpy(places))
    states = _plain(decoded(codes, node.states))
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return states if gaps.all() else states.cast(known.type)
    return states


@dataclass(frozen=True, repr=False, eq=False)
class Predictions(Result):
    """What `surebits predict` prints: a row for each row of the data."""

    target: str
    _node: Node
    _posterior: np.ndarray
    _every_state: bool
    notes: tuple[str, ...]

    @property
    def title(self) -> str:
        what = "likeliest state" if self._node.edges is None else "expected value"
        return f"The {what} of {quoted(self.target)} in {plural(len(self._posterior), 'row')}"

    def to_dict(self) -> Mapping[str, Any]:
        values = predictions(self._node, self._posterior)
        table: dict[str, Any] = {"row": np.arange(1, len(values) + 1), "prediction": values}
        if values.dtype.kind in "Mm":
            present = ~np.isnat(values)
            table["prediction"] = np.full(len(values), None)
            table["prediction"][present] = labels_of(values[present])
        if self._node.edges is None:
            table["probability"] = self._posterior.max(axis=1)
        labels = [label(state) for state in self._node.states]
        for at, state in enumerate(self._node.states if self._every_state else ()):
            name = unlike(MISSING_LABEL, labels) if state is None else labels[at]
            table[f"P({name})"] = self._posterior[:, at]
        return table

    def _readable(self) -> Mapping[str, Any]:
        """States are names, and no measures to round."""
        table = dict(self.to_dict())
        if self._node.edges is None:
            states = table["prediction"].tolist()
            shown = {state: MISSING_LABEL if state is None else label(state) for state in {*states}}
            table["prediction"] = list(map(shown.__getitem__, states))
        return table

    def _figure(self, top: int | None = None) -> NoReturn:
        raise ValueError("Predictions have no page or picture; save them as .csv or .json.")
