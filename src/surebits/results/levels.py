"""``alpha`` and ``fdr`` for results that give no verdicts, where they change the p-values."""

from typing import Any

import numpy as np

from surebits.stats.significance import FALSE_ALARMS, check_level
from surebits.support.messages import plural


def asked_level(alpha: Any, fdr: bool) -> float | None:
    """The level for p-values that allow for all the tests; None if each is to stand alone."""
    return (FALSE_ALARMS if fdr else None) if alpha is None else check_level(alpha)


def are_sure(p_values: np.ndarray, alpha: float | None, tested: int) -> np.ndarray:
    """Which p-values luck does not explain, among so many tests."""
    return p_values <= (alpha or FALSE_ALARMS / max(tested, 1))


def level_note(allowed: np.ndarray, alpha: float, fdr: bool, noun: str) -> str:
    """What the p-values of all the tests now mean, and how many pass."""
    method = "Benjamini–Hochberg" if fdr else "Bonferroni"
    meaning = (
        "the share of those that are false" if fdr else "the chance that any of those is false"
    )
    passed = np.count_nonzero(allowed <= alpha)
    return (
        f"The p-values allow for {plural(len(allowed), noun)} being tested ({method}). "
        f"They are at most {alpha:g} for {passed:,}, and that level bounds {meaning}."
    )
