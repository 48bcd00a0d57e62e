"""A source together with what the user asked of it: the target, the weights and the columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple, Unpack

import numpy as np

from surebits.counting.weights import RowWeights, rescaled
from surebits.io import open_source
from surebits.io.arrow import from_numpy, strings
from surebits.io.base import Batch, Part, Source
from surebits.io.columns import Column, as_column, dictionary, is_declared_categorical, take_rows
from surebits.io.memory import MemorySource
from surebits.io.options import ReadOptions
from surebits.schema.binning import BinCount, check_bins
from surebits.schema.encoding import encode, places_in, present_rows
from surebits.schema.values import kind_of, widest
from surebits.support.messages import as_list, find_name
from surebits.table.weights import amounts


class Roles(NamedTuple):
    """The columns that every batch is read by, and the further values that are missing."""

    target: str | None
    counts: str | None
    weights: str | None
    missing: tuple[str, ...]


class Rows:
    """The rows of a batch that count: those with a target, and a count and a weight above 0."""

    def __init__(self, batch: Batch, roles: Roles) -> None:
        self._batch, self._missing = batch, roles.missing
        self._kept: np.ndarray | None = None
        self._target: dict[str, Column] = {}
        target = None if roles.target is None else self.column(roles.target)
        row_weights = RowWeights.of(
            None
            if roles.counts is None
            else amounts(self.column(roles.counts), f"counts in {roles.counts!r}"),
            None
            if roles.weights is None
            else amounts(self.column(roles.weights), f"weights in {roles.weights!r}"),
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
        column = self._batch[name]
        if self._missing:
            column = _blanked(column, self._missing)
        return column if self._kept is None else take_rows(column, self._kept)


def _blanked(column: Column, missing: Sequence[str]) -> Column:
    """The column with the given values, as text or as numbers, made missing."""
    codes, values = encode(column)
    if kind_of(values) == "text":
        markers = strings(sorted(set(missing)))
    else:
        numbers = []
        for marker in missing:
            with suppress(ValueError):
                numbers.append(float(marker))
        markers = widest(np.unique(numbers))
    gaps = np.append(places_in(markers, values) >= 0, True)
    if not gaps[:-1].any():
        return column
    states = np.subtract(codes.array, codes.base, dtype=np.int64)
    entries = from_numpy(values) if isinstance(values, np.ndarray) else values
    return dictionary(states, entries, ~gaps[states])


@dataclass(frozen=True)
class Dataset:
    """Checked arguments of a job on a table."""

    source: Source
    roles: Roles
    columns: list[str]  # all but the ignored ones and those with a role
    categorical: frozenset[str]
    bins: BinCount

    def needed(self, columns: Iterable[str]) -> list[str]:
        """What to read from the source in order to count these columns."""
        roles = (name for name in self.roles[:3] if name is not None)
        return list(dict.fromkeys([*columns, *roles]))


def required_target(target: Any) -> Any:
    """The target of a job that cannot do without one."""
    if target is None:
        raise ValueError("The target must be a column's name or an array, not None.")
    return target


def open_dataset(
    data: Any,
    *,
    target: Any = None,
    bins: BinCount = "auto",
    categorical: Any = (),
    counts: Any = None,
    weights: Any = None,
    **options: Unpack[ReadOptions],
) -> Dataset:
    """Open ``data`` and find the columns that the arguments name, or attach their arrays.

    A target that is an array is called ``target``, unless a column already is.
    """
    check_bins(bins)
    everything = categorical is True
    declared = [] if isinstance(categorical, bool) else as_list(categorical)
    ignore, missing = as_list(options.get("ignore")), [*map(str, as_list(options.get("missing")))]
    if "missing" in options:
        options["missing"] = missing
    source = open_source(data, **options)
    known = dict.fromkeys(source.names)
    left_out = {find_name(name, known) for name in ignore}

    roles: dict[str, str] = {}
    arrays: dict[str, Column] = {}
    for role, given in (("target", target), ("counts", counts), ("weights", weights)):
        if isinstance(given, str | Integral):
            if isinstance(given, int) and -len(known) <= given < 0 and str(given) not in known:
                given = source.names[given]
            name = find_name(given, known)
            if name in roles.values():
                raise ValueError(f"Column {name!r} is repeated: it cannot also be the {role}.")
            roles[role] = name
            if role == "weights" and isinstance(source, MemorySource) and not missing:
                arrays[name] = rescaled(
                    amounts(source.columns([name])[name], f"weights in {name!r}")
                )
        elif given is not None:
            roles[role] = name = _unused(role, known)
            arrays[name] = _attached(given, role)

    left_out.update(roles.values())
    columns = [name for name in source.names if name not in left_out]
    if not columns:
        raise ValueError(
            "There are no columns to compare" + (" with the target." if target is not None else ".")
        )
    names = known | dict.fromkeys(arrays)
    as_categories = set(names) if everything else {find_name(name, names) for name in declared}
    if is_declared_categorical(target):
        as_categories.add(roles["target"])
    source.categorical |= as_categories  # so that a file keeps the rare words among their numbers
    return Dataset(
        _WithArrays(source, arrays) if arrays else source,
        Roles(roles.get("target"), roles.get("counts"), roles.get("weights"), tuple(missing)),
        columns,
        source.categorical,
        bins,
    )


def _unused(name: str, taken: Mapping[str, None]) -> str:
    while name in taken:
        name += "_"
    return name


def _attached(values: Any, role: str) -> Column:
    if role == "target":
        return as_column(values, role)
    return rescaled(amounts(values, role)) if role == "weights" else amounts(values, role)


class _WithArrays(Source):
    """A source with further columns from memory. Its parts load in turn, to line up with them."""

    def __init__(self, source: Source, arrays: Mapping[str, Column]) -> None:
        self._source, self._arrays = source, arrays
        self.names, self.in_memory = list(dict.fromkeys([*source.names, *arrays])), source.in_memory

    def notes(self) -> list[str]:
        return self._source.notes()

    def parts(self, columns: Sequence[str]) -> Iterator[Part]:
        own = [name for name in columns if name not in self._arrays] or self._source.names[:1]
        shortest, stop = min(map(len, self._arrays.values())), 0
        for part in self._source.parts(own):
            loaded = part.load()
            batch = {name: loaded[name] for name in own}
            start, stop = stop, stop + len(batch[own[0]])
            if stop <= shortest:
                batch |= {name: array[start:stop] for name, array in self._arrays.items()}
                yield Part(partial(dict, batch), part.share)
        for name, array in self._arrays.items():
            if len(array) != stop:
                raise ValueError(f"Unequal lengths: {stop:,} rows but {len(array):,} in {name!r}.")
