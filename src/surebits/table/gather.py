"""A whole table as codes in memory, for the jobs that go over it many times."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from surebits.counting.codes import Codes
from surebits.counting.weights import UNWEIGHTED, RowWeights
from surebits.io.base import Part
from surebits.io.options import ReadOptions
from surebits.schema.binning import BinCount
from surebits.schema.coders import Bins, Categories
from surebits.schema.readings import describe, is_identifier, plain_reading
from surebits.support.progress import progress
from surebits.support.threads import share_out, thread_count, thread_map
from surebits.table.dataset import Dataset, Rows, open_dataset
from surebits.table.scan import Survey, scan


@dataclass(frozen=True, eq=False)
class CodedColumn:
    """A column as states from 0, all in use, in order of value, with missing last."""

    name: str
    codes: np.ndarray  # uint8, uint16 or int32
    coder: Categories | Bins
    kind: str  # of the values: text, truth, whole, number, date or duration
    identifier: bool

    @property
    def states(self) -> int:
        """How many states there are."""
        return self.coder.states

    @property
    def reading(self) -> str:
        """How the column was read, in a few words."""
        return describe(self.coder)

    def as_codes(self) -> Codes:
        """The column for the counting functions."""
        return Codes(self.codes, self.states)


@dataclass(frozen=True, eq=False)
class CodedTable:
    """The rows that count: those with a target, and a count and a weight above 0."""

    columns: list[CodedColumn]
    target: CodedColumn | None
    row_weights: RowWeights
    rows: float  # by their counts
    dropped: float  # rows without a target
    notes: list[str]


def gather(
    data: Any,
    *,
    target: Any = None,
    bins: BinCount = "auto",
    categorical: Any = (),
    counts: Any = None,
    weights: Any = None,
    **options: Unpack[ReadOptions],
) -> CodedTable:
    """Every column of ``data`` in its plain reading."""
    dataset = open_dataset(
        data,
        target=target,
        bins=bins,
        categorical=categorical,
        counts=counts,
        weights=weights,
        **options,
    )
    survey = scan(dataset, keep_codes=True)
    return coded_table(dataset, survey, plain_coders(survey, bins))


def plain_coders(survey: Survey, bins: BinCount) -> dict[str, Categories | Bins]:
    """Each column's coder under its plain reading."""
    return {
        name: plain_reading(profile, survey.rows, bins).coder.in_order()
        for name, profile in survey.profiles.items()
    }


def coded_table(
    dataset: Dataset, survey: Survey, coders: Mapping[str, Categories | Bins]
) -> CodedTable:
    """The columns that have a coder, in its states. The survey's kept codes are used up."""
    target = dataset.roles.target
    codes = {
        name: coder.recode(survey.encoded.pop(name))
        for name, coder in coders.items()
        if name in survey.encoded
    }
    all_coders = dict(coders)
    if target is not None and survey.target:
        all_coders[target] = survey.target.coder
    rest, row_weights = encode_rows(
        dataset, {n: c.encode for n, c in all_coders.items() if n not in codes}
    )
    codes |= rest
    columns = []
    for name, coder in coders.items():
        profile = survey.profiles[name]
        identifier = is_identifier(profile, survey.rows)
        columns.append(CodedColumn(name, codes[name], coder, profile.kind, identifier))
    coded_target = None
    if target is not None:
        coded_target = CodedColumn(target, codes[target], all_coders[target], "target", False)
    return CodedTable(columns, coded_target, row_weights, survey.rows, survey.dropped, survey.notes)


def encode_rows(
    dataset: Dataset, encoders: Mapping[str, Callable[[Any], np.ndarray]]
) -> tuple[dict[str, np.ndarray], RowWeights]:
    """One pass that encodes some columns and finds the row_weights, with the rows in order."""
    names = list(encoders)
    if not (needed := dataset.needed(names)):
        return {}, UNWEIGHTED
    done: dict[int, tuple[list[np.ndarray], RowWeights]] = {}
    with progress("Reading", 1.0) as advance:

        def encode(part: Part) -> tuple[list[np.ndarray], RowWeights]:
            rows = Rows(part.load(), dataset.roles)
            return thread_map(
                lambda name: encoders[name](rows.column(name)), names
            ), rows.row_weights

        def work(mine: Iterator[tuple[int, Part]]) -> None:
            for position, part in mine:
                done[position] = encode(part)
                advance(part.share)

        workers = 1 if dataset.source.in_memory else thread_count()
        share_out(enumerate(dataset.source.parts(needed)), work, workers)
    batches, row_weights = zip(*(done.pop(position) for position in sorted(done)), strict=True)
    codes = {name: _joined([batch.pop() for batch in batches]) for name in reversed(names)}
    return codes, RowWeights.concatenate(row_weights)


def _joined(parts: Any) -> np.ndarray:
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)
