"""Which columns really carry information, and how they depend on each other."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from surebits import clustering, network, special, tft
    from surebits.bins import fit_bins
    from surebits.independence import independence_test
    from surebits.matrix import dependence_matrix
    from surebits.measures import entropy, mutual_information
    from surebits.pairs import rank_pairs
    from surebits.ranking import rank_columns
    from surebits.selection import select_columns
    from surebits.support.progress import quiet
    from surebits.support.threads import threads
    from surebits.tokens import rank_tokens

__all__ = [
    "clustering",
    "dependence_matrix",
    "entropy",
    "fit_bins",
    "independence_test",
    "mutual_information",
    "network",
    "quiet",
    "rank_columns",
    "rank_pairs",
    "rank_tokens",
    "select_columns",
    "special",
    "tft",
    "threads",
]

# Names load on first use, so that a command pays only for the job that it runs.
_HOMES = {
    "dependence_matrix": "matrix",
    "entropy": "measures",
    "fit_bins": "bins",
    "independence_test": "independence",
    "mutual_information": "measures",
    "quiet": "support.progress",
    "rank_columns": "ranking",
    "rank_pairs": "pairs",
    "rank_tokens": "tokens",
    "select_columns": "selection",
    "threads": "support.threads",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name in _HOMES:
        globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return globals()[name]
    if name in __all__ or name in ("example", "sklearn"):
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
