"""The table of each reading of a column against each reading of the target."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from surebits.counting.cells import Cells, add_cells, count_cells, regroup
from surebits.counting.codes import Codes
from surebits.schema.fields import Reading
from surebits.support.threads import columns_work, thread_map
from surebits.table.rows import DataChangedError, checked_codes
from surebits.table.scan import Survey
from surebits.table.table import Table, fold_tables
from surebits.table.wide import Wide

Crosstab = Callable[[Reading, Reading], Cells]


def against_target(survey: Survey) -> Crosstab:
    """From the scan's own counts if those are by the target's values, and else by one more pass."""
    return _by_second_pass(survey) if survey.classes is None else _from_classes(survey)


def target_codes(wide: Wide, target: Reading) -> Codes:
    """The state of each row of a block, as int32."""
    assert wide.rows.target is not None
    codes = checked_codes(target.coder, target.coder.encode(wide.rows.target))
    return Codes(codes.array.astype(np.int32), codes.size)


def _from_classes(survey: Survey) -> Crosstab:
    classes = survey.classes
    assert classes is not None

    @cache
    def lookup(target: Reading) -> np.ndarray | None:
        states = checked_codes(target.coder, target.coder.states_of(classes)).array
        return None if np.array_equal(states, np.arange(target.coder.states)) else states

    def crosstab(column: Reading, target: Reading) -> Cells:
        if column.cells.shape[1] != len(classes):
            raise DataChangedError
        states = lookup(target)
        return (
            column.cells
            if states is None
            else regroup(column.cells, states, target.coder.states, 1)
        )

    return crosstab


def _by_second_pass(survey: Survey) -> Crosstab:
    assert survey.target is not None
    targets = survey.target.readings
    together = survey.wide.block.places if survey.wide else {}
    fields = {name: survey.fields[name] for name in survey.fields if name not in together}
    readings = [reading for field in fields.values() for reading in field.readings]
    piles = fold_tables(survey, [*readings, *targets], partial(_Crosstabs, list(fields))).piles
    tables = {
        (column, target): add_cells(piles[name, i, j])
        for name, field in fields.items()
        for i, column in enumerate(field.readings)
        for j, target in enumerate(targets)
    }

    coded = cache(target_codes)

    def crosstab(*pair: Reading) -> Cells:
        column, target = (reading.finer or reading for reading in pair)
        if survey.wide and column.name in together:
            cells = count_cells(survey.wide.block.column(column.name), coded(survey.wide, target))
        else:
            cells = tables[column, target]
        for axis, reading in enumerate(pair):
            if reading.finer and reading.finer.groups is not None:
                cells = regroup(cells, reading.finer.groups, reading.coder.states, axis)
        return cells

    return crosstab


class _Crosstabs:
    """Cells by column, its coder and the target's coder."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.piles: dict[tuple[str, int, int], list[Cells]] = {}

    def add(self, table: Table) -> None:
        targets = table.codes(str(table.roles.target))

        def count(name: str) -> None:
            for i, x in enumerate(table.codes(name)):
                for j, y in enumerate(targets):
                    self._keep((name, i, j), [count_cells(x, y, table.row_weights)])

        thread_map(count, self.names, columns_work(len(targets[0].array), len(self.names)))

    def merge(self, other: "_Crosstabs") -> None:
        for key, parts in other.piles.items():
            self._keep(key, parts)

    def _keep(self, key: tuple[str, int, int], parts: list[Cells]) -> None:
        pile = [*self.piles.get(key, ()), *parts]
        due = sum(len(part.x) for part in pile[1:]) >= len(pile[0].x)  # which keeps the work linear
        self.piles[key] = [add_cells(pile)] if due else pile
