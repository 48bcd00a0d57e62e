"""What every method is asked for, and what it answers."""

from collections.abc import Sequence
from typing import NamedTuple


class Request(NamedTuple):
    """Columns are numbered as in ``names``: the required ones, and then the others, best first."""

    names: list[str]
    required: int  # how many
    k: int | None
    level: float  # the p-value of a sure pick
    only_sure: bool


class Found(NamedTuple):
    """A pick."""

    column: int
    figures: Sequence[float]  # information, chance, score and p-value
    given: Sequence[int]
    sure: bool
    likely: bool = False
    together: float | None = None
    stands_for: tuple[str, ...] = ()
