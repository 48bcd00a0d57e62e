"""A fixed way to turn a column's values into states, for any batch or for new data."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from surebits._kernels.coding.quantiles import assign_bins
from surebits._kernels.compiler import readonly
from surebits.counting.codes import narrowest, recode
from surebits.io.columns import Column, as_column, holds_text, plain_values, with_gaps_inline
from surebits.io.overrides import as_dates
from surebits.schema.encoding import Encoded, encode, places_in, present_rows
from surebits.schema.values import Values, kind_of, labels_of
from surebits.support.messages import plural
from surebits.support.threads import spans, thread_map

MISSING_LABEL = "(missing)"
POOLED_LABEL = "(rare values)"


class Coder(ABC):
    """States are numbered from 0, with missing last. What has no state is coded ``states``."""

    has_missing: bool

    @property
    @abstractmethod
    def levels(self) -> int:
        """How many states there are besides missing."""

    @property
    @abstractmethod
    def description(self) -> str:
        """How the column is read, in a few words."""

    @abstractmethod
    def _present_labels(self) -> list[str]: ...

    @abstractmethod
    def states_of(self, values: Values) -> np.ndarray:
        """The state of each of some distinct values."""

    @property
    def states(self) -> int:
        """How many states there are."""
        return self.levels + self.has_missing

    @property
    def labels(self) -> list[str]:
        """A name for each state; no two are the same."""
        labels = self._present_labels()
        return [*labels, unlike(MISSING_LABEL, labels)] if self.has_missing else labels

    def encode(self, column: Column) -> np.ndarray:
        """Each row's state, in the narrowest type."""
        return self.recode(encode(column))

    def recode(self, encoded: Encoded) -> np.ndarray:
        """Each row's state, from codes that were worked out before."""
        codes, values = encoded
        lookup = self.states_of(values)
        if encoded.has_missing:
            lookup = np.append(lookup, self.levels)
        final = not codes.base and codes.array.dtype == narrowest(self.states + 1)
        if final and lookup.tobytes() == np.arange(len(lookup), dtype=lookup.dtype).tobytes():
            return codes.array
        return recode(codes, lookup, self.states + 1).array


@dataclass(frozen=True, eq=False)
class Categories(Coder):
    """A state for each value, then perhaps one that pools all others."""

    values: Values
    has_missing: bool = False
    pooled: bool = False

    @property
    def levels(self) -> int:
        return len(self.values) + self.pooled

    @property
    def description(self) -> str:
        return "rare values pooled" if self.pooled else "categories"

    def _present_labels(self) -> list[str]:
        labels = labels_of(self.values)
        return [*labels, unlike(POOLED_LABEL, labels)] if self.pooled else labels

    def states_of(self, values: Values) -> np.ndarray:
        if values is self.values:
            return np.arange(len(values), dtype=np.int32)
        places = places_in(self.values, values)
        places[places < 0] = len(self.values) if self.pooled else self.states
        return places


@dataclass(frozen=True, eq=False)
class Bins(Coder):
    """Cuts of numbers or dates. Bin ``i`` runs from ``edges[i - 1]`` up to, not including,
    ``edges[i]``; the first and last bins are open-ended.
    """

    edges: np.ndarray
    has_missing: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "edges", readonly(self.edges))

    def transform(self, values: Any) -> np.ndarray:
        """Each value's bin, from 0. Missing values get ``len(edges) + 1``, after the last bin."""
        return self.encode(as_column(values, "values")).astype(np.int64)

    @property
    def levels(self) -> int:
        return len(self.edges) + 1

    @property
    def description(self) -> str:
        return plural(self.levels, "bin")

    def _present_labels(self) -> list[str]:
        edges = _rounded(self.edges) if self.edges.dtype.kind == "f" else labels_of(self.edges)
        if not edges:
            return ["any value"]
        inner = [f"{low} to < {high}" for low, high in pairwise(edges)]
        return [f"< {edges[0]}", *inner, f"≥ {edges[-1]}"]

    def states_of(self, values: Values) -> np.ndarray:
        return self.encode(values).astype(np.int32) if len(values) else np.empty(0, np.int32)

    def encode(self, column: Column) -> np.ndarray:
        """Each row's bin, in the narrowest type."""
        column = as_dates(column) if self.edges.dtype.kind == "M" else column
        codes = np.zeros(len(column), narrowest(len(self.edges) + 2))
        missing = codes.dtype.type(len(self.edges) + 1)
        data, present = (
            (None, None) if holds_text(column) else plain_values(with_gaps_inline(column))
        )
        if data is None or _line(data) != _line(self.edges) or not len(self.edges):
            present = present_rows(column)
            if present.any() and (data is None or _line(data) != _line(self.edges)):
                found = "text" if data is None else f"{_line(data)}s"
                raise ValueError(f"These bins are for {_line(self.edges)}s, not {found}.")
        else:
            data, edges = _comparable(data, self.edges)
            thread_map(lambda s: _assign(data[s], edges, codes[s]), spans(len(data), len(data)))
        if present is not None:
            codes[~present] = missing
        return codes


def _rounded(edges: np.ndarray) -> list[str]:
    """Edges to six digits, or to as many as it takes to tell them apart."""
    for digits in range(6, 17):
        if len(set(labels := [f"{edge:.{digits}g}" for edge in edges.tolist()])) == len(edges):
            return labels
    return labels_of(edges)


def _line(values: np.ndarray) -> str:
    return kind_of(values) if values.dtype.kind in "Mm" else "number"


def _assign(data: np.ndarray, edges: np.ndarray, codes: np.ndarray) -> None:
    """Write each number's bin. Floats may round a long one up to an edge, which is put right."""
    assign_bins(data.astype(np.float64, copy=False), edges.astype(np.float64), codes)
    if edges.dtype.kind != "f" and max(-int(edges[0]), int(edges[-1])) >= 2**53:
        lifted = np.flatnonzero(data < np.insert(edges, 0, np.iinfo(edges.dtype).min).take(codes))
        codes[lifted] = edges.searchsorted(data[lifted], "right")


def _comparable(data: np.ndarray, edges: np.ndarray) -> list[np.ndarray]:
    """Both in one type of number. Whole numbers stay whole, as floats would round long ones."""
    common = np.result_type(data, edges)
    if {data.dtype.kind, edges.dtype.kind} == {"i", "u"} and common.kind == "f":
        common = np.dtype(np.uint64 if min(data.min(initial=0), edges[0]) >= 0 else common)
    both = (part.astype(common, copy=False) for part in (data, edges))
    return [readonly(part.view(np.int64) if common.kind in "Mm" else part) for part in both]


def unlike(label: str, labels: list[str]) -> str:
    """The label, in as many brackets as it takes to differ from the others."""
    while label in labels:
        label = f"({label})"
    return label
