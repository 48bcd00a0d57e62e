"""Find the columns of a wide table in memory that can be cut together."""

from typing import NamedTuple

import numpy as np
from pyarrow.types import is_floating

from surebits.io.columns import Column
from surebits.schema.binning import MAX_AUTO_BINS
from surebits.schema.block import Block
from surebits.schema.summary import EXACT_NUMBERS
from surebits.schema.values import floats_of
from surebits.table.dataset import Dataset
from surebits.table.rows import CountedRows

FEWEST_COLUMNS = 48  # fewer are not worth compiling for


class Wide(NamedTuple):
    """A table's only batch, and the columns of it that are plain measurements."""

    rows: CountedRows
    block: Block


def cut_together(dataset: Dataset) -> Wide | None:
    """Rows must count once each. The first column is left out, so that a pass has one to count."""
    source, roles = dataset.source, dataset.roles
    few = dataset.bins == "auto" or dataset.bins <= MAX_AUTO_BINS
    if not (few and source.in_memory) or roles.counts or roles.weights:
        return None
    if len(dataset.columns) <= FEWEST_COLUMNS:
        return None
    part = next(source.parts(dataset.needed(dataset.columns)), None)
    if part is None or len((batch := part.load())[dataset.columns[0]]) > EXACT_NUMBERS:
        return None
    rows, names = CountedRows(batch, roles), dataset.columns[1:]
    columns = {name: batch[name] for name in names if name not in dataset.categorical}
    if rows.dropped or any(roles.overrides):
        columns = {name: rows.column(name) for name in _floats(columns)}
    numbers = _floats(columns) if len(batch[names[0]]) > rows.dropped else {}
    block = Block.of(numbers, dataset.bins) if len(numbers) >= FEWEST_COLUMNS else None
    return Wide(rows, block) if block and block.places else None


def _floats(columns: dict[str, Column]) -> dict[str, np.ndarray]:
    return {
        name: column if type(column) is np.ndarray else floats_of(column)
        for name, column in columns.items()
        if (
            column.dtype.kind == "f" if isinstance(column, np.ndarray) else is_floating(column.type)
        )
    }
