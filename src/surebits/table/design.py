"""The group and the time of each row, from the columns that say which rows belong together."""

from collections.abc import Sequence

import numpy as np

from surebits.io.columns import Column
from surebits.schema.encoding import factorize, unite
from surebits.schema.values import Values, kind_of, labels_of
from surebits.support.messages import quoted
from surebits.table.dataset import Dataset
from surebits.table.rows import CountedRows

NO_TIME = -1


def read_design(dataset: Dataset) -> tuple[np.ndarray | None, np.ndarray | None]:
    """For the rows that count: numbers for their groups, and numbers that rise with their times.

    Rows with no group make one more group. Rows with no time get `NO_TIME`.
    """
    roles = dataset.roles
    pieces: dict[str, list[Column]] = {name: [] for name in roles.related}
    for part in dataset.source.parts(dataset.needed([])):
        rows = CountedRows(part.load(), roles)
        for name, own in pieces.items():
            own.append(rows.column(name))
    found = {name: numbered(own) for name, own in pieces.items()}
    if empty := [name for name, (_, values) in found.items() if not len(values)]:
        raise ValueError(f"{quoted(empty[0])} has no values, so it cannot group or order the rows.")
    groups = None if roles.groups is None else found[roles.groups][0]
    if roles.times is None:
        return groups, None
    times, values = found[roles.times]
    return groups, np.append(_moments(roles.times, values), NO_TIME).take(times)


def numbered(pieces: Sequence[Column]) -> tuple[np.ndarray, Values]:
    """For a column in pieces: each row's place among its sorted values, with gaps after those."""
    batches = [factorize(piece) for piece in [*filter(len, pieces)] or pieces[:1]]
    if len(batches) == 1:
        return batches[0].codes.array.astype(np.intp), batches[0].values
    values, places = unite([batch.values for batch in batches], sort_text=True)
    states = (
        np.append(own, len(values)).take(batch.codes.array)
        for batch, own in zip(batches, places, strict=True)
    )
    return np.concatenate([*states], dtype=np.intp), values


def _moments(name: str, values: Values) -> np.ndarray:
    """The order in time of some sorted values. Text is read as it would be in a file."""
    if kind_of(values) == "text":
        from surebits.io.files.column import read_whole

        codes, distinct = factorize(read_whole(values))
        if kind_of(distinct) != "text":
            return np.where(codes.array < len(distinct), codes.array.astype(np.intp), NO_TIME)
        labels = labels_of(values)
        if len(set(map(len, labels))) > 1 or not all(label[:4].isdigit() for label in labels):
            raise ValueError(
                f"Cannot order the rows by text such as {quoted(labels[0])} in {quoted(name)}. "
                "Pass numbers or dates."
            )
    return np.arange(len(values))
