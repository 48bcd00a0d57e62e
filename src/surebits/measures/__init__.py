"""Entropy, information, its corrections and its p-values, written once for every job."""

from surebits.measures.columns import entropy, mutual_information
from surebits.measures.corrections import (
    CORRECTIONS,
    Information,
    assess,
    best_first,
    check_correction,
    margin_entropy,
)
from surebits.measures.significance import p_value, permutation_p_value
from surebits.measures.strata import Strata, count_within

__all__ = [
    "CORRECTIONS",
    "Information",
    "Strata",
    "assess",
    "best_first",
    "check_correction",
    "count_within",
    "entropy",
    "margin_entropy",
    "mutual_information",
    "p_value",
    "permutation_p_value",
]
