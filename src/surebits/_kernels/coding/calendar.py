"""Where an instant falls in the day, the week, the month and the year."""

import numpy as np

from surebits._kernels.compiler import inplace_kernel

CYCLE_DAYS = 146_097  # in 400 years, after which dates and weekdays repeat
UNIT_STATES = (12, 31, 7, 24)


@inplace_kernel
def calendar_states(seconds: np.ndarray, dates: np.ndarray, states: np.ndarray) -> None:
    """Write ``states[(month, day, weekday, hour), row]``, from 0, with NaN after the last.

    ``dates[day of the cycle]`` holds the first three, from 1 January 1970 on.
    """
    for row, second in enumerate(seconds):
        if second == second:
            hours = np.int64(np.floor(second / 3600))
            day = np.uint64(hours // 24 % CYCLE_DAYS)
            for unit in range(3):
                states[unit, row] = dates[day, unit]
            states[3, row] = hours % 24
        else:
            for unit in range(4):
                states[unit, row] = UNIT_STATES[unit]
