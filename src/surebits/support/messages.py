"""Checks whose errors name the cause and the fix."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from importlib import import_module
from math import inf
from numbers import Integral, Real
from types import ModuleType
from typing import Any

MAX_LISTED = 12
MAX_QUOTED = 100  # characters


def quoted(value: object) -> str:
    """A user's name or cell for a note or an error: its ``repr``, less the middle if it is long.

    >>> quoted("age"), len(quoted("a" * 100_000))
    ("'age'", 100)
    """
    text, end = repr(value), MAX_QUOTED // 4
    return text if len(text) <= MAX_QUOTED else f"{text[: MAX_QUOTED - end - 3]}...{text[-end:]}"


def find_name(name: object, names: Collection[str], what: str = "column") -> str:
    """The one of ``names`` that is meant: the same, or the only one in another letter case.

    >>> find_name("Churn", ["age", "churn"])
    'churn'
    >>> find_name("chrun", ["age", "churn"])
    Traceback (most recent call last):
    ValueError: No column 'chrun'; did you mean 'churn'?
    """
    typed = str(name)
    if typed in names:
        return typed
    folded = typed.strip().casefold()
    fits = [known for known in names if known.strip().casefold() == folded]
    if len(fits) == 1:
        return fits[0]
    by_fold = {known.casefold(): known for known in names}
    if close := fits or [by_fold[near] for near in get_close_matches(folded, by_fold, n=1)]:
        raise ValueError(
            f"No {what} {quoted(typed)}; did you mean {' or '.join(map(quoted, close))}?"
        )
    raise ValueError(f"No {what} {quoted(typed)}; there are {listed(names)}.")


def listed(names: Collection[Any]) -> str:
    """The first few names in quotes, and how many more there are."""
    shown = ", ".join(quoted(name) for name in list(names)[:MAX_LISTED])
    more = len(names) - MAX_LISTED
    return f"{shown} and {more:,} more" if more > 0 else shown or "none"


def plural(count: float, noun: str) -> str:
    """``1 row``, ``1,200 rows``."""
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def check_choice(what: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not one of the named choices."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"Unknown {what} {quoted(value)}; choose from {listed(choices)}.")


def check_whole(what: str, value: Any, least: int, most: float = inf) -> int:
    """Refuse anything but a whole number from ``least`` to ``most``."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        limit = f" to {most:,}" if most < inf else ""
        raise ValueError(f"{what} must be a whole number from {least}{limit}, not {quoted(value)}.")
    return int(value)


def check_amount(what: str, value: Any) -> float:
    """Refuse anything but a finite number from 0 up."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < inf:
        raise ValueError(f"{what} must be a finite number from 0, not {quoted(value)}.")
    return float(value)


def as_list(given: Any) -> list[Any]:
    """One name or several, as a list; None is no name."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def require(module: str, extra: str, what: str = "This") -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{what} needs {module.partition('.')[0]}: install surebits with its {extra!r} extra "
            f'(pip install ".[{extra}]" in a clone).'
        ) from error
