"""Where an instant falls in the day, the week, the month and the year."""

import numpy as np

from surebits._kernels.compiler import inplace_kernel, kernel

CYCLE_DAYS = 146_097  # in 400 years, after which dates and weekdays repeat
UNIT_STATES = (12, 31, 7, 24)
NOT_A_TIME = -(2**63)


@kernel
def as_seconds(ticks: np.ndarray, per_second: int) -> np.ndarray:
    """Whole seconds plus their fraction, so that no unit rounds differently; NaN for NaT.

    The quotient is guessed in floats and then put right, since vectors cannot divide integers.
    """
    seconds = np.empty(len(ticks))
    for i in range(len(ticks)):
        whole = np.int64(min(ticks[i] / per_second, 2.0**62))
        rest = ticks[i] - whole * per_second
        carry = np.int64(rest >= per_second) - np.int64(rest < 0)
        found = (whole + carry) + (rest - carry * per_second) / per_second
        seconds[i] = np.nan if ticks[i] == NOT_A_TIME else found
    return seconds


@inplace_kernel
def calendar_states(seconds: np.ndarray, dates: np.ndarray, states: np.ndarray) -> None:
    """Write ``states[(month, day, weekday, hour), row]``, from 0, with NaN after the last.

    ``dates[day of the cycle]`` holds the first three, from 1 January 1970 on.
    """
    for row, second in enumerate(seconds):
        if second == second:
            days = np.floor(second / 86_400)
            day = np.uint64(days if 0 <= days < CYCLE_DAYS else np.int64(days) % CYCLE_DAYS)
            for unit in range(3):
                states[unit, row] = dates[day, unit]
            states[3, row] = min(max(np.int32((second - 86_400 * days) / 3600), 0), 23)
        else:
            for unit in range(4):
                states[unit, row] = UNIT_STATES[unit]
