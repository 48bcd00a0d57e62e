"""The columns that a measure is handed, as a table: ``x``, ``y`` and those ``given``."""

from collections.abc import Iterable, Iterator, Mapping, ValuesView
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from surebits.counting.codes import Codes, joint_codes
from surebits.counting.weights import RowWeights
from surebits.io.columns import Column, as_column, is_declared_categorical
from surebits.io.memory import check_aligned
from surebits.schema.binning import BinCount, check_bins
from surebits.schema.encoding import encode
from surebits.schema.summary import only_binned
from surebits.support.messages import plural
from surebits.table.dataset import declared, means_all, open_dataset, split_table
from surebits.table.scan import Survey, scan
from surebits.table.weights import row_weights_of


@dataclass(frozen=True)
class Arguments:
    """Checked columns, by their names in messages: ``x``, or ``x[0]`` if it is one of a table."""

    parts: dict[str, list[str]]  # the columns of x, y and given
    columns: dict[str, Column]
    bins: BinCount
    categorical: frozenset[str]
    numeric: frozenset[str]
    as_they_are: bool  # whether no column is read in any way but by its values
    counts: Any
    weights: Any
    grouped_by: Any = None
    ordered_by: Any = None

    @classmethod
    def of(
        cls,
        named: Mapping[str, Any],
        given: Any,
        bins: BinCount | None,
        categorical: Any,
        numeric: Any,
        counts: Any,
        weights: Any,
        **design: Any,
    ) -> "Arguments":
        """``categorical`` and ``numeric`` name whole arguments, or columns of a table."""
        if bins is not None:
            check_bins(bins)
        held: dict[str, Any] = {}
        parts: dict[str, list[str]] = {}
        labels: dict[str, list[str]] = {}
        columns: dict[str, Column] = {}
        for role, values in (*named.items(), ("given", given)):
            rows = len(next(iter(columns.values()), ()))
            own = _conditions(values, rows) if role == "given" else split_table(values)
            own = {"": values} if own is None else own
            names = [role] if len(own) == 1 and role != "given" else [f"{role}[{n}]" for n in own]
            parts[role] = labels[role] = names
            for (label, column), name in zip(own.items(), names, strict=True):
                held[name], columns[name] = column, as_column(column, name)
                labels.setdefault(label, [name])
        check_aligned(held | design | {"counts": counts, "weights": weights})
        for role, values in design.items():
            if values is not None and np.isscalar(values):
                raise ValueError(f"{role} must hold a value for each row, as x and y do.")
        if empty := [role for role in named if not parts[role]]:
            raise ValueError(f"There is nothing to measure: {empty[0]} has no columns.")
        rows = len(columns[parts["x"][0]])
        for name, column in columns.items():
            if len(column) != rows:
                raise ValueError(
                    f"Unequal lengths: x has {plural(rows, 'row')} but {name} has {len(column):,}."
                )
        if not rows:
            raise ValueError("There are no rows to measure: x is empty.")
        labels.pop("", None)
        codes, quantities = (
            frozenset(name for label in chosen for name in labels[label])
            for chosen in declared(categorical, numeric, labels)
        )
        # What is named wins over True, and over a column's type.
        codes, quantities = (
            (codes - quantities, quantities)
            if means_all(categorical)
            else (codes, quantities - codes)
        )
        codes |= {
            n for n, values in held.items() if bins is None or is_declared_categorical(values)
        } - quantities
        return cls(
            parts,
            columns,
            bins or "auto",
            codes,
            quantities,
            bins is None,
            counts,
            weights,
            **design,
        )

    @property
    def row_weights(self) -> RowWeights:
        """The weights of all rows."""
        return row_weights_of(len(self.columns[self.parts["x"][0]]), self.counts, self.weights)

    def states(self) -> dict[str, Codes]:
        """Each argument's states for an uncorrected measure, in which whole numbers are states."""
        cut = [name for name in self.columns if self._is_quantity(name)]
        fields = self._scan({name: self.columns[name] for name in cut}).fields if cut else {}

        def states(name: str) -> Codes:
            if name not in fields:
                return encode(self.columns[name]).codes
            coder = fields[name].plain.coder  # a row that counts for nothing may be in no state
            return Codes(coder.encode(self.columns[name]), coder.states + 1)

        return {
            role: joint_codes([*map(states, names)]) for role, names in self.parts.items() if names
        }

    def survey(self) -> Survey:
        """The fields ``x``, ``y`` and those given. A table's columns are joined into codes."""
        columns, codes = dict(self.columns), set()
        for role in ("x", "y"):
            if len(names := self.parts[role]) > 1:
                fields = self._scan({name: columns.pop(name) for name in names}).fields
                coders = {name: field.classes.coder for name, field in fields.items()}
                own = [
                    Codes(c.encode(self.columns[name]), c.states + 1) for name, c in coders.items()
                ]
                columns[role] = joint_codes(own).array
                codes.add(role)
        return self._scan(columns, codes)

    def _is_quantity(self, name: str) -> bool:
        if name in self.categorical:
            return False
        return name in self.numeric or self.bins != "auto" or bool(only_binned(self.columns[name]))

    def _scan(self, columns: Mapping[str, Column], codes: Iterable[str] = ()) -> Survey:
        dataset = open_dataset(
            columns,
            bins=self.bins,
            categorical=[*self.categorical.intersection(columns), *codes],
            counts=self.counts,
            weights=self.weights,
            grouped_by=self.grouped_by,
            ordered_by=self.ordered_by,
        )
        dataset = replace(dataset, categorical=dataset.named, numeric=self.numeric)
        return scan(dataset, keep_codes=True, unlimited=True, identify=not self.as_they_are)


def _conditions(given: Any, rows: int) -> dict[str, Any]:
    """The columns in a list of them, in a table, or in one alone."""
    if isinstance(given, np.ndarray) and given.ndim == 2 and len(given) != rows:
        given = list(given)
    if (table := split_table(given)) is not None:
        return table
    if given is None or isinstance(given, Iterator | ValuesView):
        given = list(given or ())
    several = isinstance(given, list | tuple) and all(
        hasattr(first, "__len__") and not isinstance(first, str | bytes) for first in given[:1]
    )
    return {str(at): column for at, column in enumerate(given if several else [given])}
