"""A date or time read by its hour, weekday, day of the month or month."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa

from surebits._kernels.coding import calendar
from surebits._kernels.coding.calendar import CYCLE_DAYS
from surebits._kernels.compiler import readonly
from surebits.io.columns import Column
from surebits.schema.coders import Coder
from surebits.schema.values import Values, floats_of

# In the kernel's order. The names do not follow the locale, so that results do not.
UNITS = {
    "month": ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"],
    "day of the month": [str(day) for day in range(1, 32)],
    "weekday": ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"],
    "hour": [f"{hour:02}:00" for hour in range(24)],
}


def holds_dates(column: Column) -> bool:
    """Whether a column's values are dates or instants."""
    if isinstance(column, np.ndarray):
        return column.dtype.kind == "M"
    kind = getattr(column.type, "value_type", column.type)
    return bool(pa.types.is_timestamp(kind) or pa.types.is_date(kind))


def calendar_states(column: Column) -> np.ndarray:
    """uint8[unit, row], by the clock of the column's time zone if it has one."""
    if not isinstance(column, np.ndarray):
        kind = getattr(column.type, "value_type", column.type)
        if getattr(kind, "tz", None) not in (None, "UTC"):
            from pyarrow.compute import local_timestamp

            column = local_timestamp(column.cast(kind))
    states = np.empty((len(UNITS), len(column)), np.uint8)
    calendar.calendar_states(readonly(floats_of(column)), _cycle(), states)
    return states


@cache
def _cycle() -> np.ndarray:
    """uint8[day, (month, day of the month, weekday)], from Thursday 1 January 1970 on."""
    firsts = np.arange(400 * 12 + 1).astype("M8[M]").astype("M8[D]").view(np.int64)
    days, months = np.arange(CYCLE_DAYS), np.arange(400 * 12).repeat(np.diff(firsts))
    return np.column_stack([months % 12, days - firsts[months], (days + 3) % 7]).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Calendar(Coder):
    """A state for each value of one of the `UNITS`, whether it occurs or not."""

    unit: str
    has_missing: bool = False

    @property
    def description(self) -> str:
        return self.unit

    @property
    def levels(self) -> int:
        return len(UNITS[self.unit])

    def _present_labels(self) -> list[str]:
        return UNITS[self.unit]

    def states_of(self, values: Values) -> np.ndarray:
        return self.encode(values)

    def encode(self, column: Column) -> np.ndarray:
        return calendar_states(column)[list(UNITS).index(self.unit)]
