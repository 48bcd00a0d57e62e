"""The special functions behind the corrections, in bits for the whole sample."""

from surebits.special.functions import (
    hypergeometric_pmf,
    log2_regret,
    partial_expected_mutual_information,
    partial_mutual_information,
)
from surebits.special.regret_table import RegretTable

__all__ = [
    "RegretTable",
    "hypergeometric_pmf",
    "log2_regret",
    "partial_expected_mutual_information",
    "partial_mutual_information",
]
