"""What every method is asked for, and what it answers."""

from collections.abc import Sequence
from typing import NamedTuple


class Request(NamedTuple):
    """Columns are numbered as in ``names``: the required ones, and then the others, best first."""

    names: list[str]
    required: int  # how many
    method: str
    k: int | None
    alpha: float
    only_sure: bool
    tested: int  # columns, with any that were passed over beforehand

    @property
    def level(self) -> float:
        """The p-value of a sure pick."""
        return self.alpha / self.tested


class Found(NamedTuple):
    """A pick."""

    column: int
    figures: Sequence[float]  # information, chance, score and p-value
    given: Sequence[int]
    sure: bool
    likely: bool = False
    together: float | None = None
    stands_for: tuple[str, ...] = ()
    needless: bool = False  # beside later picks, which its p-value then holds fixed too
