"""A source together with what the user asked of it: the target, the weights and the columns."""

from collections.abc import Collection, Iterable, Iterator, KeysView, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any, Unpack

import numpy as np

from surebits.counting.weights import rescaled
from surebits.io import open_source
from surebits.io.base import Part, Source
from surebits.io.columns import Column, as_column, is_declared_categorical
from surebits.io.memory import MemorySource, check_aligned
from surebits.io.options import ReadOptions
from surebits.io.overrides import Overrides
from surebits.schema.binning import BinCount, check_bins
from surebits.support.messages import as_list, find_name, listed, quoted
from surebits.table.head import FirstRows, head_rows
from surebits.table.rows import CountedRows, Roles
from surebits.table.weights import amounts


@dataclass(frozen=True)
class Dataset:
    """Checked arguments of a job on a table."""

    source: Source
    roles: Roles
    columns: list[str]  # all but the ignored ones and those with a role
    targets: list[str]  # the columns that the target is, together
    bins: BinCount
    categorical: frozenset[str]
    numeric: frozenset[str]
    named: frozenset[str]  # those of either kind that the user said, and not their type
    given: tuple[str, ...] = ()  # the last of the columns, which are held fixed
    kept_head: Source | None = None  # the first rows, if a pass has kept them

    def needed(self, columns: Iterable[str]) -> list[str]:
        """What to read from the source in order to count these columns."""
        own = (name for name in columns if name != self.roles.target)
        return list(dict.fromkeys([*own, *self.roles.columns]))

    def only(self, names: Iterable[str]) -> "Dataset":
        """The dataset with just these columns, in their order."""
        known = dict.fromkeys(self.columns)
        return replace(self, columns=[find_name(name, known) for name in names])

    def first_rows(self) -> "Dataset":
        """The dataset cut short after its head, which is all whose order is looked at unasked."""
        rows = head_rows(len(self.columns))
        return replace(self, source=FirstRows(self.kept_head or self.source, rows))

    def head(self, columns: Sequence[str]) -> Iterator[CountedRows]:
        """The batches of the first rows, in order."""
        parts = self.first_rows().source.parts(self.needed(columns))
        return (CountedRows(part.load(), self.roles) for part in parts)


def declared(
    categorical: Any, numeric: Any, names: Collection[str]
) -> tuple[frozenset[str], frozenset[str]]:
    """The columns that each argument means: those named, or for ``True`` all the others."""
    every = [means_all(given) for given in (categorical, numeric)]
    codes, quantities = (
        frozenset(find_name(name, names) for name in _names_in(given))
        for given in (categorical, numeric)
    )
    if all(every) or codes & quantities:
        which = listed(sorted(codes & quantities)) if codes else "Every column"
        raise ValueError(f"{which} cannot be both categorical and numeric.")
    return (
        frozenset(names) - quantities if every[0] else codes,
        frozenset(names) - codes if every[1] else quantities,
    )


def means_all(given: Any) -> bool:
    """Whether ``categorical`` or ``numeric`` is ``True``."""
    return given is True or given is np.True_


def _names_in(given: Any) -> list[Any]:
    names = [] if isinstance(given, bool | np.bool_) else as_list(given)
    if any(isinstance(name, bool | np.bool_) for name in names):
        raise ValueError("categorical and numeric take the names of columns, and no mask.")
    return names


def _are_names(given: Any, source: Source) -> bool:
    """Names, not labels: none repeats, one is a column's, and there is not one for each row."""
    if isinstance(given, np.ndarray):  # whose numbers are always labels
        listing = given.ndim == 1 and given.dtype.kind in "UO"
    else:
        listing = isinstance(given, list | tuple | KeysView) or type(given).__name__ == "Index"
    if not listing or len(given) > len(source.names):
        return False
    names = {str(name).casefold() for name in given if isinstance(name, str | Integral)}
    rows = len(next(iter(source.given.values()))) if isinstance(source, MemorySource) else None
    return len(names) == len(given) != rows and any(n.casefold() in names for n in source.names)


def _targets(target: Any, source: Source) -> dict[str, Any]:
    """Each name or array that the target is made of, by the name that an array would get."""
    if target is None or isinstance(target, str | Integral):
        return {} if target is None else {"target": target}
    parts = split_table(target)
    if parts is None and _are_names(target, source):
        return {str(name): name for name in target}
    return parts if parts and len(parts) > 1 else {"target": target}


def _given(given: Any, source: Source) -> dict[str, Any]:
    """Each name or array to hold fixed, by the name that an array would get."""
    parts = {} if given is None else split_table(given)
    if parts is None and (isinstance(given, list | tuple) or type(given).__name__ == "Index"):
        names = [part for part in given if isinstance(part, str) or not hasattr(part, "__len__")]
        distinct = len(set(names)) == len(names) or set(names) <= set(source.names)
        few = distinct and len(names) <= len(source.names)
        if few and all(isinstance(name, str | Integral) for name in names):
            parts = {str(at): part for at, part in enumerate(given)}
    return {"given": given} if parts is None else {f"given[{n}]": v for n, v in parts.items()}


def split_table(data: Any) -> dict[str, Any] | None:
    """The columns of a frame, a mapping or a 2-D array; None if it is none of those."""
    is_table = (
        isinstance(data, Mapping) or hasattr(data, "columns") or getattr(data, "ndim", 1) == 2
    )
    if is_table and getattr(getattr(data, "columns", None), "has_duplicates", False):
        data = data.set_axis(range(data.shape[1]), axis=1)
    return MemorySource(data).given if is_table else None


def required_target(target: Any) -> Any:
    """The target of a job that cannot do without one."""
    if target is None:
        raise ValueError("The target must be a column's name or an array, not None.")
    return target


def open_dataset(
    data: Any,
    *,
    target: Any = None,
    given: Any = (),
    bins: BinCount = "auto",
    categorical: Any = (),
    numeric: Any = (),
    counts: Any = None,
    weights: Any = None,
    grouped_by: Any = None,
    ordered_by: Any = None,
    **options: Unpack[ReadOptions],
) -> Dataset:
    """Open ``data`` and find the columns that the arguments name, or attach their arrays.

    A target that is an array is called ``target``, unless a column already is.
    """
    check_bins(bins)
    own = {f"column {n}": data[n] for n in data} if isinstance(data, Mapping) else {"data": data}
    design = {"grouped_by": grouped_by, "ordered_by": ordered_by}
    source = open_source(data, **options)
    conditions, amounts_given = _given(given, source), {"counts": counts, "weights": weights}
    check_aligned(
        own | {"the target": target, "given": given} | amounts_given | design | conditions
    )
    known, overrides = dict.fromkeys(source.names), Overrides.of(options, source.names)
    left_out = {find_name(name, known) for name in as_list(options.get("ignore"))}
    taken: list[str] = []
    arrays: dict[str, Column] = {}
    typed = set(source.categorical)

    def find(role: str, given: Any, label: str) -> str:
        """The name of the column that has a role."""
        if not isinstance(given, str | Integral):
            while label in known or label in arrays:
                label += "_"
            arrays[label] = (amounts if role in ("counts", "weights") else as_column)(given, role)
            typed.update([label] * is_declared_categorical(given))
            return label
        if isinstance(given, int) and -len(known) <= given < 0 and str(given) not in known:
            given = source.names[given]
        if (name := source.find(given)) in taken:
            raise ValueError(f"Column {quoted(name)} is repeated: it cannot also be the {role}.")
        taken.append(name)
        return name

    targets = [find("target", given, label) for label, given in _targets(target, source).items()]
    held = [find("given column", part, label) for label, part in conditions.items()]
    counts = None if counts is None else find("counts", counts, "counts")
    weights = None if weights is None else find("weights", weights, "weights")
    groups, times = (None if by is None else find(role, by, role) for role, by in design.items())
    if weights in taken and isinstance(source, MemorySource) and not overrides.missing(weights):
        arrays[weights] = amounts(
            source.columns([weights])[weights], f"weights in {quoted(weights)}"
        )
    if weights in arrays:
        arrays[weights] = rescaled(arrays[weights])

    left_out.update(taken)
    columns = [name for name in source.names if name not in left_out]
    if not columns:
        raise ValueError(
            "There are no columns to compare" + (" with the target." if targets else ".")
        )
    codes, quantities = declared(categorical, numeric, known | dict.fromkeys(arrays))
    source.categorical |= codes  # so that a file keeps the rare words among their numbers
    return Dataset(
        _WithArrays(source, arrays) if arrays else source,
        Roles(
            ", ".join(targets) if targets else None, counts, weights, overrides, (), groups, times
        ),
        [*columns, *held],
        targets,
        bins,
        codes | (typed - quantities),
        quantities,
        codes | (frozenset() if means_all(numeric) else quantities),
        tuple(held),
    )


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
                raise ValueError(
                    f"Unequal lengths: {stop:,} rows but {len(array):,} in {quoted(name)}."
                )
