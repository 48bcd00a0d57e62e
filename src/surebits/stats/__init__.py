"""Information, its corrections and its p-values, written once for every job."""

from surebits.counting.strata import Strata, count_within
from surebits.stats.information import (
    CORRECTIONS,
    Information,
    assess,
    best_first,
    check_correction,
    margin_entropy,
)
from surebits.stats.significance import FALSE_ALARMS, p_value, permutation_p_value

__all__ = [
    "CORRECTIONS",
    "FALSE_ALARMS",
    "Information",
    "Strata",
    "assess",
    "best_first",
    "check_correction",
    "count_within",
    "margin_entropy",
    "p_value",
    "permutation_p_value",
]
