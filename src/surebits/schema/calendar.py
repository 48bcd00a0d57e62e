"""A date or time read by its hour, weekday, day of the month or month."""

from dataclasses import dataclass
from math import prod

import numpy as np
import pyarrow as pa

from surebits._kernels.coding import calendar
from surebits._kernels.coding.calendar import CYCLES, NO_DATE
from surebits._kernels.compiler import readonly
from surebits.io.columns import Column
from surebits.schema.coders import Coder
from surebits.schema.values import Values, floats_of

CALENDAR_KEYS = np.arange(NO_DATE)

# In the order of a key's digits. The names do not follow the locale, so that results do not.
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


def calendar_keys(column: Column) -> np.ndarray:
    """Each row's place in the calendar, by the clock of its time zone if it has one."""
    if not isinstance(column, np.ndarray):
        kind = getattr(column.type, "value_type", column.type)
        if getattr(kind, "tz", None) not in (None, "UTC"):
            from pyarrow.compute import local_timestamp

            column = local_timestamp(column.cast(kind))
    return calendar.calendar_keys(readonly(floats_of(column)))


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
        """The state of each of some `calendar_keys`."""
        step = prod(CYCLES[list(UNITS).index(self.unit) + 1 :])
        return np.where(values < NO_DATE, values // step % self.levels, self.levels).astype(
            np.uint8
        )

    def encode(self, column: Column) -> np.ndarray:
        return self.states_of(calendar_keys(column))
