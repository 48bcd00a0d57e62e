"""Where an instant falls in the day, the week, the month and the year."""

import numpy as np

from surebits._kernels.compiler import kernel

CYCLES = (12, 31, 7, 24)  # the digits of a key: month, day of the month, weekday and hour
NO_DATE = 12 * 31 * 7 * 24


@kernel
def calendar_keys(seconds: np.ndarray) -> np.ndarray:
    """A key for each count of seconds since 1970, in the Gregorian calendar; NaN gets NO_DATE."""
    keys = np.empty(len(seconds), np.uint16)
    for row, second in enumerate(seconds):
        hours = np.int64(np.floor(second / 3600)) if second == second else 0
        days = hours // 24
        # Years start on 1 March here, so that a leap day is the last. They repeat every 400.
        day = np.uint32((days + 719_468) % 146_097)
        year = (day - day // 1460 + day // 36_524 - day // 146_096) // 365
        day -= 365 * year + year // 4 - year // 100
        month = (5 * day + 2) // 153
        day -= (153 * month + 2) // 5
        key = (((month + 2) % 12 * 31 + day) * 7 + (days + 3) % 7) * 24 + hours % 24
        keys[row] = key if second == second else NO_DATE
    return keys
